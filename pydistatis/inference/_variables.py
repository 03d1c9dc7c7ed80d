"""Why the items lie where they do: the correlations of variables with the axes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._options import whole_number
from pydistatis._random import Rng, RStream, generator
from pydistatis._threads import slices
from pydistatis.core.linalg import Array, ratio
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.fit.frames import by_component
from pydistatis.inference._attributes import (
    attribute_test,
    centred_ratings,
    shared_ratings,
    shares_attributes,
)
from pydistatis.inference._bootstrap import bootstrap
from pydistatis.inference._descriptions import DescriptionResult
from pydistatis.inference._regions import BootstrapResult
from pydistatis.tables import Data
from pydistatis.tables.labels import Labelling, as_labels, matching_order
from pydistatis.tables.numbers import as_numbers

# A variable is said to go with an axis from this correlation on.
_STRONG, _MOST_NAMED = 0.5, 5


@dataclass(frozen=True, eq=False, repr=False)
class VariablesResult:
    """What `project_variables` found.

    Attributes
    ----------
    fit : DistatisResult
    shared : bool
        Whether the variables are the means of attributes that the assessors share.

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> pds.project_variables(fit, {"male": [1, 1, 1, 0, 0, 0]}, rng=0).intervals().shape
    (3, 2)
    """

    fit: DistatisResult
    shared: bool
    _values: pd.DataFrame
    _correlations: Array
    # The standard errors of their arcsines.
    _errors: Array
    _boot: BootstrapResult | None
    # Why there is no bootstrap, and what the test needs.
    _refusal: str | None
    _clusters: Labelling | None
    _seed: int
    _test: DescriptionResult | None

    @property
    def values(self) -> pd.DataFrame:
        """Items x variables: what was correlated with the axes."""
        return self._values.copy()

    @property
    def correlations(self) -> pd.DataFrame:
        """Variables x axes. They are NaN for a variable that is constant, or has under 3 values."""
        return by_component(self._correlations, self._values.columns)

    @property
    def caveat(self) -> str | None:
        """The warning to show beside these results, if they need one."""
        return self._refusal if self._boot is None else self._boot.caveat

    @cached_property
    def test(self) -> DescriptionResult | None:
        """The `attribute_test` of shared attributes, run on first use; otherwise None."""
        people = self.fit.tables.names if self._clusters is None else self._clusters
        if self._test is not None or not self.shared or len(set(people)) < 2:
            return self._test
        return attribute_test(self.fit, None, self._seed, clusters=self._clusters, shared=True)

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Return how far each correlation could move with another panel, on the same items.

        Parameters
        ----------
        level : float

        Returns
        -------
        pandas.DataFrame
            Columns low and high, indexed by variable and component; NaN if the bootstrap has no
            regions.

        Examples
        --------
        >>> import pydistatis as pds
        >>> fit = pds.distatis(pds.datasets.load_beers())
        >>> result = pds.project_variables(fit, {"own axis": fit.scores["dim1"]}, rng=0)
        >>> bool(result.intervals().loc[("own axis", "dim1"), "low"] > 0.5)
        True
        """
        ends = {
            name: by_component(end, self._values.columns).stack(future_stack=True)
            for name, end in zip(("low", "high"), self._ends(level), strict=True)
        }
        return pd.DataFrame(ends)

    def ends_of(self, axis: int) -> tuple[pd.Index, pd.Index]:
        """Return the variables that go with the low end of an axis, and with its high end.

        Their correlation is beyond 0.5, and its 95% interval excludes 0. Shared attributes must
        also tell the items apart. The strongest come first.

        Parameters
        ----------
        axis : int
            Counted from 1.

        Returns
        -------
        low, high : pandas.Index

        Examples
        --------
        >>> import pydistatis as pds
        >>> fit = pds.distatis(pds.datasets.load_beers())
        >>> pds.project_variables(fit, {"v": -fit.scores["dim1"]}, rng=0).ends_of(1)[0].tolist()
        ['v']
        """
        if axis not in range(1, self.fit.n_components + 1):
            raise InputError(f"axis must be from 1 to {self.fit.n_components}; got {axis!r}.")
        own, low, high = (x[:, int(axis) - 1] for x in (self._correlations, *self._ends(0.95)))
        is_clear = (np.abs(own) >= _STRONG) & (low * high > 0)
        if self.test is not None:
            is_clear &= self.test.variables["differ"].to_numpy()
        order = np.argsort(-np.abs(own), kind="stable")
        order, names = order[is_clear[order]], self._values.columns
        return names[order[own[order] < 0]], names[order[own[order] > 0]]

    @property
    def sentence(self) -> str:
        """What goes with each end of the first two axes, in plain words."""
        if self._boot is None or not self._boot.has_regions:
            return str(self.caveat)
        sentences = []
        for axis in range(1, min(self.fit.n_components, 2) + 1):
            ends = [
                f"its {side} end goes with {_named(names)}"
                for side, names in zip(("low", "high"), self.ends_of(axis), strict=True)
                if len(names)
            ]
            sentences.append(f"Axis {axis}: {'; '.join(ends) or 'no variable clearly follows it'}.")
        return " ".join(sentences)

    def _ends(self, level: float) -> tuple[Array, Array]:
        reach = self._errors * (np.nan if self._boot is None else self._boot._radius(level, 1))
        angles = np.arcsin(self._correlations)
        low, high = np.sin(np.clip([angles - reach, angles + reach], -np.pi / 2, np.pi / 2))
        return np.minimum(low, self._correlations), np.maximum(high, self._correlations)

    def __repr__(self) -> str:
        table, (low, high) = self.correlations.iloc[:, :2].round(2), self._ends(0.95)
        if not np.isnan(low).all():
            for axis, name in enumerate(table.columns):
                figures = zip(table[name], low[:, axis], high[:, axis], strict=True)
                table[name] = ["{:.2f} ({:5.2f} to {:5.2f})".format(*own) for own in figures]
        lines = [self.sentence] + ([] if self.test is None else [self.test.sentence])
        if self.caveat not in (None, self.sentence):
            lines.append(str(self.caveat))
        return "\n".join([*lines, table.rename_axis(columns=None).to_string(max_rows=30)])


