"""Joining the sections into a folder, a page and JSON."""

import base64
import json
import os
import platform
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

import pydistatis
from pydistatis._errors import InputError
from pydistatis._options import BootstrapMethod, FigureFormat, whole_number
from pydistatis._output import check_folder, staged_folder
from pydistatis._random import Rng
from pydistatis.fit import DistatisResult
from pydistatis.report._analysis import Analysis, Options
from pydistatis.report._section import Chart
from pydistatis.report._spreadsheets import write_csv, write_workbook
from pydistatis.report.sections import SECTIONS
from pydistatis.tables.labels import Labelling


def write_report(
    fit: DistatisResult,
    folder: str | os.PathLike[str],
    *,
    n_resamples: int | None = None,
    n_permutations: int | None = None,
    method: BootstrapMethod = "total",
    rng: Rng = None,
    seed: int | None = None,
    groups: Labelling | None = None,
    clusters: Labelling | None = None,
    vocabulary: pd.DataFrame | None = None,
    workbook: bool = False,
    figure_format: FigureFormat = "png",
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
    rng : int, numpy.random.Generator or RRandom, optional
        By default 0, so that a report can be repeated. Each step draws from its own copy.
    seed : int, optional
        A whole-number `rng`, under its name on the command line.
    groups : sequence, dict or Series, optional
        Groups of tables to show; by default the fit's own.
    clusters : sequence, dict or Series, optional
        The person that each table belongs to; by default ``fit.tables.clusters``.
    vocabulary : DataFrame, optional
        Items x words counts, or items x assessors free text.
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
    if seed is not None and rng is not None:
        raise InputError("Give rng or seed, not both.")
    options = Options(
        n_resamples=n_resamples,
        n_permutations=n_permutations,
        method=method,
        rng=whole_number("seed", seed or 0, 0) if rng is None else rng,
        workbook=workbook,
        figure_format=figure_format,
        overwrite=overwrite,
        groups=groups,
        clusters=clusters,
        vocabulary=vocabulary,
    )
    folder = Path(folder).expanduser()
    Findings(fit, options, folder).write(folder)
    return folder / "report.html"


class Findings:
    """Every section of a fit's report. An unusable `folder` is refused before the work."""

    def __init__(self, fit: DistatisResult, options: Options, folder: Path | None = None) -> None:
        self.analysis = Analysis(fit, options)
        if folder is not None:
            check_folder(folder, "report.html", options.overwrite, self.analysis.inputs)
        self.sections = [build(self.analysis) for build in SECTIONS]

    @property
    def conclusions(self) -> dict[str, list[str]]:
        """The page's conclusions and caveats, by heading."""
        found: dict[str, list[str]] = {}
        for section in self.sections:
            found.setdefault(section.title, []).extend(section.conclusions)
        return {title: sentences for title, sentences in found.items() if sentences}

    def __str__(self) -> str:
        lines = ["\n  ".join([title, *texts]) for title, texts in self.conclusions.items()]
        lines += [f"Not run ({step}): {why}" for step, why in self.analysis.skipped.items()]
        return "\n".join(lines)

    def as_json(self, **extra: object) -> str:
        """Return the main results as JSON, with null for what is missing."""
        facts = {name: fact for section in self.sections for name, fact in section.facts.items()}
        facts |= {"seed": self.analysis.options.seed, "skipped": self.analysis.skipped}
        facts["conclusions"] = self.conclusions
        return json.dumps(facts | extra, indent=2, allow_nan=False, default=_plain)

    def write(self, folder: Path, command: str | None = None) -> list[str]:
        """Write the folder, and return the names of its files."""
        from pydistatis.report.figures import as_png, drawn

        options, images = self.analysis.options, {}
        tables = {name: make() for own in self.sections for name, make in own.tables.items()}
        charts = [x for section in self.sections for x in section.blocks if isinstance(x, Chart)]
        with staged_folder(
            folder, options.overwrite, self.analysis.inputs, job="report"
        ) as staging:
            for name, table in tables.items():
                write_csv(table, staging / f"{name}.csv")
            if options.workbook:
                write_workbook(tables, staging / "results.xlsx")
            for chart in charts:
                figure = drawn(chart.draw, chart.n_labels, chart.height)
                png, path = as_png(figure), staging / f"{chart.name}.{options.figure_format}"
                images[chart.name] = base64.b64encode(png).decode()
                if options.figure_format == "png":
                    path.write_bytes(png)
                else:
                    figure.savefig(path)
            files = sorted(path.name for path in staging.iterdir())
            (staging / "report.html").write_text(self._page(images, files, command), "utf-8")
        return [*files, "report.html"]

    def _page(self, images: dict[str, str], files: list[str], command: str | None) -> str:
        """Return the page, with its images inside it and all text escaped."""
        import jinja2

        versions = [f"pydistatis {pydistatis.__version__}", f"Python {platform.python_version()}"]
        versions += [f"{x} {version(x)}" for x in ("NumPy", "SciPy", "pandas", "Matplotlib")]
        settings = [row for section in self.sections for row in section.settings.items()]
        seed = self.analysis.options.seed
        settings += [("Seed", "none: a generator was given" if seed is None else str(seed))]
        settings += [("Files of this run", ", ".join(files)), ("Versions", ", ".join(versions))]
        source = Path(__file__).with_name("report.html.jinja").read_text("utf-8")
        return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
            study=self.analysis.fit.tables.describe(),
            sections=self.sections,
            images=images,
            command=command,
            settings=settings,
        )


def _plain(table: pd.Series | pd.DataFrame) -> dict[str, object]:
    cells = table.astype(object).where(np.isfinite(table), None).to_numpy().tolist()
    if isinstance(table, pd.DataFrame):
        cells = [dict(zip(map(str, table.columns), row, strict=True)) for row in cells]
    return dict(zip(map(str, table.index), cells, strict=True))
