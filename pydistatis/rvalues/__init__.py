"""R's values in Python, and R's data files, without R.

Both the file reader and a live session produce the same neutral tree, so the rules of
conversion exist once.
"""

from pydistatis.rvalues._files import read_r
from pydistatis.rvalues._from_r import to_python
from pydistatis.rvalues._to_r import to_tree
from pydistatis.rvalues._tree import Node
from pydistatis.rvalues._types import RList, RObject

__all__ = ["Node", "RList", "RObject", "read_r", "to_python", "to_tree"]
