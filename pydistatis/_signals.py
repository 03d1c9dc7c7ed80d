"""Letting a run tidy up when it is told to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import FrameType

# By default these end Python on the spot, and no `finally` block runs.
_FATAL = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Terminated(SystemExit):
    """The process was told to end. Its code is the exit status that a shell would report."""


def orderly_exit() -> AbstractContextManager[None]:
    """Make a fatal signal raise `Terminated`, unless the program has its own plan for it."""

    def terminate(number: int, _: FrameType | None) -> None:
        raise Terminated(128 + number)

    return _handled([own for own in _FATAL if signal.getsignal(own) == signal.SIG_DFL], terminate)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Make Ctrl-C and the fatal signals wait for the end of a short block."""
    waiting: list[int] = []
    # None stands for a handler from outside Python, which could not be put back.
    numbers = [own for own in (signal.SIGINT, *_FATAL) if signal.getsignal(own) is not None]
    try:
        with _handled(numbers, lambda number, _: waiting.append(number)):
            yield
    finally:
        if waiting:
            signal.raise_signal(waiting[0])


@contextmanager
def _handled(
    numbers: list[signal.Signals], handler: Callable[[int, FrameType | None], None]
) -> Iterator[None]:
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
