"""Saying a recording in Python, step by step, running each step and comparing it with R.

The code that runs here is the code that goes into the script and its tests.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

import pydistatis
from pydistatis._errors import DistatisWarning, on_command_line
from pydistatis.rbridge.migration import _loops
from pydistatis.rbridge.migration._call import Call, Form, Scope, Step
from pydistatis.rbridge.migration._code import comment, comments, identifier, literal
from pydistatis.rbridge.migration._recording import Recording, Site, Statement, Tape, draws
from pydistatis.rbridge.migration._verdicts import Test, Verdict, check, verdict_on
from pydistatis.rbridge.migration.forms import FORMS

_NOTHING_TO_MIGRATE = ("library", "require")


class Replay:
    """The paragraphs of the script, its tests, the verdicts, and the statements left in R."""

    def __init__(self, tape: Tape) -> None:
        import scipy.stats

        targets = [x.target for x in tape.statements if x.value] + [x.target for x in tape.sites]
        self.tape, self.scope = tape, Scope(tape, {identifier(name) for name in targets if name})
        self.paragraphs: list[list[str]] = []
        self.tests: list[Test] = []
        self.verdicts: list[Verdict] = []
        self.results: dict[str, Any] = {}
        self._recorded = Recording({}, {})
        self._variables: dict[str, Any] = {"np": np, "pd": pd, "scipy": scipy, "pds": pydistatis}
        self._variables["recorded"] = self._recorded

        sites = {n: list(found) for n, found in groupby(tape.sites, lambda site: site.statement)}
        left = [
            statement
            for number, statement in enumerate(tape.statements, 1)
            if not self._statement(statement, sites.get(number, []))
        ]
        constants = {key[0] for key in self.scope.defined if isinstance(key, tuple)}
        self.left = [
            x for x in left if x.target not in constants or x.head not in ("", "c", ":", "-")
        ]

    def _statement(self, statement: Statement, sites: list[Site]) -> bool:
        """Migrate what a statement calls, and say whether that is all there is to it."""
        units = _loops.units(sites)
        # The statement's variable names the last call that gave its value.
        giving = [unit for unit in units if unit[0].numbers("result").tolist() == [statement.value]]
        if statement.target and giving:
            giving[-1][0] = replace(giving[-1][0], target=statement.target)
        are_done = [self._unit(unit, statement) for unit in units]
        if statement.target and giving:
            return all(are_done)
        is_one_call = any(site.name == statement.head for site in sites)
        is_whole = is_one_call or statement.head in _NOTHING_TO_MIGRATE or self._alias(statement)
        return is_whole and all(are_done)

    def _alias(self, statement: Statement) -> bool:
        """Migrate `F <- fit$res4Splus$F` and `print(fit)`."""
        source = self.scope.source(np.array([statement.value])) if statement.value else None
        if source is None or statement.head not in ("", "$", "[[", "print"):
            return False
        form, heading = source.step.form, comment(f"Line {statement.line}: {statement.text}")
        code = source.spelt(form.parts) if source.path else source.step.variable
        if code is None or (statement.target and not (source.path and statement.head)):
            return False
        if not statement.target:
            self._add_paragraph(heading, [f"print({code})"])
            return True
        name = self.scope.new_name(statement.target, is_own=True)
        exec(line := f"{name} = {code}", self._variables)
        self._add_paragraph(heading, [line])
        self._recorded.results[name] = self.tape.values[statement.value]
        part = Form(code, has_axes=form.has_axes, tolerance=form.tolerance)
        comparison, assertion = check(name, part, False, self._variables)
        # The whole has its verdict already; a part alone cannot always show ties.
        if comparison.ok:
            self.results[name] = np.array([statement.value])
            self.tests.append(Test(name, [heading], assertion))
        return True

    def _unit(self, sites: list[Site], statement: Statement) -> bool:
        """Migrate one call or one loop. Nothing of it stays if it fails."""
        scope, is_loop = self.scope.copy(), len(sites[0].calls) > 1
        try:
            lines, steps = self._write(sites, scope)
            with _quietly() as warned:
                self._run(lines, steps, scope)
                checks = {
                    step.variable: check(step.variable, step.form, is_loop, self._variables)
                    for step in steps
                    if step.variable
                }
        # Whatever the reason, this call is reported and the others go on.
        except Exception as error:
            self._variables.pop("rng", None)
            if len(sites) > 1:
                are_done = [self._unit([site], statement) for site in sites]
                return all(are_done)
            if (site := sites[0]).name != "set.seed":
                row = site.line, site.name, len(site.calls), ""
                self.verdicts.append(Verdict(*row, "not migrated", False, cause=str(error)))
            return False

        self.scope, remarks = scope, []
        place = statement if is_loop else sites[0]
        called_from = f", called from line {statement.line}" * (place.line < statement.line)
        heading = comment(f"Line {place.line}{called_from}: {place.text}")
        for step in (step for step in steps if step.form.kind != "seed"):
            comparison, assertion = checks.get(step.variable, (None, ""))
            self.verdicts.append(verdict := verdict_on(step, comparison, warned))
            step.differs, warned = not verdict.ok, []
            own = comments(f"DIFFERS FROM R. {verdict.cause}" * step.differs) + comments(
                verdict.note
            )
            remarks += own
            if step.variable:
                self.results[step.variable] = step.site.numbers("result")
                self.tests.append(Test(step.variable, [heading, *own], assertion))
        self._add_paragraph(heading, remarks + lines)
        return True

    def _add_paragraph(self, heading: str, lines: list[str]) -> None:
        if self.paragraphs and self.paragraphs[-1][0] == heading:
            self.paragraphs[-1] += lines
        else:
            self.paragraphs.append([heading, *lines])

    def _write(self, sites: list[Site], scope: Scope) -> tuple[list[str], list[Step]]:
        is_loop, before, bodies, steps = len(sites[0].calls) > 1, [], [], []
        random = [site for site in sites if draws(site.name)]
        is_one_stream = _loops.is_one_stream(random)
        for site in sites:
            r = Call(site, scope)
            own = site.target and _has_value(site) and scope.new_name(site.target, is_own=True)
            form = FORMS[site.name](r)
            # Round-off in an input carries on.
            form.tolerance = form.tolerance or next(
                filter(None, (x.form.tolerance for x in r.inputs)), None
            )
            variable = own or (scope.new_name(form.name) if _has_value(site) else "")
            steps.append(step := Step(site, form, variable, r.inputs))
            if site in random and form.kind != "seed":
                if not is_one_stream:
                    r.body.append(self._seeding(r, len(site.calls)))
                elif site is random[0] and not self._is_at(site):
                    r.before.append(self._seeding(r, 1))
            before += r.before + [f"{variable} = []"] * (is_loop and bool(variable))
            bodies.append(r.body + _assignment(step))
            if variable:
                scope.remember(step)
            if form.kind == "fit" and form.has_axes and not is_loop:
                scope.defined[form.code] = variable
        return before + (self._loop(sites, bodies, scope) if is_loop else bodies[0]), steps

    def _loop(self, sites: list[Site], bodies: list[list[str]], scope: Scope) -> list[str]:
        if _loops.is_regular(sites):
            lines = [line for body in bodies for line in body]
            return [f"for i in range({len(sites[0].calls)}):", *_indented(lines)]
        r, lines = Call(sites[0], scope), []
        order = r.load("order", self.tape.add([_loops.in_turn(sites)[["place", "i"]]]))
        for place, body in enumerate(bodies):
            lines += [f"{'el' * (place > 0)}if place == {place}:", *_indented(body)]
        head = f"for place, i in {order}.to_numpy():  # the calls in the order that R code chose"
        return [*r.before, head, *_indented(lines)]

    def _seeds(self, site: Site, count: int) -> list[Any]:
        states = site.calls[["block", "position"]].to_numpy()[:count]
        return [self.tape.random_seed(*state) for state in states]

    def _is_at(self, site: Site) -> bool:
        """Say whether the script's generator is where R's was."""
        rng = self._variables.get("rng")
        return rng is not None and np.array_equal(rng.random_seed, self._seeds(site, 1)[0])

    def _seeding(self, r: Call, count: int) -> str:
        state = r.load("random_seed", self.tape.add(self._seeds(r.site, count)))
        return f"rng = pds.RRandom.from_random_seed({state})  # as R had it"

    def _run(self, lines: list[str], steps: list[Step], scope: Scope) -> None:
        for name in scope.data.keys() - self.scope.data.keys():
            self._recorded.data[name] = self.tape.look_up(scope.data[name])
        for step in steps:
            self._recorded.results[step.variable] = self.tape.look_up(step.site.numbers("result"))
        with _no_figures_left(any(step.form.kind == "plot" for step in steps)):
            exec("\n".join(lines), self._variables)


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _has_value(site: Site) -> bool:
    return not re.match(r"Graph|set\.seed", site.name)


def _assignment(step: Step) -> list[str]:
    form = step.form
    if not step.variable:
        return form.code.split("\n")
    is_loop = len(step.site.calls) > 1
    lines = [
        f"{step.variable}.append({form.code})" if is_loop else f"{step.variable} = {form.code}"
    ]
    if form.aligns:
        theirs = f"recorded.results[{literal(step.variable)}]" + "[i]" * is_loop
        lines.append(f"{step.each} = {step.each}.align_to({theirs})  # R's signs")
    return lines


@contextmanager
def _quietly() -> Iterator[list[str]]:
    """Collect our warnings, spelt for Python as the script will give them."""
    warned: list[str] = []
    spelling = on_command_line.set(False)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield warned
        warned += [str(x.message) for x in caught if issubclass(x.category, DistatisWarning)]
    finally:
        on_command_line.reset(spelling)


@contextmanager
def _no_figures_left(draws_figures: bool) -> Iterator[None]:
    if not draws_figures:
        yield
        return
    from matplotlib import pyplot

    earlier = set(pyplot.get_fignums())
    try:
        with pyplot.ioff():
            yield
    finally:
        for number in set(pyplot.get_fignums()) - earlier:
            pyplot.close(number)
