"""From 0/1 matrices that say which items were put together, back to the groups."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option, quote
from pydistatis.core.linalg import Array


class NotSortsError(InputError):
    """Matrices hold something else than which items were put together."""


def is_same_group(matrix: Array) -> bool:
    """Tell whether a matrix is symmetric and holds 0 and 1, one of them on its diagonal."""
    is_binary = np.isin(matrix[~np.isnan(matrix)], (0, 1)).all() and len(matrix) > 2
    is_even = len(set(matrix.diagonal().tolist()) & {0, 1}) < 2
    return bool(is_binary and is_even and np.array_equal(matrix, matrix.T, equal_nan=True))


def groups_from_pairs(
    matrices: Sequence[Array],
    labels: Sequence[pd.Index | None],
    names: Sequence[Hashable],
    where: str,
) -> tuple[list[Array], int]:
    """Return each matrix's group numbers, and the value on the diagonal, which marks 'same'."""
    marks = set()
    for matrix in matrices:
        if not ((matrix == 0) | (matrix == 1) | np.isnan(matrix)).all():
            raise NotSortsError(
                f"{where} holds matrices with values other than 0 and 1, which are not sorts. "
                f"Pass {option('kind', 'distances')} or {option('kind', 'covariances')}."
            )
        marks |= set(matrix.diagonal().tolist()) & {0, 1}
    if len(marks) == 2:
        raise NotSortsError(f"{where} holds no sorts: its diagonals have both 0 and 1.")
    readings, faults = {}, []
    for same in marks or (1, 0):
        try:
            readings[int(same)] = [
                _groups(matrix, own, same, f"In {where}, table {quote(name)}")
                for matrix, own, name in zip(matrices, labels, names, strict=True)
            ]
        except InputError as fault:
            faults.append(fault)
    if not readings:
        raise faults[0]
    if len(readings) == 2:
        raise InputError(f"{where} has no diagonal to show whether 0 or 1 means the same group.")
    same, sorts = readings.popitem()
    return sorts, same


def _groups(matrix: Array, labels: pd.Index | None, same: float, start: str) -> Array:
    known = ~np.isnan(matrix)
    seen = np.flatnonzero(known.any(axis=0) | known.any(axis=1))
    groups = np.full(len(matrix), np.nan)
    if not len(seen):
        return groups
    cells = matrix[seen[:, None], seen].astype(float)
    np.fill_diagonal(cells, same)
    together = cells == same
    leaders = together.argmax(axis=1)
    gaps = np.isnan(cells)
    if not gaps.any() and np.array_equal(together, leaders[:, None] == leaders):
        groups[seen] = np.cumsum(leaders == np.arange(len(seen)))[leaders]
        return groups

    def item(position: int) -> str:
        return quote(seen[position] if labels is None else labels[seen[position]])

    if gaps.any():
        i, j = np.argwhere(gaps)[0]
        raise InputError(f"{start} does not say whether {item(i)} and {item(j)} are together.")
    if (together != together.T).any():
        i, j = np.argwhere(together & ~together.T)[0]
        raise InputError(f"{start} puts {item(i)} with {item(j)}, but not the other way round.")
    linked = together.astype(np.float32)
    i, j = np.argwhere((linked @ linked > 0) & ~together)[0]
    middle = item(int((together[i] & together[j]).argmax()))
    raise InputError(
        f"{start} is not a sort, since it is not transitive: {item(i)} is with {middle}, and "
        f"{middle} with {item(j)}, but {item(i)} is not with {item(j)}. To analyse such links, "
        f"pass {option('kind', 'covariances' if same else 'distances')}."
    )
