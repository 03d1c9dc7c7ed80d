"""Comparing a fit with what R has of it, stage by stage."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pydistatis._errors import InputError, listing
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult
from pydistatis.rbridge._labelled import Labelled, labelled
from pydistatis.rbridge.comparison import _fit_causes
from pydistatis.rbridge.comparison._axes import Axes, tied_axes
from pydistatis.rbridge.comparison._comparison import Ledger
from pydistatis.rbridge.comparison._labels import lined_up
from pydistatis.rbridge.comparison._reading import like
from pydistatis.rbridge.comparison._rule import MismatchError, Rule
from pydistatis.rbridge.comparison._stages import STAGES, Resample, stage_of, stages_called
from pydistatis.rvalues import RObject


class Entry(NamedTuple):
    """One of R's values, with the stage that it is and the name of its row in the table."""

    stage: str
    title: str
    value: Any


def compare_fit(
    ledger: Ledger,
    fit: DistatisResult,
    result: Any,
    prefix: str = "",
    resample: Resample | None = None,
) -> None:
    """Measure every stage that R has, and explain the first that differs."""
    entries, strangers = _identify(fit, result, ledger, resample is not None)
    is_distatisr = isinstance(result, Mapping) and ("res4Splus" in result or "PartialF" in result)
    found = {entry.stage for entry in entries}
    left_out = _fit_causes.incomparable(fit, found, ledger.notes) if is_distatisr else set()
    try:
        stages = _Stages(_with_axes_of(entries, fit, ledger), ledger.rule, ledger.notes, resample)
        for entry in entries:
            if entry.stage not in left_out:
                ours, theirs = stages.paired(entry)
                evidence = _fit_causes.Evidence(
                    stages.fit, entry.stage, ours, theirs, ledger.rule,
                    params=result.get("params", {}) if is_distatisr else {},
                    is_crossed=stages.is_crossed,
                    is_rs=partial(_is_rs, entries, entry, ledger.rule),
                )  # fmt: skip
                rule = _rule_for(entry, ledger.rule)
                ledger.add(prefix + entry.title, ours, theirs, evidence.find_cause, rule)
    except MismatchError as mismatch:
        ledger.fail(prefix + mismatch.about, str(mismatch))
    for path in strangers:
        ledger.fail(prefix + path, f"R's {path!r} is no stage of DISTATIS. Leave it out.")


class _Stages:
    """Python's and R's values of each stage, in the same order and on the same axes."""

    def __init__(
        self, fit: DistatisResult, rule: Rule, notes: list[str], resample: Resample | None = None
    ) -> None:
        self.fit, self.rule, self.notes, self.resample = fit, rule, notes, resample
        self.is_crossed = False
        self._axes: dict[str, Axes] = {}

    def paired(self, entry: Entry) -> tuple[Labelled, Array]:
        ours = stage_of(self.fit, entry.stage, self.resample)
        theirs = like(ours, entry.value)
        is_lone = theirs.values.size == 1 < len(ours.values) and ours.roles != ("component",)
        if theirs.values.ndim != len(ours.roles) or is_lone or not theirs.is_numeric:
            raise InputError(f"R's {entry.stage} should be numbers by {' x '.join(ours.roles)}.")
        if ours.roles[:2] == ("item", "item"):
            theirs = self._by_rows(theirs)
        values = lined_up(ours, theirs, self.rule, self.notes)
        if ours.roles == ("component",):
            if len(values) > len(ours.values):
                raise MismatchError(f"R has {len(values)} {entry.stage}, and Python has fewer.")
            return ours.with_values(ours.values[: len(values)]), values
        if ours.roles[1:2] in (("axis",), ("component",)):
            return self._axes_of(ours.roles[0]).paired(ours, values)
        return ours, values

    def _by_rows(self, square: Labelled) -> Labelled:
        """R computes by position, so the columns are the rows whatever they are called."""
        rows, columns, *others = square.labels
        if rows is None or columns is None or len(rows) != len(columns):
            return square
        self.is_crossed |= list(rows) != list(columns) and set(rows) == set(columns)
        return replace(square, labels=(rows, rows, *others))

    def _axes_of(self, role: str) -> Axes:
        if role not in self._axes:
            values = self.fit.spectrum if role == "item" else self.fit.table_eigenvalues
            groups = tied_axes(values.to_numpy(), self.rule.tolerance)
            self._axes[role] = Axes(groups, self.rule, self.notes)
        return self._axes[role]


