"""Saving for R, without R."""

import os

from pydistatis._output import staged_files
from pydistatis.fit import DistatisResult
from pydistatis.rbridge._export import adapt
from pydistatis.rvalues import to_tree, write_rds
from pydistatis.tables import Tables


def save_rds(value: object, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a value as a file for R's ``readRDS``. This does not need R.

    Parameters
    ----------
    value
        `Tables` become the items x items x tables cube that DistatisR's ``distatis`` takes, and a
        fit becomes the list that it returns. Other results take DistatisR's shape where it has one.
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
    tables = value.tables if isinstance(value, DistatisResult) else value
    inputs = tables.paths if isinstance(tables, Tables) else ()
    with staged_files([path], overwrite, inputs) as (staged,):
        write_rds(tree, staged)
