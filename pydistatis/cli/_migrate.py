"""`pydistatis migrate`: from an R script to a Python script and its tests."""

from pathlib import Path
from typing import Annotated

import typer

import pydistatis


def migrate(
    script: Annotated[Path, typer.Argument(help="An .R, .Rmd or .qmd file, or a recording.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write.")] = Path(
        "migrated"
    ),
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier files.")] = False,
    encoding: Annotated[str, typer.Option(help="The script's, such as latin1.")] = "native.enc",
    timeout: Annotated[float | None, typer.Option(help="Stop R after these seconds.")] = None,
) -> int:
    """Run an R script, replay its calls in Python, and write a Python script with its tests.

    Exits with 1 if a call differs or has no Python form, and with 2 if the script stopped.
    """
    migration = pydistatis.rbridge.migrate(
        script, out, overwrite=overwrite, encoding=encoding, timeout=timeout
    )
    print(migration)
    return 2 if migration.error else 0 if migration.ok else 1
