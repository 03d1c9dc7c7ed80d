"""R's values in Python, and R's data files, without R.

Both the file reader and a live session produce the same neutral tree, so the rules of
conversion exist once.
"""

from pydistatis.rvalues._files import read_r
from pydistatis.rvalues._from_r import to_python
from pydistatis.rvalues._to_r import to_tree
from pydistatis.rvalues._tree import ATOMIC, DTYPES, MOST_NESTING, NULL, Node, encoded, text
from pydistatis.rvalues._types import RList, RObject
from pydistatis.rvalues._writer import write_rds

__all__ = [
    "ATOMIC",
    "DTYPES",
    "MOST_NESTING",
    "NULL",
    "Node",
    "RList",
    "RObject",
    "encoded",
    "read_r",
    "text",
    "to_python",
    "to_tree",
    "write_rds",
]
