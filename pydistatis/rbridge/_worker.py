"""The process that embeds R. It is run as a script, and imports nothing of the package.

Requests come on standard input and replies leave on standard output, as pickles. A value is a
(type, values, attributes) tuple whose numbers are raw bytes; on the way in, so is text.
A reply's numbers follow its pickle, straight from R's memory.
"""

import os
import pickle
import queue
import re
import shutil
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

Wire = tuple[str, Any, dict[str, Any]]

# For each type: its code in R's C interface, its accessor there, and the bytes in one value.
_NUMBERS = {
    "logical": (10, "LOGICAL", 4),
    "integer": (13, "INTEGER", 4),
    "double": (14, "REAL", 8),
    "complex": (15, "COMPLEX", 16),
    "raw": (24, "RAW", 1),
}
_TYPES = {0: "NULL", 2: "pairlist", 16: "character", 19: "list"}
_TYPES |= {code: kind for kind, (code, _, _) in _NUMBERS.items()}

# How Python holds bytes that are not text.
_NO_TEXT = re.compile("[\ud800-\udfff]")
# The variable of R's that asks it to stop.
_INTERRUPT = "UserBreak" if sys.platform == "win32" else "R_interrupts_pending"
_RSCRIPT_PACKAGES = "R_SCRIPT_DEFAULT_PACKAGES"
# As much as R's own programs have on Windows, where Python's main thread has too little.
_WINDOWS_STACK_BYTES = 2**26


