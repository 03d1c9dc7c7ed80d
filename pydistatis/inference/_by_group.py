"""Where each group of tables puts the items, and how sure those places are."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pydistatis._errors import InputError, listing, option
from pydistatis._options import require_memory
from pydistatis._progress import progress
from pydistatis._threads import serial_blas, slices, threaded_sum
from pydistatis.core.linalg import Array, ratio
from pydistatis.core.refit import Refit
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.fit.frames import stacked
from pydistatis.inference._bootstrap import batch_cells
from pydistatis.inference._regions import BootstrapResult
from pydistatis.inference._resampling import drawer, independent_units, strata_of, table_groups
from pydistatis.tables.labels import Labelling

_FEWEST_PEOPLE = 3


class GroupScores(NamedTuple):
    """What `by_group` found in a fit.

    Attributes
    ----------
    weights : pandas.Series
        Each group's total weight.
    partial_scores : pandas.DataFrame
        The weighted mean of its tables' partial scores, indexed by (group, item).

    Examples
    --------
    >>> import pydistatis as pds
    >>> weights, scores = pds.by_group(pds.distatis(pds.datasets.load_faces()), list("aabb"))
    >>> scores.shape
    (12, 3)
    """

    weights: pd.Series
    partial_scores: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class GroupRegions:
    """What `by_group` found in a bootstrap. It unpacks as `GroupScores` does.

    Its frames are indexed by (group, item). A region is NaN if the group has fewer than three
    people or never saw the item, or if the bootstrap has no regions.

    Attributes
    ----------
    weights, partial_scores
        As in `GroupScores`.
    groups : pandas.Series
        Each table's group.
    boot : BootstrapResult
        The bootstrap of the whole panel.
    bootstraps : dict of BootstrapResult
        The replicates of each group that is large enough.

    Examples
    --------
    >>> import pydistatis as pds
    >>> boot = pds.bootstrap(pds.distatis(pds.datasets.load_beers()), 200, rng=0)
    >>> pds.by_group(boot, pds.datasets.load_beer_assessors()).ellipses().shape
    (16, 5)
    """

    weights: pd.Series
    partial_scores: pd.DataFrame
    groups: pd.Series
    boot: BootstrapResult
    bootstraps: dict[object, BootstrapResult]

    @property
    def caveat(self) -> str | None:
        """Why some groups, or all, have no regions."""
        small = [label for label in self.weights.index if label not in self.bootstraps]
        if not self.boot.has_regions or not small:
            return self.boot.caveat
        return f"No regions for {listing(small)}: a group needs {_FEWEST_PEOPLE} people."

    def ellipses(self, level: float = 0.95, axes: tuple[int, int] = (1, 2)) -> pd.DataFrame:
        """Return each group's ellipse for each item; see `BootstrapResult.ellipses`."""
        ellipses = self._gathered(lambda _, own: own.ellipses(level, axes))
        ellipses[["x", "y"]] = self.partial_scores.iloc[:, np.subtract(axes, 1)].to_numpy()
        return ellipses

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Return each group's interval for each score; see `BootstrapResult.intervals`."""
        return self._gathered(lambda _, own: own.intervals(level))

    def covers(
        self, points: pd.DataFrame | ArrayLike, level: float = 0.95, axes: tuple[int, int] = (1, 2)
    ) -> pd.Series:
        """Say whether points lie in the ellipses: one for each item, or each group and item.

        Where there is no ellipse, no point is ruled out.
        """
        frame, index = pd.DataFrame(points), self.partial_scores.index
        if frame.index.nlevels == 1 and len(frame) == len(index):
            frame = frame.set_axis(index)

        def covered(group: int, own: BootstrapResult) -> pd.DataFrame:
            places = frame
            if frame.index.nlevels > 1:
                is_own = frame.index.get_level_values(0).isin(self.weights.index[[group]])
                places = frame[is_own].droplevel(0)
            if not self._is_placed[group].all():
                places = places.fillna(0)
            return 1.0 * own.covers(places, level, axes).to_frame()

        return self._gathered(covered)["covered"] != 0

    @property
    def _is_placed(self) -> Array:
        """Which items each group has a score for."""
        return self.partial_scores.notna().all(axis=1).to_numpy().reshape(len(self.weights), -1)

    def _gathered(self, make: Callable[[int, BootstrapResult], pd.DataFrame]) -> pd.DataFrame:
        """Stack a frame of every group, with NaN where it has no region."""
        labels, parts = self.weights.index, {}
        for group, (label, is_placed) in enumerate(zip(labels, self._is_placed, strict=True)):
            frame = make(group, self.bootstraps.get(label, self.boot))
            is_known = is_placed.repeat(len(frame) // len(is_placed)) & (label in self.bootstraps)
            parts[group] = frame * np.where(is_known, 1, np.nan)[:, None]
        whole = pd.concat(parts, names=["group"])
        return whole.set_axis(whole.index.set_levels([labels], level=[0]))

    def __iter__(self) -> Iterator[pd.Series | pd.DataFrame]:
        return iter((self.weights, self.partial_scores))

    def __repr__(self) -> str:
        text = f"The items' places and regions by group: {listing(self.weights.index)}"
        return text if self.caveat is None else f"{text}\n{self.caveat}"


@overload
def by_group(fit: DistatisResult, groups: Labelling | None = None) -> GroupScores: ...
@overload
def by_group(fit: BootstrapResult, groups: Labelling | None = None) -> GroupRegions: ...
def by_group(
    fit: DistatisResult | BootstrapResult, groups: Labelling | None = None
) -> GroupScores | GroupRegions:
    """Sum up the weights and partial scores by group of tables.

    Parameters
    ----------
    fit : DistatisResult or BootstrapResult
        A total bootstrap adds confidence regions. It is repeated with the same clusters and
        number of replicates, but with each group of people resampled on its own.
    groups : sequence, dict or Series, optional
        Each table's group, or each person's by label; by default the fit's own groups.

    Returns
    -------
    GroupScores, or GroupRegions for a bootstrap
        Scores are NaN where no table of the group with any weight saw the item.

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> pds.by_group(fit, pds.datasets.load_beer_assessors()).weights.round(2).to_dict()
    {'f': 0.38, 'm': 0.62}
    """
    boot, fit = (fit, fit.fit) if isinstance(fit, BootstrapResult) else (None, fit)
    check_fit(fit)
    codes, labels = table_groups(fit, groups, None if boot is None else boot._clusters)
    members = (codes == np.arange(len(labels))[:, None]) * fit.solution.weights
    seen = fit.tables.storage.seen
    totals = members @ seen
    partial = fit.solution.partial_scores
    means = np.tensordot(members, partial if seen.all() else partial * seen[:, :, None], 1)
    means /= np.where(totals > 0, totals, np.nan)[:, :, None]
    found = GroupScores(
        pd.Series(members.sum(axis=1), labels, name="weight"),
        stacked(means, labels, fit.tables.items),
    )
    if boot is None:
        return found
    bootstraps = _group_bootstraps(boot, codes, np.where(np.isnan(means), fit.scores, means))
    by_table = pd.Series(labels[codes], fit.tables.names, name="group")
    return GroupRegions(*found, by_table, boot, {labels[k]: own for k, own in bootstraps.items()})


def _group_bootstraps(
    boot: BootstrapResult, codes: Array, centres: Array
) -> dict[int, BootstrapResult]:
    """Refit every replicate, and project each group's own compromise on that replicate's map."""
    solution, alignment, n_resamples = boot.fit.solution, boot._alignment, len(boot.scores)
    if alignment is None:
        raise InputError(
            f'The "{boot.method}" bootstrap\'s ellipses are too small to compare groups by. '
            f"Use {option('method', 'total')}."
        )
    kept, (_, n, axes) = solution.weights > 0, centres.shape
    units = independent_units(boot.fit, boot._clusters, kept)
    sizes = [len(np.unique(units[codes[kept] == code])) for code in range(len(centres))]
    large = [code for code, size in enumerate(sizes) if size >= _FEWEST_PEOPLE]
    if not large or not boot.has_regions:
        return {}
    require_memory(8 * len(large) * boot.scores.size, "Keeping every group's replicates")
    # The same bootstrap always gives the same regions.
    seed = zlib.crc32(boot.scores[0].astype(np.float32).tobytes())
    draw = drawer(seed, strata_of(units, codes, kept), units, kept)
    refit = Refit(solution, 1e-6)
    scores = np.empty((len(large), n_resamples, n, axes))
    is_drawn = np.empty((len(large), n_resamples), bool)

    def replicate(batch: slice) -> None:
        counts = draw(batch.stop - batch.start)
        weights = refit.weights(counts)
        compromises = refit.compromises(weights, counts)
        maps = np.empty((len(counts), *alignment.target.shape))
        threaded_sum(
            lambda part: alignment.apply(compromises[part], maps[part]),
            slices(len(maps), 2**17 // n**2),
        )
        # However a map was rotated, this takes its compromise to it.
        projections = np.linalg.pinv(maps, 1e-7).mT[:, :, :axes]
        for place, code in enumerate(large):
            own = weights * (codes == code)
            totals = own.sum(axis=1, keepdims=True)
            is_drawn[place, batch] = totals[:, 0] > 0
            compromises = refit.compromises(ratio(own, totals), counts * (codes == code))
            scores[place, batch] = compromises @ projections

    with serial_blas(), progress("Bootstrap by group", n_resamples) as advance:
        for batch in slices(n_resamples, batch_cells(len(codes), n) // (len(codes) + n * n)):
            replicate(batch)
            advance(batch.stop - batch.start)
    return {
        code: replace(
            boot,
            scores=scores[place, is_drawn[place]],
            _centres=centres[code],
            _n_units=sizes[code],
            _freedom=sizes[code] - 1,
        )
        for place, code in enumerate(large)
    }
