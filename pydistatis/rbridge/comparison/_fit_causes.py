"""Finding out why R's fit differs: the causes that are particular to DISTATIS."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, cast

import numpy as np

from pydistatis._errors import DistatisWarning, InputError, listing, option
from pydistatis._options import NORMALIZATIONS, SIMILARITIES
from pydistatis.core.linalg import Array, ratio
from pydistatis.fit import DistatisResult, distatis
from pydistatis.rbridge._labelled import Labelled
from pydistatis.rbridge.comparison._causes import constant_factor
from pydistatis.rbridge.comparison._rule import Rule
from pydistatis.tables import Tables

ON_PURPOSE = "This difference is on purpose."
BEYOND_THE_RANK = (
    "R kept more axes than the rank. Those are noise, and pydistatis cuts at the rank on purpose."
)
NEGATIVE_EIGENVALUES = (
    "The compromise has negative eigenvalues, so explained shares and cos2 were left out. They "
    "differ on purpose: DistatisR counts the negative inertia, and pydistatis only the positive."
)
ONE_AXIS = "DistatisR cannot keep one axis, so it kept two. pydistatis allows one on purpose."


def refit(
    fit: DistatisResult, count: int, tables: Tables | None = None, **changes: Any
) -> DistatisResult:
    """Fit again with some changes, without repeating the warnings."""
    options: dict[str, Any] = {
        "normalization": fit.normalization,
        "similarity": fit.similarity,
        "groups": fit.groups,
    }
    with warnings.catch_warnings(action="ignore", category=DistatisWarning):
        return distatis(fit.tables if tables is None else tables, count, **options | changes)


def incomparable(fit: DistatisResult, stages: set[str], notes: list[str]) -> set[str]:
    """Return those of DistatisR's stages that mean something else for this fit, and say why."""
    if fit.spectrum.iloc[-1] < 0 and (shares := stages & {"percentages", "inertia", "cos2"}):
        notes.append(NEGATIVE_EIGENVALUES)
        return shares
    if "cos2" in stages and not fit.inertia.all():
        notes.append("cos2 was left out: an item lies at the origin, where R's value is noise.")
        return {"cos2"}
    return set()


def constant_tables(fit: DistatisResult) -> str | None:
    """Name the tables that DistatisR cannot normalise, if there are any."""
    if not (flat := fit.solution.tables.survey.sizes == 0).any():
        return None
    what = "an assessor who made one group" if fit.tables.kind == "sorting" else "a constant table"
    return (
        f"DistatisR fails on {what} ({listing(fit.tables.names[flat])}), where pydistatis gives "
        f"weight 0. {ON_PURPOSE}"
    )


