"""Writing files whole or not at all: never over an input, and never over others unasked.

`inputs` are the files and folders that the run read.
"""

import hashlib
import itertools
import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pydistatis._errors import InputError, listing, option, warn
from pydistatis._signals import orderly_exit, undisturbed

Place = str | os.PathLike[str]

_RECORD_VERSION = 1


def check_free(paths: Iterable[Place], overwrite: bool, inputs: Collection[Place] = ()) -> None:
    """Refuse to write over inputs and folders, and over other files unless asked to."""
    targets = [_target(path) for path in paths]
    folders = list(dict.fromkeys(path.parent for path in targets))
    for folder in folders:
        nearest = next((path for path in (folder, *folder.parents) if path.exists()), None)
        if nearest is None:
            raise InputError(f"Cannot write in {str(folder)!r}: there is no drive {folder.drive}")
        if not nearest.is_dir():
            raise InputError(f"Cannot write in {str(folder)!r}: {str(nearest)!r} is not a folder.")
    if read := among(targets, inputs):
        raise InputError(
            f"The output would replace {listing(map(str, read), 3)}, which this run read. "
            "Choose another place."
        )
    if read := among(folders, inputs):
        raise InputError(
            f"The output would be mixed with the data in {str(read[0])!r}, a folder that this run "
            "read. Choose another place."
        )
    taken = [path for path in targets if os.path.lexists(path)]
    if in_the_way := [str(path) for path in taken if path.is_dir()]:
        raise InputError(f"A folder is in the way of the output: {listing(in_the_way)}.")
    if taken and not overwrite:
        raise InputError(
            f"The output exists already: {listing(map(str, taken), 3)}. "
            f"Choose another place, or pass {option('overwrite', True)}."
        )


def check_folder(folder: Place, name: str, overwrite: bool, inputs: Collection[Place]) -> None:
    """Refuse before a long job what can be foreseen from the name of one of its files."""
    # Beside an input, only the full list of names can tell whether overwriting is good advice.
    holds_input = bool(among(_files_in(_real(folder)), inputs))
    check_free([Path(folder, name)], overwrite or holds_input, inputs)


def among(paths: Iterable[Path], inputs: Collection[Place]) -> list[Path]:
    """Return the paths that lead to an input, by whatever link or spelling."""

    def identity(path: Place) -> tuple[int, int]:
        status = os.stat(path)
        return status.st_dev, status.st_ino

    read = {identity(path) for path in map(os.path.expanduser, inputs) if os.path.exists(path)}
    return [path for path in paths if os.path.exists(path) and identity(path) in read]


@contextmanager
def staged_files(
    paths: Sequence[Place], overwrite: bool, inputs: Collection[Place] = ()
) -> Iterator[list[Path]]:
    """Yield paths to write, which become `paths`, all or none, if the block succeeds."""
    targets = [_target(path) for path in paths]
    check_free(targets, overwrite, inputs)
    with ExitStack() as stack:
        staged, moves = [], []
        for target in targets:
            new, old = stack.enter_context(_workspace(target.parent))
            staged.append(new / target.name)
            moves += [(target, old / target.name), (new / target.name, target)]
        yield staged
        check_free(targets, overwrite, inputs)
        _move_all([move for move in moves if move[0] in staged or os.path.lexists(move[0])])