def _named(names: pd.Index) -> str:
    texts = [f"{x[1]} ({x[0]})" if names.nlevels == 2 else str(x) for x in names[:_MOST_NAMED]]
    return ", ".join(texts) + f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)


def project_variables(
    fit: DistatisResult | BootstrapResult,
    frame: Data | None = None,
    n_resamples: int | None = None,
    rng: Rng = None,
    *,
    clusters: Labelling | None = None,
    shared: bool | None = None,
    test: DescriptionResult | None = None,
) -> VariablesResult:
    """Correlate variables with the axes, over the items, with bootstrap intervals.

    Parameters
    ----------
    fit : DistatisResult or BootstrapResult
        A bootstrap lends its replicates, and then `n_resamples` and `clusters` do not apply.
    frame : DataFrame, Series, dict or array of shape (items, variables), optional
        Outside variables, such as liking or chemistry, which are taken as exact. Each uses the
        items that have a value. By default, the variables of the blocks or ranks themselves.
    n_resamples, rng, clusters
        As in `bootstrap`. With 0 resamples there are no intervals.
    shared : bool, optional
        Whether the blocks' columns of one name are one attribute, whose mean is correlated; or
        each assessor's own, as in a free-choice profile or a napping. By default their names tell.
    test : DescriptionResult, optional
        The `attribute_test` of shared attributes, if it has been run already.

    Returns
    -------
    VariablesResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> result = pds.project_variables(fit, {"male": [1, 1, 1, 0, 0, 0]}, rng=0)
    >>> result.correlations["dim1"].round(2).to_dict()
    {'male': 0.76}
    """
    boot = fit if isinstance(fit, BootstrapResult) else None
    fit = fit.fit if isinstance(fit, BootstrapResult) else fit
    check_fit(fit)
    if boot is not None and not (n_resamples is None and clusters is None):
        raise InputError("This bootstrap is drawn already: give n_resamples and clusters to it.")
    if frame is not None and shared is not None:
        raise InputError("shared applies to the blocks' own attributes, and not to a frame.")
    if shared is None:
        shared = frame is None and shares_attributes(fit.tables)
    pulls = None
    if shared:
        ratings = shared_ratings(fit.tables)
        means, pulls = ratings.means()
        values = pd.DataFrame(means, fit.tables.items, ratings.names)
    else:
        values = _own_or_outside(fit, frame)
    clusters = clusters if boot is None else boot._clusters
    people = (fit.tables if clusters is None else fit.tables.with_clusters(clusters)).clusters
    count = 1000 if n_resamples is None else n_resamples
    count = whole_number("n_resamples", count, least=3 if count else 0)
    stream, refusal = rng if isinstance(rng, RStream) else generator(rng), "No intervals."
    try:
        if boot is None and count:
            boot = bootstrap(fit, count, rng=stream, clusters=people)
    except InputError as error:
        # The options are checked, so the study is too small or too sparse. Its correlations stand.
        refusal = f"No intervals. {error}"

    correlations = _correlations(values.to_numpy()[None], fit.solution.scores)[0]
    errors = np.full(correlations.shape, np.nan)
    if boot is not None and boot.has_regions:
        errors = _standard_errors(boot, values.to_numpy(), pulls, correlations)
    seed = 0 if isinstance(stream, RStream) else int(stream.integers(2**63))
    return VariablesResult(
        fit, bool(shared), values, correlations, errors, boot, refusal, people, seed, test
    )


