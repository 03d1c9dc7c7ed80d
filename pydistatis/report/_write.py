"""Writing a report's folder, whole or not at all."""

import os
from pathlib import Path
from typing import Any

from pydistatis._options import FIGURE_FORMATS, one_of
from pydistatis._output import check_free, staged_folder
from pydistatis.fit import DistatisResult
from pydistatis.report._analysis import Analysis, analyse
from pydistatis.report._results import result_tables, write_csv, write_workbook


def write_report(
    fit: DistatisResult,
    folder: str | os.PathLike[str],
    *,
    n_resamples: int | None = None,
    n_permutations: int | None = None,
    method: str = "total",
    seed: int = 0,
    groups: Any = None,
    clusters: Any = None,
    vocabulary: Any = None,
    workbook: bool = False,
    figure_format: str = "png",
    overwrite: bool = False,
) -> Path:
    """Bootstrap and test a fit, and write its tables, its figures and report.html to a folder.

    Parameters
    ----------
    fit : DistatisResult
    folder : str or path
    n_resamples, n_permutations : int, optional
        For the bootstrap and for the tests; 0 turns them off. By default they run with their own
        defaults, unless the study is so large that they would take minutes.
    method : {"total", "compromise", "partial"}
        The bootstrap. The last two draw what DistatisR draws after ``set.seed(seed)``.
    seed : int
    groups : sequence, dict or Series, optional
        Groups of tables to show; by default the fit's own.
    clusters : sequence, dict or Series, optional
        The person that each table belongs to.
    vocabulary : DataFrame, optional
        Items x words counts, or items x assessors free text.
    workbook : bool
        Also write all tables to results.xlsx.
    figure_format : {"png", "pdf", "svg"}
    overwrite : bool
        Replace files of the same names.

    Returns
    -------
    pathlib.Path
        The page.

    Examples
    --------
    >>> import tempfile, pydistatis as pds
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pds.write_report(pds.distatis(pds.datasets.load_beers()), folder).name
    'report.html'
    """
    figure_format = one_of("figure_format", figure_format, FIGURE_FORMATS)
    check_free([Path(folder, "report.html")], overwrite)
    analysis = analyse(fit, n_resamples, n_permutations, method, seed, groups, clusters, vocabulary)
    write_analysis(analysis, Path(folder), workbook, figure_format, overwrite)
    return Path(folder, "report.html")


def write_analysis(
    analysis: Analysis,
    folder: Path,
    workbook: bool,
    figure_format: str,
    overwrite: bool,
    command: str | None = None,
) -> list[str]:
    """Write the folder, and return the names of its files."""
    from pydistatis.report._figures import as_png, figures
    from pydistatis.report._page import render

    with staged_folder(folder, overwrite) as staging:
        tables = result_tables(analysis)
        for name, table in tables.items():
            write_csv(table, staging / f"{name}.csv")
        if workbook:
            write_workbook(tables, staging / "results.xlsx")
        images = {}
        for name, figure in figures(analysis).items():
            images[name] = as_png(figure)
            if figure_format == "png":
                (staging / f"{name}.png").write_bytes(images[name])
            else:
                figure.savefig(staging / f"{name}.{figure_format}")
        files = sorted(path.name for path in staging.iterdir())
        (staging / "report.html").write_text(render(analysis, images, files, command), "utf-8")
    return [*files, "report.html"]
