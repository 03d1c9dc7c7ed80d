"""The steps behind a report. Each runs once, when a section first asks for it."""

import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

import pydistatis as pds
from pydistatis._errors import DistatisWarning, InputError, option
from pydistatis._random import Rng
from pydistatis._threads import slices
from pydistatis.core.linalg import squared_distances
from pydistatis.fit import DistatisResult
from pydistatis.inference import GroupRegions, names_variables, shares_attributes
from pydistatis.report._options import Options
from pydistatis.report._section import LEVEL
from pydistatis.report._study import Study

Result = TypeVar("Result")

# Each step's resamples, up to so many cells of work for one resample. None leaves them to the
# step, which may draw ten times as many. Past its last size, a step runs only if asked for.
_EFFORT: dict[str, dict[float, int | None]] = {
    "consensus": {1e5: None, 1e6: 999, 3e7: 199},
    "dimensions": {1e6: None, 1e8: 499},
    "pairwise": {1e6: None, 1e8: 499},
    "bootstrap": {1e6: 1000, 1e8: 500},
    "tree": {1e6: 1000, 1e8: 250, np.inf: 0},
}
_USUAL_EFFORT: dict[float, int | None] = {1e8: None}
# These grow with the square of the number of tables.
_MOST_COMPARED = 2000
_USUAL_RESAMPLES = 999
_MANY_ITEMS, _FIRST_AXES = 30, 5


def effort(test: pds.ConsensusResult | pds.PairwiseResult) -> str:
    """Describe a test's resamples, for the Methods."""
    if test.exact:
        return f"exactly, over all {test.n_resamples + 1:,} arrangements"
    return f"{test.n_resamples:,} permutations"


