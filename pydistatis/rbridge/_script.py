"""What an R script left behind."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydistatis._errors import listing
from pydistatis._output import staged_folder
from pydistatis.rbridge._errors import RError

# This much is fetched at once, so that the usual results need no R after the session has closed.
_SMALL_BYTES = 2**18


class Variables(Mapping[str, Any]):
    """A script's variables, which wait in R's own files until they are read."""

    def __init__(self, fetch: Callable[[Path, list[int]], list[Any]]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="pydistatis-variables-"))
        weakref.finalize(self, _remove, self.folder, os.getpid())
        self._fetch = fetch
        self._numbers: dict[str, int] = {}
        self._fetched: dict[str, Any] = {}

    def expect(self, sizes: dict[str, float]) -> None:
        """Take note of what R stored in the folder, and fetch the smallest."""
        self._numbers = {name: place + 1 for place, name in enumerate(sizes)}
        names, total = [], 0.0
        for name in sorted(sizes, key=sizes.__getitem__):
            if (total := total + sizes[name]) <= _SMALL_BYTES:
                names.append(name)
        # A variable that cannot be converted is an error only for whoever reads it.
        with suppress(RError):
            self._load(names)

    def _load(self, names: list[str]) -> None:
        values = self._fetch(self.folder, [self._numbers[name] for name in names])
        self._fetched.update(zip(names, values, strict=True))

    def __getitem__(self, name: str) -> Any:
        if name not in self._fetched:
            self._load([name])
        return self._fetched[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


class ScriptResult(Mapping[str, Any]):
    """The variables that a script defined, by name, with what it printed and drew.

    A variable is fetched when it is first read, as it was when the script ended. If the session
    has closed by then, a large one starts an R, which ends when this result is dropped.

    Attributes
    ----------
    output, messages : str
        What it printed to standard output and to standard error.
    plots : list of bytes
        Each page that it drew on R's default device, as PNG.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pydistatis import rbridge
    >>> with tempfile.TemporaryDirectory() as folder, rbridge.Session() as r:
    ...     script = pathlib.Path(folder, "analysis.R")
    ...     _ = script.write_text("n <- 6; plot(1:n); n / (n - 1)")
    ...     result = r.source(script)
    >>> dict(result), result.output, len(result.plots)
    ({'n': 6.0}, '[1] 1.2\\n', 1)
    """

    def __init__(
        self, variables: Mapping[str, Any], output: str, messages: str, plots: list[bytes]
    ) -> None:
        self._variables = variables
        self.output, self.messages, self.plots = output, messages, plots

    def save_plots(self, folder: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """Write the plots as plot-1.png, plot-2.png and so on.

        Parameters
        ----------
        folder : str or path
        overwrite : bool

        Returns
        -------
        list of pathlib.Path

        Examples
        --------
        >>> import tempfile
        >>> from pydistatis.rbridge import ScriptResult
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     [path.name for path in ScriptResult({}, "", "", [b"..."]).save_plots(folder)]
        ['plot-1.png']
        """
        names = [f"plot-{page + 1}.png" for page in range(len(self.plots))]
        with staged_folder(folder, overwrite) as staging:
            for name, plot in zip(names, self.plots, strict=True):
                (staging / name).write_bytes(plot)
        return [Path(folder, name) for name in names]

    def __getitem__(self, name: str) -> Any:
        return self._variables[name]

    def __contains__(self, name: object) -> bool:
        return name in list(self._variables)

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def __repr__(self) -> str:
        return f"<R script: {len(self.plots)} plots, {len(self)} variables: {listing(self, 20)}>"
