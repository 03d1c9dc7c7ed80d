"""Starting, talking to and ending the worker process, which need not wait for pandas to load."""

import math
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

from pydistatis._options import MOST_R_NESTING
from pydistatis.rbridge._discovery import Installation, find_r
from pydistatis.rbridge._launch import new_scratch_folder, r_environment

Reply = dict[str, Any]

_WORKER = Path(__file__).with_name("_worker.py")
# Out of reach of the terminal's Ctrl-C. On POSIX, R's own children are then in one group too.
_APART: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
# Windows reports a crash as an exit status from here up.
_FIRST_CRASH_STATUS = 0xC0000000
_started_early: dict[Installation, "Process"] = {}


class Process:
    """One worker, with a temporary folder for its output and plots. It ends when this does."""

    def __init__(self, r: Installation) -> None:
        self.folder = new_scratch_folder()
        self.owner = os.getpid()
        self.is_busy = False
        # The working folder that R was last told about.
        self.directory: str | None = None
        environment = r_environment(r.home, self.folder) | {
            "R_HOME": str(r.home),
            "LD_LIBRARY_PATH": r.library_path,
            # The compiled mode is tied to whichever R was there when rpy2 was built.
            "RPY2_CFFI_MODE": "ABI",
            "PYTHONUTF8": "1",
            # Most of a large transfer is page faults, which huge pages avoid.
            "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
        }
        (self.folder / "stdout").touch()
        with (self.folder / "stderr").open("ab") as stderr:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", _WORKER, self.folder, str(self.owner), str(MOST_R_NESTING)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                # R would run the .Rprofile of the folder that it starts in.
                cwd=self.folder,
                env=environment,
                pipesize=2**20,
                **_APART,
            )
        # These are read on from where the last reading ended. Emptying them would not do, since
        # on Windows the worker would go on writing at its old place.
        self._logs: list[IO[Any]] = [
            (self.folder / name).open(encoding="utf-8", errors="replace")
            for name in ("stdout", "stderr")
        ]
        self._replies: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        # A thread does the reading, so that Ctrl-C never leaves half a reply in the pipe.
        threading.Thread(
            target=_read, args=[self._popen.stdout, self._replies], daemon=True
        ).start()
        self.end = weakref.finalize(self, _end, self._popen, self._logs, self.folder, self.owner)

    def send(self, request: Any) -> None:
        """Send a request, or None to interrupt the one that is running."""
        assert self._popen.stdin is not None
        self.is_busy = True
        # Systems clear out old temporary files, even those of a session that is still open.
        self.folder.mkdir(0o700, exist_ok=True)
        # A worker that has died is noticed by `receive`. On Windows the error is EINVAL.
        with suppress(OSError):
            pickle.dump(request, self._popen.stdin, protocol=5)
            self._popen.stdin.flush()

    def receive(self, timeout: float | None) -> Reply | None:
        """Return the next reply, or None if the worker has ended. Raises TimeoutError."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while (left := deadline - time.monotonic()) > 0:
            try:
                reply = self._replies.get(timeout=min(left, 0.1))
                self.is_busy = False
                return reply
            except queue.Empty:
                # A fork made by R can hold the pipe open after the worker has gone.
                if self._popen.poll() is not None:
                    return None
        raise TimeoutError

    def fate(self) -> str:
        """Say how a worker that has stopped answering ended."""
        with suppress(subprocess.TimeoutExpired):
            if (status := self._popen.wait(2)) >= _FIRST_CRASH_STATUS:
                return f"crashed (status 0x{status:X})"
            if status >= 0:
                return f"quit with status {status}"
            return f"crashed ({signal.strsignal(-status)})"
        return "stopped answering"

    def printed(self) -> tuple[str, str]:
        """Return what R has printed since the last time: its output and its messages."""
        with suppress(ValueError):  # another thread has just ended the worker
            return self._logs[0].read(), self._logs[1].read()
        return "", ""

    def take_plots(self) -> list[bytes]:
        """Return the finished plots, oldest first, and remove their files."""
        paths = sorted(self.folder.glob("plot-*.png"))
        plots = [path.read_bytes() for path in paths]
        for path in paths:
            path.unlink()
        return plots


@contextmanager
def head_start() -> Iterator[None]:
    """Start R now, for the first session within the block. That session reports what is wrong."""
    found, problem = find_r()
    if found is not None and problem is None:
        _started_early[found] = Process(found)
    try:
        yield
    finally:
        while _started_early:
            _started_early.popitem()[1].end()


def new_process(r: Installation) -> Process:
    return _started_early.pop(r, None) or Process(r)


def _buffer(size: int) -> Any:
    # Not on starting: the reading thread would then load NumPy while the main one does.
    import numpy as np

    return np.empty(size, np.uint8)


def _read(pipe: BufferedReader, replies: "queue.SimpleQueue[Reply | None]") -> None:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            body, sizes = pickle.load(pipe)
            buffers = list(map(_buffer, sizes))
            if [pipe.readinto(buffer.data) for buffer in buffers] != sizes:
                break
            replies.put(pickle.loads(body, buffers=buffers))
            del buffers
    replies.put(None)


def _end(popen: "subprocess.Popen[bytes]", logs: list[IO[Any]], folder: Path, owner: int) -> None:
    if os.getpid() != owner:
        return
    if sys.platform == "win32":
        _kill_family(popen.pid)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(popen.pid, signal.SIGKILL)
    popen.wait()
    assert popen.stdin is not None
    for file in [popen.stdin, *logs]:
        with suppress(OSError):
            file.close()
    shutil.rmtree(folder, ignore_errors=True)


def _kill_family(pid: int) -> None:
    """End a process and all that it has started, and wait until they let go of their files."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        head = psutil.Process(pid)
        family = [head, *head.children(recursive=True)]
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        psutil.wait_procs(family, timeout=2)
