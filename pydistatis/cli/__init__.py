"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import io
import os
import sys
import warnings
from typing import Annotated, Any

import typer

import pydistatis
from pydistatis._errors import DistatisError, on_command_line
from pydistatis._signals import Terminated, orderly_exit
from pydistatis.cli import _demo, _fit, _migrate, _r, _sample
from pydistatis.cli._help import Sectioned

# Typer takes this class from Click or from its own copy of Click, according to its version.
_UsageError: Any = next(x for x in typer.BadParameter.__mro__ if x.__name__ == "UsageError")
_INTERRUPTED = 130

app = typer.Typer(
    help="DISTATIS: one map from many distance matrices, sorts, rankings or nappings.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(cls=Sectioned)(_fit.fit)
for command in (_fit.crosscheck, _migrate.migrate, _sample.sample, _demo.demo):
    app.command()(command)
app.add_typer(_r.app, name="r")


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


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    _say("Warning", message)


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status: 0, 1 for a mismatch with R, 2 for an error."""
    if arguments is None:
        arguments = sys.argv[1:]
        # The process is ours. Most of its objects come from imports, and are never garbage.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # By default OpenBLAS's idle threads spin for a while, on cores that we need.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # A label that the terminal cannot show must not end the run.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    spelling = on_command_line.set(True)
    try:
        with warnings.catch_warnings(), orderly_exit():
            warnings.showwarning = _show_warning
            status = app(
                arguments or ["--help"],
                prog_name="pydistatis",
                standalone_mode=False,
                obj=arguments,
            )
        if status == _INTERRUPTED:  # how Typer reports Ctrl-C
            _say("Error", "Interrupted.")
        return status or 0
    except Terminated as stop:
        _say("Error", "Told to stop before the end.")
        return stop.args[0]
    except _UsageError as error:
        _say("Error", error.format_message())
    except DistatisError as error:
        _say("Error", error)
    except MemoryError:
        _say("Error", "There is not enough memory for this job.")
    except OSError as error:
        _say("Error", f"{error.strerror}: {error.filename}" if error.filename else error)
    finally:
        on_command_line.reset(spelling)
    return 2
