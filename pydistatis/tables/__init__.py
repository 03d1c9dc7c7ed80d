"""Labelled, checked sets of tables: what every analysis starts from."""

from pydistatis.tables._missing import Missing
from pydistatis.tables._tables import Tables

__all__ = ["Missing", "Tables"]
