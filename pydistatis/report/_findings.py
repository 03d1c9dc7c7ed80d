"""Joining the sections into a page, a folder and JSON."""

import base64
import json
import platform
import textwrap
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

import pydistatis
from pydistatis._output import check_folder, staged_folder
from pydistatis.fit import DistatisResult
from pydistatis.report._analysis import Analysis
from pydistatis.report._options import Options
from pydistatis.report._references import REFERENCES
from pydistatis.report._section import Chart, plain
from pydistatis.report._spreadsheets import write_csv, write_workbook
from pydistatis.report.sections import SECTIONS
from pydistatis.report.sections.study import fit_method


class Findings:
    """Every section of a fit's report. An unusable `folder` is refused before the work."""

    def __init__(self, fit: DistatisResult, options: Options, folder: Path | None = None) -> None:
        self.analysis = Analysis(fit, options)
        if folder is not None:
            check_folder(folder, "report.html", options.overwrite, self.analysis.inputs)
        self.sections = [build(self.analysis) for build in SECTIONS]

    @property
    def summary(self) -> dict[str, str]:
        """The answers that open the page, by question."""
        return {own.title: str(own.summary) for own in self.sections if own.summary}

    @property
    def conclusions(self) -> dict[str, list[str]]:
        """All conclusions and caveats that the page sets apart, by question."""
        found: dict[str, list[str]] = {}
        for section in self.sections:
            found.setdefault(section.title, []).extend(section.conclusions)
        return {title: sentences for title, sentences in found.items() if sentences}

    @cached_property
    def methods(self) -> str:
        """A paragraph for a paper, on the steps that ran."""
        steps = [sentence for section in self.sections for sentence in section.methods]
        return plain(" ".join([*fit_method(self.analysis), *dict.fromkeys(steps)]))

    @property
    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return [entry for citation, entry in REFERENCES.items() if citation in self.methods]

    @cached_property
    def facts(self) -> dict[str, object]:
        """The main results, by name."""
        facts = {key: fact for section in self.sections for key, fact in section.facts.items()}
        return facts | {"seed": self.analysis.options.seed, "skipped": self.analysis.skipped}

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every result as a table, by the name of its file."""
        sentences = [(title, text) for title, texts in self.conclusions.items() for text in texts]
        texts = pd.DataFrame(
            [*sentences, ("Methods", self.methods)], columns=["question", "answer"]
        )
        numbers = pd.DataFrame(_single_values(self.facts), columns=["name", "value"], dtype=object)
        tables = {"summary": texts.set_index("question"), "statistics": numbers.set_index("name")}
        return tables | {key: make() for own in self.sections for key, make in own.tables.items()}

    def __str__(self) -> str:
        lines = []
        for title, texts in self.conclusions.items():
            lines += [title, *(textwrap.indent(text, "  ") for text in texts)]
        lines += [f"Not run ({step}): {why}" for step, why in self.analysis.skipped.items()]
        return "\n".join(lines)

    def as_json(self, **extra: object) -> str:
        """Return every result as JSON, with null for what is missing."""
        texts = {
            key: getattr(self, key) for key in ("summary", "conclusions", "methods", "references")
        }
        tables = {key: _split(table) for key, table in self.tables.items()}
        results = _plain(self.facts | texts | extra) | {"tables": tables}  # type: ignore[operator]
        return json.dumps(results, indent=2, allow_nan=False)

    def write(self, folder: Path, command: str | None = None) -> list[str]:
        """Write the folder, and return the names of its files."""
        from pydistatis.report.figures import rendering

        options, inputs, images = self.analysis.options, self.analysis.inputs, {}
        charts = [x for section in self.sections for x in section.blocks if isinstance(x, Chart)]
        tables = self.tables
        with (
            rendering(charts, options.figure_format) as figures,
            staged_folder(folder, options.overwrite, inputs, job="report") as staging,
        ):
            for name, table in tables.items():
                write_csv(table, staging / f"{name}.csv")
            if options.workbook:
                write_workbook(tables, staging / "results.xlsx")
            for chart, (png, content) in zip(charts, figures, strict=True):
                (staging / f"{chart.name}.{options.figure_format}").write_bytes(content)
                images[chart.name] = base64.b64encode(png).decode()
            files = sorted(path.name for path in staging.iterdir())
            (staging / "report.html").write_text(self._page(images, files, command), "utf-8")
        return [*files, "report.html"]

    def _page(self, images: dict[str, str], files: list[str], command: str | None) -> str:
        """Return the page, with its images inside it and all text escaped."""
        import jinja2

        tables, seed = self.analysis.tables, self.analysis.options.seed
        versions = [f"pydistatis {pydistatis.__version__}", f"Python {platform.python_version()}"]
        versions += [f"{x} {version(x)}" for x in ("NumPy", "SciPy", "pandas", "Matplotlib")]
        settings = {
            "Kind": ", ".join([tables.kind, *(f"{key}={x}" for key, x in tables.options.items())]),
            "Axes kept": self.analysis.fit.n_components,
            "Seed": "none: a generator was given" if seed is None else seed,
            "Files of this run": ", ".join(files),
            "Versions": ", ".join(versions),
        }
        source = Path(__file__).with_name("report.html.jinja").read_text("utf-8")
        return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
            study=self.analysis.description,
            findings=self,
            anchors={title: f"q{k}" for k, title in enumerate(x.title for x in self.sections)},
            has_many_items=tables.n_items > 40,
            images=images,
            command=command,
            settings=settings,
        )


def _single_values(facts: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yield the facts that no table holds, with names such as "consensus.pvalue"."""
    for key, fact in facts.items():
        if isinstance(fact, Mapping):
            yield from _single_values(fact, f"{prefix}{key}.")
        elif fact is not None and not isinstance(fact, pd.Series | pd.DataFrame):
            yield f"{prefix}{key}", fact


def _split(table: pd.DataFrame) -> dict[str, object]:
    """Return a table as its CSV file has it: the headings, and each row with its labels first."""
    labels = table.index.to_frame().map(str).to_numpy().tolist()
    if all(map(pd.api.types.is_float_dtype, table.dtypes)):
        cells = table.to_numpy().astype(object)
        cells[~np.isfinite(table.to_numpy())] = None
        rows = cells.tolist()
    else:
        rows = _plain(table.to_numpy(dtype=object).tolist())
    headings = [*map(str, table.index.names), *map(str, table.columns)]
    return {"columns": headings, "data": [own + row for own, row in zip(labels, rows, strict=True)]}


def _plain(value: object) -> object:
    """Return what JSON can hold. A frame is keyed by row, and then by column."""
    if isinstance(value, pd.DataFrame):
        rows = (
            dict(zip(value.columns, row, strict=True)) for row in value.to_numpy(object).tolist()
        )
        value = dict(zip(value.index, rows, strict=True))
    if isinstance(value, Mapping | pd.Series):
        return {str(key): _plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float | np.floating):
        return float(value) if np.isfinite(value) else None
    value = value.item() if isinstance(value, np.generic) else value
    return value if value is None or isinstance(value, int | str) else str(value)
