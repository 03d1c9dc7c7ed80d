"""What R did when it ran a script, and the file that keeps it.

The file is an .rds of one list. In version 1 it holds:

format, version, script, versions
    What the file is, the script's name, and the versions of R and DistatisR.
error, warnings
    Why and where the script stopped, if it did, and R's warnings.
values
    Every distinct argument and result. The other entries refer to them by number, from 1.
statements
    A row for each top-level statement: its line and text, the function at its head, the variable
    that it assigned, and the value that it assigned or printed if that is one of `values`.
sites
    One for each place that calls a function: name, statement, line, text, the variable it is
    assigned to, the expression of each argument, and `calls`. That has a row for each call: its
    turn, its result, its arguments, and the random state before it as a block and a position.
    `follows` is the turn of the call that left that state.
parts
    The values that are a part of a result: which result, and the path in it.
data, results
    The names by which the Python script and its tests ask for values. Several numbers make a list.
"""

import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis._r_names import FUNCTIONS
from pydistatis.core.linalg import Array
from pydistatis.rbridge._errors import RError, RWarning
from pydistatis.rbridge._session import Session
from pydistatis.rvalues import RList, read_r, to_tree, write_rds

FORMAT, VERSION = "pydistatis recording", 1
MOST_CALLS = 100_000
# The recorder's own lines among the calls that led to an error.
_OUR_CALLS = re.compile(r"\n  (record\(|.*eval\(run, scope\)).*")


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """The values that a migrated script and its tests need from R.

    Attributes
    ----------
    data : dict
        What R code prepared, by the name that it has in the script.
    results : dict
        R's result of each call, by the name of its variable. That of a loop is a list.

    Examples
    --------
    >>> from pydistatis.rbridge import Recording
    >>> Recording({"sorts": [1, 1, 2]}, {"cube": None})
    <recording of R: data 'sorts'; results 'cube'>
    """

    data: dict[str, Any]
    results: dict[str, Any]

    def __repr__(self) -> str:
        data, results = (", ".join(map(repr, names)) for names in (self.data, self.results))
        return f"<recording of R: data {data}; results {results}>"


def read_recording(path: str | os.PathLike[str]) -> Recording:
    """Read the recording that `migrate` wrote. This does not need R.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Recording

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pydistatis import rbridge
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "a.R").write_text("x <- qlogis(0.5)")
    ...     migration = rbridge.migrate(pathlib.Path(folder, "a.R"), folder)
    ...     rbridge.read_recording(migration.recording).results
    {'x': 0.0}
    """
    tape = Tape.read(path)
    data, results = (
        {name: tape.look_up(numbers) for name, numbers in tape.stored[part].items()}
        for part in ("data", "results")
    )
    return Recording(data, results)


class Statement(NamedTuple):
    line: int
    text: str
    head: str
    target: str
    value: int


@dataclass(frozen=True, eq=False)
class Site:
    """A place in the script that calls a function, with a row of `calls` for each time it did."""

    name: str
    statement: int
    line: int
    text: str
    target: str
    expressions: Mapping[str, str]
    calls: pd.DataFrame

    @property
    def turn(self) -> int:
        return int(self.calls["turn"].iloc[0])

    def numbers(self, column: str) -> Array:
        """Return the values' numbers for an argument, or for "result"."""
        return self.calls[column].to_numpy()


class Tape:
    """A recording as the replay sees it."""

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.stored = dict(stored)
        self.values: list[Any] = [None, *stored["values"].values()]
        self.statements = [
            Statement(*row) for row in _rows(stored["statements"], Statement._fields)
        ]
        self.parts = {
            value: (whole, path)
            for value, whole, path in _rows(stored["parts"], ("value", "whole", "path"))
        }
        sites = (Site(**site) for site in stored["sites"].values())
        self.sites = sorted(sites, key=lambda site: site.turn)

    @classmethod
    def record(cls, script: Path, encoding: str, timeout: float | None) -> "Tape":
        """Run a script in a fresh R. If it stops half way, what ran is kept."""
        # read.df.excel only prepares data, which is recorded where it is used.
        packages = {name: x.package for name, x in FUNCTIONS.items() if name != "read.df.excel"}
        settings = {
            "packages": pd.Series(packages),
            "random": [name for name in packages if draws(name)],
            "plots": [name for name in packages if name.startswith("Graph")],
            "most_calls": MOST_CALLS,
        }
        error = None
        with Session() as r, warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always", RWarning)
            r.eval(
                "eval(str2expression(code), list2env(settings, parent = baseenv()))",
                code=Path(__file__).with_name("_recorder.R").read_text("utf-8"),
                settings=settings,
            )
            try:
                r.source(script, encoding=encoding, timeout=timeout)
            except RError as stop:
                if stop.variables_lost:
                    raise
                error = _OUR_CALLS.sub("", str(stop))
            recorded = dict(r.eval("base::getOption('pydistatis.recording')()"))
        if recorded.pop("n_calls") > MOST_CALLS and not error:
            error = f"Only the first {MOST_CALLS:,} calls were recorded. Shorten the loops."
        about = {"format": FORMAT, "version": VERSION, "script": script.name}
        said = RList([str(x.message) for x in warned if x.category is RWarning])
        return cls(about | {"error": error, "warnings": said} | recorded)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Tape":
        stored = next(iter(read_r(path).values()), None)
        if not (isinstance(stored, Mapping) and str(stored.get("format")) == FORMAT):
            raise InputError(f"{os.fspath(path)!r} is not a recording that migrate wrote.")
        if stored["version"] > VERSION:
            raise InputError(
                f"{os.fspath(path)!r} is a recording of version {stored['version']}, and this "
                f"pydistatis reads up to version {VERSION}. Update pydistatis."
            )
        return cls(stored)

    def write(self, path: Path, data: dict[str, Array], results: dict[str, Array]) -> None:
        names = {"values": RList(self.values[1:]), "data": data, "results": results}
        write_rds(to_tree(self.stored | names), path)

    def look_up(self, numbers: Array | int) -> Any:
        """Return one value, or the list of a loop's."""
        found = [self.values[number] for number in np.atleast_1d(numbers)]
        return found if len(found) > 1 else found[0]

    def add(self, values: list[Any]) -> Array:
        """Keep values that the replay made from the recorded ones."""
        self.values += values
        return np.arange(len(self.values) - len(values), len(self.values))

    def random_seed(self, block: int, position: int) -> Array:
        state = pd.Series(self.values[block]).fillna(-(2**31)).to_numpy(np.int64, copy=True)
        state[1] = position
        return state


def draws(name: str) -> bool:
    """Say whether an R function uses or sets the random state."""
    return name.startswith("Boot") or FUNCTIONS[name].python.startswith("rng")


def _rows(frame: pd.DataFrame | None, columns: tuple[str, ...]) -> list[Any]:
    return [] if frame is None else frame[list(columns)].to_numpy(object).tolist()
