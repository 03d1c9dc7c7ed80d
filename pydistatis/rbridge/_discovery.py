"""Finding an R that the installed rpy2 can run, and saying how to mend it if there is none."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from platformdirs import PlatformDirs
from platformdirs.unix import Unix

from pydistatis.rbridge._errors import RUnavailableError

INSTALL = "pydistatis r install"
OLDER_RPY2 = ("rpy2<=3.6.6", "rpy2-rinterface<=3.6.5", "rpy2-robjects<=3.6.4")

_PROBE = """
home <- system.file(package = "DistatisR")
distatisr <- if (nzchar(home)) read.dcf(file.path(home, "DESCRIPTION"), "Version") else ""
writeLines(c("", R.home(), format(getRversion()), Sys.getenv("LD_LIBRARY_PATH"), distatisr, "."))
"""


class Installation(NamedTuple):
    """One R. `distatisr` is that package's version, or empty."""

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
        return f"{self.cause} To mend it, run:\n  " + "\nor:\n  ".join(self.commands)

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


def rscript_of(home: Path) -> str | None:
    """Return the Rscript of an R_HOME."""
    return shutil.which("Rscript", path=home / "bin")


def r_environment() -> dict[str, str]:
    """Return the environment for R: without the user's profile, and without another R's home."""
    environment = os.environ | {"R_PROFILE_USER": os.devnull}
    environment.pop("R_HOME", None)
    return environment


def pip_command(*requirements: str) -> str:
    """Return the command that installs Python packages here, whether or not R is on the PATH."""
    command = shlex.join([sys.executable, "-m", "pip", "install", *requirements])
    return command if os.name == "nt" else f"RPY2_CFFI_MODE=ABI {command}"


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
    # R reads .Renviron from the folder that it starts in.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.R").write_text(_PROBE)
        try:
            answer = subprocess.run(
                [os.path.abspath(rscript), "--default-packages=NULL", "probe.R"],
                cwd=folder,
                env=r_environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
                check=True,
            )
            home, version, libraries, distatisr, _ = os.fsdecode(answer.stdout).splitlines()[-5:]
        except (OSError, ValueError, subprocess.SubprocessError):
            return None
    return Installation(origin, Path(home), version, libraries, distatisr)


def find_r(
    home: str | os.PathLike[str] | None = None,
) -> tuple[Installation | None, Problem | None]:
    """Return the R to use, and what stops it from being used.

    An R that is named, here or by R_HOME, is the only candidate. Otherwise the one on the PATH
    comes before the private one, unless only the latter suits rpy2 or has DistatisR.
    """
    if named := home or os.environ.get("R_HOME"):
        origin = "r_home" if home else "R_HOME"
        if found := probe(origin, rscript_of(Path(named))):
            return found, _mismatch(found)
        cause = f"{origin} is {str(named)!r}, where there is no working R."
        return None, Problem(cause, ("R RHOME  # prints R's home" if home else "unset R_HOME",))

    found = probe("PATH", shutil.which("Rscript"))
    if found is None or _mismatch(found) or not found.distatisr:
        private = probe("private", rscript_of(private_home()))
        candidates = [r for r in (found, private) if r is not None]
        found = min(candidates, key=lambda r: (bool(_mismatch(r)), not r.distatisr), default=None)
    if found is not None:
        return found, _mismatch(found)
    if rpy2_version() is None:
        command = f"{pip_command('rpy2', 'py-rattler')} && {INSTALL}"
        return None, Problem("Neither R nor rpy2 is installed.", (command,))
    return None, Problem("No R was found.", (INSTALL,))


def missing_distatisr(r: Installation) -> Problem:
    """Return how to get DistatisR."""
    # Rscript does not offer to make the user's library, as an interactive R does.
    code = 'dir.create(x <- Sys.getenv("R_LIBS_USER"), FALSE, TRUE); .libPaths(x); '
    code += 'install.packages("DistatisR", repos = getCRANmirrors(local.only = TRUE)$URL[1])'
    own = () if r.origin == "private" else (shlex.join([str(rscript_of(r.home)), "-e", code]),)
    return Problem(f"DistatisR is not installed in R {r.version}.", (*own, private_command(r)))


def private_command(r: Installation) -> str:
    """Return the command that puts a private R in the place of this one."""
    return f"unset R_HOME && {INSTALL}" if r.origin == "R_HOME" else INSTALL


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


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
