"""The outcome of a comparison with R."""

import textwrap
from dataclasses import dataclass
from html import escape

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How far Python and R are apart at each stage of DISTATIS. Print it to read it.

    Attributes
    ----------
    table : pandas.DataFrame
        One row for each stage, in order: the largest absolute ``difference``; the same
        ``relative`` to the stage's largest value; whether that is ``ok``; and ``where`` it is.
    cause : str or None
        Why they differ, if that could be found.
    notes : tuple of str
        What was aligned or left out, and why.
    tolerance : float
        The largest relative difference that is ok.
    reference, subject : str
        Which R code ran, and on what.

    Examples
    --------
    >>> import pydistatis as pds
    >>> report = pds.rbridge.crosscheck(pds.datasets.load_faces(), reference="base")
    >>> report.ok, report.first_difference, report.table.index[:3].tolist()
    (True, None, ['centring', 'normalising', 'rv'])
    """

    table: pd.DataFrame
    cause: str | None
    notes: tuple[str, ...]
    tolerance: float
    reference: str
    subject: str

    @property
    def ok(self) -> bool:
        """Whether every stage agrees."""
        return bool(self.table["ok"].all())

    @property
    def first_difference(self) -> str | None:
        """The first stage that differs."""
        return None if self.ok else str(self.table["ok"].idxmin())

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        lines = [f"pydistatis against {self.reference}", self.subject, ""]
        if self.table["difference"].notna().any():
            lines.append(f"{'stage':<22}{'difference':>10}{'relative':>10}")
            for stage, difference, relative, ok, where in self.table.itertuples():
                verdict = "ok" if ok else f"DIFFERS, most at {where}"
                lines.append(f"{stage:<22}{difference:>10.1e}{relative:>10.1e}  {verdict}")
            lines.append("")
        if self.ok:
            closing = [f"Python and R agree at every stage, to a relative {self.tolerance:g}."]
        else:
            closing = [f"Python and R first differ at: {self.first_difference}."]
            closing.append(f"Cause: {self.cause or 'none of the usual causes fits.'}")
        closing += [f"Note: {note}" for note in self.notes]
        return "\n".join(lines + [textwrap.fill(x, 79, subsequent_indent="  ") for x in closing])

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(repr(self))}</pre>'
