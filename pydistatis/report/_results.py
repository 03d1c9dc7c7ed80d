"""An analysis's numbers, as CSV files, as a workbook and as JSON."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.fit import MAP_TOLERANCE, by_group, project_words
from pydistatis.report._analysis import Analysis

_MOST_RV_TABLES = 1000
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_382
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


def result_tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Return every result table under the name of its file."""
    fit = analysis.fit
    agreement = fit.rv_with_compromise.to_frame("rv_with_compromise")
    if analysis.consensus is not None:
        agreement = agreement.join(
            analysis.consensus.tables.rename(columns={"rv": "rv_with_others"})
        )
    tables = {
        "weights": fit.weights.to_frame(),
        "eigenvalues": pd.concat([fit.eigenvalues, fit.explained], axis=1),
        "scores": fit.scores,
        "contributions": fit.contributions,
        "cos2": fit.cos2,
        "partial_scores": fit.partial_scores.dropna(),
        "compromise": fit.compromise,
        "distances": fit.distances,
        "agreement": agreement,
        "residuals": fit.residuals,
    }
    if fit.tables.n_tables <= _MOST_RV_TABLES:
        tables["rv"] = fit.rv
    if analysis.has_table_map:
        tables["table_scores"] = fit.table_map(2, tolerance=MAP_TOLERANCE)[0]
    if analysis.groups is not None:
        totals, tables["group_scores"] = by_group(fit, analysis.groups)
        tables["group_weights"] = totals.to_frame()
    if analysis.words is not None:
        tables["word_scores"] = project_words(fit, analysis.words)
    if (boot := analysis.boot) is not None:
        tables["intervals"] = boot.intervals().assign(ratio=boot.ratios.stack())
        if fit.n_components > 1:
            tables["ellipses"] = boot.ellipses()
    if analysis.pairwise is not None:
        tables["pairwise_pvalues"] = analysis.pairwise.pvalues
    if (missing := fit.tables.missing) is not None:
        tables["missing_by_table"] = missing.by_table.to_frame()
        tables["missing_by_item"] = missing.by_item.to_frame()
        tables["pair_counts"] = missing.pair_counts
    return tables


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table so that a spreadsheet reads its accents, and runs none of its labels."""

    def inert(label: object) -> str:
        text = str(label)
        text = f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
        # Semicolons and tabs too, since a spreadsheet may be set to split on them.
        return '"' + text.replace('"', '""') + '"' if re.search('[,;\t"\r\n]', text) else text

    index = table.index
    if isinstance(index, pd.MultiIndex):
        levels = (np.array([inert(x) for x in level], object) for level in index.levels)
        outer, inner = (level[codes] for level, codes in zip(levels, index.codes, strict=True))
        labels = (outer + "," + inner).tolist()
    else:
        labels = [inert(label) for label in index]
    # Python's own float text is exact, and faster than pandas' writer.
    rows = (",".join(map(repr, row)).replace("nan", "") for row in table.to_numpy().tolist())
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        file.write(",".join(map(inert, [*index.names, *table.columns])) + "\n")
        file.writelines(f"{label},{row}\n" for label, row in zip(labels, rows, strict=True))


def write_workbook(tables: dict[str, pd.DataFrame], path: Path) -> None:
    """Write one sheet for each table, with every label as text."""
    from xlsxwriter import Workbook

    with Workbook(path) as book:
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            if len(table) > _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS:
                raise InputError(
                    f"The table {name!r} is too large for a workbook; use its CSV file."
                )
            sheet, depth = book.add_worksheet(name), table.index.nlevels
            for column, label in enumerate([*table.index.names, *table.columns]):
                sheet.write_string(0, column, str(label), bold)
            for level in range(depth):
                for row, label in enumerate(table.index.get_level_values(level), 1):
                    sheet.write_string(row, level, str(label))
            for (row, column), value in np.ndenumerate(table.to_numpy(dtype=float)):
                if np.isfinite(value):
                    sheet.write_number(row + 1, column + depth, value)
            sheet.freeze_panes(1, depth)
            sheet.set_column(0, depth - 1, 20)


def as_json(analysis: Analysis, **extra: Any) -> str:
    """Return the main results as JSON, with null for what is missing."""
    fit, boot, consensus = analysis.fit, analysis.boot, analysis.consensus

    def plain(table: pd.Series | pd.DataFrame) -> dict[str, Any]:
        cells = table.astype(object).where(np.isfinite(table), None).to_numpy().tolist()
        if isinstance(table, pd.DataFrame):
            cells = [dict(zip(map(str, table.columns), row, strict=True)) for row in cells]
        return dict(zip(map(str, table.index), cells, strict=True))

    results = {
        "kind": fit.tables.kind,
        "n_items": fit.tables.n_items,
        "n_tables": fit.tables.n_tables,
        "missing": 0 if fit.tables.missing is None else fit.tables.missing.share,
        "notes": fit.tables.notes,
        "normalization": fit.normalization,
        "similarity": fit.similarity,
        "seed": analysis.seed,
        "quality": fit.quality,
        "weights": plain(fit.weights),
        "eigenvalues": plain(fit.eigenvalues),
        "explained": plain(fit.explained),
        "scores": plain(fit.scores),
        "consensus": consensus
        and {
            "pvalue": consensus.pvalue,
            "chance": consensus.chance,
            "tables": plain(consensus.tables),
        },
        "bootstrap": boot
        and {"method": boot.method, "caveat": boot.caveat, "ratios": plain(boot.ratios)},
        "pairwise": analysis.pairwise
        and {"adjust": analysis.pairwise.adjust, "pvalues": plain(analysis.pairwise.pvalues)},
        "skipped": analysis.skipped,
    }
    return json.dumps(results | extra, indent=2, allow_nan=False)
