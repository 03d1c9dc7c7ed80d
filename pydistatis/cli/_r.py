"""`pydistatis r`: finding and installing R."""

from typing import Annotated

import typer

app = typer.Typer(help="Find or install the R that cross-checks use.")


@app.command()
def status() -> None:
    """Say which R, rpy2 and DistatisR were found, and how to mend what is wrong.

    The exit status is 1 if R cannot be used.
    """
    from pydistatis.rbridge import _discovery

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
        raise typer.Exit(1)

    from pydistatis.rbridge import RUnavailableError, Session

    try:
        Session(r.home).close()
    except RUnavailableError as error:
        print(error)
        raise typer.Exit(1) from None
    print("R works.")
    if not r.distatisr:
        print(_discovery.missing_distatisr(r))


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
    from pydistatis.rbridge import _install

    _install.install(base_only, cran, lambda step: print(step, flush=True))
    print()
    status()
