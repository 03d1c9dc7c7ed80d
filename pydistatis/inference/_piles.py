"""The names that assessors gave to the piles of a sort."""

from collections import Counter

import numpy as np
import pandas as pd

from pydistatis.core.linalg import Array
from pydistatis.fit import is_pile_code
from pydistatis.tables import Tables


class Piles:
    """The named piles of a study; it has none unless it is a sort."""

    def __init__(self, tables: Tables) -> None:
        self.seen = tables.storage.seen
        self.names: list[str] = []
        owners, members = [], []
        frame = tables.frame if tables.kind == "sorting" else None
        for assessor, column in enumerate([] if frame is None else frame.to_numpy(object).T):
            codes, labels = pd.factorize(column)
            for code, label in enumerate(labels):
                name = " ".join(label.split()) if isinstance(label, str) else ""
                if not is_pile_code(name):
                    self.names.append(name)
                    owners.append(assessor)
                    members.append(codes == code)
        self.owners = np.array(owners, dtype=int)
        self.members = np.array(members, dtype=bool).reshape(-1, tables.n_items)
        self.sizes = self.members.sum(axis=1)

    def behind(self, items: Array) -> dict[str, int]:
        """Count the names of the piles that match these items, the most frequent first.

        A pile matches if over half of the items in either are in both, among those that its
        assessor saw. So nobody counts twice. Names that differ only in case are one.
        """
        both = self.members[:, items].sum(axis=1)
        either = self.sizes + self.seen[:, items].sum(axis=1)[self.owners] - both
        spellings: dict[str, Counter[str]] = {}
        for pile in np.flatnonzero(2 * both > either):
            spellings.setdefault(self.names[pile].casefold(), Counter())[self.names[pile]] += 1
        ranked = sorted(spellings.values(), key=lambda counts: -counts.total())
        return {counts.most_common(1)[0][0]: counts.total() for counts in ranked}
