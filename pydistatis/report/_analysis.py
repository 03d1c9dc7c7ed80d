"""What all sections start from: the fit, the options, and the steps that have been run."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option
from pydistatis._options import (
    BOOTSTRAPS,
    FIGURE_FORMATS,
    BootstrapMethod,
    FigureFormat,
    one_of,
    whole_number,
)
from pydistatis._output import Place
from pydistatis._random import Rng, generator
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference import ConsensusResult, PairwiseResult
from pydistatis.report._section import LEVEL
from pydistatis.tables.labels import Labelling, group_codes

Result = TypeVar("Result")


@dataclass
class Options:
    """The options of `write_report`, which the command line shares."""

    n_resamples: int | None = None
    n_permutations: int | None = None
    method: BootstrapMethod = "total"
    rng: Rng = 0
    workbook: bool = False
    figure_format: FigureFormat = "png"
    overwrite: bool = False
    groups: Labelling | None = None
    clusters: Labelling | None = None
    vocabulary: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        # Checked here, so that a wrong option is an error and not a skipped step.
        self.method = one_of("method", self.method, BOOTSTRAPS)
        self.figure_format = one_of("figure_format", self.figure_format, FIGURE_FORMATS)
        generator(self.stream())
        for name in ("n_resamples", "n_permutations"):
            if getattr(self, name) is not None:
                setattr(self, name, whole_number(name, getattr(self, name), 0))

    @property
    def seed(self) -> int | None:
        """The number that repeats the report; None if `rng` is a generator."""
        return int(self.rng) if isinstance(self.rng, int | np.integer) else None

    def stream(self) -> Rng:
        """Return `rng` as it was given, so that no step's draws depend on the steps before it."""
        return copy.deepcopy(self.rng)


def effort(test: ConsensusResult | PairwiseResult) -> str:
    """Describe a test's resamples, for the settings."""
    if test.exact:
        return f"exact, over all {test.n_resamples + 1:,} arrangements"
    return f"{test.n_resamples:,} resamples"


class Analysis:
    """A fit and its inference. `skipped` gives the reason for each step that has no result."""

    def __init__(self, fit: DistatisResult, options: Options) -> None:
        check_fit(fit)
        self.fit, self.options, self.groups = fit, options, fit.groups
        self.results: dict[str, Any] = {}
        self.skipped: dict[str, str] = {}
        if options.groups is not None:
            codes, labels = group_codes(options.groups, fit.tables.names)
            self.groups = pd.Series(labels[codes], fit.tables.names)
        self.clusters = fit.tables.clusters
        if options.clusters is not None:
            self.clusters = fit.tables.with_clusters(options.clusters).clusters

    @property
    def inputs(self) -> list[Place]:
        """The files that the tables, the groups and the words were read from."""
        fit, options = self.fit, self.options
        given = (fit.groups, options.groups, options.clusters, options.vocabulary)
        noted = [path for own in given for path in getattr(own, "attrs", {}).get("paths", ())]
        return [*fit.tables.paths, *noted]

    def attempt(
        self, step: str, run: Callable[..., Result], count: int | None, most_cells: int
    ) -> Result | None:
        """Call ``run(clusters=)`` once. Past `most_cells` it is slow, and needs its `count`."""
        if count == 0:
            self.skipped[step] = "It was turned off."
        elif count is None and self.fit.tables.n_tables * self.fit.tables.n_items**2 > most_cells:
            self.skipped[step] = (
                "It is slow on a study this large; give a number of resamples to run it."
            )
        elif step not in self.results | self.skipped:
            try:
                self.results[step] = run(clusters=self.clusters)
            except InputError as refusal:
                self.skipped[step] = str(refusal)
        return self.results.get(step)

    def caveat(self, test: ConsensusResult | PairwiseResult) -> str | None:
        """Say why a test could not have reached 5%, in terms of the report's own options."""
        if test.exact or (1 + test.n_resamples) * LEVEL >= 1:
            return test.caveat
        more = option("n_permutations", 999)
        return f"With only {test.n_resamples} resamples no result could reach 5%. Use {more}."
