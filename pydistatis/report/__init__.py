"""A whole analysis as a folder: result tables, figures and one self-contained page."""

from pydistatis.report._analysis import Options
from pydistatis.report._write import Findings, write_report

__all__ = ["Findings", "Options", "write_report"]
