"""Finding out why R's result differs: each usual cause is tried on the numbers."""

import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any, cast

import numpy as np

from pydistatis._errors import DistatisWarning, InputError, listing
from pydistatis._options import NORMALIZATIONS, SIMILARITIES
from pydistatis.core.linalg import Array, ratio
from pydistatis.fit import DistatisResult, distatis
from pydistatis.rbridge._stages import STAGES, RResult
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


def find_cause(
    fit: DistatisResult, result: RResult, stage: str, ours: Array, theirs: Array, tolerance: float
) -> str | None:
    """Return the first cause that accounts for the stage at which the two first differ."""
    if ours.shape != theirs.shape:
        return None
    if not np.isfinite(theirs).all():
        return constant_tables(fit) or "R's values are missing or infinite."
    evidence = _Evidence(fit, result, stage, ours, theirs, max(tolerance, 1e-6))
    tests = (
        evidence.misread_input,
        evidence.other_options,
        evidence.factor,
        evidence.opposed_table,
        evidence.label_order,
        evidence.flipped_rows,
        evidence.other_tables,
    )
    return next(filter(None, (test() for test in tests)), None)


def quiet_fit(*arguments: Any) -> DistatisResult:
    with warnings.catch_warnings(action="ignore", category=DistatisWarning):
        return distatis(*arguments)


def constant_tables(fit: DistatisResult) -> str | None:
    """Name the tables that DistatisR cannot normalise, if there are any."""
    if not (flat := fit.solution.tables.survey.sizes == 0).any():
        return None
    what = "an assessor who made one group" if fit.tables.kind == "sorting" else "a constant table"
    return (
        f"DistatisR fails on {what} ({listing(fit.tables.names[flat])}), where pydistatis gives "
        f"weight 0. {ON_PURPOSE}"
    )


