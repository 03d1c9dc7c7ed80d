"""The `fit` and `crosscheck` commands."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import pydistatis
from pydistatis._options import FIGURE_FORMATS, one_of
from pydistatis._output import check_free
from pydistatis.cli._study import Study, file_and_part, flag, table_labels, takes_study, text


@takes_study
def fit(
    load: Callable[[], Study],
    out: Annotated[
        Path | None, text("The folder for the tables, figures and report.html.", "DIR")
    ] = None,
    overwrite: Annotated[bool, flag("--overwrite", "Replace files of the same names.")] = False,
    workbook: Annotated[bool, flag("--workbook", "Also write results.xlsx.")] = False,
    figures: Annotated[str, typer.Option(help="The figures' format: png, pdf or svg.")] = "png",
    json: Annotated[bool, flag("--json", "Print the results as JSON.")] = False,
    bootstrap: Annotated[
        int | None, typer.Option(min=0, help="Resamples: 1000 by default, 0 for none.")
    ] = None,
    method: Annotated[
        str, typer.Option(help="The bootstrap: total; or DistatisR's compromise or partial.")
    ] = "total",
    permutations: Annotated[
        int | None, typer.Option(min=0, help="Resamples for the tests; 0 for none.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the bootstrap and the tests.")] = 0,
    color_by: Annotated[
        str | None, text("Groups of tables to show, without changing the fit.", "FILE[:COLUMN]")
    ] = None,
    clusters: Annotated[
        str | None, text("The person that each table belongs to.", "FILE[:COLUMN]")
    ] = None,
    vocabulary: Annotated[str | None, text("The words used for the items.", "FILE[:SHEET]")] = None,
    context: typer.Context = None,  # type: ignore[assignment]
) -> None:
    """Analyse a study, and write its results, figures and report."""
    figures = one_of("--figures", figures, FIGURE_FORMATS)
    if out is not None:
        check_free([out / "report.html"], overwrite)
    elif workbook:
        raise pydistatis.InputError("--workbook needs --out, the folder to write it in.")
    tables, options = load()
    result = pydistatis.distatis(tables, **options)
    summary = "\n".join([*tables.notes, str(result)])
    if out is None and not json:
        print(f"{summary}\nAdd --out DIR for the tests, the figures and the report.")
        return

    from pydistatis.report._analysis import analyse
    from pydistatis.report._results import as_json
    from pydistatis.report._write import write_analysis

    words = None
    if vocabulary is not None:
        file, sheet = file_and_part(vocabulary)
        words = pydistatis.files.read_vocabulary(file, sheet=sheet)
    shown, people = (table_labels(argument, tables.names) for argument in (color_by, clusters))
    analysis = analyse(result, bootstrap, permutations, method, seed, shown, people, words)
    files = []
    if out is not None:
        files = write_analysis(analysis, out, workbook, figures, overwrite, _command(context.obj))
    if json:
        print(as_json(analysis, files=files))
        return
    print(summary)
    for step in (analysis.consensus, analysis.pairwise, analysis.boot):
        if step is not None:
            print(step)
    for name, reason in analysis.skipped.items():
        print(f"Not run ({name}): {reason}")
    print(f"Wrote {len(files)} files; open {Path(out or '', 'report.html')}")


def _command(arguments: list[str]) -> str:
    """Return the command for a page that is handed on, so without the user's own folders."""

    def short(argument: str) -> str:
        option, equals, value = (
            argument.partition("=") if argument.startswith("--") else ("", "", argument)
        )
        return option + equals + (Path(value).name if Path(value).is_absolute() else value)

    return shlex.join(["pydistatis", *map(short, arguments)])


@takes_study
def crosscheck(
    load: Callable[[], Study],
    reference: Annotated[
        str, typer.Option(help="DistatisR, or base for the project's own base-R DISTATIS.")
    ] = "DistatisR",
    bootstrap: Annotated[
        int, typer.Option(min=0, help="Also compare this many bootstrap replicates.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="For set.seed.")] = 1,
) -> int:
    """Fit a study in Python and in R, and compare every stage. Exits with 1 on a mismatch."""
    tables, options = load()
    report = pydistatis.rbridge.crosscheck(
        tables, reference, bootstrap=bootstrap, seed=seed, **options
    )
    print(report)
    return 0 if report.ok else 1
