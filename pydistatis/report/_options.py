"""The options of a report, which `write_report` and the command line share."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option
from pydistatis._options import (
    BOOTSTRAPS,
    FIGURE_FORMATS,
    BootstrapMethod,
    FigureFormat,
    fraction,
    one_of,
    whole_number,
)
from pydistatis._random import Rng, generator
from pydistatis.tables.labels import Labelling

Adjustment: TypeAlias = Literal["max", "holm", "fdr", "none"]
Linkage: TypeAlias = Literal["ward", "average", "complete", "single", "none"]
Covariates: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Labelling]

_LEAST = {"n_resamples": 0, "n_permutations": 0, "n_segments": 0, "cut": 1, "n_words": 1}


@dataclass
class Options:
    """The options of `write_report`, checked at once: a wrong one must not just skip a step."""

    n_resamples: int | None = None
    n_permutations: int | None = None
    method: BootstrapMethod = "total"
    adjust: Adjustment = "max"
    rng: Rng = 0
    groups: Labelling | None = None
    clusters: Labelling | None = None
    covariates: Covariates | None = None
    n_segments: int | None = None
    set_aside: bool = False
    target: float = 0.95
    item_groups: Labelling | None = None
    variables: pd.DataFrame | None = None
    shared: bool | None = None
    tree: Linkage = "ward"
    cut: int | None = None
    vocabulary: pd.DataFrame | None = None
    separator: str | None = None
    stop_words: Iterable[str] = ()
    verbatim: bool = False
    n_words: int = 40
    stretch: bool = False
    axes: tuple[int, int] = (1, 2)
    workbook: bool = False
    figure_format: FigureFormat = "png"
    overwrite: bool = False

    def __post_init__(self) -> None:
        self.method = one_of("method", self.method, BOOTSTRAPS)
        self.figure_format = one_of("figure_format", self.figure_format, FIGURE_FORMATS)
        self.adjust = one_of("adjust", self.adjust or "none", get_args(Adjustment))
        self.tree = one_of("tree", self.tree or "none", get_args(Linkage))
        self.target = fraction("target", self.target)
        generator(self.stream())
        for name, least in _LEAST.items():
            if getattr(self, name) is not None:
                setattr(self, name, whole_number(name, getattr(self, name), least))
        if np.shape(self.axes) != (2,) or self.axes[0] == self.axes[1]:
            raise InputError(f"{option('axes')} takes two different axes, such as 1 and 3.")
        self.axes = whole_number("axes", self.axes[0]), whole_number("axes", self.axes[1])
        if self.cut is not None and self.tree == "none":
            raise InputError(f"{option('cut')} needs a tree.")
        if self.set_aside and self.n_segments == 0:
            raise InputError(f"{option('set_aside', True)} needs segments.")

    @property
    def seed(self) -> int | None:
        """The number that repeats the report; None if `rng` is a generator."""
        return int(self.rng) if isinstance(self.rng, int | np.integer) else None

    def stream(self) -> Rng:
        """Return `rng` as it was given, so that no step's draws depend on the steps before it."""
        return copy.deepcopy(self.rng)
