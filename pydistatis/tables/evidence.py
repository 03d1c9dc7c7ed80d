"""What each kind of table must look like. These checks catch data that mean something else."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from typing import NoReturn

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, on_command_line, option, quote
from pydistatis.core.completion import Observed
from pydistatis.core.linalg import Array
from pydistatis.core.storage.sources import ArraySource, SequenceSource, Source
from pydistatis.tables.labels import label_key
from pydistatis.tables.numbers import has_fractions, parse_numbers
from pydistatis.tables.roles import is_corner, role
from pydistatis.tables.totals import count_totals


def in_read(name: str, value: object) -> str:
    """Spell an option that only `read` has, which takes frames and arrays as well as files."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        labels = list(map(str, value))
        value = labels if "," in "".join(labels) and len(labels) > 1 else ",".join(labels)
    return option(name, value) + ("" if on_command_line.get() else " to pydistatis.read")


def refuse(finding: str) -> NoReturn:
    raise InputError(f"{finding} If all is as it should be, pass {option('check', False)}.")


def crossed_columns(codes: Array) -> tuple[int, int] | None:
    """Find the assessors and items of a long table: two columns whose values meet once each."""
    columns = [pd.factorize(column)[0] + 1 for column in codes.T[:8]]
    for (i, one), (j, other) in combinations(enumerate(columns), 2):
        is_full = max(len(codes), 8) <= one.max() * other.max() <= 1.25 * len(codes)
        # Two sorts may cross by chance, but not with the rows in the order of one of them.
        is_grouped = (np.diff(one) >= 0).all() or (np.diff(other) >= 0).all() or len(codes) > 20
        is_varied = min(one.max(), other.max()) > 1
        if is_full and is_grouped and is_varied and pd.Index(one * len(codes) + other).is_unique:
            return (j, i) if (np.diff(one) < 0).any() and (np.diff(other) >= 0).all() else (i, j)
    return None


def refuse_long(frame: pd.DataFrame, kind: str) -> None:
    """Refuse a frame with a row for each assessor and item, where items x assessors is wanted."""
    names = [str(name) for name in (*frame.index.names, *frame.columns[:12]) if name is not None]
    is_named = {"assessor", "item"} <= set(map(role, names)) and len(frame) > 3
    if is_named and frame.index.nlevels == 1:
        people = frame.reset_index(allow_duplicates=True)[[x for x in names if role(x) == "item"]]
        is_named = bool(people.duplicated().any())
    is_narrow = frame.index.dtype.kind == "i" and 2 < frame.shape[1] < 8
    is_narrow = is_narrow and frame.columns.dtype.kind == "O"
    if is_named or (is_narrow and crossed_columns(frame.to_numpy(dtype=object))):
        refuse(
            f"The columns {listing(frame.columns)} seem to hold a row for each assessor and item. "
            f"Such a table goes in pydistatis.read(frame, {kind!r})."
        )


def are_rankings(numbers: Array, axis: int = 0) -> Array:
    """Tell which lines run from 1 to their length, where ties share the mean of their ranks."""
    count = np.count_nonzero(~np.isnan(numbers), axis=axis)
    low, high = np.fmin.reduce(numbers, axis=axis), np.fmax.reduce(numbers, axis=axis)
    is_whole = np.nansum(numbers, axis=axis) == count * (count + 1) / 2
    return is_whole & (low >= 1) & (high <= count) & (low < high) & (count > 2)


def has_rankings_in_rows(numbers: Array) -> bool:
    """Tell whether the rows, and not the columns, are the rankings."""

    def share(lines: Array) -> float:
        # A ranking may have lost an item or two, or stand beside a column such as age.
        length = lines.shape[1]
        ranks = np.sort(np.where((lines >= 0) & (lines <= length + 2), np.floor(lines), np.nan))
        are_different = (np.diff(ranks) > 0).sum(axis=1) + 1 == np.isfinite(ranks).sum(axis=1)
        are_many = np.isfinite(ranks).sum(axis=1) >= max(5, length - 3)
        is_no_chance = len(lines) > 5 and (are_different & are_many).mean() > 0.9
        return 1.0 if is_no_chance else float(are_rankings(lines, 1).mean())

    return min(numbers.shape) > 2 and share(numbers[:200]) >= 0.75 and share(numbers.T) < 0.5


def has_sorts_in_rows(codes: Array) -> bool:
    """Tell whether each row names its groups in words of its own, as an assessor does."""
    codes = pd.factorize(codes.ravel())[0].reshape(codes.shape) + 1
    if min(codes.shape) < 3 or codes.max() < 2 * len(codes):
        return False
    in_rows, in_columns = (np.count_nonzero(np.diff(np.sort(x))) + len(x) for x in (codes, codes.T))
    return bool(in_rows < 0.75 * in_columns and in_rows < 1.5 * codes.max())


