"""Rows and columns of sums or means, which are known by their values."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pydistatis.core.linalg import Array
from pydistatis.tables.roles import role, words_of

_TOTALS: list[Callable[..., Any]] = [np.nansum, lambda x, axis: np.isfinite(x).sum(axis)]
_STATISTICS: dict[str, list[Callable[..., Any]]] = {
    "mean": [np.nanmean],
    "average": [np.nanmean],
    "median": [np.nanmedian],
    "sd": [np.nanstd, lambda x, axis: np.nanstd(x, axis, ddof=1)],
}


def count_totals(numbers: Array, names: Sequence[str]) -> int:
    """Count the last rows that sum up those before them; `names` end with their labels."""
    count = 0
    for last in range(1, min(len(numbers) - 1, 5)):
        if last > 1 and role(names[-last]) != "summary":
            break
        own = zip(numbers[-last:], names[-last:], strict=True)
        if all(sums_up(row, numbers[:-last], name) for row, name in own):
            count = last
    return count


def sums_up(row: Array, others: Array, name: str) -> bool:
    """Tell whether a row holds the sums of the others, or the statistic that it is named for."""
    used = np.isfinite(row)
    values, numbers = row[used], others[:, used]
    if role(name) != "summary":
        # Under any other name, only what chance cannot give will do.
        is_ample = used.sum() > 2 and len(others) > 3 and (numbers > 0).sum(axis=0).min() > 2
        return bool(is_ample and np.allclose(values, np.nansum(numbers, axis=0)))
    if not used.any():
        return False
    # Under a sort stands each assessor's number of groups.
    if len(values) > 2 and values.tolist() == [len(set(x[np.isfinite(x)])) for x in numbers.T]:
        return True
    with warnings.catch_warnings(action="ignore"):
        functions = _STATISTICS.get(words_of(name)[-1].removesuffix("s"), _TOTALS)
        expected = np.array([function(numbers, axis=0) for function in functions])
    is_rounded = np.any([expected.round(digits) == values for digits in range(4)], axis=0)
    return bool((is_rounded | np.isclose(expected, values, rtol=2e-3)).mean(axis=1).max() > 0.5)
