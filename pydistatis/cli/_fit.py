"""The `fit` and `crosscheck` commands."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any, cast

import typer

import pydistatis
from pydistatis import _shell
from pydistatis._errors import InputError
from pydistatis.cli import _companions
from pydistatis.cli._study import StudyOptions, flag, takes_study, text

_COLUMN, _SHEET = "FILE[:COLUMN]", "FILE[:SHEET]"


@takes_study
def fit(
    study: StudyOptions,
    out: Annotated[Path | None, text("The folder for the results and report.html.", "DIR")] = None,
    overwrite: Annotated[bool, flag("--overwrite", "Replace an earlier run's results.")] = False,
    workbook: Annotated[bool, flag("--workbook", "Also write results.xlsx.")] = False,
    json: Annotated[bool, flag("--json", "Print every result as JSON.")] = False,
    figure_format: Annotated[str, flag("--figures --figure-format", "png, pdf or svg.")] = "png",
    axes: Annotated[str, text("The plane of the maps; by default 1,2.", "A,B")] = "1,2",
    color_by: Annotated[
        str | None, text("Groups to compare, without changing the fit.", _COLUMN)
    ] = None,
    covariates: Annotated[
        list[str] | None,
        flag(
            "--covariate --covariates",
            "A number to test, such as age. May be repeated.",
            metavar=_COLUMN,
        ),
    ] = None,
    clusters: Annotated[str | None, text("Each table's person.", _COLUMN)] = None,
    n_segments: Annotated[
        int | None, flag("--segments --n-segments", "By default a test decides; 0 for none.", min=0)
    ] = None,
    set_aside: Annotated[bool, flag("--set-aside", "Leave out who fits no segment.")] = False,
    target: Annotated[float, flag("--target", "The RV that a large enough panel reaches.")] = 0.95,
    item_groups: Annotated[str | None, text("Known groups of items.", _COLUMN)] = None,
    variables: Annotated[str | None, text("Numbers on the items, such as liking.", _SHEET)] = None,
    shared: Annotated[
        bool | None, flag("--shared/--no-shared", "Blocks' columns of one name are one attribute.")
    ] = None,
    tree: Annotated[str, text("ward (the default), average, complete, single or none.")] = "ward",
    cut: Annotated[int | None, flag("--cut", "Cut the tree into so many groups.", min=1)] = None,
    vocabulary: Annotated[str | None, text("Free text, or counts of words.", _SHEET)] = None,
    separator: Annotated[str | None, text("What stands between phrases, such as ';'.")] = None,
    stop_words: Annotated[str | None, text("More words to leave out.", "A,B")] = None,
    verbatim: Annotated[bool, flag("--verbatim", "Count every word, as DistatisR does.")] = False,
    n_words: Annotated[int, flag("--n-words", "The most words to draw.", min=1)] = 40,
    stretch: Annotated[bool, flag("--stretch", "Spread the words out on the map.")] = False,
    n_resamples: Annotated[
        int | None,
        flag("--bootstrap --n-resamples", "For ellipses and the tree; 0 for none.", min=0),
    ] = None,
    method: Annotated[str, text("total (the default), compromise or partial bootstrap.")] = "total",
    n_permutations: Annotated[
        int | None,
        flag("--permutations --n-permutations", "Resamples for the tests; 0 for none.", min=0),
    ] = None,
    adjust: Annotated[
        str, text("For pairs of items: max (the default), holm, fdr or none.")
    ] = "max",
    rng: Annotated[int, flag("--seed --rng", "For the bootstrap and the tests.", min=0)] = 0,
    context: typer.Context = None,  # type: ignore[assignment]
) -> None:
    """Analyse a study, and write its results, figures and report.

    In a workbook or an R file, FILE:SHEET:COLUMN chooses both.
    """
    given = dict(locals())
    from pydistatis.report import Findings, Options

    if not all(map(str.isdecimal, numbers := axes.replace(" ", "").split(","))):
        raise InputError(f"--axes takes two numbers, such as 1,3; got {axes!r}.")
    # Options that name files are read below. All others are checked before any file is.
    given |= dict.fromkeys(
        ["groups", "clusters", "covariates", "item_groups", "variables", "vocabulary"]
    )
    given["axes"] = tuple(map(int, numbers))
    given["stop_words"] = tuple(word.strip() for word in (stop_words or "").split(",") if word)
    options = Options(**{field.name: given[field.name] for field in fields(Options)})
    if workbook and out is None:
        raise InputError("--workbook needs --out, the folder to write it in.")
    asks_more = options != Options() or any(
        [color_by, covariates, item_groups, variables, vocabulary]
    )

    tables, fitting = study.load()
    if clusters is not None:
        tables = tables.with_clusters(_companions.table_labels(clusters, tables))
    options.groups = _companions.table_labels(color_by, tables)
    options.covariates = _companions.covariates(covariates or [], tables)
    if item_groups is not None:
        options.item_groups = _companions.item_groups(item_groups, tables)
    if variables is not None:
        options.variables = _companions.variables(variables, tables)
    if vocabulary is not None:
        options.vocabulary = _companions.vocabulary(vocabulary)
    result = pydistatis.distatis(tables, **fitting)
    uses = {"groups": color_by or study.groups, "covariates": covariates, "vocabulary": vocabulary}
    hints = _companions.hints(tables, study.files, {use for use, file in uses.items() if file})

    findings = Findings(result, options, out) if out or json or asks_more else None
    files = findings.write(out, _command(context.obj)) if findings and out else []
    if findings and json:
        print(findings.as_json(files=files, hints=hints))
        return
    print(*tables.notes, result, sep="\n")
    if findings:
        print(f"\n{findings}\n")
    ending = "Add --out DIR for the tests, the figures and the report."
    print(
        *hints, f"Wrote {len(files)} files; open {out / 'report.html'}" if out else ending, sep="\n"
    )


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
    from pydistatis.rbridge import setup

    if study.kind.lower() == "distances" and study.square is None:
        study = replace(study, square=False)  # R takes the numbers as they are
    with setup.head_start():
        tables, options = study.load()
        report = pydistatis.rbridge.crosscheck(
            tables, cast(Any, reference), bootstrap=bootstrap, seed=seed, **options
        )
    print(report)
    return 0 if report.ok else 1