def check_panel(frame: pd.DataFrame, kind: str) -> None:
    """Refuse an items x assessors frame that does not look like sorts, or like ranks."""
    if frame.shape[1] > 200:  # what is no assessor stands at either end
        frame = frame.iloc[:, np.r_[:100, -100:0]]
    n, count = frame.shape
    cells = frame.to_numpy()
    if cells.dtype.kind in "fiub":
        numbers, is_text = cells.astype(float), np.zeros(cells.shape, dtype=bool)
    else:
        codes, words = pd.factorize(cells.ravel(order="F"))
        cells = codes.reshape(cells.shape, order="F")
        numbers = np.append(parse_numbers(words.astype(str).astype(object))[0], np.nan)[cells]
        is_text = np.isnan(numbers) & (cells >= 0)
    filled = is_text | ~np.isnan(numbers)
    is_sort = kind == "sorting"
    if (is_text.any() and has_sorts_in_rows(cells)) if is_sort else has_rankings_in_rows(numbers):
        refuse(f"Each row, not each column, seems to be an assessor: {_turn()}.")
    if is_sort:
        _check_descriptions(frame, 2 * is_text.sum(axis=0) > filled.sum(axis=0))
    if n < 4:
        return

    if totals := count_totals(numbers, list(map(str, frame.index[-5:]))):
        rows = frame.index[-totals:]
        refuse(f"The row {listing(rows)} sums up the others; pass {in_read('drop', rows)}.")
    fractions, large = numbers > np.floor(numbers), numbers > max(n, 10)
    if is_sort:
        _check_groups(frame, np.where(is_text, cells, numbers), fractions, filled)
    elif (ranked := are_rankings(numbers)).mean() > 0.7 and (odd := ~ranked & large.all(0)).any():
        refuse(
            f"The column {listing(frame.columns[odd])} holds no ranking, unlike the others. If it "
            f"describes the items, pass {in_read('drop', frame.columns[odd])}."
        )
    # A description of the assessors: a row or two with a sort of value that no other row has.
    for odd, share in (
        (fractions & is_sort, 0),
        (large, 0.7),
        (is_text, 0.7),
        (filled & ~is_text, 0.7),
    ):
        rows = odd.any(axis=1)
        is_rare = count > 2 and 0 < rows.sum() <= min(3, n // 4)
        if is_rare and (odd[rows].sum(axis=1) > np.maximum(share * filled[rows].sum(1), 0)).all():
            refuse(
                f"The values of {listing(frame.index[rows])} are unlike those of every other item. "
                f"If they describe the assessors, pass {in_read('drop', frame.index[rows])}."
            )


def _turn() -> str:
    return f"pass {in_read('table_axis', 0)}" + ("" if on_command_line.get() else ", or transpose")


def _check_descriptions(frame: pd.DataFrame, has_words: Array) -> None:
    """Refuse a named column of words beside numbered assessors with numbered groups."""
    if has_words.any() and (~has_words).sum() >= 3 * has_words.sum():
        is_named = [not str(name)[-1:].isdecimal() for name in frame.columns]
        if np.array_equal(is_named, has_words):
            odd = frame.columns[has_words]
            refuse(
                f"The column {listing(odd)} holds words, beside numbered assessors with numbered "
                f"groups. If it describes the items, pass {in_read('skip', odd)}."
            )


def _check_groups(frame: pd.DataFrame, values: Array, fractions: Array, filled: Array) -> None:
    sizes = filled.sum(axis=0)
    groups = np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0) > 0, axis=0) + 1
    measured = (2 * fractions.sum(axis=0) > sizes) & (groups >= 0.8 * sizes) & (sizes > 3)
    if measured.any() and 3 * (groups >= 0.8 * sizes).sum() < len(measured):
        refuse(
            f"The column {listing(frame.columns[measured])} holds all-different fractions, not "
            f"groups. If it describes the items, pass {in_read('drop', frame.columns[measured])}."
        )
    if measured.any() or (len(sizes) > 2 and ((groups == sizes) & (sizes > 4)).all()):
        refuse(
            "These are not sorts: nearly every item has a value of its own. For ranks or ratings, "
            f"pass {in_read('kind', 'ranks')}; for maps, {option('kind', 'napping')}."
        )


