"""Run R from Python, and check that the two agree.

R runs through rpy2 in a worker process, so nothing that happens in R can end Python.
"""

from pydistatis.rbridge._compare import compare
from pydistatis.rbridge._comparison import Comparison
from pydistatis.rbridge._crosscheck import crosscheck
from pydistatis.rbridge._errors import RError, RTimeoutError, RUnavailableError, RWarning
from pydistatis.rbridge._save import save_rds
from pydistatis.rbridge._script import ScriptResult
from pydistatis.rbridge._session import Session
from pydistatis.rvalues import RList, RObject, read_r

__all__ = [
    "Comparison",
    "RError",
    "RList",
    "RObject",
    "RTimeoutError",
    "RUnavailableError",
    "RWarning",
    "ScriptResult",
    "Session",
    "compare",
    "crosscheck",
    "read_r",
    "save_rds",
]