class _Evidence:
    def __init__(
        self,
        fit: DistatisResult,
        result: RResult,
        stage: str,
        ours: Array,
        theirs: Array,
        tolerance: float,
    ) -> None:
        self.fit, self.result, self.stage = fit, result, stage
        self.ours, self.theirs, self.tolerance = ours, theirs, tolerance
        self.is_cube = STAGES[stage].axes == "item item table"

    def close(self, ours: Any, theirs: Array) -> bool:
        return bool(np.abs(ours - theirs).max() <= self.tolerance * np.abs(theirs).max())

    def misread_input(self) -> str | None:
        if self.result.crossed:
            return (
                "Label order: R's rows and columns have their labels in different orders. "
                f"DistatisR ignores labels, and pydistatis aligns by them. {ON_PURPOSE}"
            )
        if self.fit.tables.kind == "covariances" and self.result.params.get("Distance"):
            return (
                "R took similarities as distances; it needs Distance = FALSE. pydistatis refuses "
                f"distances whose diagonal is not zero. {ON_PURPOSE}"
            )
        return None

    def other_options(self) -> str | None:
        """Refit under other options, fewest changes first, until one gives R's compromise."""
        fit, wanted = self.fit, self.result.stages.get("compromise")
        if wanted is None or self.close(fit.solution.compromise, wanted):
            return None
        norm = self.result.params.get("Norm", "MFA")
        groupings = {"": fit.groups}
        if fit.groups is not None:
            groupings["R did not balance the groups."] = None
        choices: list[list[tuple[str, Any]]] = [
            list(self.readings()),
            [("", fit.normalization)]
            + [(_normalized_by(x, norm), x) for x in NORMALIZATIONS if x != fit.normalization],
            [("", fit.similarity)]
            + [(f"R used similarity={x!r}.", x) for x in SIMILARITIES if x != fit.similarity],
            list(groupings.items()),
        ]
        for choice in sorted(product(*choices), key=lambda c: sum(bool(x) for x, _ in c))[1:]:
            changes, (tables, *options) = zip(*choice, strict=True)
            try:
                other = quiet_fit(tables, 1, *options)
            except InputError:
                continue
            if self.close(other.solution.compromise, wanted):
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
            yield cause, Tables.from_covariances(cube, center, symmetrize=True, **labels)
            return
        if tables.kind == "sorting":
            metric: Any = "chi2" if tables.options["metric"] == "binary" else "binary"
            yield f"R used metric={metric!r}.", Tables.from_sorting(cast(Any, tables.frame), metric)
        for change, other in (("squares", cube**2), ("square roots", np.sqrt(np.abs(cube)))):
            other *= 1 - np.eye(tables.n_items)
            cause = (
                f"Squared against unsquared distances: R analysed the {change} of the distances "
                "that Python analysed. See square= in Tables.from_distances."
            )
            yield cause, Tables.from_distances(other, square=False, symmetrize=True, **labels)

    def factor(self) -> str | None:
        factor = np.vdot(self.ours, self.theirs).real / np.vdot(self.ours, self.ours)
        if not self.close(factor * self.ours, self.theirs):
            return None
        fit, n = self.fit, self.fit.tables.n_items
        halving = {"none": 0.5, "nuclear": 0.5**0.5}.get(fit.normalization, np.nan)
        if fit.tables.options.get("center") and abs(factor - halving) <= self.tolerance:
            return f"DistatisR halves centred covariances, and pydistatis does not. {ON_PURPOSE}"
        for power, shown in ((1, "n/(n-1)"), (0.5, "the square root of n/(n-1)")):
            expected = (n / (n - 1)) ** power
            for verb, value in (("times", expected), ("divided by", 1 / expected)):
                if abs(factor - value) <= self.tolerance:
                    return (
                        f"R's values are Python's {verb} {shown} = {expected:.6g}: one side "
                        "divides its variances by n, and the other by n - 1."
                    )
        return f"R's values are Python's times {factor:.6g}: the units or the scaling differ."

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
        if self.stage == "compromise":
            is_same = self.close(np.sort(self.ours, None), np.sort(self.theirs, None))
            return cause.format("item") if is_same else None
        if self.stage == "weights":
            is_same = self.close(np.sort(self.ours), np.sort(self.theirs))
            return cause.format("table") if is_same else None
        if not self.is_cube:
            return None
        ours, theirs = (x.reshape(-1, x.shape[2]) for x in (self.ours, self.theirs))
        probe = np.random.default_rng(0).normal(size=len(ours))
        if self.close(ours[:, np.argsort(probe @ ours)], theirs[:, np.argsort(probe @ theirs)]):
            return cause.format("table")
        ours, theirs = (np.sort(ratio(x, np.abs(x).max(axis=0)), axis=0) for x in (ours, theirs))
        if self.close(ours, theirs) and not self.close(
            *(ratio(x, np.abs(x).max(axis=(0, 1))) for x in (self.ours, self.theirs))
        ):
            return cause.format("item") + " R stacks tables by position, and pydistatis by label."
        return None

    def flipped_rows(self) -> str | None:
        roles = STAGES[self.stage].roles
        if roles[1:2] != ["axis"] or not self.close(np.abs(self.ours), np.abs(self.theirs)):
            return None
        gaps = np.abs(self.ours - self.theirs).reshape(len(self.ours), -1).max(axis=1)
        labels = self.fit.tables.items if roles[0] == "item" else self.fit.tables.names
        return (
            f"The sign differs for {roles[0]} {listing(labels[gaps > self.tolerance * gaps.max()])}"
            " alone. Only a whole axis may change sign."
        )

    def other_tables(self) -> str | None:
        if not self.is_cube:
            return None
        if not self.close(self.theirs.swapaxes(0, 1), self.theirs):
            return "R's tables are not symmetric. pydistatis takes only symmetric tables."
        gaps, sizes = (np.abs(x).max(axis=(0, 1)) for x in (self.ours - self.theirs, self.ours))
        differs = gaps > self.tolerance * sizes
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
    cause = f"Another normalisation: R used normalization={normalization!r}."
    if norm.lower() in NORMALIZATIONS and (norm.isupper() or norm.lower() == "none"):
        return cause
    return (
        f"{cause} DistatisR does not know Norm = {norm!r}, and silently does not normalise; "
        f"pydistatis takes any letter case and refuses unknown names. {ON_PURPOSE}"
    )
