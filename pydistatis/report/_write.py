"""The report, from Python."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from pydistatis._errors import InputError
from pydistatis._options import BootstrapMethod, FigureFormat, whole_number
from pydistatis._random import Rng
from pydistatis.fit import DistatisResult
from pydistatis.report._findings import Findings
from pydistatis.report._options import Adjustment, Covariates, Linkage, Options
from pydistatis.tables.labels import Labelling


def write_report(
    fit: DistatisResult,
    folder: str | os.PathLike[str],
    *,
    n_resamples: int | None = None,
    n_permutations: int | None = None,
    method: BootstrapMethod = "total",
    adjust: Adjustment | None = "max",
    rng: Rng = None,
    seed: int | None = None,
    groups: Labelling | None = None,
    clusters: Labelling | None = None,
    covariates: Covariates | None = None,
    n_segments: int | None = None,
    set_aside: bool = False,
    target: float = 0.95,
    item_groups: Labelling | None = None,
    variables: pd.DataFrame | None = None,
    shared: bool | None = None,
    tree: Linkage | None = "ward",
    cut: int | None = None,
    vocabulary: pd.DataFrame | None = None,
    separator: str | None = None,
    stop_words: Iterable[str] = (),
    verbatim: bool = False,
    n_words: int = 40,
    stretch: bool = False,
    axes: tuple[int, int] = (1, 2),
    workbook: bool = False,
    figure_format: FigureFormat = "png",
    overwrite: bool = False,
) -> Path:
    """Analyse a fit, and write report.html, its figures and every result's table to a folder.

    Parameters
    ----------
    fit : DistatisResult
    folder : str or path
    n_resamples, n_permutations : int, optional
        For the bootstraps and for the tests; 0 turns them off. By default a large study gets
        fewer, and a step that would take minutes is left out.
    method : {"total", "compromise", "partial"}
        The bootstrap. The last two draw what DistatisR draws after ``set.seed(seed)``.
    adjust : {"max", "holm", "fdr", None}
        As in `pairwise_test`.
    rng : int, numpy.random.Generator or RRandom, optional
        By default 0, so that a report can be repeated. Each step draws from its own copy.
    seed : int, optional
        A whole-number `rng`, under its name on the command line.
    groups : sequence, dict or Series, optional
        Groups of tables to compare; by default the fit's own.
    clusters : sequence, dict or Series, optional
        The person that each table belongs to; by default ``fit.tables.clusters``.
    covariates : Series, DataFrame or dict, optional
        Numbers that describe the tables or people, by name. Each gets a `covariate_test`.
    n_segments, set_aside
        As in `segment`; 0 segments turns it off.
    target : float
        As in `panel_size`.
    item_groups : sequence, dict or Series, optional
        Known groups of items, which colour the maps and describe the axes.
    variables : DataFrame, optional
        Items x outside variables, such as liking or chemistry.
    shared : bool, optional
        As in `project_variables`.
    tree : {"ward", "average", "complete", "single", None}
        The method of `item_tree`; None for no tree.
    cut : int, optional
        The number of groups to cut it into; by default the suggested one.
    vocabulary : DataFrame, optional
        Items x words counts, or items x assessors free text; by default a sort's pile names.
    separator, stop_words, verbatim
        As in `count_words`.
    n_words, stretch
        As in `plots.vocabulary`.
    axes : pair of int
        The plane of every map of the items.
    workbook : bool
        Also write all tables to results.xlsx.
    figure_format : {"png", "pdf", "svg"}
    overwrite : bool
        Replace files of the same names, and remove those that are left from an earlier report.
        Results that have been edited are kept, and no file that the study was read from is touched.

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
    given = {key: value for key, value in locals().items() if key not in ("fit", "folder", "seed")}
    if seed is not None and rng is not None:
        raise InputError("Give rng or seed, not both.")
    if rng is None:
        given["rng"] = whole_number("seed", seed or 0, 0)
    folder = Path(folder).expanduser()
    Findings(fit, Options(**given), folder).write(folder)
    return folder / "report.html"
