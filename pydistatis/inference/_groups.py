"""Do known groups of tables differ, does a covariate change them, and do replicates agree?"""

from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option, quote
from pydistatis._options import require_memory, whole_number
from pydistatis._random import Rng, generator
from pydistatis.core.distatis import normalize, similarities
from pydistatis.core.linalg import Array, ratio
from pydistatis.core.similarity import Similarity
from pydistatis.core.storage.inspection import inspect
from pydistatis.core.storage.sources import ArraySource
from pydistatis.core.storage.stack import Reading, Stack
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._effect_tests import judge
from pydistatis.inference._effects import Effect, fading_pattern
from pydistatis.inference._group_results import EffectResult, GroupTestResult
from pydistatis.inference._panel import IncompletePanel
from pydistatis.inference._resampling import independent_units, table_groups, table_values
from pydistatis.tables.labels import Labelling, group_codes


def group_test(
    fit: DistatisResult,
    groups: Labelling | None = None,
    n_resamples: int | None = None,
    rng: Rng = None,
    *,
    clusters: Labelling | None = None,
) -> GroupTestResult:
    """Test whether groups of tables have different maps.

    A group that shares the others' map, but is noisier, does not count as different. It does in
    PERMANOVA, which is given too, and equals ``vegan::adonis2`` on the distances sqrt(2 - 2 RV).

    Parameters
    ----------
    fit : DistatisResult
    groups : sequence, dict or Series, optional
        Each table's group, or each person's by label; by default the fit's own groups.
    n_resamples : int, optional
        By default 999, and ten times as many if the p-value is then close to 0.05.
    rng : None, int, numpy.random.Generator or RRandom
    clusters : sequence, dict or Series, optional
        The person behind each table; by default ``fit.tables.clusters``. If anyone has tables in
        several groups, each person is compared with themselves. Otherwise each person's tables
        are averaged, and people are compared.

    Returns
    -------
    GroupTestResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> test = pds.group_test(fit, pds.datasets.load_beer_assessors(), rng=0)
    >>> test.differ, round(test.r2, 3)
    (False, 0.085)
    """
    check_fit(fit)
    codes, labels = table_groups(fit, groups, clusters)
    kept = fit.solution.tables.usable
    present, codes = np.unique(codes[kept], return_inverse=True)
    if len(present) < 2:
        raise InputError(f"There is only one group with usable tables: {listing(labels[present])}.")
    people = independent_units(fit, clusters, kept)
    found = _tested(fit, people, codes, False, n_resamples, rng)
    return GroupTestResult(
        **found, name="group", _codes=codes, _labels=labels[present], _people=people
    )


def covariate_test(
    fit: DistatisResult,
    values: Labelling,
    n_resamples: int | None = None,
    rng: Rng = None,
    *,
    clusters: Labelling | None = None,
) -> EffectResult:
    """Test whether the map changes steadily with a number, such as age.

    Parameters
    ----------
    fit, n_resamples, rng, clusters
        As in `group_test`. The test is within people if anyone's tables have different values.
    values : sequence, dict or Series
        A number for each table, or for each person by label.

    Returns
    -------
    EffectResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> ages = [23, 61, 35, 48, 29, 52, 44, 38, 57, 26]
    >>> pds.covariate_test(pds.distatis(pds.datasets.load_beers()), ages, rng=0).differ
    False
    """
    check_fit(fit)
    kept = fit.solution.tables.usable
    numbers = table_values(fit, values, clusters)[kept]
    if not np.ptp(numbers):
        raise InputError(f"The covariate is {numbers[0]:g} for every usable table.")
    numbers = (numbers - numbers.min()) / np.ptp(numbers)
    found = _tested(fit, independent_units(fit, clusters, kept), numbers, True, n_resamples, rng)
    name = getattr(values, "name", None)
    return EffectResult(**found, name="the covariate" if name is None else quote(name))


