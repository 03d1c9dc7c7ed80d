"""Finding, installing and starting R for the command line."""

import pydistatis
from pydistatis.rbridge import _discovery
from pydistatis.rbridge._errors import RUnavailableError
from pydistatis.rbridge._install import install as install
from pydistatis.rbridge._process import head_start as head_start


def print_status() -> bool:
    """Say what was found and how to mend what is wrong. Return whether R can be used."""
    r, problem = _discovery.find_r()
    interface = _discovery.rpy2_version("rpy2-rinterface")
    rpy2 = (_discovery.rpy2_version() or "not found") + (
        f" (rpy2-rinterface {interface})" if interface else ""
    )
    print(f"R:          {f'{r.version} at {r.home} ({r.origin})' if r else 'not found'}")
    print(f"rpy2:       {rpy2}")
    print(f"DistatisR:  {(r and r.distatisr) or 'not found'}\n")
    if r is None or problem is not None:
        print(problem)
        return False
    try:
        pydistatis.rbridge.Session(r.home).close()
    except RUnavailableError as error:
        print(error)
        return False
    print("R works.")
    if not r.distatisr:
        print(_discovery.missing_distatisr(r))
    return True