@contextmanager
def staged_folder(
    folder: Place, overwrite: bool, inputs: Collection[Place] = (), job: str | None = None
) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder`, all or none, if the block succeeds.

    A `job`, such as "report", keeps a record of its files in the folder. When the same job
    overwrites them, it removes those that it no longer writes, and keeps and names any that have
    been changed.
    """
    folder = _real(folder)
    check_free([folder / ".pydistatis"], True, inputs)
    with _workspace(folder) as (new, old):
        yield new
        targets = [folder / path.name for path in sorted(new.iterdir())]
        check_free(targets, overwrite, inputs)
        leaving = {path: old / path.name for path in targets if os.path.lexists(path)}
        remarks: list[str] = []
        if job is not None:
            record = folder / f".pydistatis-{job}.json"
            check_free([record], True, inputs)
            also_leaving, remarks = _succeed(record, new, old, overwrite, inputs)
            leaving |= also_leaving
        # The old files go first, so that old and new never lie side by side.
        arriving = [(path, folder / path.name) for path in sorted(new.iterdir())]
        _move_all([*leaving.items(), *arriving])
    if remarks:
        warn(" ".join(remarks))


def _succeed(
    record: Path, new: Path, old: Path, overwrite: bool, inputs: Collection[Place]
) -> tuple[dict[Path, Path], list[str]]:
    """Stage the new record. Return where an earlier run's files go, and what the user must know."""
    recorded = _read_record(record)
    written = {path.name: _digest(path) for path in sorted(new.iterdir())}
    # Only names found in the folder are looked up, so a record cannot point outside it.
    present = _files_in(record.parent)
    others = [path for path in present if path.name not in written]
    spared = among(others, inputs)
    moves, remarks, left = {}, [], []
    for path in present:
        if path.name not in recorded:
            continue
        is_unchanged = _digest(path) == recorded[path.name]
        if path.name in written:
            if not is_unchanged:
                moves[path] = _free_name(path)
        elif is_unchanged and overwrite and path not in spared:
            moves[path] = old / path.name
        else:
            left.append(path.name)
    if kept := [place.name for place in moves.values() if place.parent != old]:
        remarks.append(f"Results that had been edited are kept as {listing(kept, len(kept))}.")
    if left:
        remarks.append(f"Left from an earlier run, and out of date: {listing(left, len(left))}.")
    unknown = [path.name for path in others if path not in spared]
    if unknown and not recorded and len(others) < len(present):
        remarks.append(
            "The results that were replaced had no record, so these files may be left from an "
            f"earlier run: {listing(unknown, 40)}."
        )
    files = written | {name: recorded[name] for name in left}
    text = json.dumps({"version": _RECORD_VERSION, "sha256": files}, indent=1)
    (new / record.name).write_text(text, "utf-8")
    if os.path.lexists(record):
        moves[record] = old / record.name
    return moves, remarks


def _read_record(path: Path) -> dict[str, str]:
    """Return the recorded files' digests; none if the record is absent, damaged or too new."""
    try:
        record = json.loads(path.read_bytes()) if path.is_file() else None
    except (ValueError, RecursionError):
        return {}
    match record:
        case {"version": version, "sha256": dict(files)} if version == _RECORD_VERSION:
            return {name: digest for name, digest in files.items() if isinstance(digest, str)}
    return {}


def _digest(path: Path) -> str | None:
    if path.is_symlink():  # the user's doing, whatever it leads to
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _files_in(folder: Path) -> list[Path]:
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in entries if not path.name.startswith(".") and os.path.isfile(path)]


def _real(folder: Place) -> Path:
    return Path(os.path.realpath(os.path.expanduser(folder)))


def _target(path: Place) -> Path:
    """Resolve a file's folder only: a link in the file's place is replaced, never followed."""
    return _real(Path(path).parent) / Path(path).name


@contextmanager
def _workspace(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Yield two hidden folders inside `folder`: for the new files, and for those they replace."""
    # Not by `tempfile`: on Windows, files made in its folders stay closed to colleagues, and it
    # retries without end where it may not write.
    root = folder / f".pydistatis-{os.urandom(4).hex()}"
    new, old = root / "new", root / "old"
    made = [path for path in (old, *old.parents) if not path.exists()]
    with orderly_exit():
        succeeded = False
        try:
            new.mkdir(parents=True)
            old.mkdir()
            yield new, old
            succeeded = True
        except OSError as error:
            # Name the place that the user chose.
            named = Path(str(error.filename or new))
            if error.errno and named.is_relative_to(root):
                error.filename = str(folder / named.name if named.parent == new else folder)
            raise
        finally:
            with undisturbed():
                # After a failure `old` is empty, unless a file could not be put back.
                shutil.rmtree(root if succeeded else new, ignore_errors=True)
                for path in [] if succeeded else made:
                    with suppress(OSError):
                        path.rmdir()


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Rename files to places that are free by then. If one fails, take back all the others."""
    begun = []
    try:
        for source, destination in moves:
            begun.append((source, destination))
            source.replace(destination)
    except BaseException:
        with undisturbed():
            for source, destination in reversed(begun):
                if not os.path.lexists(source) and os.path.lexists(destination):
                    destination.rename(source)
        raise
