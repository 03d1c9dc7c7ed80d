"""Work on cache-sized pieces across threads."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, reduce
from typing import Any, TypeVar

from pydistatis._errors import InputError

Piece = TypeVar("Piece")

# Beyond this the pieces wait for memory or for the interpreter lock, not for a core.
_MOST_THREADS = 8
_blas_lock = threading.RLock()
# The threads that hold BLAS to one thread, each as often as it has asked.
_blas_users: list[int] = []
_blas_limit: Any = None
_alone = ContextVar("alone", default=False)


def thread_count() -> int:
    """Return PYDISTATIS_NUM_THREADS, or else the number of cores worth using."""
    if _alone.get():
        return 1
    if chosen := os.environ.get("PYDISTATIS_NUM_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f"PYDISTATIS_NUM_THREADS must be 1 or more; got {chosen!r}.")
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


@contextmanager
def one_thread() -> Iterator[None]:
    """Start no threads from this one, because it is one of several already."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, since its idle threads spin on the cores that ours need."""
    global _blas_limit
    # The limit is process-wide, so only the last of several concurrent users restores it.
    with _blas_lock:
        if not _blas_users:
            _blas_limit = _blas().limit(limits=1)
        _blas_users.append(user := threading.get_ident())
    try:
        yield
    finally:
        _release_blas(user)


def _release_blas(user: int) -> None:
    with _blas_lock:
        _blas_users.remove(user)
        if not _blas_users:
            _blas_limit.restore_original_limits()


def _forget_other_threads() -> None:
    """In a forked process, give back what is held by threads that did not come along."""
    _blas_lock.release()
    for user in [user for user in _blas_users if user != threading.get_ident()]:
        _release_blas(user)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_blas_lock.acquire,
        after_in_parent=_blas_lock.release,
        after_in_child=_forget_other_threads,
    )


def slices(length: int, step: int) -> list[slice]:
    """Cut range(length) into equal slices of at most `step`."""
    count = -(-length // max(step, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def add_up(total: Any, part: Any) -> Any:
    """Add `part` to `total` in place, where None stands for nothing."""
    if total is None:
        return part
    if part is not None:
        total += part
    return total


def threaded_sum(
    work: Callable[[Piece], Any], pieces: Sequence[Piece], threads: bool = True
) -> Any:
    """Call `work` on every piece, and add up what it returns (None if it returns nothing).

    Each thread has a fixed share of the pieces, so the sum is the same on every run.
    """
    if len(pieces) < 2 or not threads or _alone.get():
        return reduce(add_up, map(work, pieces), None)
    n_threads = min(thread_count(), len(pieces))
    failed = threading.Event()

    def run_share(first: int) -> Any:
        total = None
        try:
            with one_thread():
                for piece in pieces[first::n_threads]:
                    if failed.is_set():
                        break
                    total = add_up(total, work(piece))
        except BaseException:
            failed.set()
            raise
        return total

    with serial_blas(), ThreadPoolExecutor(n_threads) as pool:
        others = [
            pool.submit(copy_context().run, run_share, first) for first in range(1, n_threads)
        ]
        return reduce(add_up, (other.result() for other in others), run_share(0))