def _own_or_outside(fit: DistatisResult, frame: Data | None) -> pd.DataFrame:
    items = fit.tables.items
    if frame is None:
        if (blocks := fit.tables.blocks) is None:
            raise InputError(
                f"These are {fit.tables.describe()}, which have no variables of their own. "
                "Pass a table of items x variables as frame."
            )
        return blocks
    try:
        table = pd.DataFrame(frame)
    except (TypeError, ValueError) as error:
        raise InputError(f"frame must be a table of items x variables ({error}).") from None
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column) and items.isin(column).all():
            table = table.set_index(name)
            break
    # A table of more products than the study used is no mistake.
    if not isinstance(table.index, pd.RangeIndex) and items.isin(table.index).all():
        table = table[table.index.isin(items)]
    table = table.iloc[matching_order(items, table.index, "The variables' items")]
    names = as_labels(table.columns, "The variables").set_names("variable")
    values = as_numbers(table, "The table of variables").astype(float)
    if not len(names):
        raise InputError("frame has no variables.")
    if np.isinf(values).any():
        raise InputError(f"The variable {listing(names[np.isinf(values).any(0)])} is not finite.")
    return pd.DataFrame(values, items, names)


def _correlations(values: Array, scores: Array) -> Array:
    """Correlate a stack of items x variables with items x axes, where a variable has values."""
    has_value, centred = ~np.isnan(values[0]).T * 1.0, centred_ratings(values).mT
    n = has_value.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        centred = centred / np.abs(centred).max(axis=2, keepdims=True)
        centred /= np.linalg.norm(centred, axis=2, keepdims=True)
        scores = scores / np.abs(scores).max()
        squares = has_value @ scores**2 - (has_value @ scores) ** 2 / n
        # A replicate may have no such axis, and then nothing follows it.
        correlations = centred @ scores / np.sqrt(np.where(squares > 1e-14, squares, np.inf))
    return np.where(n > 2, np.clip(correlations, -1, 1), np.nan)


def _standard_errors(
    boot: BootstrapResult, values: Array, pulls: Array | None, correlations: Array
) -> Array:
    """Measure the replicates from the fit itself, as the items' regions do.

    A correlation is the cosine of an angle, and noise turns that angle about evenly. On Fisher's
    scale, intervals of correlations near 1 cover too seldom.
    """
    count, kept = len(boot.scores), boot.fit.solution.weights > 0
    if count < 3:
        raise InputError(f"A spread needs at least 3 resamples; there are {count}.")
    squares, noise = np.zeros(correlations.shape), np.zeros(len(correlations))
    for batch in slices(count, 2**19 // (values.size + correlations.size)):
        own = values[None]
        if pulls is not None:
            shifts = np.tensordot(boot._counts[batch] - 1.0 * kept, pulls, 1)
            own, noise = own + shifts, noise + np.square(shifts).sum(axis=(0, 1)) / count
        # An attribute that few people used is constant in some replicates.
        replicates = np.nan_to_num(_correlations(own, boot.scores[batch]))
        squares += np.square(np.arcsin(replicates) - np.arcsin(correlations)).sum(axis=0)
    # Noise spreads the means out, which makes their direction look steadier than it is.
    real_share = 1 - ratio(noise, np.square(centred_ratings(values[None])[0]).sum(axis=0))
    variances = squares / count / np.maximum(real_share, 0.01)[:, None]
    if boot._alignment is not None:
        # A later axis that is tied may point anywhere among the directions that are left.
        n = np.maximum(np.sum(~np.isnan(values), axis=0), 2)[:, None]
        unexplained = 1 - np.cumsum(correlations**2, axis=1) + correlations**2
        rest = np.maximum(n - 1 - np.arange(correlations.shape[1]), 1)
        ties = boot._alignment.ties * (np.arange(correlations.shape[1]) >= boot.n_aligned)
        variances = np.maximum(variances, ties * 2 * unexplained / rest)
    return np.sqrt(variances * boot._n_units / boot._freedom)
