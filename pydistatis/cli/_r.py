"""`pydistatis r`: finding and installing R."""

from typing import Annotated

import typer

app = typer.Typer(help="Find or install the R that cross-checks use.")


@app.command()
def status() -> None:
    """Say which R, rpy2 and DistatisR were found, and how to mend what is wrong.

    The exit status is 1 if R cannot be used.
    """
    from pydistatis.rbridge import setup

    if not setup.print_status():
        raise typer.Exit(1)


@app.command()
def install(
    base_only: Annotated[bool, typer.Option("--base-only", help="Leave out DistatisR.")] = False,
    cran: Annotated[
        str | None, typer.Option(metavar="URL", help="The CRAN mirror to use instead of R's first.")
    ] = None,
) -> None:
    """Download a private R from conda-forge, then DistatisR from CRAN.

    It needs no root. R goes in your data folder, or in the one that PYDISTATIS_R_DIR names.
    """
    from pydistatis.rbridge import setup

    setup.install(base_only, cran, lambda step: print(step, flush=True))
    print()
    status()
