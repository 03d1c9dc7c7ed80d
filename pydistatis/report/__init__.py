"""A whole analysis as a folder: result tables, figures and one self-contained page."""

from pydistatis.report._write import write_report

__all__ = ["write_report"]
