"""Segments of tables that the data suggest."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option, warn
from pydistatis._options import require_memory, whole_number
from pydistatis._random import Rng, generator
from pydistatis._threads import serial_blas, slices
from pydistatis.core import clustatis
from pydistatis.core.linalg import Array, ratio
from pydistatis.core.passes import person_sums
from pydistatis.core.similarity import Similarity
from pydistatis.core.splits import FEWEST_MEMBERS
from pydistatis.core.trees import cut
from pydistatis.fit import DistatisResult, check_fit, distatis
from pydistatis.inference._one_segment import SegmentTest, Verdict
from pydistatis.inference._pvalues import LEVEL, format_pvalue
from pydistatis.inference._resampling import drawer, independent_units
from pydistatis.tables.labels import Labelling, group_codes
from pydistatis.tables.wording import noun_of

MOST_TABLES = 10_000
_MOST_TESTED_SEGMENTS = 10
_STABILITY_RESAMPLES = 300


def segment(
    fit: DistatisResult,
    n_segments: int | None = None,
    set_aside: bool | float = False,
    *,
    n_resamples: int | None = None,
    rng: Rng = None,
    clusters: Labelling | None = None,
) -> "SegmentResult":
    """Find out whether the panel is one or several, and who belongs where (CLUSTATIS).

    Parameters
    ----------
    fit : DistatisResult
        Of at most 10,000 tables. Its options apply to the segments' own fits, but not its groups.
    n_segments : int, optional
        By default a test decides, and the answer may be 1.
    set_aside : bool or float
        Leave out the tables whose RV with every segment is below this. True takes ClustBlock's
        threshold, the mean of each table's two best RVs.
    n_resamples : int, optional
        By default 300 for `stability`, and for the test 999, or more if p is close to 0.05.
    rng : None, int, numpy.random.Generator or RRandom
    clusters : sequence, dict or Series, optional
        The person behind each table; by default ``fit.tables.clusters``. One person's tables are
        averaged, and stay together.

    Returns
    -------
    SegmentResult

    References
    ----------
    Llobell, Vigneau & Qannari (2019). Food Quality and Preference, 75, 97-104.

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> pds.segment(fit, rng=0).n_segments
    1
    >>> pds.segment(fit, 2).sizes.tolist()
    [6, 4]
    """
    check_fit(fit)
    if n_resamples is not None:
        n_resamples = whole_number("n_resamples", n_resamples)
    is_switch = isinstance(set_aside, bool | np.bool_)
    if not is_switch and not (isinstance(set_aside, float) and 0 <= set_aside < 1):
        raise InputError(f"set_aside must be True, False or an RV below 1; got {set_aside!r}.")
    with serial_blas():
        panel = _Panel(fit, clusters, n_resamples, int(generator(rng).integers(2**63)))
    if n_segments is None:
        count = panel.verdict.n_segments
    elif (count := whole_number("n_segments", n_segments)) > len(panel.names):
        raise InputError(
            f"{option('n_segments', count)} is more than the {len(panel.names)} {panel.noun} "
            "that can be divided."
        )
    threshold = float(set_aside)
    if is_switch and set_aside:
        threshold = clustatis.automatic_threshold(panel.rv, cut(panel.linkage, count))
    labels = panel.partition(count, threshold, clustatis.EXACT)
    return SegmentResult(fit, count, threshold, n_segments is None, panel, labels)


class _Panel:
    """The people of a fit, with their RVs, their hierarchy and the test of one segment."""

    def __init__(
        self, fit: DistatisResult, clusters: Labelling | None, n_resamples: int | None, seed: int
    ) -> None:
        if (count := fit.tables.n_tables) > MOST_TABLES:
            raise InputError(
                f"Segments need a tables x tables matrix, which is refused past {MOST_TABLES:,} "
                f"tables; this fit has {count:,}. Segment a sample of them (Tables.select)."
            )
        require_memory(48 * count**2, f"Segmenting {count:,} tables")
        self.fit, self.n_resamples, self.seed = fit, n_resamples, seed
        storage, _, self.kept, survey = fit.solution.tables
        self.people = independent_units(fit, clusters, self.kept)
        self.names, self.noun = fit.tables.names[self.kept], f"{noun_of(fit.tables)}s"
        if (clusters := fit.tables.clusters if clusters is None else clusters) is not None:
            codes, names = group_codes(clusters, fit.tables.names, "clusters")
            self.names, self.noun = names[np.unique(codes[self.kept])], "people"
        # Incomplete tables are compared as filled in. Then only what they observed can set them
        # apart, and the choice of items that they were shown cannot.
        self.similarity = fit.solution.similarity
        if fit.similarity != "rv" or fit.tables.missing is not None:
            self.similarity = Similarity(storage, survey, np.sign(survey.sizes))
        self.rv = self._cosines(self.similarity.matrix)
        if fit.tables.missing is None:
            self.linkage = clustatis.hierarchy(self.rv)
        else:
            own = fit.rv_with_compromise.to_numpy()[self.kept]
            agreement = np.bincount(self.people, own) / np.bincount(self.people)
            self.rv = clustatis.restored(self.rv, agreement)
            self.linkage = clustatis.hierarchy(self.rv)
            # A table overlaps itself far more than any other, which would pin it to its segment.
            np.fill_diagonal(self.rv, agreement**2)

    def partition(self, count: int, threshold: float, tolerance: float) -> Array:
        start = cut(self.linkage, count)[None]
        return clustatis.consolidate(self.rv, start, np.ones(start.shape), threshold, tolerance)[0]

    @cached_property
    def verdict(self) -> Verdict:
        agreement = self._cosines(self.similarity.matrix - self.similarity.chance())
        most = min(_MOST_TESTED_SEGMENTS, len(self.rv) // FEWEST_MEMBERS)
        test = SegmentTest(self.fit, self.people, agreement, self.seed)
        finer = (self.partition(count, 0, clustatis.ROUGH) for count in range(3, most + 1))
        return test.verdict(finer, self.n_resamples)

    def by_table(self, values: Array, fill: float) -> Array:
        """Give each table its person's value, and `fill` if it holds nothing."""
        spread = np.full((len(self.kept), *values.shape[1:]), fill, values.dtype)
        spread[self.kept] = values[self.people]
        return spread

    def _cosines(self, products: Array) -> Array:
        """Return the cosines of the people's mean tables, from the tables' inner products."""
        products = products[np.ix_(self.kept, self.kept)]
        products = person_sums(person_sums(products, self.people).T, self.people)
        lengths = np.sqrt(np.where(products.diagonal() > 1e-12, products.diagonal(), 0))
        return ratio((products + products.T) / 2, np.outer(lengths, lengths))