def design_columns(cube: Array, names: Sequence[object]) -> tuple[dict[int, str], dict[int, str]]:
    """Find the variables of (tables, items, variables) that tell how the study was run.

    Return the sure ones, and those that only a name could settle; each with what it holds.
    """
    count, n, width = cube.shape
    ordered, sizes = np.sort(cube, axis=1), np.count_nonzero(~np.isnan(cube), axis=1)
    steps = np.diff(ordered, axis=1)
    low, high = np.fmin.reduce(cube, axis=0), np.fmax.reduce(cube, axis=0)
    top, ranked = np.fmax.reduce(high, axis=0), are_rankings(cube, 1).mean(axis=0) > 0.7
    is_ample = count > 2 and n > 3
    sure, doubtful = {}, {}
    for k, name in enumerate(map(str, names)):
        is_whole = not has_fractions(cube[:, :, k])
        are_different = is_whole and not (steps[:, :, k] == 0).any() and sizes[:, k].max() > 2
        is_code = not name.isdecimal() and is_corner(name) and role(name) in ("item", None)
        is_order = role(name) == "design" or name.lower() in ("rank", "rang")
        is_fixed = not (high[:, k] > low[:, k]).any() and sizes[:, k].sum() >= 2 * n
        if (
            is_fixed
            and len(set(high[:, k])) > 2
            and (is_code or (is_ample and ranked.mean() <= 0.5))
        ):
            sure[k] = "the same code or description of each item in every table"
        elif role(name) == "session" or (is_order and (are_different or name.lower() != "rank")):
            sure[k] = "the design of the study"
        elif are_different and is_code and (role(name) is None or np.nanmin(low[:, k]) > 99):
            sure[k] = "codes"
        elif are_different and is_ample and width > 1:
            if np.nanmin(low[:, k]) > 99 >= np.delete(top, k).max() - 1:
                doubtful[k] = "codes"
            elif not (steps[:, :, k] > 1).any() and not np.delete(ranked, k).any():
                doubtful[k] = "a serving order"
    return (sure, doubtful) if len(sure) + len(doubtful) < width else ({}, {})


def check_diagonal(source: Source, names: pd.Index) -> None:
    """Refuse covariances whose diagonal was zeroed or blanked. Of a stream, the first is enough."""
    stack = [source.table(0)]
    if source.is_in_memory and isinstance(source, ArraySource | SequenceSource):
        stack = source.cube if isinstance(source, ArraySource) else source.matrices  # type: ignore[assignment]
    diagonals = np.array([table.diagonal() for table in stack], dtype=float)
    is_blank = ~(np.isfinite(diagonals) & (diagonals != 0)).any(axis=1)
    # A table may lack its diagonal where others have theirs, or be all zero.
    is_blank &= ~np.isnan(diagonals).all(axis=1) | is_blank.all()
    for k in np.flatnonzero(is_blank):
        if (values := stack[k][np.isfinite(stack[k])]).max(initial=0) > 0:
            has_negatives = values.min() < 0
            advice = f"For correlations, fill the diagonal with 1: pass {option('diagonal', 1)}."
            if not has_negatives and values.max() > 1:
                advice = f"For ratings of similarity, give the scale's top in {option('diagonal')}."
            raise InputError(
                f"Table {quote(names[k])} has no diagonal, or one of zeros or infinities. {advice}"
                + f" Distances need {option('kind', 'distances')}." * (not has_negatives)
            )


def check_slips(observed: Array | Observed, items: pd.Index, names: pd.Index) -> None:
    """Refuse an item that stands only where another is absent, as a misspelling of it does."""
    assert isinstance(observed, Observed)
    seen = observed.seen
    count, counts, n = len(seen), seen.sum(axis=0), len(items)
    apart = (observed.counts == 0) & (counts[:, None] <= counts) & ~np.eye(n, dtype=bool)
    covers = counts[:, None] + counts == count
    is_lone = (counts[:, None] == 1) & (2 * counts > count)
    # In a list of pairs, two spellings in one table share out an item's pairs between them.
    pairs, patterns = observed.partners, observed.patterns
    for rare, usual in np.argwhere(apart & (covers | is_lone | (counts == count))):
        one, other = (re.sub(r"\d+", "0", label_key(items[k])) for k in (rare, usual))
        are_alike = one != other and SequenceMatcher(None, one, other).ratio() > 0.75
        # However they are spelled, one swap in an otherwise complete panel is no design.
        is_swap = count > 3 and counts[rare] == 1 and seen.sum() == count * (n - 1)
        is_split = n > 5 and (pairs[:, rare] + pairs[:, usual] == n - 2).all()
        is_split = is_split and not (patterns[:, rare] & patterns[:, usual]).any()
        if are_alike or (is_swap and covers[rare, usual]) or (is_split and not covers[rare, usual]):
            refuse(
                f"Table {listing(names[seen[:, rare]], 3)} has the item {quote(items[rare])} where "
                f"it lacks {quote(items[usual])}. If they are one item, spell it one way."
            )
