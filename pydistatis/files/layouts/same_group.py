"""From 0/1 matrices that say which items were put together, back to the groups."""

import numpy as np

from pydistatis._errors import InputError, option, quote
from pydistatis.core.linalg import Array
from pydistatis.files._request import Extract, OtherContentError


def is_same_group(matrix: Array) -> bool:
    """Tell whether a matrix is symmetric and holds 0 and 1, one of them on its diagonal."""
    is_binary = np.isin(matrix[~np.isnan(matrix)], (0, 1)).all() and len(matrix) > 2
    is_even = len(set(matrix.diagonal().tolist()) & {0, 1}) < 2
    return bool(is_binary and is_even and np.array_equal(matrix, matrix.T, equal_nan=True))


def as_sorts(extract: Extract, where: str) -> Extract:
    """Turn each matrix into its items' group numbers. The diagonal shows what marks 'same'."""
    marks, extract.tables = set(), extract.arrays()
    for matrix in extract.tables:
        if not ((matrix == 0) | (matrix == 1) | np.isnan(matrix)).all():
            raise OtherContentError(
                f"{where} holds matrices with values other than 0 and 1, which are not sorts. "
                f"Pass {option('kind', 'distances')} or {option('kind', 'covariances')}."
            )
        marks |= set(matrix.diagonal().tolist()) & {0, 1}
    if len(marks) == 2:
        raise OtherContentError(f"{where} holds no sorts: its diagonals have both 0 and 1.")
    extracts, faults = {}, []
    for same in marks or (1, 0):
        try:
            extracts[int(same)] = [_groups(extract, k, same, where) for k in range(len(extract))]
        except InputError as fault:
            faults.append(fault)
    if not extracts:
        raise faults[0]
    if len(extracts) == 2:
        raise InputError(f"{where} has no diagonal to show whether 0 or 1 means the same group.")
    same, sorts = extracts.popitem()
    note = f"The groups were rebuilt from the pairs, where {same} means the same group."
    return Extract(sorts, extract.labels, extract.names, [*extract.notes, note])


def _groups(extract: Extract, k: int, same: float, where: str) -> Array:
    matrix, labels = extract.tables[k], extract.labels[k]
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

    start = f"In {where}, table {quote(extract.names[k] if extract.names else k)}"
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
