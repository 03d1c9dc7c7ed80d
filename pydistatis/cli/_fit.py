"""The `fit` and `crosscheck` commands."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

import typer

import pydistatis
from pydistatis import _shell
from pydistatis.cli._study import StudyOptions, file_and_part, flag, table_labels, takes_study, text


@takes_study
def fit(
    study: StudyOptions,
    out: Annotated[Path | None, text("The folder for the results and report.html.", "DIR")] = None,
    overwrite: Annotated[bool, flag("--overwrite", "Replace an earlier run's results.")] = False,
    workbook: Annotated[bool, flag("--workbook", "Also write results.xlsx.")] = False,
    figure_format: Annotated[str, flag("--figures --figure-format", "png, pdf or svg.")] = "png",
    json: Annotated[bool, flag("--json", "Print the results as JSON.")] = False,
    n_resamples: Annotated[
        int | None, flag("--bootstrap --n-resamples", "Resamples; 0 for none.", min=0)
    ] = None,
    method: Annotated[str, text("total (the default), compromise or partial bootstrap.")] = "total",
    n_permutations: Annotated[
        int | None,
        flag("--permutations --n-permutations", "Resamples for the tests; 0 for none.", min=0),
    ] = None,
    rng: Annotated[int, flag("--seed --rng", "For the bootstrap and the tests.", min=0)] = 0,
    color_by: Annotated[str | None, text("Groups, only to show.", "FILE[:COLUMN]")] = None,
    clusters: Annotated[str | None, text("Each table's person.", "FILE[:COLUMN]")] = None,
    vocabulary: Annotated[str | None, text("The words used for the items.", "FILE[:SHEET]")] = None,
    context: typer.Context = None,  # type: ignore[assignment]
) -> None:
    """Analyse a study, and write its results, figures and report."""
    from pydistatis.report import Findings, Options

    # Options checks the two words, which older Typer cannot take as a Literal.
    options = Options(n_resamples, n_permutations, method, rng, workbook, figure_format, overwrite)  # type: ignore[arg-type]
    if workbook and out is None:
        raise pydistatis.InputError("--workbook needs --out, the folder to write it in.")
    tables, fitting = study.load()
    if vocabulary is not None:
        file, sheet = file_and_part(vocabulary)
        options.vocabulary = pydistatis.files.read_vocabulary(file, sheet=sheet)
    options.groups = table_labels(color_by, tables)
    if clusters is not None:
        tables = tables.with_clusters(table_labels(clusters, tables))
    result = pydistatis.distatis(tables, **fitting)
    summary = "\n".join([*tables.notes, str(result)])
    if out is None and not json:
        print(f"{summary}\nAdd --out DIR for the tests, the figures and the report.")
        return

    findings = Findings(result, options, out)
    files = [] if out is None else findings.write(out, _command(context.obj))
    if json:
        print(findings.as_json(files=files))
        return
    print(f"{summary}\n\n{findings}\n")
    print(f"Wrote {len(files)} files; open {Path(out or '', 'report.html')}")


def _command(arguments: list[str]) -> str:
    """Return the command for a page that is handed on, so without the user's own folders."""

    def short(argument: str) -> str:
        option, equals, value = (
            argument.partition("=") if argument.startswith("--") else ("", "", argument)
        )
        return option + equals + (Path(value).name if Path(value).is_absolute() else value)

    return _shell.command("pydistatis", *map(short, arguments))


@takes_study
def crosscheck(
    study: StudyOptions,
    reference: Annotated[
        str, typer.Option(help="DistatisR, or base for the project's own base-R DISTATIS.")
    ] = "DistatisR",
    bootstrap: Annotated[
        int, typer.Option(min=0, help="Also compare this many bootstrap replicates.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="For set.seed.")] = 1,
) -> int:
    """Fit a study in Python and in R, and compare every stage. Exits with 1 on a mismatch."""
    if study.kind.lower() == "distances" and study.square is None:
        study = replace(study, square=False)  # R takes the numbers as they are
    tables, options = study.load()
    report = pydistatis.rbridge.crosscheck(
        tables, cast(Any, reference), bootstrap=bootstrap, seed=seed, **options
    )
    print(report)
    return 0 if report.ok else 1
