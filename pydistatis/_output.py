"""Writing files whole or not at all, and never over others unasked."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydistatis._errors import InputError, listing


def check_free(paths: Iterable[Path], overwrite: bool) -> None:
    """Refuse to write over folders, and over files unless asked to."""
    taken = [path for path in paths if os.path.lexists(path)]
    if folders := [str(path) for path in taken if path.is_dir()]:
        raise InputError(f"A folder is in the way of the output: {listing(folders)}.")
    if taken and not overwrite:
        raise InputError(
            f"The output exists already: {listing(map(str, taken), 3)}. "
            "Choose another place, or pass --overwrite (overwrite=True in Python)."
        )


@contextmanager
def staged_folder(folder: str | os.PathLike[str], overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` only if the block succeeds."""
    folder = Path(folder).absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write in {str(folder)!r}: {str(nearest)!r} is not a folder.")
    # On the same file system as the target, so that each move is a rename.
    with tempfile.TemporaryDirectory(prefix=".pydistatis-", dir=nearest) as staging:
        yield Path(staging)
        written = sorted(Path(staging).iterdir())
        check_free([folder / path.name for path in written], overwrite)
        folder.mkdir(parents=True, exist_ok=True)
        for path in written:
            path.replace(folder / path.name)


@contextmanager
def staged_file(path: str | os.PathLike[str], overwrite: bool) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` only if the block succeeds."""
    path = Path(path)
    check_free([path], overwrite)
    with staged_folder(path.parent, overwrite) as staging:
        yield staging / path.name
