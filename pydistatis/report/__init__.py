"""A whole analysis as a folder: result tables, figures and one self-contained page."""

from pydistatis.report._findings import Findings
from pydistatis.report._options import Options
from pydistatis.report._write import write_report

__all__ = ["Findings", "Options", "write_report"]
