"""Run R from Python, and check that the two agree.

R runs through rpy2 in a worker process, so nothing that happens in R can end Python.
"""

from pydistatis.rbridge._crosscheck import crosscheck
from pydistatis.rbridge._errors import RError, RTimeoutError, RUnavailableError, RWarning
from pydistatis.rbridge._save import save_rds
from pydistatis.rbridge._script import ScriptResult
from pydistatis.rbridge._session import Session
from pydistatis.rbridge.comparison._compare import assert_matches, compare
from pydistatis.rbridge.comparison._comparison import Comparison
from pydistatis.rbridge.migration._migrate import Migration, migrate
from pydistatis.rbridge.migration._recording import Recording, read_recording
from pydistatis.rvalues import RList, RObject, read_r

__all__ = [
    "Comparison",
    "Migration",
    "RError",
    "RList",
    "RObject",
    "RTimeoutError",
    "RUnavailableError",
    "RWarning",
    "Recording",
    "ScriptResult",
    "Session",
    "assert_matches",
    "compare",
    "crosscheck",
    "migrate",
    "read_r",
    "read_recording",
    "save_rds",
]