def repeatability(fit: DistatisResult, *, clusters: Labelling | None = None) -> pd.DataFrame:
    """Measure how well each person's tables agree with each other.

    Parameters
    ----------
    fit : DistatisResult
    clusters : sequence, dict or Series, optional
        The person behind each table; by default ``fit.tables.clusters``.

    Returns
    -------
    pandas.DataFrame
        By person: `n_tables`; `rv`, the mean RV between their own tables; `chance`, what that would
        be with the items shuffled; `repeatability`, which is 0 at chance and 1 for identical
        tables; and `rv_with_others`, their mean RV with other people's tables. All but the last
        are NaN for a person with one usable table.

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> pds.repeatability(fit, clusters=list("aabbccddee"))["rv"].round(2).to_dict()
    {'a': 0.57, 'b': 0.4, 'c': 0.59, 'd': 0.46, 'e': 0.35}
    """
    check_fit(fit)
    clusters = fit.tables.clusters if clusters is None else clusters
    names, similarity = fit.tables.names, fit.solution.similarity
    people, labels = group_codes(names if clusters is None else clusters, names, "clusters")
    if len(labels) == len(names):
        raise InputError(
            "Repeatability needs people with several tables. Say whose each table is with "
            f"{option('clusters')}, or read the file with {option('replicates')}."
        )
    lengths = np.where(fit.solution.tables.usable, similarity.lengths, np.nan)
    rv, chance = similarity.matrix / np.outer(lengths, lengths), similarity.chance()
    np.fill_diagonal(rv, np.nan)
    is_own = people[:, None] == people

    def mean(values: Array, pairs: Array) -> Array:
        pairs = pairs & ~np.isnan(rv)
        counts = np.bincount(people, pairs.sum(axis=1))
        sums = np.bincount(people, values.sum(axis=1, where=pairs))
        return np.where(counts > 0, ratio(sums, counts), np.nan)

    own, by_chance = mean(rv, is_own), mean(chance, is_own)
    columns = {
        "n_tables": np.bincount(people, fit.solution.tables.usable).astype(int),
        "rv": own,
        "chance": by_chance,
        "repeatability": (own - by_chance) / np.where(by_chance < 1 - 1e-9, 1 - by_chance, np.nan),
        "rv_with_others": mean(rv, ~is_own),
    }
    return pd.DataFrame(columns, labels.set_names("cluster"))


def _tested(
    fit: DistatisResult,
    people: Array,
    values: Array,
    is_covariate: bool,
    n_resamples: int | None,
    rng: Rng,
) -> dict[str, Any]:
    """Run both tests, and return the fields that every result has."""
    count, kept, stream = len(fit.tables), fit.solution.tables.usable, generator(rng)
    if n_resamples is not None:
        n_resamples = whole_number("n_resamples", n_resamples)
    if fit.tables.n_items < 3:
        raise InputError("All maps of two items are alike; this test needs at least 3.")
    require_memory(32 * count**2, f"Comparing {count:,} tables")
    fading = None
    if fit.tables.kind == "covariances":
        fading = partial(fading_pattern, fit.tables.storage, fit.solution.tables.survey.sizes)
    tables = _unit_tables(fit)
    effect = Effect(tables, kept, people, values, is_covariate=is_covariate, fading=fading)
    gram = effect.gram()
    maps, permanova = judge(effect, gram, n_resamples, stream)
    f, r2 = effect.permanova(gram)
    return maps._asdict() | {
        "f": float(f),
        "r2": float(r2),
        "f_pvalue": permanova.pvalue,
        "f_floor": permanova.floor,
        "fit": fit,
        "_effect": effect,
        "_asked": n_resamples,
        "_seed": int(stream.integers(2**63)),
    }


def _unit_tables(fit: DistatisResult) -> Similarity:
    """Return the tables at size one. Filled gaps would agree too well, so those get stand-ins."""
    tables, n = fit.solution.tables, fit.tables.n_items
    if fit.tables.missing is not None:
        stand_ins = np.zeros((len(fit.tables), n, n))
        parts = IncompletePanel(fit, range(len(fit.tables))).tables()
        for k, table in zip(np.flatnonzero(tables.usable), chain.from_iterable(parts), strict=True):
            stand_ins[k] = table
        source = ArraySource(stand_ins)
        tables = normalize(Stack(source, "products", Reading(), inspect(source)), "none")
    elif fit.similarity == "rv":
        return fit.solution.similarity
    return similarities(tables, "rv")
