"""Do two items differ?"""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option
from pydistatis._options import one_of
from pydistatis._random import Rng
from pydistatis._threads import serial_blas, slices
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._permute import Resamples, rounds, sign_flips
from pydistatis.inference._pvalues import LEVEL, holm, in_order, step_down_exceedances
from pydistatis.inference._resampling import independent_units
from pydistatis.inference._swaps import Swaps
from pydistatis.tables.labels import Labelling
from pydistatis.tables.wording import noun_of

Adjustment: TypeAlias = Literal["max", "holm", "fdr"]

_CORRECTIONS = {
    "max": "allowing for the number of pairs",
    "holm": "after Holm's correction",
    "fdr": "by false discovery rate",
    None: "unadjusted",
}


@dataclass(frozen=True, eq=False, repr=False)
class PairwiseResult:
    """What `pairwise_test` found.

    Attributes
    ----------
    pvalues, raw_pvalues : pandas.DataFrame of shape (items, items)
        With and without the adjustment. They are 1 on the diagonal, and NaN for a pair that no
        table saw together.
    floors : pandas.DataFrame of shape (items, items)
        The smallest adjusted p-value that each pair could have had.
    adjust : {"max", "holm", "fdr", None}
    n_resamples : int
    exact : bool
        Whether every way to swap was tried, so that the seed plays no part.
    caveat : str or None
        Why some pairs, or all, could not have reached 0.05.

    Examples
    --------
    >>> import pydistatis as pds
    >>> test = pds.pairwise_test(pds.distatis(pds.datasets.load_beers()))
    >>> test.pvalues.shape, test.exact
    ((8, 8), True)
    """

    pvalues: pd.DataFrame
    raw_pvalues: pd.DataFrame
    floors: pd.DataFrame
    adjust: Adjustment | None
    n_resamples: int
    exact: bool
    caveat: str | None

    @property
    def pairs(self) -> pd.DataFrame:
        """A row for each pair that was tested, with its p-values and whether it differs at 0.05."""
        upper = np.nonzero(np.triu(self.pvalues.notna(), 1))
        items, pvalues = self.pvalues.index, self.pvalues.to_numpy()[upper]
        return pd.DataFrame(
            {
                "first": items[upper[0]],
                "second": items[upper[1]],
                "pvalue": pvalues,
                "raw_pvalue": self.raw_pvalues.to_numpy()[upper],
                "floor": self.floors.to_numpy()[upper],
                "differ": pvalues <= LEVEL,
            }
        )

    @property
    def floor(self) -> float:
        """The smallest adjusted p-value that any pair could have had."""
        return float(np.nanmin(self.floors))

    def __repr__(self) -> str:
        if self.floor > LEVEL:
            return f"Pairwise test: {self.caveat}"
        differ = self.pairs["differ"]
        text = (
            f"Pairwise test: {differ.sum():,} of {len(differ):,} pairs of items differ at {LEVEL}, "
            f"{_CORRECTIONS[self.adjust]}"
        )
        return text if self.caveat is None else f"{text}\n{self.caveat}"


