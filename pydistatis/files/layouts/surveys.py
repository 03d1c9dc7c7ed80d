"""Card sorts as survey tools export them: a row for each person."""

import os
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from pydistatis.files._request import Extract
from pydistatis.files.formats.cells import Cells
from pydistatis.files.layouts.columns import Columns


def qualtrics_columns(cells: Cells) -> Columns | None:
    """Return the respondents and the largest question, from under Qualtrics's three headers."""
    if len(cells.rows) < 4 or not cells.word(cells.codes[2, 0]).startswith('{"ImportId"'):
        return None
    _, wordings, ids = map(cells.texts, cells.codes[:3])
    questions = [found[0] if (found := re.search(r"QID\d+", own)) else "" for own in ids]
    # Beside each pile of "pick, group and rank" stand columns with the order of its cards.
    answers = [k for k, own in enumerate(ids) if "_GROUP" in own]
    answers = answers or [k for k, own in enumerate(questions) if own]
    person = [k for k, own in enumerate(ids) if "_recordId" in own]
    if not answers or not person:
        return None
    largest = Counter(questions[k] for k in answers).most_common(1)[0][0]
    answers = [k for k in answers if questions[k] == largest]
    stem = re.match(r"(.* - )?", os.path.commonprefix([wordings[k] for k in answers]))  # noqa: RUF071
    names = [own.removeprefix(stem[0] if stem else "") for own in wordings]
    names[person[0]] = "respondent"
    table = Columns(names, cells.take(slice(3, None)), list(cells.notes))
    others = [k for k in range(len(names)) if k not in person + answers]
    return replace(table.without(others), has_assessors_in_rows=True)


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