def _identify(
    fit: DistatisResult, result: Any, ledger: Ledger, can_resample: bool
) -> tuple[list[Entry], list[str]]:
    """Return R's values in the order of the stages, and the names of numbers that are none."""
    entries, strangers, unread = [], [], []
    named = _flattened(result) if isinstance(result, Mapping) else [("", result)]
    for path, value in named:
        stages = stages_called(path) if path else []
        stages = [stage for stage in stages if can_resample or STAGES[stage].of_fit]
        if len(stages) == 1:
            entries.append(Entry(stages[0], stages[0], value))
        elif stage := _closest_stage(fit, stages, value, ledger.rule):
            entries.append(
                Entry(stage, f"{stage} ({path})" if path and not stages else stage, value)
            )
        elif not path and np.ndim(value) == 2:
            entries.append(Entry("scores", "scores", value))
        elif isinstance(value, str | RObject):
            unread.append(path)
        else:
            strangers.append(path)
    if not entries:
        raise InputError(
            "R's side holds none of the stages of DISTATIS. Pass what distatis() returned, or a "
            f"part of it such as F, for the same {fit.tables.n_items} items."
        )
    if unread:
        ledger.notes.append(f"Not compared, since they are not numbers: {listing(unread, 20)}.")
    return sorted(entries, key=lambda entry: list(STAGES).index(entry.stage)), strangers


def _flattened(result: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in result.items():
        if value is None or name in ("params", "compact"):
            continue
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}$")
        else:
            yield f"{prefix}{name}", value


def _closest_stage(fit: DistatisResult, stages: list[str], value: Any, rule: Rule) -> str | None:
    """Tell by its shape and its numbers which stage a value is, when its name does not."""
    if not isinstance(value, Labelled) and np.ndim(value) == 0:
        return None
    usual = ["scores", "compromise", "rv", "weights", "eigenvalues", "partial scores"]
    others = [name for name, stage in STAGES.items() if stage.of_fit and name not in usual]
    ranked = []
    for stage in stages or usual + others:
        if len(STAGES[stage].roles.split()) == 3 and np.ndim(value) < 3 and stage not in usual:
            continue
        for trial in (rule, replace(rule, match="position")):
            try:
                ours, theirs = _Stages(fit, trial, []).paired(entry := Entry(stage, stage, value))
            except (InputError, MismatchError):
                continue
            if (gap := _rule_for(entry, trial).measure(ours, theirs)).ok and theirs.size:
                return stage
            if stages or stage in usual:
                ranked.append((trial is not rule, gap.relative, stage))
            break
    return min(ranked, key=lambda rank: rank[:2])[2] if ranked else next(iter(stages), None)


def _rule_for(entry: Entry, rule: Rule) -> Rule:
    """DistatisR rounds its percentages to whole numbers."""
    is_rounded = entry.stage.endswith("percentages") and not np.any(
        labelled(entry.value).values % 1
    )
    return replace(rule, decimals=0) if is_rounded else rule


def _with_axes_of(entries: list[Entry], fit: DistatisResult, ledger: Ledger) -> DistatisResult:
    """Return the fit with all the axes that R has, and with those that they are tied to."""
    counts = {
        entry.stage: labelled(entry.value).values.shape[-1]
        for entry in entries
        if STAGES[entry.stage].roles in ("item axis", "item component")
    }
    if not counts:
        return fit
    groups = tied_axes(fit.spectrum.to_numpy(), ledger.rule.tolerance)
    # DistatisR keeps every eigenvector, however few scores it keeps.
    count, rank = counts.get("scores", max(counts.values())), groups[-1].stop
    if count > rank:
        ledger.notes.append(_fit_causes.BEYOND_THE_RANK)
    if ledger.rule.axes is False and min(fit.n_components, rank) != min(count, rank):
        raise MismatchError(f"R kept {count} axes, and Python kept {fit.n_components}.")
    if min(count, rank) < fit.n_components:
        ledger.notes.append(
            f"The first {min(count, rank)} of {fit.n_components} axes were compared."
        )
    if counts.get("eigenvectors", 0) > count:
        ledger.notes.append("Eigenvectors were compared on the axes that were kept.")
    needed = next((group.stop for group in groups if group.stop >= count), rank)
    if needed <= fit.n_components:
        return fit
    return _fit_causes.refit(fit, needed).align_to(fit.scores)


def _is_rs(entries: list[Entry], failed: Entry, rule: Rule, other: DistatisResult) -> bool:
    """Say whether another fit gives R's compromise or, for want of that, the stage that differs."""
    entry = next((entry for entry in entries if entry.stage == "compromise"), failed)
    if STAGES[entry.stage].of_fit is None:
        return False
    try:
        ours, theirs = _Stages(other, replace(rule, axes=None), []).paired(entry)
    except MismatchError:
        return False
    return rule.is_close(ours.values, theirs)