def start_r() -> None:
    """Start R so that it prints to our files, and keeps its check against endless recursion."""
    if sys.platform == "win32":
        # R.dll is loaded without a look at the PATH.
        for folder in filter(None, os.environ["LD_LIBRARY_PATH"].split(os.pathsep)):
            os.add_dll_directory(folder)
    # This import runs Rscript, which starts in a third of the time without packages.
    users_own = os.environ.get(_RSCRIPT_PACKAGES)
    os.environ[_RSCRIPT_PACKAGES] = "NULL"
    from rpy2 import rinterface
    from rpy2.rinterface_lib import callbacks, embedded, openrlib

    if users_own is None:
        del os.environ[_RSCRIPT_PACKAGES]
    else:
        os.environ[_RSCRIPT_PACKAGES] = users_own
    options: Any = ("R", "--quiet", "--no-save", "--no-restore", "--no-init-file")
    embedded.set_initoptions(options)
    # rpy2 reads the whole environment as UTF-8 while it starts, and stops at a value that is not.
    unreadable = [name for name, value in os.environ.items() if _NO_TEXT.search(name + value)]
    hidden = {name: os.environ.pop(name) for name in unreadable}
    if sys.platform == "win32":
        # Here R has no console but the callbacks, and rpy2 takes the stack's limit literally.
        callbacks.consolewrite_warnerror = lambda s: print(s, end="", file=sys.stderr, flush=True)
        rinterface.initr(interactive=False, _c_stack_limit=_WINDOWS_STACK_BYTES * 9 // 10)
    else:
        rinterface.initr(interactive=False, _want_setcallbacks=False, _c_stack_limit=0)
        openrlib.rlib.R_Consolefile = openrlib.ffi.cast("FILE *", sys.stderr)
        signal.signal(signal.SIGINT, lambda *_: None)
    os.environ.update(hidden)


class EmbeddedR:
    """R, and the conversion of its values to and from tuples."""

    def __init__(self, folder: str, most_nesting: int) -> None:
        from rpy2 import rinterface
        from rpy2.rinterface_lib import openrlib

        self.api: Any = rinterface
        self.ffi, self.library = openrlib.ffi, openrlib.rlib
        self.most_nesting = most_nesting
        # The vectors whose memory a reply points into, kept from R's collector until it is sent.
        self.lent: list[Any] = []
        self.base: Any = self.api.baseenv
        self.own = self.base["new.env"](parent=self.base)
        for name in ("_worker.R", "_script.R", "_arguments.R"):
            code = rinterface.parse(Path(__file__).with_name(name).read_text("utf-8"))
            self.base["eval"](code, self.own)
        self.own["start"](self.names([folder]))

    def memory(self, vector: Any, kind: str) -> Any:
        _, accessor, size = _NUMBERS[kind]
        if not len(vector):
            return bytearray()
        start = getattr(self.library, accessor)(vector.__sexp__._cdata)
        return self.ffi.buffer(start, len(vector) * size)

    def numbers(self, kind: str, data: Any) -> Any:
        vector = self.base["vector"](kind, float(len(data) // _NUMBERS[kind][2]))
        self.memory(vector, kind)[:] = data
        return vector

    def text(self, joined: bytes, count: int, gaps: list[int]) -> Any:
        places = self.api.IntSexpVector(gaps)
        return self.own["unpack_text"](self.numbers("raw", joined), count, places)

    def names(self, names: list[str]) -> Any:
        joined = "".join(f"{name}\0" for name in names).encode("utf-8", "surrogateescape")
        return self.text(joined, len(names), [])

    def strings(self, vector: Any) -> list[Any]:
        data, gaps = self.own["pack_text"](vector)
        joined = bytes(self.memory(data, "raw")).decode("utf-8", "surrogateescape")
        values: list[Any] = joined.split("\0")[:-1]
        for place in gaps:
            values[place - 1] = None
        return values

    def build(self, wire: Wire) -> Any:
        kind, values, attributes = wire
        if kind == "NULL":
            return self.api.NULL
        if kind == "character":
            value = self.text(*values)
        elif kind in _NUMBERS:
            value = self.numbers(kind, values)
        elif kind == "list":
            value = self.api.ListSexpVector(list(map(self.build, values)))
        else:
            return self.base["unserialize"](self.numbers("raw", values))[0]
        if not attributes:
            return value
        settings = self.build(("list", attributes.values(), {}))
        return self.own["with_attributes"](value, self.names(list(attributes)), settings)

    def take_apart(self, value: Any, depth: int = 0) -> Wire:
        if depth > self.most_nesting:
            raise RecursionError(f"the result is nested more than {depth - 1} levels deep")
        kind = _TYPES.get(value.typeof)
        if kind == "NULL":
            return kind, None, {}
        if kind is None:
            # In a list, since R would evaluate a call or a symbol that it is given.
            boxed = self.api.ListSexpVector([value])
            kind = self.base["sapply"](boxed, self.base["typeof"])[0]
            return kind, bytes(self.memory(self.base["serialize"](boxed, self.api.NULL), "raw")), {}
        values: Any
        if kind == "pairlist":
            kind, value = "list", self.base["as.vector"](value, "list")
        if kind == "list":
            values = [self.take_apart(entry, depth + 1) for entry in value]
        elif kind == "character":
            values = self.strings(value)
        else:
            self.lent.append(value)
            values = pickle.PickleBuffer(self.memory(value, kind))
        names, settings = self.own["attributes_of"](value)
        found = [self.take_apart(setting, depth + 1) for setting in settings]
        return kind, values, dict(zip(self.strings(names) if found else (), found, strict=True))


class Worker:
    """Answers requests on one thread, while others listen and watch the parent."""

    def __init__(self, folder: str, parent: int) -> None:
        self.folder, self.parent = folder, parent
        self.requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.lock = threading.Lock()
        self.is_running = self.is_interrupted = False
        self.r: EmbeddedR

    def leave(self) -> None:
        """End, with whatever R has started, even if R is busy."""
        shutil.rmtree(self.folder, ignore_errors=True)
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    def watch_parent(self) -> None:
        # The pipe is not enough: a fork of the parent keeps it open.
        while os.name != "posix" or os.getppid() == self.parent:
            time.sleep(0.2)
        self.leave()

    def listen(self, pipe: IO[bytes]) -> None:
        try:
            while True:
                self.receive(pickle.load(pipe))
        finally:
            self.leave()

    def receive(self, request: Any) -> None:
        with self.lock:
            self.is_interrupted = request is None
            if request is not None:
                self.requests.put(request)
            elif self.is_running:
                setattr(self.r.library, _INTERRUPT, 1)
                # Wakes R if it is asleep. On Windows it wakes twice a second by itself.
                if sys.platform != "win32":
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def answer(self, action: str, *arguments: Wire) -> dict[str, Any]:
        r = self.r
        try:
            values = list(map(r.build, arguments))
            with self.lock:
                if self.is_interrupted:
                    raise KeyboardInterrupt
                self.is_running = True
            try:
                reply = r.own["respond"](r.own[action], *values)
            finally:
                with self.lock:
                    self.is_running = False
                    setattr(r.library, _INTERRUPT, 0)
            return {name: r.take_apart(x) for name, x in zip(reply.names, reply, strict=True)}
        except (r.api.embedded.RRuntimeError, RecursionError, KeyboardInterrupt) as error:
            return {"error": ("character", [f": {str(error).strip()}"], {})}

    def serve(self, most_nesting: int) -> None:
        requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        with Path(self.folder, "stdout").open("ab") as output:
            os.dup2(output.fileno(), 1)
        threading.Thread(target=self.watch_parent, daemon=True).start()
        threading.Thread(target=self.listen, args=[requests], daemon=True).start()
        start_r()
        self.r = EmbeddedR(self.folder, most_nesting)
        reply: dict[str, Any] = {}
        while True:
            buffers: list[pickle.PickleBuffer] = []
            body = pickle.dumps(reply, protocol=5, buffer_callback=buffers.append)
            pickle.dump((body, [buffer.raw().nbytes for buffer in buffers]), replies)
            replies.writelines(buffer.raw() for buffer in buffers)
            replies.flush()
            del reply, buffers
            self.r.lent.clear()
            reply = self.answer(*self.requests.get())


if __name__ == "__main__":
    worker = Worker(sys.argv[1], int(sys.argv[2]))
    if sys.platform == "win32":
        threading.stack_size(_WINDOWS_STACK_BYTES)
        ThreadPoolExecutor(1).submit(worker.serve, int(sys.argv[3])).result()
    else:
        worker.serve(int(sys.argv[3]))
