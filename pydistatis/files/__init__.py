"""Reading studies from text files, workbooks, and R, NumPy and MATLAB files."""

from pydistatis.files._beside import part_option, read_item_groups, read_variables, side_parts
from pydistatis.files._companions import read_groups, read_vocabulary
from pydistatis.files._read import KINDS, read

__all__ = [
    "KINDS",
    "part_option",
    "read",
    "read_groups",
    "read_item_groups",
    "read_variables",
    "read_vocabulary",
    "side_parts",
]
