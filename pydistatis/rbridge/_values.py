"""The names that the bridge offers from `rvalues`."""

from pydistatis.rvalues import RList, RObject, read_r

__all__ = ["RList", "RObject", "read_r"]
