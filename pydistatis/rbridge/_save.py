"""Saving for R, without R."""

import os

from pydistatis._output import staged_file
from pydistatis.rbridge._export import adapt
from pydistatis.rvalues import to_tree, write_rds


def save_rds(value: object, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a value as a file for R's ``readRDS``. This does not need R.

    Parameters
    ----------
    value
        `Tables` become the items x items x tables cube that DistatisR's ``distatis`` takes, and a
        fit becomes the list that it returns. Anything else is converted as in a `Session`.
    path : str or path
    overwrite : bool

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import pydistatis as pds
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "fit.rds")
    ...     pds.rbridge.save_rds(pds.distatis(pds.datasets.load_faces()), path)
    ...     pds.rbridge.read_r(path)["fit"]
    <R DistatisR of 4: 'res4Cmat', 'res4Splus', 'compact', 'params'>
    """
    tree = to_tree(value, adapt)
    with staged_file(path, overwrite) as staged:
        write_rds(tree, staged)
