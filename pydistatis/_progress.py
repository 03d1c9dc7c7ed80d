"""A progress bar that appears only when someone is watching and the wait is long."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 0.5
_screen = threading.Lock()


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that takes the number of steps just finished."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    # The outermost job owns the screen; the jobs inside it stay quiet.
    if not watched or not _screen.acquire(blocking=False):
        yield lambda steps: None
        return

    try:
        # Plain text, which a notebook shows without any widget installed.
        from tqdm import tqdm

        with tqdm(desc=description, total=total, delay=PATIENCE_SECONDS, leave=False) as bar:
            yield bar.update
    finally:
        _screen.release()
