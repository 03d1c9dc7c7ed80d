"""Labelled, checked sets of tables: what every analysis starts from."""

from pydistatis.tables._tables import Tables

__all__ = ["Tables"]