class Analysis(Study):
    """A study and its inference. `skipped` gives the reason for each step that has no result."""

    def __init__(self, fit: DistatisResult, options: Options) -> None:
        super().__init__(fit, options)
        self.skipped: dict[str, str] = {}
        self.shortened: dict[str, int] = {}

    @cached_property
    def consensus(self) -> pds.ConsensusResult | None:
        return self._test("consensus", partial(pds.consensus_test, self.fit))

    @cached_property
    def dimensions(self) -> pds.DimensionResult | None:
        most = (
            max(_FIRST_AXES, self.fit.n_components) if self.tables.n_items > _MANY_ITEMS else None
        )

        def run(n_resamples: int | None, rng: Rng) -> pds.DimensionResult:
            # The test refuses too few resamples to reach 5%.
            count = n_resamples and max(n_resamples, 19)
            return pds.dimension_test(self.fit, count, rng, max_axes=most)

        return self._test("dimensions", run)

    @cached_property
    def pairwise(self) -> pds.PairwiseResult | None:
        adjust = None if self.options.adjust == "none" else self.options.adjust

        def run(n_resamples: int | None, rng: Rng) -> pds.PairwiseResult:
            # Holm's correction needs more resamples the more pairs there are.
            count = self.options.n_permutations if adjust == "holm" else n_resamples
            return pds.pairwise_test(self.fit, count, rng, adjust=adjust)

        return self._test("pairwise", run)

    @cached_property
    def bootstrap(self) -> pds.BootstrapResult | None:
        method, seed = self.options.method, self.options.seed

        def run(n_resamples: int, rng: Rng) -> pds.BootstrapResult:
            rng = pds.RRandom(seed) if method != "total" and seed is not None else rng
            boot = pds.bootstrap(self.fit, n_resamples, method, rng)
            # Too few tables or resamples are refused only when a region is asked for.
            boot.ellipses() if self.fit.n_components > 1 else boot.intervals()
            return boot

        return self._run("bootstrap", run, self.options.n_resamples)

    @cached_property
    def tree(self) -> pds.ItemTree | None:
        if self.options.tree == "none" or self.tables.n_items < 3:
            return None
        count = self.options.n_resamples
        count = (self._effort("tree")[0] or 0) if count is None else count
        return pds.item_tree(
            self.fit, self.options.tree, n_resamples=count, rng=self.options.stream()
        )

    @cached_property
    def segments(self) -> pds.SegmentResult | None:
        options = self.options
        run = partial(pds.segment, self.fit, options.n_segments, options.set_aside)
        if options.n_segments:
            return run(n_resamples=options.n_permutations or None, rng=options.stream())
        asked = 0 if options.n_segments == 0 else options.n_permutations
        return self._run("segments", run, asked, compares_tables=True)

    @cached_property
    def group_test(self) -> pds.GroupTestResult | None:
        if self.groups is None:
            return None
        run = partial(pds.group_test, self.fit, self.groups)
        return self._test("groups", run, compares_tables=True)

    @cached_property
    def group_regions(self) -> GroupRegions | None:
        boot = self.bootstrap
        if self.groups is None or boot is None or boot.method != "total":
            return None
        return self._attempt("regions by group", lambda: pds.by_group(boot, self.groups))

    @cached_property
    def covariate_tests(self) -> list[pds.EffectResult | None]:
        return [
            self._test(f"covariate {own.name}", partial(pds.covariate_test, self.fit, own), True)
            for own in self.covariates
        ]

    @cached_property
    def repeatability(self) -> pd.DataFrame | None:
        if self.n_people == len(self.tables) or len(self.tables) > _MOST_COMPARED:
            return None
        return self._attempt("repeatability", partial(pds.repeatability, self.fit))

    @cached_property
    def panel_size(self) -> pds.PanelSizeResult | None:
        def run(**_: object) -> pds.PanelSizeResult:
            return pds.panel_size(self.fit, self.options.target)

        return self._run("panel size", run, self.options.n_permutations or None)

    @cached_property
    def attributes(self) -> pds.DescriptionResult | None:
        if not self._shares_attributes:
            return None
        return self._test("attributes", partial(pds.attribute_test, self.fit, shared=True))

    @cached_property
    def variables(self) -> dict[str, pds.VariablesResult]:
        """The correlations of the assessors' own variables, and of the user's, with the axes."""
        options, found = self.options, {}
        # The bootstrap lends its replicates. Without one there are no intervals.
        source, count = (self.fit, 0) if self.bootstrap is None else (self.bootstrap, None)
        project = partial(pds.project_variables, source, n_resamples=count, rng=options.stream())
        if self._shares_attributes or names_variables(self.tables):
            found["attribute"] = project(shared=self._shares_attributes, test=self.attributes)
        if options.variables is not None:
            found["variable"] = project(options.variables)
        return found

    @cached_property
    def word_test(self) -> pds.DescriptionResult | None:
        if self.words is None:
            return None
        return self._test("words", partial(pds.word_test, self.fit, self.words))

    @cached_property
    def minority(self) -> pds.ConsensusResult | None:
        """The test among just those who are not shown to agree with the whole panel."""
        test = self.consensus
        if test is None or test.pvalue > LEVEL or len(test.unproved) < 2:
            return None
        # What is wrong with a fit of these few is no news about the study.
        with warnings.catch_warnings(action="ignore", category=DistatisWarning):
            try:
                own = pds.distatis(self.tables.select(test.unproved), 1)
                count = self.options.n_permutations or self._effort("consensus")[0]
                return pds.consensus_test(own, count, self.options.stream())
            except InputError:
                return None

    @cached_property
    def uninformative(self) -> pd.Index:
        """The tables that hold every two items equally far apart, as a sort into singles does."""
        tables, n, found = self.tables, self.tables.n_items, []
        if tables.kind not in ("sorting", "distances") or n < 3 or len(tables) * n**2 > 1e8:
            return tables.names[:0]
        for part in slices(tables.n_tables, 2**20 // n**2):
            distances = squared_distances(self.fit.solution.tables.take(part))
            seen = tables.storage.observed[part] & ~np.eye(n, dtype=bool)
            most = distances.max(axis=(1, 2), where=seen, initial=0)
            least = distances.min(axis=(1, 2), where=seen, initial=np.inf)
            found.append((most > 0) & (least >= (1 - 1e-6) * most) & (seen.sum(axis=(1, 2)) > 2))
        return tables.names[np.concatenate(found)]

    @cached_property
    def n_real_axes(self) -> int | None:
        """How many axes stand out from the noise; None if nothing says."""
        if self.dimensions is not None and not self.dimensions.pvalues.empty:
            return self.dimensions.n_axes
        test = self.consensus
        return 0 if test is not None and test.floor <= LEVEL < test.pvalue else None

    @property
    def shows_agreement(self) -> bool:
        """Whether the tables share anything at all, even if it lies along no one axis."""
        if self.attributes is not None and len(self.attributes.differing):
            return True
        return self.consensus is not None and self.consensus.pvalue <= LEVEL

    @property
    def plane_options(self) -> dict[str, Any]:
        """The axes of every figure of the plane, and its caveat if one of them may be noise."""
        n_real, kept, note = self.n_real_axes, self.fit.n_components, ""
        doubtful = [k for k in self.options.axes if n_real is not None and n_real < k <= kept]
        if len(doubtful) > 1:
            note = "Neither axis stands out clearly: another panel could give quite another map."
        elif doubtful:
            note = f"Axis {doubtful[0]} does not stand out from the noise."
        return {"axes": self.options.axes, "note": note}

    @property
    def map_options(self) -> dict[str, Any]:
        """What every map of the items is drawn with."""
        return self.plane_options | {"item_groups": self.item_groups}

    def caveat(self, test: pds.ConsensusResult | pds.PairwiseResult | pds.EffectResult) -> str:
        """Say why a test could not have reached 5%, in terms of the report's own options."""
        return (test.caveat or "").replace(option("n_resamples"), option("n_permutations"))

    @cached_property
    def _shares_attributes(self) -> bool:
        shared = self.options.shared
        return shares_attributes(self.tables) if shared is None else shared

    def _test(
        self, step: str, run: Callable[..., Result], compares_tables: bool = False
    ) -> Result | None:
        return self._run(step, run, self.options.n_permutations, compares_tables)

    def _run(
        self,
        step: str,
        run: Callable[..., Result],
        asked: int | None,
        compares_tables: bool = False,
    ) -> Result | None:
        """Call ``run(n_resamples=, rng=)``, unless it was turned off or would be slow unasked."""
        count, is_quick = self._effort(step) if asked is None else (asked, True)
        if asked == 0:
            self.skipped[step] = "It was turned off."
        elif not is_quick or (
            asked is None and compares_tables and len(self.tables) > _MOST_COMPARED
        ):
            how = option("n_resamples" if step == "bootstrap" else "n_permutations", 999)
            self.skipped[step] = f"It is slow on a study this large. To run it, use {how}."
        else:
            return self._attempt(step, partial(run, n_resamples=count, rng=self.options.stream()))
        return None

    def _effort(self, step: str) -> tuple[int | None, bool]:
        """Return a step's resamples at this study's size, and whether it is then quick."""
        count, n = len(self.tables), self.tables.n_items
        # A shuffle touches every cell, and gaps make it dearer. Other steps also decompose a table.
        cells = (count + n) * n**2
        if step == "consensus":
            cells = count * n**2 * (1 if self.tables.missing is None else 10)
        for most_cells, n_resamples in _EFFORT.get(step, _USUAL_EFFORT).items():
            if cells <= most_cells:
                if n_resamples is not None and n_resamples < _USUAL_RESAMPLES:
                    self.shortened[step] = n_resamples
                return n_resamples, True
        return None, False

    def _attempt(self, step: str, run: Callable[[], Result]) -> Result | None:
        try:
            result = run()
        except InputError as refusal:
            self.skipped[step], result = str(refusal), None
        if result is None or getattr(result, "exact", False):
            self.shortened.pop(step, None)
        return result