def pairwise_test(
    fit: DistatisResult,
    n_resamples: int | None = None,
    rng: Rng = None,
    *,
    adjust: Adjustment | None = "max",
    clusters: Labelling | None = None,
) -> PairwiseResult:
    """Test, for every two items, whether the tables tell them apart.

    If two items are interchangeable, their labels can be swapped in any table. The statistic is
    the squared length of the difference between their distances to the other items, summed over
    the normalised tables. Their own distance counts too if the tables agree in setting both apart
    from everything.

    Parameters
    ----------
    fit : DistatisResult
    n_resamples : int, optional
        By default every way to swap is tried for up to 16 people. More get 999 resamples, or 40
        for each pair under "holm", and ten times as many if a p-value is then close to 0.05.
    rng : None, int, numpy.random.Generator or RRandom
    adjust : {"max", "holm", "fdr", None}
        The step-down maximum and Holm's correction hold the chance of any false pair to the level.
        Holm's needs far more tables and resamples. "fdr" holds the share of false pairs to it.
    clusters : sequence, dict or Series, optional
        The person that each table belongs to, by default ``fit.tables.clusters``. One person's
        tables are swapped together.

    Returns
    -------
    PairwiseResult

    References
    ----------
    Westfall & Young (1993) introduced the step-down maximum.

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.pairwise_test(pds.distatis(pds.datasets.load_beers()))
    Pairwise test: 11 of 28 pairs of items differ at 0.05, allowing for the number of pairs
    """
    check_fit(fit)
    if adjust is not None:
        adjust = one_of("adjust", adjust, get_args(Adjustment))
    n, kept = fit.tables.n_items, fit.solution.tables.usable
    if n < 3:
        raise InputError("Two items can be told apart only by a third; the fit has 2.")
    people = independent_units(fit, clusters, kept)
    with serial_blas():
        swaps = Swaps(fit, kept, people)
    tested = swaps.witnesses > 0
    multiplier = int(tested.sum()) if adjust == "holm" else 1

    for resamples in rounds(
        "Pairwise test",
        sign_flips(swaps.n_people),
        n_resamples,
        rng,
        # A multiplication within a matrix product costs about a fiftieth of other work on a cell.
        cells=n * n * (2 + (n + len(people)) // 50),
        batch=max(1, 2**21 // (n * n + len(people))),
        least=40 * multiplier - 1,
    ):
        raw, adjusted, floors = _pvalues(swaps, tested, resamples, adjust)
        if resamples.settles(adjusted, multiplier):
            break

    def square(values: Array) -> pd.DataFrame:
        matrix = np.where(np.eye(n), 1, np.nan)
        upper = swaps.first[tested], swaps.second[tested]
        matrix[upper] = matrix.T[upper] = values
        return pd.DataFrame(matrix, fit.tables.items, fit.tables.items)

    unit = f"{noun_of(fit.tables)}s" if swaps.n_people == len(people) else "people"
    return PairwiseResult(
        square(adjusted),
        square(raw),
        square(floors),
        adjust,
        resamples.n_resamples,
        resamples.exact,
        _caveat(floors, swaps.witnesses[tested], unit, resamples, multiplier),
    )


def _pvalues(
    swaps: Swaps, tested: Array, resamples: Resamples, adjust: Adjustment | None
) -> tuple[Array, Array, Array]:
    """Return the tested pairs' raw p-values, the adjusted ones, and the floors of those."""
    witnesses = swaps.witnesses[tested]
    # A floor is the p-value of a made-up pair on which as many people agree perfectly.
    numbers, kinds = np.unique(witnesses, return_inverse=True)
    perfect = np.sqrt(numbers * (numbers - 1) / 2) - 1e-8
    observed = np.concatenate([swaps.observed, perfect])

    def count(signs: Array) -> Array:
        scores, counts = swaps.scores(signs), np.zeros((2, len(observed)), int)
        for part in slices(len(scores), 2**16 // len(observed)):
            null = np.full((part.stop - part.start, len(observed)), -np.inf)
            null[:, : len(tested)] = scores[part]
            counts[0] += (null >= observed).sum(axis=0)
            if adjust == "max":
                counts[1] += step_down_exceedances(null, observed)
        return counts

    raw, stepped = resamples.pvalues(resamples.total(count))
    # Swapping in everybody's tables changes nothing, so k people give 2^(k - 1) arrangements.
    floors = np.maximum(0.5 ** (witnesses - 1), resamples.floor)
    raw = np.maximum(raw[: len(tested)][tested], floors)
    if adjust == "max":
        of_pairs, of_perfect = np.split(in_order(stepped, observed), [len(tested)])
        adjusted = np.maximum(of_pairs[tested], raw)
        return raw, adjusted, np.clip(of_perfect[kinds], floors, adjusted)
    if adjust == "fdr":
        from scipy.stats import false_discovery_control

        return raw, false_discovery_control(raw), false_discovery_control(floors)
    return (raw, holm(raw), holm(floors)) if adjust == "holm" else (raw, raw, floors)


def _caveat(
    floors: Array, witnesses: Array, unit: str, resamples: Resamples, multiplier: int
) -> str | None:
    """Say why pairs could not have reached the level, if any could not."""
    beyond, most = floors > LEVEL, int(witnesses.max())
    if not beyond.any():
        return None
    if not beyond.all():
        return (
            f"{beyond.sum():,} of the pairs could not have reached {LEVEL}, because too few {unit} "
            f"have both items ({witnesses[beyond].max()} or fewer)."
        )
    verdict = f"no pair could reach {LEVEL}, so the test cannot tell which items differ."
    if multiplier * 0.5 ** (most - 1) <= LEVEL < multiplier * resamples.floor:
        return (
            f"With only {resamples.n_resamples:,} resamples {verdict} "
            f"Use {option('n_resamples', max(999, 40 * multiplier - 1))} or more."
        )
    advice = f" The default, {option('adjust', 'max')}, needs 6 {unit}." if multiplier > 1 else ""
    at_most = "only" if witnesses.min() == most else "at most"
    return f"With {at_most} {most} {unit} for each pair, {verdict}{advice}"
