"""The inference that a report rests on, and the reason for any part that is left out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pandas as pd

from pydistatis._errors import InputError
from pydistatis._options import BOOTSTRAPS, one_of, whole_number
from pydistatis.fit import DistatisResult, check_fit, count_words, project_words
from pydistatis.inference import (
    BootstrapResult,
    ConsensusResult,
    PairwiseResult,
    bootstrap,
    consensus_test,
    pairwise_test,
)
from pydistatis.tables.labels import group_codes

Result = TypeVar("Result")

# Past these numbers of cells a step would take minutes, so it runs only when it is asked for.
_MOST_CELLS = {"bootstrap": 10**8, "consensus": 10**7, "pairwise": 10**8}
# Past this many items, Holm's correction needs very many resamples and has little power.
_MOST_HOLM_ITEMS = 30


@dataclass
class Analysis:
    """A fit and its inference. `skipped` gives the reason for each step that has no result."""

    fit: DistatisResult
    groups: pd.Series | None
    words: pd.DataFrame | None
    seed: int
    n_clusters: int | None
    boot: BootstrapResult | None = None
    consensus: ConsensusResult | None = None
    pairwise: PairwiseResult | None = None
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def has_table_map(self) -> bool:
        """Whether the tables can be mapped without a very large tables x tables matrix."""
        tables = self.fit.tables
        return tables.n_tables > 1 and (tables.missing is None or tables.n_tables <= 2000)


def analyse(
    fit: DistatisResult,
    n_resamples: int | None = None,
    n_permutations: int | None = None,
    method: str = "total",
    seed: int = 0,
    groups: Any = None,
    clusters: Any = None,
    vocabulary: Any = None,
) -> Analysis:
    """Run the bootstrap and both tests; see `write_report` for the options."""
    check_fit(fit)
    # Checked here, so that a wrong option is an error and not a skipped step.
    method, seed = (
        one_of("method", method, BOOTSTRAPS),
        whole_number("seed", seed, 0),
    )
    for name, count in (("n_resamples", n_resamples), ("n_permutations", n_permutations)):
        whole_number(name, count or 0, 0)
    names = fit.tables.names
    n_clusters = None if clusters is None else len(group_codes(clusters, names, "clusters")[1])
    if groups is not None:
        codes, labels = group_codes(groups, names)
        groups = pd.Series(labels[codes], names)
    analysis = Analysis(
        fit, fit.groups if groups is None else groups, _words(fit, vocabulary), seed, n_clusters
    )

    def attempt(step: str, count: int | None, run: Callable[[], Result]) -> Result | None:
        if count == 0:
            analysis.skipped[step] = "It was turned off."
        elif count is None and len(names) * fit.tables.n_items**2 > _MOST_CELLS[step]:
            analysis.skipped[step] = (
                "It is slow on a study this large; give a number of resamples to run it."
            )
        else:
            try:
                return run()
            except InputError as refusal:
                analysis.skipped[step] = str(refusal)
        return None

    def resample() -> BootstrapResult:
        rng: Any = seed
        if method != "total":
            from pydistatis.sampling import RRandom

            rng = RRandom(seed)
        boot = bootstrap(fit, n_resamples or 1000, method, rng, clusters=clusters)
        boot.ellipses() if fit.n_components > 1 else boot.intervals()
        return boot

    adjust = "holm" if fit.tables.n_items <= _MOST_HOLM_ITEMS else "fdr"
    analysis.boot = attempt("bootstrap", n_resamples, resample)
    analysis.consensus = attempt(
        "consensus",
        n_permutations,
        lambda: consensus_test(fit, n_permutations or 999, seed, clusters=clusters),
    )
    analysis.pairwise = attempt(
        "pairwise",
        n_permutations,
        lambda: pairwise_test(fit, n_permutations, seed, adjust=adjust, clusters=clusters),
    )
    return analysis


def _words(fit: DistatisResult, vocabulary: Any) -> pd.DataFrame | None:
    if vocabulary is None:
        return None
    frame = pd.DataFrame(vocabulary)
    counts = frame if all(map(pd.api.types.is_numeric_dtype, frame.dtypes)) else count_words(frame)
    if project_words(fit, counts).empty:
        raise InputError("The vocabulary has no words.")
    return counts
