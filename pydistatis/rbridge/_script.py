"""What an R script left behind."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydistatis._errors import listing
from pydistatis._output import staged_folder


class ScriptResult(Mapping[str, Any]):
    """The variables that a script defined, by name, with what it printed and drew.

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
        self._variables = dict(variables)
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

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def __repr__(self) -> str:
        return f"<R script: {len(self.plots)} plots, {len(self)} variables: {listing(self, 20)}>"
