"""Where R's programs are on each system, and the surroundings that they start in."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

_RSCRIPT = "Rscript.exe" if os.name == "nt" else "Rscript"


def rscript_of(home: Path) -> str | None:
    """Return the Rscript of an R_HOME."""
    return shutil.which(str(home / "bin" / _RSCRIPT))


def rscript_on_path() -> str | None:
    """Return the first Rscript on the PATH."""
    # Given a bare name, `which` looks in the working folder first on Windows.
    paths = (os.path.join(folder, _RSCRIPT) for folder in os.get_exec_path() if folder)
    return next(filter(None, map(shutil.which, paths)), None)


def installed_rscript() -> str | None:
    """Return the Rscript of the latest R from CRAN's installers, which need not be on the PATH."""
    homes = {"": "/Library/Frameworks/R.framework/Resources"}
    if sys.platform == "win32":
        import winreg

        homes = {}
        for hive in (winreg.HKEY_LOCAL_MACHINE, winreg.HKEY_CURRENT_USER):
            with suppress(OSError), winreg.OpenKey(hive, r"Software\R-core\R") as key:
                for place in range(winreg.QueryInfoKey(key)[0]):
                    version = winreg.EnumKey(key, place)
                    with suppress(OSError), winreg.OpenKey(key, version) as entry:
                        homes[version] = winreg.QueryValueEx(entry, "InstallPath")[0]
    latest_first = sorted(homes, key=version_numbers, reverse=True)
    return next(filter(None, (rscript_of(Path(homes[name])) for name in latest_first)), None)


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def dll_folders(r: Path) -> list[str]:
    """Return where an R for Windows, given by its home or its Rscript, has its libraries."""
    folders = [r / "bin" / "x64"]
    # Activating a conda environment would put these on the PATH.
    for prefix in [folder for folder in r.parents if (folder / "conda-meta").is_dir()][:1]:
        folders += [prefix / "Library" / part / "bin" for part in ("ucrt64", "mingw-w64", "")]
    return [str(folder) for folder in folders if folder.is_dir()]


def new_scratch_folder() -> Path:
    """Make a private folder that R accepts as its temporary one: its path has no space."""
    if re.search(r"\s", parent := tempfile.gettempdir()):
        parent = os.environ["PROGRAMDATA"] if os.name == "nt" else "/tmp"
    # Not by `mkdtemp`, which on Windows retries without end where it may not write.
    folder = Path(parent, f"pydistatis-r-{os.urandom(6).hex()}")
    folder.mkdir(0o700)
    return folder


def r_environment(r: Path, scratch: Path) -> dict[str, str]:
    """Return the environment for R: without the user's profile, and without another R's home."""
    environment = os.environ | {
        "R_PROFILE_USER": os.devnull,
        "TMPDIR": str(scratch),
        "PATH": os.pathsep.join([*dll_folders(r), *os.get_exec_path()]),
    }
    environment.pop("R_HOME", None)
    return environment


def run_rscript(
    rscript: str, code: str, *arguments: str, bare: bool = False, timeout: float | None = None
) -> "subprocess.CompletedProcess[bytes]":
    """Run code in an R of its own; a `bare` one attaches no packages, and starts sooner."""
    # R reads .Renviron from the folder that it starts in.
    program, folder = Path(rscript).absolute(), new_scratch_folder()
    try:
        (folder / "job.R").write_text(code, "utf-8")
        return subprocess.run(
            [program, *["--default-packages=NULL"] * bare, "job.R", *arguments],
            cwd=folder,
            env=r_environment(program, folder),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
            check=False,
        )
    finally:
        shutil.rmtree(folder, ignore_errors=True)
