"""Reading studies from text files, workbooks, and R, NumPy and MATLAB files."""

from pydistatis.files._companions import read_groups, read_vocabulary
from pydistatis.files._read import KINDS, read

__all__ = ["KINDS", "read", "read_groups", "read_vocabulary"]
