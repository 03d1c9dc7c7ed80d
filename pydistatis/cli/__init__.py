"""The command line. Commands import what they need when they run, so that --help is quick."""

import sys
import warnings
from typing import Annotated, Any

import typer

import pydistatis
from pydistatis._errors import DistatisError

app = typer.Typer(
    help="DISTATIS: one map from many distance matrices, sorts, rankings or nappings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pydistatis {pydistatis.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def _say(severity: str, message: object) -> None:
    print(f"{severity}: {' '.join(str(message).splitlines())}", file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("Warning", message)


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status: 0, 1 for a mismatch with R, 2 for an error."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return app(arguments, prog_name="pydistatis", standalone_mode=False) or 0
    except typer.Abort:
        return 130
    except DistatisError as error:
        _say("Error", error)
    except MemoryError:
        _say("Error", "There is not enough memory for this job.")
    except OSError as error:
        _say("Error", f"{error.strerror}: {error.filename}" if error.filename else error)
    return 2
