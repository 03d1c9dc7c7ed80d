"""The outcome of a comparison with R."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from pydistatis.core.linalg import Array
from pydistatis.rbridge._labelled import Labelled
from pydistatis.rbridge.comparison._causes import usual_cause
from pydistatis.rbridge.comparison._rule import Gap, Rule


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How far Python and R are apart at each stage, or in each part. Print it to read it.

    Attributes
    ----------
    table : pandas.DataFrame
        One row for each stage, in order: the largest absolute ``difference``; the same
        ``relative`` to the stage's largest value, less any rounding; whether that is ``ok``; and
        ``where`` it is.
    cause : str or None
        Why they differ, if that could be found.
    notes : tuple of str
        What was aligned or left out, and why.
    tolerance : float
        The largest relative difference that is ok.
    reference, subject : str
        Which R code ran, and on what.

    Examples
    --------
    >>> import pydistatis as pds
    >>> report = pds.rbridge.compare({"a": [1, 2], "b": 3}, {"a": [1, 2], "b": 4})
    >>> report.ok, report.first_difference, report.table["difference"].tolist()
    (False, 'b', [0.0, 1.0])
    """

    table: pd.DataFrame
    cause: str | None
    notes: tuple[str, ...]
    tolerance: float
    reference: str
    subject: str

    @property
    def ok(self) -> bool:
        """Whether every stage agrees."""
        return bool(self.table["ok"].all())

    @property
    def first_difference(self) -> str | None:
        """The first stage that differs."""
        return None if self.ok else str(self.table["ok"].idxmin())

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        lines = [f"pydistatis against {self.reference}", self.subject, ""]
        # Of a long list, the parts that differ are the ones to read.
        shown = self.table if len(self.table) <= 30 else self.table[~self.table["ok"]].head(30)
        if shown["difference"].notna().any():
            width = max(22, *(len(name) + 1 for name in shown.index))
            lines.append(f"{'stage':<{width}}{'difference':>10}{'relative':>10}")
            for stage, difference, relative, ok, where in shown.itertuples():
                verdict = "ok" if ok else f"DIFFERS, most at {where}" if where else "NOT COMPARED"
                lines.append(f"{stage:<{width}}{difference:>10.1e}{relative:>10.1e}  {verdict}")
            lines.append("")
        if self.ok:
            closing = [f"Python and R agree at every stage, to a relative {self.tolerance:g}."]
        else:
            closing = [f"Python and R first differ at: {self.first_difference}."]
            closing.append(f"Cause: {self.cause or 'none of the usual causes fits.'}")
        closing += [f"Note: {note}" for note in self.notes]
        return "\n".join(lines + [textwrap.fill(x, 79, subsequent_indent="  ") for x in closing])

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(repr(self))}</pre>'


class Ledger:
    """A comparison in the making. Only the first difference is explained."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.rows: list[tuple[str, Gap]] = []
        self.notes: list[str] = []
        self.cause: str | None = None
        self.ok = True

    def add(
        self,
        name: str,
        ours: Labelled,
        theirs: Array,
        explain: Callable[[], str | None] = lambda: None,
        rule: Rule | None = None,
    ) -> None:
        """Measure a pair. `explain` is tried before the usual causes."""
        rule = rule or self.rule
        gap = rule.measure(ours, theirs)
        if self.ok and not gap.ok:
            self.cause, self.ok = explain() or usual_cause(ours, theirs, rule), False
        self.rows.append((name, gap))

    def fail(self, name: str, cause: str) -> None:
        """Enter a pair that could not be measured."""
        if self.ok:
            self.cause, self.ok = cause, False
        self.rows.append((name, Gap(np.nan, np.nan, False, "")))

    def close(self, reference: str, subject: str) -> Comparison:
        names = pd.Index([name for name, _ in self.rows], name="stage")
        table = pd.DataFrame([gap for _, gap in self.rows], names, list(Gap._fields))
        if self.rule.decimals is not None:
            self.notes.append(f"R's values may be rounded to {self.rule.decimals} decimals.")
        notes = tuple(dict.fromkeys(self.notes))
        return Comparison(table, self.cause, notes, self.rule.tolerance, reference, subject)
