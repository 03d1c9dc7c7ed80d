"""A progress bar that appears only when someone is watching and the wait is long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

PATIENCE_SECONDS = 0.5
_screen = threading.Lock()


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a thread-safe function that takes the number of steps just finished."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    # The outermost job owns the screen; the jobs inside it stay quiet.
    if not watched or not _screen.acquire(blocking=False):
        yield lambda steps: None
        return

    started, done, lock = time.monotonic(), 0, threading.Lock()
    bar: Any = None

    def advance(steps: int) -> None:
        nonlocal bar, done
        with lock:
            done += steps
            if bar is not None:
                bar.update(steps)
            elif time.monotonic() - started >= PATIENCE_SECONDS:
                # Plain text, which a notebook shows without any widget installed.
                from tqdm import tqdm

                options = {"total": total, "initial": done, "leave": False, "unit": ""}
                bar = cleanup.enter_context(tqdm(desc=description, **options))

    with ExitStack() as cleanup:
        cleanup.callback(_screen.release)
        yield advance
