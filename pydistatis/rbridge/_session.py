"""An R session that Python outlives."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any, NoReturn, Self

from pydistatis._errors import InputError, warn
from pydistatis.rbridge._discovery import Problem, find_r, private_command
from pydistatis.rbridge._errors import RError, RTimeoutError, RWarning
from pydistatis.rbridge._export import adapt
from pydistatis.rbridge._process import Process, Reply, new_process
from pydistatis.rbridge._script import ScriptResult, Variables
from pydistatis.rbridge._wire import from_wire, to_wire
from pydistatis.rvalues import Node, RList, RObject, to_python, to_tree

_START_SECONDS = 120
# How long R may take to notice an interrupt before its process is ended.
_GRACE_SECONDS = 1.0
_KEPT = "Its variables were kept."
_LOST = "Its variables were lost, and the next call starts a fresh R."


class Session:
    """A private R process. It is safe to share between threads, which take turns.

    If R quits or crashes, the call raises `RError` and the next one starts a fresh R. Ctrl-C
    stops R and raises `KeyboardInterrupt`. R works in Python's working folder, but loads no
    .RData or .Rprofile.

    Parameters
    ----------
    r_home : str or path, optional
        The R to run. By default, the one that ``pydistatis r status`` shows.

    Raises
    ------
    RUnavailableError
        If R or rpy2 is missing, or they do not match.

    Examples
    --------
    >>> from pydistatis import rbridge
    >>> with rbridge.Session() as r:
    ...     r.eval("mean(x)", x=[1, 2, 6])
    3.0
    """

    def __init__(self, r_home: str | os.PathLike[str] | None = None) -> None:
        found, problem = find_r(r_home)
        if problem is not None:
            raise problem.error()
        assert found is not None
        self.installation = found
        self._lock = threading.RLock()
        self._is_closed = False
        self._plots: list[bytes] = []
        self._process = self._start()

    def eval(self, code: str, /, *, timeout: float | None = None, **values: object) -> Any:
        """Run R code, and return the value of its last expression.

        Parameters
        ----------
        code : str
            The variables that it assigns stay in the session.
        timeout : float, optional
            Seconds after which R is stopped.
        **values
            Python values that the code can use by name, during this call.

        Returns
        -------
        object

        Examples
        --------
        >>> from pydistatis import rbridge
        >>> with rbridge.Session() as r:
        ...     _ = r.eval("sizes <- x", x={"a": 2, "b": 3})
        ...     r.eval("unlist(sizes)").to_dict()
        {'a': 2, 'b': 3}
        """
        return self._run("evaluate", _text("code", code), values, timeout=timeout)

    def call(
        self,
        function: str | RObject,
        /,
        *args: object,
        timeout: float | None = None,
        **kwargs: object,
    ) -> Any:
        """Call an R function.

        Parameters
        ----------
        function : str or RObject
            A name such as ``"cmdscale"`` or ``"DistatisR::distatis"``, or a function from R.
        *args, **kwargs
            Its arguments. ``na_rm=`` reaches R's ``na.rm``, and ``from_=`` its ``from``.
        timeout : float, optional

        Returns
        -------
        object

        Examples
        --------
        >>> from pydistatis import rbridge
        >>> with rbridge.Session() as r:
        ...     r.call("stats::cmdscale", r.data("eurodist"), k=2).shape
        (21, 2)
        """
        target = function if isinstance(function, RObject) else _text("function", function)
        arguments = RList([*args, *kwargs.values()], [""] * len(args) + list(kwargs))
        return self._run("invoke", target, arguments, timeout=timeout)

    def data(self, name: str, package: str | None = None, *, timeout: float | None = None) -> Any:
        """Load one of R's data sets.

        Parameters
        ----------
        name : str
        package : str, optional
            By default, the attached packages are searched.
        timeout : float, optional

        Returns
        -------
        object
            The data set; a dict by name if it holds several objects.

        Examples
        --------
        >>> from pydistatis import rbridge
        >>> with rbridge.Session() as r:
        ...     float(r.data("eurodist").loc["Athens", "Rome"])
        817.0
        """
        found = self._run("load_data", _text("name", name), package, timeout=timeout)
        return found[0] if len(found) == 1 else dict(found)

    def source(
        self,
        path: str | os.PathLike[str],
        *,
        encoding: str = "native.enc",
        timeout: float | None = None,
    ) -> ScriptResult:
        """Run an R script or notebook, and keep what it prints and draws.

        Parameters
        ----------
        path : str or path
            A script runs as under Rscript. The R chunks of an .Rmd or .qmd file run as under
            knitr, in the file's folder.
        encoding : str
            The script's encoding, such as ``"latin1"``. The session's native one is UTF-8.
        timeout : float, optional

        Returns
        -------
        ScriptResult
            A mapping of the variables that the script defined. They also stay in the session.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from pydistatis import rbridge
        >>> with tempfile.TemporaryDirectory() as folder, rbridge.Session() as r:
        ...     _ = pathlib.Path(folder, "a.R").write_text("n <- nrow(iris)")
        ...     r.source(pathlib.Path(folder, "a.R"))["n"]
        150
        """
        if not Path(path).is_file():
            raise InputError(f"There is no R script at {os.fspath(path)!r}.")
        with self._lock:
            self._plots = self.plots()
            variables = Variables(self._fetcher())
            request = [Path(path).absolute(), encoding, variables.folder]
            try:
                stored, output, messages = self._ask("run_script", request, timeout)
            finally:
                plots = self._process.take_plots()
            variables.expect(dict(zip(stored[0].values(), stored[1].values(), strict=True)))
            return ScriptResult(variables, output, messages, plots)

    def plots(self) -> list[bytes]:
        """Finish the plots that R has drawn since they were last taken, and return them as PNG.

        Returns
        -------
        list of bytes

        Examples
        --------
        >>> from pydistatis import rbridge
        >>> with rbridge.Session() as r:
        ...     r.eval("plot(cars); abline(h = 50)")
        ...     len(r.plots())
        1
        """
        with self._lock:
            self._run("close_plots", timeout=None)
            earlier, self._plots = self._plots, []
            return earlier + self._process.take_plots()

    def close(self) -> None:
        """End R, even if another thread is waiting for it. Leaving a ``with`` block does this.

        Examples
        --------
        >>> from pydistatis import rbridge
        >>> rbridge.Session().close()
        """
        self._is_closed = True
        self._process.end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        r = self.installation
        return f"<{'closed ' * self._is_closed}session of R {r.version} at {r.home}>"

    def _fetcher(self) -> Callable[[Path, list[int]], list[Any]]:
        """Return how to read stored variables: through this session, and later through another."""
        session = self

        def fetch(folder: Path, numbers: list[int]) -> list[Any]:
            nonlocal session
            if session._is_closed:
                session = Session(self.installation.home)
            return list(session._ask("fetch_variables", [folder, numbers], None)[0].values())

        return fetch

    def _start(self) -> Process:
        process = new_process(self.installation)
        with _ending_on_failure(process):
            try:
                if process.receive(_START_SECONDS) is not None:
                    process.printed()
                    return process
                last_words = process.printed()[1].strip().rpartition("\n")[2] or process.fate()
            except TimeoutError:
                last_words = f"no answer in {_START_SECONDS} s"
            cause = f"rpy2 could not start R {self.installation.version} ({last_words})."
            raise Problem(cause, (private_command(self.installation),)).error()

    def _run(self, action: str, *arguments: Any, timeout: float | None) -> Any:
        value, output, messages = self._ask(action, list(arguments), timeout)
        print(output, end="")
        print(messages, end="", file=sys.stderr)
        return value

    def _ask(self, action: str, values: list[Any], timeout: float | None) -> tuple[Any, str, str]:
        """Run a function of _worker.R; return its value, and what R printed."""
        if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
            raise InputError(f"timeout must be a positive number of seconds; got {timeout!r}.")
        arguments: Any = "list", [to_wire(to_tree(value, adapt)) for value in values], {}
        with self._lock:
            if self._is_closed:
                raise RError("This R session is closed.")
            if not self._process.end.alive or self._process.owner != os.getpid():
                self._process = self._start()
            # Ctrl-C can fall between a request and the wait; its reply must not answer this one.
            if self._process.is_busy and not self._interrupt():
                self._fail(RError, "was still busy with an interrupted call", is_lost=True)
            process, directory = self._process, os.getcwd()
            moved = to_wire(to_tree(None if directory == process.directory else directory))
            with _ending_on_failure(process):
                process.send((action, arguments, moved))
            process.directory = directory
            reply = {name: from_wire(wire) for name, wire in self._wait(timeout).items()}
            output, messages = process.printed()

        for message in reply["warnings"].values if "warnings" in reply else ():
            warn(f"R warning{message}", RWarning)
        if "value" not in reply:
            error = _error(reply)
            error.output = output + messages
            raise error
        return to_python(reply["value"]), output, messages

    def _wait(self, timeout: float | None) -> Reply:
        try:
            reply = self._process.receive(timeout)
        except TimeoutError:
            self._fail(RTimeoutError, f"was stopped after {timeout:g} s", not self._interrupt())
        except BaseException as interruption:
            is_kept = self._interrupt()
            if not is_kept:
                self._process.end()
            interruption.add_note(f"R was stopped. {_KEPT if is_kept else _LOST}")
            raise
        if reply is None:
            self._fail(RError, self._process.fate(), is_lost=True)
        return reply

    def _interrupt(self) -> bool:
        """Ask R to stop, and say whether it did."""
        with _ending_on_failure(self._process):
            self._process.send(None)
            try:
                return self._process.receive(_GRACE_SECONDS) is not None
            except TimeoutError:
                return False

    def _fail(self, kind: type[RError], event: str, is_lost: bool) -> NoReturn:
        if self._is_closed:
            raise RError("This R session was closed during the call.")
        error = kind(f"R {event}. {_LOST if is_lost else _KEPT}")
        error.output, error.variables_lost = "".join(self._process.printed()), is_lost
        if is_lost:
            self._process.end()
        raise error from None


def _error(reply: dict[str, Node]) -> RError:
    """Return R's error, with its place if it happened in a script."""
    line = to_python(reply["line"]) if "line" in reply else None
    line = line if isinstance(line, int) else None
    calls = tuple(reply["calls"].values) if "calls" in reply else ()
    message = f"R error{f' at line {line}' if line else ''}{reply['error'].values[0]}"
    error = RError("\n  ".join([message + "\nR's calls:" * bool(calls), *calls]))
    error.line, error.calls = line, calls
    return error


@contextmanager
def _ending_on_failure(process: Process) -> Iterator[None]:
    """End a worker if an exchange with it is cut off half-way."""
    try:
        yield
    except BaseException as error:
        process.end()
        if isinstance(error, KeyboardInterrupt):
            error.add_note(f"R was stopped. {_LOST}")
        raise


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text; got {value!r}.")
    return value