@dataclass
class Evidence:
    """The first stage that differs, and what else is known of R's run.

    `params` are the options that DistatisR recorded. `is_crossed` says that its columns were in
    another order than its rows. `is_rs` says whether another fit gives R's numbers.
    """

    fit: DistatisResult
    stage: str
    ours: Labelled
    theirs: Array
    rule: Rule
    params: Mapping[str, Any]
    is_crossed: bool
    is_rs: Callable[[DistatisResult], bool]

    def find_cause(self) -> str | None:
        """Return the first cause that accounts for the difference."""
        if not np.isfinite(self.theirs).all():
            return constant_tables(self.fit)
        if self.fit.tables.missing is not None:
            return None
        if constant_factor(self.ours.values, self.theirs, self.rule) is not None:
            return self.misread_input() or self.other_options() or self.halving()
        tests = [self.misread_input, self.other_options, self.opposed_table]
        if self.ours.roles == ("item", "item", "table"):
            tests += [self.label_order, self.other_tables]
        return next(filter(None, (test() for test in tests)), None)

    def misread_input(self) -> str | None:
        if self.is_crossed:
            return (
                "Label order: R's rows and columns have their labels in different orders. "
                f"DistatisR ignores labels, and pydistatis aligns by them. {ON_PURPOSE}"
            )
        if self.fit.tables.kind == "covariances" and self.params.get("Distance"):
            return (
                "R took similarities as distances; it needs Distance = FALSE. pydistatis refuses "
                f"distances whose diagonal is not zero. {ON_PURPOSE}"
            )
        return None

    def other_options(self) -> str | None:
        """Refit under other options, fewest changes first, until one gives R's numbers."""
        fit = self.fit
        if self.is_rs(fit):
            return None
        norm = self.params.get("Norm", "MFA")
        groupings = {"": fit.groups}
        if fit.groups is not None:
            groupings["R did not balance the groups."] = None
        choices: list[list[tuple[str, Any]]] = [
            list(self.readings()),
            [("", fit.normalization)]
            + [(_normalized_by(x, norm), x) for x in NORMALIZATIONS if x != fit.normalization],
            [("", fit.similarity)]
            + [
                (f"R used {option('similarity', x)}.", x)
                for x in SIMILARITIES
                if x != fit.similarity
            ],
            list(groupings.items()),
        ]
        for choice in sorted(product(*choices), key=lambda c: sum(bool(x) for x, _ in c))[1:]:
            changes, (tables, *values) = zip(*choice, strict=True)
            try:
                options = zip(("normalization", "similarity", "groups"), values, strict=True)
                other = refit(fit, fit.n_components, tables, **dict(options))
            except InputError:
                continue
            if self.is_rs(other):
                return " ".join(filter(None, changes))
        return None

    def readings(self) -> Iterator[tuple[str, Tables]]:
        """Yield the tables, and other ways to read the same data."""
        tables = self.fit.tables
        yield "", tables
        labels: dict[str, Any] = {"table_axis": 0, "items": tables.items, "names": tables.names}
        cube = tables.to_cube()
        if tables.kind == "covariances":
            center = not tables.options["center"]
            cause = f"R {'centred' if center else 'did not centre'} the tables."
            yield (
                cause,
                Tables.from_covariances(cube, center, symmetrize=True, check=False, **labels),
            )
            return
        if tables.kind == "sorting":
            metric: Any = "chi2" if tables.options["metric"] == "binary" else "binary"
            yield (
                f"R used {option('metric', metric)}.",
                Tables.from_sorting(cast(Any, tables.frame), metric, check=False),
            )
        for change, other in (("squares", cube**2), ("square roots", np.sqrt(np.abs(cube)))):
            other *= 1 - np.eye(tables.n_items)
            cause = (
                f"Squared against unsquared distances: R analysed the {change} of the distances "
                f"that Python analysed. See {option('square')}."
            )
            yield (
                cause,
                Tables.from_distances(other, square=False, symmetrize=True, check=False, **labels),
            )

    def halving(self) -> str | None:
        half = {"none": 0.5, "nuclear": 0.5**0.5}.get(self.fit.normalization, np.nan)
        is_centred = self.fit.tables.options.get("center")
        if is_centred and self.rule.is_close(half * self.ours.values, self.theirs):
            return f"DistatisR halves centred covariances, and pydistatis does not. {ON_PURPOSE}"
        return None

    def opposed_table(self) -> str | None:
        opposed = self.fit.solution.opposed
        if self.stage == "compromise bootstrap" and self.fit.rv.min(axis=None) < 0:
            return (
                "Some tables oppose each other. In a replicate BootFromCompromise can give one a "
                f"negative weight, where pydistatis gives it weight 0. {ON_PURPOSE}"
            )
        # DistatisR hides an opposed table's sign on the first axis of the table map, too.
        if self.stage not in ("table scores", "weights") or not opposed.any():
            return None
        return (
            f"A table is opposed to the consensus ({listing(self.fit.tables.names[opposed])}). "
            f"DistatisR keeps it; pydistatis gives it weight 0 and refits the rest. {ON_PURPOSE}"
        )

    def label_order(self) -> str | None:
        """Look for the same numbers in other places."""
        cause = "Label order: R has the same numbers under other {} labels."
        cubes = self.ours.values, self.theirs
        ours, theirs = (x.reshape(-1, x.shape[2]) for x in cubes)
        probe = np.random.default_rng(0).normal(size=len(ours))
        if self.rule.is_close(
            ours[:, np.argsort(probe @ ours)], theirs[:, np.argsort(probe @ theirs)]
        ):
            return cause.format("table")
        ours, theirs = (np.sort(ratio(x, np.abs(x).max(axis=0)), axis=0) for x in (ours, theirs))
        if self.rule.is_close(ours, theirs) and not self.rule.is_close(
            *(ratio(x, np.abs(x).max(axis=(0, 1))) for x in cubes)
        ):
            return cause.format("item") + " R stacks tables by position, and pydistatis by label."
        return None

    def other_tables(self) -> str | None:
        if not self.rule.is_close(self.theirs.swapaxes(0, 1), self.theirs):
            return "R's tables are not symmetric. pydistatis takes only symmetric tables."
        ours = self.ours.values
        gaps, sizes = (np.abs(x).max(axis=(0, 1)) for x in (ours - self.theirs, ours))
        differs = gaps > max(self.rule.tolerance, 1e-6) * sizes + self.rule.rounding
        tables = self.fit.tables
        cause = f"R had other data for table {listing(tables.names[differs])}."
        if tables.kind != "blocks":
            return cause if differs.any() and not differs.all() else None
        # The fit keeps no variables, so these two can be suggested but not tried.
        if differs.all():
            cause = "R made other tables from the blocks. Were the variables scaled on both sides?"
        if differs.sum() > 1 and not tables.names.astype(str).is_monotonic_increasing:
            cause += (
                " The assessors are not in alphabetical order: if their blocks differ in width, "
                "DistatisR's list2CubeOfCovDis gives columns to the wrong assessor, and "
                "pydistatis differs on purpose."
            )
        return cause


def _normalized_by(normalization: str, norm: str) -> str:
    cause = f"Another normalisation: R used {option('normalization', normalization)}."
    if norm in ("MFA", "SUMPCA", "NUCLEAR") or norm.lower() == "none":
        return cause
    return (
        f"{cause} DistatisR does not know Norm = {norm!r}, and silently does not normalise; "
        f"pydistatis takes any letter case and refuses unknown names. {ON_PURPOSE}"
    )
