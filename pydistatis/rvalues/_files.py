"""Reading .rda, .RData and .rds files into the neutral tree. Nothing in them is ever run."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zlib
from pathlib import Path
from typing import Any

from pydistatis._errors import InputError
from pydistatis.rvalues._from_r import to_python
from pydistatis.rvalues._tree import NULL
from pydistatis.rvalues._types import RObject

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MODULES: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma, b"(\xb5": zstd}
_DECOMPRESSION_ERRORS = EOFError, OSError, lzma.LZMAError, zlib.error, zstd.ZstdError


def read_r(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read an .rda, .RData or .rds file, without R and without running anything in it.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    dict
        The objects by name; an .rds file's one object is named after the file. Data frames,
        matrices and ``dist`` objects are DataFrames, higher arrays are xarray, and lists are
        mappings. Functions, environments and models are an `RObject`, and so is data that cannot
        be read, whose ``problem`` says why.

    Raises
    ------
    InputError
        If the file is damaged, if its only object cannot be read, or if it passes a limit: 4 GiB
        decompressed, 500 million values in a vector, or 5 million texts and list entries.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pydistatis.rvalues import read_r
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sizes.rds")
    ...     _ = path.write_text("A 2 263424 131840 14 2 1.5 NA ".replace(" ", "\\n"))
    ...     read_r(path)
    {'sizes': array([1.5, nan])}
    """
    try:
        objects = _read(Path(path))
        only, *others = objects.values() or [None]
        if isinstance(only, RObject) and only.problem and not others:
            raise InputError(only.problem)
    except InputError as error:
        raise InputError(f"Cannot read {os.fspath(path)!r}: {error}.") from None
    return objects


def _read(path: Path) -> dict[str, Any]:
    from pydistatis.rvalues._parser import damaged, parse

    with path.open("rb") as file:
        module = _MODULES.get(file.peek(2)[:2])
        try:
            with io.BufferedReader(module.open(file)) if module else file as stream:
                form = stream.readline(8).strip()
                if is_workspace := form[:2] == b"RD" and form[3:] in (b"2", b"3"):
                    form = stream.readline(8).strip()
                if form not in (b"X", b"B", b"A"):
                    raise InputError("it is not an R data file, as R 1.4 and later write them")
                tree = parse(form, stream, is_workspace)
        except _DECOMPRESSION_ERRORS as error:
            # With a number, it is the system that failed and not the file.
            if getattr(error, "errno", None):
                raise
            raise damaged(error) from None
    if not is_workspace:
        return {path.stem: to_python(tree)}
    if tree is not NULL and (tree.type != "list" or "names" not in tree.attributes):
        raise damaged("its objects have no names")
    return dict(to_python(tree) or {})
