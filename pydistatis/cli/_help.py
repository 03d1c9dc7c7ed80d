"""Help in sections, without the slow start of Rich."""

from typing import Any

from typer.core import TyperCommand

_READING = "Reading the files"
_SECTIONS = {
    "The study": "files kind help",
    "Output": "out overwrite workbook json figure_format axes",
    "Assessors, or other tables": "color_by groups covariates clusters n_segments set_aside target",
    "The items": "item_groups variables shared tree cut",
    "Words": "vocabulary separator stop_words verbatim n_words stretch",
    "Tests and ellipses": "n_resamples method n_permutations adjust rng",
    "The fit": "normalization similarity n_components",
    _READING: "",
}


class Sectioned(TyperCommand):
    """A command that lists its options by subject. One that is not named above is for reading."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        subjects = {name: title for title, names in _SECTIONS.items() for name in names.split()}
        rows: dict[str, list[tuple[str, str]]] = {title: [] for title in _SECTIONS}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                rows[subjects.get(str(parameter.name), _READING)].append(row)
        for title, own in rows.items():
            with formatter.section(title):
                formatter.write_dl(own)
