"""Finding an R that the installed rpy2 can run, and saying how to mend it if there is none."""

import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from platformdirs import PlatformDirs
from platformdirs.unix import Unix

from pydistatis import _shell
from pydistatis.rbridge._errors import RUnavailableError
from pydistatis.rbridge._launch import (
    dll_folders,
    installed_rscript,
    rscript_of,
    rscript_on_path,
    run_rscript,
    version_numbers,
)

INSTALL = "pydistatis r install"
OLDER_RPY2 = ("rpy2<=3.6.6", "rpy2-rinterface<=3.6.5", "rpy2-robjects<=3.6.4")

_PROBE = """
home <- system.file(package = "DistatisR")
distatisr <- if (nzchar(home)) read.dcf(file.path(home, "DESCRIPTION"), "Version") else ""
writeLines(c("", R.home(), format(getRversion()), Sys.getenv("LD_LIBRARY_PATH"), distatisr, "."))
"""


class Installation(NamedTuple):
    """One R. `library_path` lists its libraries' folders; `distatisr` is a version, or empty."""

    origin: str
    home: Path
    version: str
    library_path: str
    distatisr: str


class Problem(NamedTuple):
    """What is wrong, and the commands any one of which mends it."""

    cause: str
    commands: tuple[str, ...]

    def __str__(self) -> str:
        where = " in PowerShell" * _shell.IS_WINDOWS
        return f"{self.cause} To mend it, run{where}:\n  " + "\nor:\n  ".join(self.commands)

    def error(self) -> RUnavailableError:
        return RUnavailableError(str(self))


def private_folder() -> Path:
    """Return where `pydistatis r install` puts its R."""
    # Not macOS's own data folder: its name has a space, and R does not start from such a path.
    folders = (Unix if os.name == "posix" else PlatformDirs)("pydistatis", appauthor=False)
    return Path(os.environ.get("PYDISTATIS_R_DIR") or folders.user_data_path / "r").absolute()


def private_home() -> Path:
    """Return the R_HOME of the private R."""
    return private_folder() / "lib" / "R"


def pip_command(*requirements: str) -> str:
    """Return the command that installs Python packages here, whether or not R is on the PATH."""
    command = _shell.command(sys.executable, "-m", "pip", "install", *requirements)
    return command if _shell.IS_WINDOWS else f"RPY2_CFFI_MODE=ABI {command}"


def rpy2_version(part: str = "rpy2") -> str | None:
    """Return the version of rpy2 or of one of its parts, without importing it."""
    try:
        return metadata.version(part)
    except metadata.PackageNotFoundError:
        return None


def probe(origin: str, rscript: str | None) -> Installation | None:
    """Ask an R about itself; None if it does not answer."""
    if rscript is None:
        return None
    try:
        answer = run_rscript(rscript, _PROBE, bare=True, timeout=60)
        answer.check_returncode()
        home, version, libraries, distatisr, _ = os.fsdecode(answer.stdout).splitlines()[-5:]
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    libraries = os.pathsep.join(dll_folders(Path(home))) if os.name == "nt" else libraries
    return Installation(origin, Path(home), version, libraries, distatisr)


def find_r(
    home: str | os.PathLike[str] | None = None,
) -> tuple[Installation | None, Problem | None]:
    """Return the R to use, and what stops it from being used.

    An R that is named, here or by R_HOME, is the only candidate. Otherwise the order is the one
    on the PATH, the one from CRAN's installer and the private one, unless only a later one suits
    rpy2 or has DistatisR.
    """
    if named := home or os.environ.get("R_HOME"):
        origin = "r_home" if home else "R_HOME"
        if found := probe(origin, rscript_of(Path(named))):
            return found, _mismatch(found)
        cause = f"{origin} is {str(named)!r}, where there is no working R."
        command = _shell.command("Rscript", "-e", "R.home()") if home else _shell.unset("R_HOME")
        return None, Problem(cause, (command,))

    places = {
        "PATH": rscript_on_path(),
        "CRAN's installer": installed_rscript(),
        "private": rscript_of(private_home()),
    }
    working = []
    for found in filter(None, map(probe, places, places.values())):
        if found.distatisr and not _mismatch(found):
            return found, None
        working.append(found)
    if working:
        found = min(working, key=lambda r: (bool(_mismatch(r)), not r.distatisr))
        return found, _mismatch(found)
    if broken := next(filter(None, places.values()), None):
        trial = _shell.command(broken, "-e", "1") + "  # shows why"
        return None, Problem(f"The R at {broken} does not start.", (INSTALL, trial))
    if rpy2_version() is None:
        command = _shell.in_turn(pip_command("rpy2", "py-rattler"), INSTALL)
        return None, Problem("Neither R nor rpy2 is installed.", (command,))
    return None, Problem("No R was found.", (INSTALL,))


def missing_distatisr(r: Installation) -> Problem:
    """Return how to get DistatisR."""
    # Rscript does not offer to make the user's library, as an interactive R does.
    library, mirror = 'Sys.getenv("R_LIBS_USER")', 'getCRANmirrors(local.only = TRUE)[1, "URL"]'
    code = f"dir.create({library}, FALSE, TRUE); .libPaths({library}); "
    code += f'install.packages("DistatisR", repos = {mirror})'
    # Windows PowerShell drops the double quotes inside an argument.
    code = code.replace('"', "'") if _shell.IS_WINDOWS else code
    own = () if r.origin == "private" else (_shell.command(str(rscript_of(r.home)), "-e", code),)
    return Problem(f"DistatisR is not installed in R {r.version}.", (*own, private_command(r)))


def private_command(r: Installation) -> str:
    """Return the command that puts a private R in the place of this one."""
    return _shell.in_turn(_shell.unset("R_HOME"), INSTALL) if r.origin == "R_HOME" else INSTALL


def _mismatch(r: Installation) -> Problem | None:
    is_old = version_numbers(r.version) < (4, 5)
    # rpy2 itself only gathers its parts; this is the part that talks to R.
    if (interface := rpy2_version("rpy2-rinterface")) is None:
        suited = OLDER_RPY2 if is_old else ("rpy2>=3.6",)
        return Problem("rpy2 3.6 or later is not installed.", (pip_command(*suited),))
    has_moved_on = version_numbers(interface) > (3, 6, 5)
    if is_old and has_moved_on:
        cause = f"rpy2-rinterface {interface} needs R 4.5 or later, and this R is {r.version}."
        return Problem(cause, (pip_command(*OLDER_RPY2), private_command(r)))
    if version_numbers(r.version) >= (4, 6) and not has_moved_on:
        cause = f"R {r.version} needs a later rpy2-rinterface than {interface}."
        return Problem(cause, (pip_command("--upgrade", "rpy2", "rpy2-rinterface"),))
    return None
