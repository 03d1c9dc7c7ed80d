"""Filling the gaps in incomplete tables from the other tables; see docs/incomplete.md.

Start at `fill.complete`. `observed` marks the cells that each table has, and `pooling` averages
them. The other pairs come from `joining` if `sessions` finds a design of linked sessions, and
otherwise from `low_rank`. No table is changed here: the storage fills each one as it is read.
"""

from pydistatis.core.completion.fill import Gaps, complete
from pydistatis.core.completion.joining import WeakLink
from pydistatis.core.completion.observed import Observed
from pydistatis.core.completion.pooling import Pool, center_observed, first_from_agreement

__all__ = [
    "Gaps",
    "Observed",
    "Pool",
    "WeakLink",
    "center_observed",
    "complete",
    "first_from_agreement",
]
