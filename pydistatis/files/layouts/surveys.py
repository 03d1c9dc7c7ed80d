"""Card sorts as survey tools export them: a row for each person."""

import os
import re
from collections import Counter

import numpy as np
import pandas as pd

from pydistatis.files._request import Extract, skipped
from pydistatis.files.formats.cells import Cells
from pydistatis.files.layouts.columns import Columns

# The respondents' column, as the first and the second header name it.
_RESPONSE_ID = ("responseid", "response id")


def qualtrics_columns(cells: Cells) -> Columns | None:
    """Return the respondents and the largest question, from under Qualtrics's several headers."""
    marks = [k for k, word in enumerate(cells.words) if word.lower() in _RESPONSE_ID]
    if len(marks) < 2:
        return None
    places = np.argwhere(np.isin((cells := cells.trimmed()).codes[:-2], marks))
    if len(places) != 2:
        return None
    (top, person), (second, _) = places
    ids, wordings, third = map(cells.texts, cells.codes[[top, second, second + 1]])
    # Beside each pile of "pick, group and rank" stand columns with the order of its cards.
    parts = {k: re.split("[_. ]", own.upper()) for k, own in enumerate(ids) if k != person}
    answers = [k for k, own in parts.items() if own[-1] == "GROUP" and len(own) > 1]
    answers = answers or [k for k in parts if "_" in ids[k]]
    if not answers:
        return None
    largest = Counter(parts[k][0] for k in answers).most_common(1)[0][0]
    kept = [person, *(k for k in answers if parts[k][0] == largest)]
    shared = os.path.commonprefix([wordings[k] for k in kept[1:]])  # noqa: RUF071
    names = [wordings[k][len(re.sub(r"(.* \W )?.*", r"\1", shared, count=1)) :] for k in kept[1:]]
    body = cells.take(slice(second + 1 + ("ImportId" in third[person]), None), kept)
    notes = [*cells.notes, *skipped("column", np.delete(ids, kept).tolist())]
    return Columns(["respondent", *names], body, notes, has_assessors_in_rows=True)


def read_piles(table: Columns) -> Extract | None:
    """Read a column for each pile, whose cells list its cards; None if they are no such lists."""
    body = table.body
    has_comma = np.array(["," in word for word in body.words])
    if has_comma[body.codes[:, 1:]].sum() < len(body.rows):
        return None
    sorts = []
    for row in body.codes[:, 1:]:
        piles = [re.findall(r"[^,\s][^,]*", cell) for cell in body.texts(row)]
        cards = [card.strip() for pile in piles for card in pile]
        sorts.append(pd.Series(np.repeat(table.names[1:], list(map(len, piles))), cards, object))
    counts = Counter(card for sort in sorts for card in sort.index)
    # Each card is in one pile, and most people have it. Words that describe items are not so.
    is_once = all(sort.index.is_unique for sort in sorts)
    if not is_once or 2 * counts.total() <= len(counts) * len(sorts):
        return None
    notes = ["Layout: a row for each assessor, and a column that lists each pile.", *table.notes]
    names = list(body.labels(0, "assessor"))
    return Extract([x.to_numpy() for x in sorts], [x.index for x in sorts], names, notes)
