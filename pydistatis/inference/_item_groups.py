"""Known groups of items, such as red wines or a brain network: their means and regions."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array, ratio
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.fit.frames import by_component, stacked
from pydistatis.inference._by_group import GroupRegions, by_group
from pydistatis.inference._regions import BootstrapResult
from pydistatis.tables.labels import Labelling, group_codes


@dataclass(frozen=True, eq=False, repr=False)
class ItemGroupScores:
    """What `by_item_group` found.

    Attributes
    ----------
    sizes : pandas.Series
        The number of items in each item group.
    scores : pandas.DataFrame
        The mean of their scores.
    partial_scores : pandas.DataFrame
        Where each group of tables puts that mean, indexed by (group, item_group); or, without
        groups, each table. Incomplete tables move it as far as they move the items that they saw.
    regions : BootstrapResult, GroupRegions or None
        The replicates of the means, if a bootstrap was given; by group, if groups were.

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.by_item_group(pds.distatis(pds.datasets.load_faces()), list("mmmfff")).sizes.to_dict()
    {'m': 3, 'f': 3}
    """

    sizes: pd.Series
    scores: pd.DataFrame
    partial_scores: pd.DataFrame
    regions: BootstrapResult | GroupRegions | None

    @property
    def caveat(self) -> str | None:
        """Why some means, or all, have no regions."""
        return None if self.regions is None else self.regions.caveat

    def ellipses(self, level: float = 0.95, axes: tuple[int, int] = (1, 2)) -> pd.DataFrame:
        """Return each mean's confidence ellipse; see `BootstrapResult.ellipses`."""
        return self._resampled().ellipses(level, axes)

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Return an interval for each mean on each axis; see `BootstrapResult.intervals`."""
        return self._resampled().intervals(level)

    def _resampled(self) -> BootstrapResult | GroupRegions:
        if self.regions is None:
            raise InputError("Regions need a bootstrap: by_item_group(bootstrap(fit), ...).")
        return self.regions

    def __repr__(self) -> str:
        table = pd.concat([self.sizes, self.scores.round(3).rename_axis(columns=None)], axis=1)
        lines = ["The mean scores of the item groups", table.to_string(max_rows=40), self.caveat]
        return "\n".join(filter(None, lines))


def by_item_group(
    fit: DistatisResult | BootstrapResult | GroupRegions,
    item_groups: Labelling,
    groups: Labelling | None = None,
) -> ItemGroupScores:
    """Average the scores by group of items.

    The regions say how far a mean of these very items could move with another panel. They do not
    show how widely the group's items lie.

    Parameters
    ----------
    fit : DistatisResult, BootstrapResult or GroupRegions
        A bootstrap adds confidence regions. The result of `by_group` brings its own groups.
    item_groups : sequence, dict or Series
        Each item's group.
    groups : sequence, dict or Series, optional
        Each table's group, such as its condition, as in `by_group`. The partial scores and the
        regions are then each group's own.

    Returns
    -------
    ItemGroupScores

    Examples
    --------
    >>> import pydistatis as pds
    >>> boot = pds.bootstrap(pds.distatis(pds.datasets.load_beers()), 200, rng=0)
    >>> pds.by_item_group(boot, list("abbaabab")).ellipses().shape
    (2, 5)
    >>> sexes = pds.datasets.load_beer_assessors()
    >>> pds.by_item_group(boot, list("abbaabab"), sexes).ellipses().shape
    (4, 5)
    """
    source = fit
    if groups is not None and isinstance(source, GroupRegions):
        raise InputError("The result of by_group has its groups already; leave out groups.")
    if groups is not None and isinstance(source, BootstrapResult):
        source = by_group(source, groups)
    fit = source.boot if isinstance(source, GroupRegions) else source
    fit = fit.fit if isinstance(fit, BootstrapResult) else fit
    check_fit(fit)
    codes, names = group_codes(item_groups, fit.tables.items, "item_groups")
    names, members = names.set_names("item_group"), codes == np.arange(len(names))[:, None]
    shares, scores = members / members.sum(axis=1, keepdims=True), fit.solution.scores
    means = shares @ scores

    if isinstance(source, GroupRegions):
        partial = source.partial_scores
    elif groups is None and fit.groups is None:
        partial = fit.partial_scores
    else:
        partial = by_group(fit, groups).partial_scores
    outer = partial.index.unique(0)
    departures = partial.to_numpy().reshape(len(outer), *scores.shape) - scores
    seen = ~np.isnan(departures[:, :, :1])
    n_seen = members * 1.0 @ seen
    places = means + ratio(members * 1.0 @ np.nan_to_num(departures), n_seen)
    partial = stacked(np.where(n_seen > 0, places, np.nan), outer, names)

    regions: BootstrapResult | GroupRegions | None = None
    if isinstance(source, BootstrapResult):
        regions = _averaged(source, shares, means, names)
    elif isinstance(source, GroupRegions):
        bootstraps = {
            label: _averaged(own, ratio(members * seen[k].T, n_seen[k]), places[k], names)
            for k, label in enumerate(outer)
            if (own := source.bootstraps.get(label)) is not None
        }
        boot = _averaged(source.boot, shares, means, names)
        regions = replace(source, partial_scores=partial.copy(), boot=boot, bootstraps=bootstraps)
    sizes = pd.Series(members.sum(axis=1), names, name="n_items")
    return ItemGroupScores(sizes, by_component(means, names), partial, regions)


def _averaged(
    boot: BootstrapResult, shares: Array, means: Array, names: pd.Index
) -> BootstrapResult:
    """Return a bootstrap whose points are means of the items, which move as their items do."""
    scores = means + shares @ boot.scores - shares @ boot._centres
    return replace(boot, scores=scores, _centres=means, _names=names)
