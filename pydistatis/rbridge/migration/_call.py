"""What a form is given and what it returns: a recorded call, and its Python."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import DistatisError
from pydistatis.core.linalg import Array
from pydistatis.rbridge.migration._code import identifier, literal
from pydistatis.rbridge.migration._recording import Site, Tape


class NoFormError(DistatisError):
    """This call cannot be said in Python. The message says why."""


@dataclass
class Form:
    """A call in Python. In the templates, {} stands for the variable that holds `code`'s value.

    Attributes
    ----------
    code : str
        An expression; for a plot or a seed, whole statements, one a line.
    name : str
        The variable, if the R script has none for it.
    check : template
        What is compared with R's result.
    parts, stacks : dict of templates
        The parts of R's result, by path ("" is the whole): as they are, and as arrays that count
        the tables first.
    aligns : bool
        Whether the value takes the signs of R's result, by its `align_to`.
    has_axes : bool
        Whether there are signs to check.
    suspect : str or None
        The cause, should the result differ.
    """

    code: str
    name: str = "result"
    kind: Literal["value", "tables", "blocks", "cubes", "fit", "boot", "groups", "plot", "seed"] = (
        "value"
    )
    check: str = "{}"
    parts: dict[str, str] = field(default_factory=lambda: {"": "{}"})
    stacks: dict[str, str] = field(default_factory=dict)
    aligns: bool = False
    has_axes: bool = False
    tolerance: float | None = None
    suspect: str | None = None
    note: str | None = None


@dataclass
class Step:
    """A site that has been said in Python."""

    site: Site
    form: Form
    variable: str
    inputs: list["Step"]
    differs: bool = False

    @property
    def each(self) -> str:
        """The value of one call: in a loop, that of this turn."""
        return self.variable + "[i]" * (len(self.site.calls) > 1)


class Source(NamedTuple):
    """The earlier step that an argument comes from, and the path to it in R's result."""

    step: Step
    path: str

    def spelt(self, templates: dict[str, str]) -> str | None:
        found = templates.get(self.path)
        return None if found is None else found.replace("{}", self.step.each)


@dataclass
class Scope:
    """All that the script has defined so far."""

    tape: Tape
    # The user's names for results, which no other variable may take first.
    promised: set[str]
    names: set[str] = field(default_factory=set)
    # The variable that holds the value of a piece of code, or some of the recorded values.
    defined: dict[object, str] = field(default_factory=dict)
    data: dict[str, Array] = field(default_factory=dict)
    steps: dict[bytes, Step] = field(default_factory=dict)

    def copy(self) -> "Scope":
        kept = self.names, self.defined, self.data, self.steps
        return Scope(self.tape, self.promised, *(part.copy() for part in kept))  # type: ignore[arg-type]

    def new_name(self, wish: str, is_own: bool = False) -> str:
        taken = self.names if is_own else self.names | self.promised
        self.names.add(name := identifier(wish, taken))
        return name

    def remember(self, step: Step) -> None:
        self.steps[_key(step.site.numbers("result"))] = step

    def source(self, numbers: Array) -> Source | None:
        """Find the step that made these values, or the results that they are a part of."""
        if (step := self.steps.get(_key(numbers))) is not None:
            return Source(step, "")
        wholes, paths = zip(*(self.tape.parts.get(x, (0, "")) for x in numbers), strict=True)
        step = self.steps.get(_key(np.array(wholes)))
        return Source(step, paths[0]) if step is not None and len(set(paths)) == 1 else None


def _key(numbers: Array) -> bytes:
    return numbers.astype(np.int64).tobytes()