@dataclass(frozen=True, eq=False, repr=False)
class SegmentResult:
    """What `segment` found. The test, the fits and the stability are computed on first use.

    Attributes
    ----------
    fit : DistatisResult
    n_segments : int
    threshold : float
        The RV below which a table was set aside; 0 if none could be.
    was_tested : bool
        Whether the test chose `n_segments`.

    Examples
    --------
    >>> import pydistatis as pds
    >>> segments = pds.segment(pds.distatis(pds.datasets.load_beers()), 2)
    >>> segments.fits[2].tables
    Tables: 4 sorts of 8 items (0/1 distances)
    """

    fit: DistatisResult
    n_segments: int
    threshold: float
    was_tested: bool
    _panel: _Panel
    _labels: Array

    @property
    def labels(self) -> pd.Series:
        """Each table's segment, from 1. A table that was set aside, or holds nothing, has 0."""
        labels = self._panel.by_table(self._labels + 1, 0)
        return pd.Series(labels, self.fit.tables.names, name="segment")

    @property
    def sizes(self) -> pd.Series:
        """The number of tables in each segment."""
        return pd.Series(np.bincount(self.labels)[1:], self._numbers, name="size")

    @property
    def pvalue(self) -> float:
        """The p-value of "there is one segment", whatever number was asked for."""
        return self._panel.verdict.pvalue

    @property
    def floor(self) -> float:
        """The smallest p-value that the test could have given."""
        return self._panel.verdict.floor

    @property
    def caveat(self) -> str | None:
        """Why the test could not have found segments; None if it could."""
        if len(self._labels) < 2 * FEWEST_MEMBERS:
            return f"A test for segments needs at least {2 * FEWEST_MEMBERS} {self._panel.noun}."
        if (count := self._panel.n_resamples) is not None and 1 / (count + 1) > LEVEL:
            return f"With {count} resamples the test for segments cannot reach {LEVEL}."
        return None

    @property
    def n_if_split(self) -> int:
        """The number of segments that ClustBlock recommends, which is never 1."""
        return clustatis.number_if_split(self._panel.linkage)

    @property
    def linkage(self) -> Array:
        """The hierarchy of `leaves` before consolidation, in SciPy's form."""
        return self._panel.linkage.copy()

    @property
    def leaves(self) -> pd.Series:
        """The segment of each leaf of `linkage`: the tables that hold something, or the people."""
        return pd.Series(self._labels + 1, self._panel.names, name="segment")

    @property
    def homogeneity(self) -> pd.Series:
        """Each segment's first RV eigenvalue over its size: 1 if its tables agree perfectly."""
        return pd.Series(self._homogeneity, self._numbers, name="homogeneity")

    @property
    def overall_homogeneity(self) -> float:
        """The segments' mean homogeneity, by size. Compare it with the fit's `quality`."""
        return float(np.average(self._homogeneity, weights=self.sizes))

    @property
    def rv(self) -> pd.DataFrame:
        """Tables x segments: the RV of each table, or of its person, with each compromise."""
        members = clustatis.memberships(self._labels, self.n_segments)
        values = self._panel.by_table(clustatis.rv_with_segments(self._panel.rv, members).T, np.nan)
        return pd.DataFrame(values, self.fit.tables.names, self._numbers)

    @property
    def fits(self) -> Mapping[int, DistatisResult]:
        """A fit of each segment's own tables, by its number, with axes that point as the fit's."""
        return dict(self._fits)

    @property
    def stability(self) -> pd.Series:
        """How often each table returns to its segment, in the resamples that leave it out.

        Each resample is segmented afresh. Only `pvalue` says whether there are segments at all.
        """
        stability = self._panel.by_table(self._stability, np.nan)
        return pd.Series(stability, self.fit.tables.names, name="stability")

    @property
    def sentence(self) -> str:
        """The conclusion in plain words."""
        *others, last = (f"{size:,}" for size in self.sizes)
        parts = "one segment"
        if others:
            sizes = f"{', '.join(others)} and {last} {noun_of(self.fit.tables)}s"
            parts = f"{self.n_segments} segments, of {sizes}"
        if not self.was_tested:
            text = f"As asked, the panel is taken as {parts}."
        elif self.caveat is not None:
            text = f"The panel is taken as one segment. {self.caveat}"
        else:
            claim = f"falls into {parts}" if others else "shows no clear segments"
            text = f"The panel {claim} ({format_pvalue(self.pvalue, self.floor)})."
        if aside := np.count_nonzero(self._panel.by_table(self._labels, 0) == clustatis.ASIDE):
            text += f" Set aside, with an RV below {self.threshold:.2f}: {aside:,}."
        return text

    @property
    def _numbers(self) -> pd.Index:
        return pd.RangeIndex(1, self.n_segments + 1, name="segment")

    @cached_property
    def _homogeneity(self) -> list[float]:
        if self.fit.tables.missing is not None:
            return [self._fits[g].quality if g in self._fits else np.nan for g in self._numbers]
        labels, rv = self.labels.to_numpy(), self._panel.similarity.matrix
        members = (np.flatnonzero(labels == number) for number in self._numbers)
        return [clustatis.first_eigenvalue(rv, own) / len(own) for own in members]

    @cached_property
    def _fits(self) -> dict[int, DistatisResult]:
        fit, labels, fits = self.fit, self.labels.to_numpy(), {}
        for number in self._numbers:
            try:
                tables = fit.tables.select(labels == number)
            except InputError as error:
                # A part of an incomplete study may no longer link its items.
                warn(f"Segment {number} has no fit of its own. {error}")
                continue
            own = distatis(tables, fit.n_components, fit.normalization, fit.similarity)
            fits[number] = own.align_to(fit.scores.loc[tables.items])
        return fits

    @cached_property
    def _stability(self) -> Array:
        panel, count = self._panel, len(self._labels)
        draw = drawer(panel.seed, np.zeros(count, int), np.arange(count), np.ones(count, bool))
        returned, left_out = np.zeros((2, count))
        for batch in slices(
            panel.n_resamples or _STABILITY_RESAMPLES, 2**21 // (count * self.n_segments)
        ):
            counts = draw(batch.stop - batch.start)
            labels = clustatis.resegment(panel.rv, self._labels, counts, self.threshold)
            # A drawn table is part of its segment's compromise, and would vouch for itself.
            returned += ((labels == self._labels) & (counts == 0)).sum(axis=0)
            left_out += (counts == 0).sum(axis=0)
        return returned / np.where(left_out > 0, left_out, np.nan)

    def __repr__(self) -> str:
        table = pd.concat([self.sizes, self.homogeneity.round(3)], axis=1).reset_index()
        return f"{self.sentence}\n{table.to_string(index=False)}"
