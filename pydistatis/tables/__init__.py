"""Labelled, checked sets of tables: what every analysis starts from."""

from pydistatis.tables._matrices import Triangle, gather
from pydistatis.tables._missing import Missing
from pydistatis.tables._tables import Data, Tables, new_rows, tables_like

__all__ = [
    "Data",
    "Missing",
    "Tables",
    "Triangle",
    "gather",
    "new_rows",
    "tables_like",
]
