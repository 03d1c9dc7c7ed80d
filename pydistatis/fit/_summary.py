"""The short summary of a fit, for a terminal and for a notebook."""

from html import escape
from typing import NamedTuple

import pandas as pd

_MOST_AXES = 6


class Summary(NamedTuple):
    """A title, some named facts, and a small table of the axes."""

    title: str
    facts: dict[str, str]
    eigenvalues: pd.Series
    explained: pd.Series

    def _axes(self) -> pd.DataFrame:
        rows = {
            "eigenvalue": self.eigenvalues.map("{:.4g}".format),
            "explained": self.explained.map("{:.1%}".format),
            "cumulative": self.explained.cumsum().map("{:.1%}".format),
        }
        return pd.DataFrame(rows).rename_axis(None).head(_MOST_AXES).T

    def as_text(self) -> str:
        lines = [f"{name + ':':<15}{fact}" for name, fact in self.facts.items()]
        return "\n".join([self.title, *lines, self._axes().to_string()])

    def as_html(self) -> str:
        facts = "".join(f"<li>{name}: {escape(fact)}</li>" for name, fact in self.facts.items())
        # These classes stop a notebook from typesetting labels that hold dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{self.title}</b>'
            f"<ul>{facts}</ul>{self._axes().to_html(border=0)}</div>"
        )