class Call:
    """The calls of one site, for a form to ask about. Those of a loop are said all at once.

    Asking for an argument's code defines what it needs: in `before` if that comes ahead of any
    loop, and in `body` if it belongs to each turn.
    """

    def __init__(self, site: Site, scope: Scope) -> None:
        self.site, self.scope, self.name = site, scope, site.name
        self.result = scope.tape.values[site.numbers("result")[0]]
        self.before: list[str] = []
        self.body: list[str] = []
        self.inputs: list[Step] = []

    def has(self, argument: str) -> bool:
        return self.value(argument) is not None

    def value(self, argument: str, default: Any = None) -> Any:
        """Return an argument of the first call."""
        if argument not in self.site.expressions:
            return default
        value = self.scope.tape.values[self.site.numbers(argument)[0]]
        if getattr(value, "r_class", None) == ("unrecorded",):
            raise NoFormError(f"Its argument {argument} holds R code, and is not plain data.")
        return value

    def source(self, argument: str) -> Source | None:
        """Return the earlier step that an argument comes from."""
        if (found := self.scope.source(numbers := self._numbers(argument))) is None:
            return None
        # A few numbers can be equal by chance, so the R code must show the link too.
        site, expression = found.step.site, self.site.expressions[argument]
        is_shown = identifier(expression) == found.step.variable or f"{site.name}(" in expression
        value = self.scope.tape.values[numbers[0]]
        if not (is_shown or found.path or found.step.form.kind != "value" or np.size(value) > 4):
            return None
        self.inputs.append(found.step)
        return found

    def code(self, argument: str, wish: str | None = None) -> str:
        """Return the code for an argument: an earlier result, a constant, or recorded data."""
        if (source := self.source(argument)) and (code := source.spelt(source.step.form.parts)):
            return code
        return self.recorded(argument, wish)

    def option(self, argument: str) -> str | None:
        return self.code(argument) if self.has(argument) else None

    def recorded(self, argument: str, wish: str | None = None) -> str:
        value, numbers = self.value(argument), self._numbers(argument)
        expression = self.site.expressions[argument]
        # The user's name for it: `sorts`, or the `sorts` of `study$sorts`.
        own = re.fullmatch(r"(?:[\w.]+\$)*([^\W\d][\w.]*|`.+`)", expression)
        if len(numbers) > 1 or (constant := _constant(value)) is None:
            return self.load(own[1] if own else wish or argument, numbers)
        if own is None or expression in ("T", "F", "pi"):
            return constant
        if (key := (own[1], constant)) not in self.scope.defined:
            self.scope.defined[key] = self.scope.new_name(own[1])
            self.before.append(f"{self.scope.defined[key]} = {constant}")
        return self.scope.defined[key]

    def load(self, wish: str, numbers: Array) -> str:
        """Give recorded values a variable."""
        if (name := self.scope.defined.get(_key(numbers))) is None:
            name = self.scope.defined[_key(numbers)] = self.scope.new_name(wish)
            self.scope.data[name] = numbers
            self.before.append(f"{name} = recorded.data[{literal(name)}]")
        return name + "[i]" * (len(numbers) > 1)

    def labels(self, wish: str, labels: pd.Index | None) -> str | None:
        if labels is None:
            return None
        key = wish, *labels
        if key not in self.scope.defined:
            number = self.scope.tape.add([np.array(labels, dtype=object)])
            self.scope.defined[key] = self.load(wish, number)
        return self.scope.defined[key]

    def define(self, wish: str, code: str) -> str:
        """Give the value of some code a variable, unless it has one."""
        is_in_loop = len(self.site.calls) > 1
        if code in self.scope.defined:
            return self.scope.defined[code]
        name = self.scope.new_name(wish)
        self.body.append(f"{name} = {code}")
        if not is_in_loop:
            self.scope.defined[code] = name
        return name

    def array(self, argument: str) -> str:
        return f"np.asarray({self.code(argument)})"

    def vector(self, argument: str, wish: str | None = None) -> str:
        """Return the code for a vector that R uses by position, whatever its shape or names."""
        code = self.code(argument, wish)
        return code if isinstance(self.value(argument), np.ndarray) else f"np.ravel({code})"

    def stack(self, argument: str) -> str:
        """Return the code for a cube, as an array that counts the tables first."""
        if (source := self.source(argument)) and (code := source.spelt(source.step.form.stacks)):
            return code
        return f"np.moveaxis(np.asarray({self.recorded(argument, 'cube')}), 2, 0)"

    def _numbers(self, argument: str) -> Array:
        numbers = self.site.numbers(argument)
        return numbers[:1] if (numbers == numbers[0]).all() else numbers


def _constant(value: Any) -> str | None:
    """Spell a value that is short enough to stand in the script."""
    if value is None or isinstance(value, bool | int | float | str):
        return literal(value)
    if not isinstance(value, np.ndarray) or not value.size:
        return None
    if value.dtype.kind == "i" and len(value) > 2 and (np.diff(value) == 1).all():
        return f"np.arange({value[0]}, {value[-1] + 1})"
    shown = literal(value.tolist()) if len(value) <= 12 else None
    return f"np.array({shown})" if shown and len(shown) <= 60 else None
