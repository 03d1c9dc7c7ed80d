"""Installing a private R from conda-forge, and DistatisR from CRAN."""

import asyncio
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from pydistatis._errors import InputError
from pydistatis.rbridge._discovery import (
    INSTALL,
    Installation,
    Problem,
    pip_command,
    private_folder,
    private_home,
    probe,
)
from pydistatis.rbridge._errors import RError
from pydistatis.rbridge._launch import rscript_of, run_rscript

_BASE = ["r-base=4.5"]
# DistatisR's dependencies that would otherwise need compiling.
_COMPILED = ["r-car", "r-dplyr", "r-readxl", "r-tidytext"]

# The first mirror in R's own list is the one that sends everyone to a server near them.
_CRAN_SCRIPT = """
arguments <- commandArgs(TRUE)
package <- arguments[1]
mirror <- if (arguments[2] != "-") arguments[2] else getCRANmirrors(local.only = TRUE)$URL[1]
# R's limit is on a whole download, however well it is going. So only a first answer must be prompt.
options(timeout = max(1800, getOption("timeout")))
if (length(arguments) == 2) {
  is_silent <- startsWith(mirror, "http") &&
    inherits(try(curlGetHeaders(mirror, timeout = 15), silent = TRUE), "try-error")
  listed <- if (!is_silent) {
    rownames(suppressWarnings(available.packages(repos = mirror, type = "source")))
  }
  if (!length(listed)) stop("CRAN cannot be reached at ", mirror, call. = FALSE)
  if (!package %in% listed) stop("the CRAN mirror at ", mirror, " does not offer it", call. = FALSE)
} else {
  install.packages(package, lib = arguments[3], repos = mirror, type = "source")
  invisible(loadNamespace(package, lib.loc = c(arguments[3], .libPaths())))
}
"""


def install(base_only: bool, mirror: str | None, say: Callable[[str], None]) -> None:
    """Add what the private R lacks. If DistatisR cannot be had, the base R stays."""
    folder = private_folder()
    if (r := _private_r()) is None:
        if folder.exists() and not (folder / "conda-meta").is_dir() and any(folder.iterdir()):
            raise InputError(f"Cannot install R in {str(folder)!r}, which holds other files.")
        if os.name == "posix" and " " in str(folder):
            raise InputError(
                f"R does not start from a path with a space, such as {str(folder)!r}. "
                "Set PYDISTATIS_R_DIR to another folder."
            )
        say(f"Installing R from conda-forge in {folder}")
        _from_conda_forge(_BASE, folder)
        if (r := _private_r()) is None:
            raise RError(f"The R in {str(folder)!r} does not start. Delete it and try again.")
    say(f"R {r.version} is in {folder}")
    if base_only or r.distatisr:
        return
    try:
        from_cran(r, "DistatisR", mirror)
        say("Installing DistatisR's compiled dependencies from conda-forge")
        _from_conda_forge(_BASE + _COMPILED, folder)
        say("Installing DistatisR from CRAN")
        from_cran(r, "DistatisR", mirror, r.home / "library")
    except RError as error:
        raise RError(
            f"{error} The base R works, and can cross-check against the base reference. "
            f"To try again, run: {INSTALL}  (--cran URL chooses another mirror)"
        ) from None


def from_cran(
    r: Installation, package: str, mirror: str | None, library: Path | None = None
) -> None:
    """Install a package in a library; without one, only check that the mirror offers it."""
    arguments = [package, mirror or "-", *([str(library)] if library else [])]
    done = run_rscript(str(rscript_of(r.home)), _CRAN_SCRIPT, *arguments)
    if done.returncode:
        lines = done.stderr.decode("utf-8", "replace").splitlines()
        last_words = " ".join(lines[-8:-1]).removeprefix("Error: ")
        raise RError(f"{package} was not installed: {last_words}.")


def _private_r() -> Installation | None:
    return probe("private", rscript_of(private_home()))


def _from_conda_forge(specs: list[str], folder: Path) -> None:
    try:
        import rattler
    except ImportError:
        raise Problem(
            "py-rattler is not installed.", (pip_command("py-rattler"),)
        ).error() from None

    is_new = not folder.exists()

    async def solve_and_install() -> None:
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=virtual)
        # Whatever else the user has put in the folder stays.
        wanted = {record.name.normalized for record in records}
        present = {path.name.rsplit("-", 2)[0] for path in folder.glob("conda-meta/*.json")}
        await rattler.install(
            records, folder, ignored_packages=present - wanted, show_progress=False
        )

    try:
        asyncio.run(solve_and_install())
    except BaseException as error:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        if not isinstance(error, Exception):
            raise
        raise RError(f"Could not install {', '.join(specs)} from conda-forge: {error}") from None
