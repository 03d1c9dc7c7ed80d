"""Comparing a step with R: its row in the table, and its test."""

from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np

from pydistatis.rbridge.comparison._compare import compare
from pydistatis.rbridge.comparison._comparison import Comparison
from pydistatis.rbridge.migration._call import Form, Step
from pydistatis.rbridge.migration._code import call, literal


class Verdict(NamedTuple):
    """A row of a migration's table."""

    line: int
    call: str
    times: int
    variable: str
    verdict: Literal["agrees", "differs", "drawn", "not migrated"]
    ok: bool
    relative: float = np.nan
    cause: str = ""
    note: str = ""


class Test(NamedTuple):
    variable: str
    comments: list[str]
    assertion: str


def check(
    variable: str, form: Form, is_loop: bool, variables: dict[str, Any]
) -> tuple[Comparison, str]:
    """Compare one of the script's variables with R's, and return the assertion that does so."""
    ours = form.check.replace("{}", f"script.{variable}")
    if is_loop and form.check != "{}":
        ours = f"[{form.check.replace('{}', 'each')} for each in script.{variable}]"
    value = eval(ours, {"np": np, "script": SimpleNamespace(**variables)})
    theirs = variables["recorded"].results[variable]
    # R's very signs if they can be had; tied axes and noise have none.
    for axes in [False, None] if form.has_axes else [None]:
        if (comparison := compare(value, theirs, axes=axes, tolerance=form.tolerance)).ok:
            break
    return comparison, call(
        "assert_matches",
        ours,
        f"recorded.results[{literal(variable)}]",
        axes=None if axes is None else "False",
        tolerance=None if form.tolerance is None else repr(form.tolerance),
    )


def verdict_on(step: Step, comparison: Comparison | None, warned: list[str]) -> Verdict:
    """Sum up a step that ran. A plot has no comparison."""
    site, form = step.site, step.form
    row = site.line, site.name, len(site.calls), step.variable
    note = " ".join(dict.fromkeys(filter(None, [form.note, *warned])))
    if comparison is None:
        return Verdict(*row, "drawn", True, note=note)
    relative = comparison.table["relative"].max()
    if comparison.ok:
        return Verdict(*row, "agrees", True, relative, note=note)
    fed = (f"Its input {x.variable} differs already." for x in step.inputs if x.differs)
    cause = next(fed, form.suspect or comparison.cause or "None of the usual causes fits.")
    return Verdict(*row, "differs", False, relative, cause, note)
