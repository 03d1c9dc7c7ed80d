"""Starting, talking to and ending the worker process."""

import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis.rbridge._discovery import Installation, r_environment
from pydistatis.rvalues import ATOMIC, DTYPES, MOST_NESTING, Node, encoded

Reply = dict[str, Any]


def to_wire(node: Node) -> Any:
    """Return a tree as the tuples that the worker takes."""
    values = node.values
    if node.type in DTYPES:
        values = pickle.PickleBuffer(np.ascontiguousarray(values, DTYPES[node.type]).data)
    elif node.type == "list":
        values = list(map(to_wire, values))
    elif node.type == "character":
        gaps = [place + 1 for place, value in enumerate(values) if value is None]
        values = b"".join(encoded(value or "") + b"\0" for value in values), len(values), gaps
    elif values is None and node.type not in (*ATOMIC, "NULL"):
        raise InputError(f"An R {node.type} that was read from a file cannot be passed to R.")
    return node.type, values, {name: to_wire(value) for name, value in node.attributes.items()}


def from_wire(wire: Any) -> Node:
    """Return the worker's tuples as a tree."""
    kind, values, attributes = wire
    if kind in DTYPES:
        values = np.frombuffer(values, DTYPES[kind])
    elif kind == "list":
        values = list(map(from_wire, values))
    return Node(kind, values, {name: from_wire(value) for name, value in attributes.items()})


class Process:
    """One worker, with a temporary folder for its output and plots. It ends when this does."""

    def __init__(self, r: Installation) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="pydistatis-r-"))
        self.owner = os.getpid()
        self.is_busy = False
        # The working folder that R was last told about.
        self.directory: str | None = None
        environment = r_environment() | {
            "R_HOME": str(r.home),
            "LD_LIBRARY_PATH": r.library_path,
            # The compiled mode is tied to whichever R was there when rpy2 was built.
            "RPY2_CFFI_MODE": "ABI",
            "PYTHONUTF8": "1",
            # Most of a large transfer is page faults, which huge pages avoid.
            "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
            "TMPDIR": str(self.folder),
        }
        worker = Path(__file__).with_name("_worker.py")
        (self.folder / "stdout").touch()
        with (self.folder / "stderr").open("ab") as stderr:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", worker, self.folder, str(self.owner), str(MOST_NESTING)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                # R would run the .Rprofile of the folder that it starts in.
                cwd=self.folder,
                env=environment,
                # Out of reach of the terminal's Ctrl-C, and with R's own children in one group.
                start_new_session=True,
                pipesize=2**20,
            )
        self._replies: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        # A thread does the reading, so that Ctrl-C never leaves half a reply in the pipe.
        threading.Thread(
            target=_read, args=[self._popen.stdout, self._replies], daemon=True
        ).start()
        self.end = weakref.finalize(self, _end, self._popen, self.folder, self.owner)

    def send(self, request: Any) -> None:
        """Send a request, or None to interrupt the one that is running."""
        assert self._popen.stdin is not None
        self.is_busy = True
        # A worker that has died is noticed by `receive`.
        with suppress(BrokenPipeError):
            pickle.dump(request, self._popen.stdin, protocol=5)
            self._popen.stdin.flush()

    def receive(self, timeout: float | None) -> Reply | None:
        """Return the next reply, or None if the worker has ended. Raises TimeoutError."""
        deadline = time.monotonic() + (np.inf if timeout is None else timeout)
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
            if (status := self._popen.wait(2)) >= 0:
                return f"quit with status {status}"
            return f"crashed ({signal.strsignal(-status)})"
        return "stopped answering"

    def printed(self) -> tuple[str, str]:
        """Return what R has printed since the last time: its output and its messages."""
        output, messages = (self.folder / "stdout", self.folder / "stderr")
        texts = output.read_text("utf-8", "replace"), messages.read_text("utf-8", "replace")
        for path in (output, messages):
            os.truncate(path, 0)
        return texts

    def take_plots(self) -> list[bytes]:
        """Return the finished plots, oldest first, and remove their files."""
        paths = sorted(self.folder.glob("plot-*.png"))
        plots = [path.read_bytes() for path in paths]
        for path in paths:
            path.unlink()
        return plots


def _read(pipe: BufferedReader, replies: "queue.SimpleQueue[Reply | None]") -> None:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            body, sizes = pickle.load(pipe)
            buffers = [np.empty(size, np.uint8) for size in sizes]
            if [pipe.readinto(buffer.data) for buffer in buffers] != sizes:
                break
            replies.put(pickle.loads(body, buffers=buffers))
            del buffers
    replies.put(None)


def _end(popen: "subprocess.Popen[bytes]", folder: Path, owner: int) -> None:
    if os.getpid() != owner:
        return
    with suppress(ProcessLookupError, PermissionError):
        if os.name == "posix":
            os.killpg(popen.pid, signal.SIGKILL)
        else:
            popen.kill()
    popen.wait()
    assert popen.stdin is not None
    with suppress(OSError):
        popen.stdin.close()
    shutil.rmtree(folder, ignore_errors=True)
