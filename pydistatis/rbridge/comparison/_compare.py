"""`compare` and `assert_matches`."""

import os

from pydistatis.fit import DistatisResult
from pydistatis.inference import BootstrapResult
from pydistatis.rbridge.comparison._comparison import Comparison, Ledger
from pydistatis.rbridge.comparison._reading import from_file
from pydistatis.rbridge.comparison._rule import Match, Rule
from pydistatis.rbridge.comparison._values import compare_values


def compare(
    python: object,
    r: object,
    match: Match = "label",
    decimals: int | None = None,
    axes: bool | None = None,
    *,
    tolerance: float | None = None,
) -> Comparison:
    """Compare a result with one that R has already made. This does not need R.

    Parameters
    ----------
    python
        A fit or any other result, or any numbers, frames and nested lists.
    r
        R's counterpart, or the path of an .rds, .rda or .csv file that holds just that. Of a
        result it may be any part, such as ``res4Splus`` or a bare ``F``.
    match : {"label", "position"}
        How rows, columns and entries are paired. Labels may have been through ``make.names``.
    decimals : int, optional
        R's side was rounded to this many decimals, as in a paper.
    axes : bool, optional
        Whether columns are axes, which may change sign as a whole. By default those of results
        are, and those named dim1, dim2 and so on. False asks for R's very signs and number of axes.
    tolerance : float, optional
        The largest difference that is ok, relative to each part's largest value. By default
        1e-9, or 1e-6 under the "nuclear" normalisation, which DistatisR computes less exactly.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> pds.rbridge.compare(fit, -fit.scores.round(2), decimals=2).ok
    True
    >>> report = pds.rbridge.compare(fit, {"compromise": fit.compromise * 6 / 5})
    >>> report.ok, report.cause[:47]
    (False, "R's values are Python's times n/(n-1) = 1.2: on")
    """
    tolerance = usual_tolerance(python) if tolerance is None else tolerance
    ledger, reference = Ledger(Rule(tolerance, match, decimals, axes)), "a result of R"
    if isinstance(r, os.PathLike) or (isinstance(r, str) and not _is_text(python)):
        reference, r = os.path.basename(r), from_file(r)
    compare_values(ledger, python, r)
    if not ledger.rows:
        ledger.fail("values", "R's side holds nothing to compare.")
    is_fit = isinstance(python, DistatisResult)
    return ledger.close(reference, python.tables.describe() if is_fit else type(python).__name__)  # type: ignore[attr-defined]


def assert_matches(
    python: object,
    r: object,
    match: Match = "label",
    decimals: int | None = None,
    axes: bool | None = None,
    *,
    tolerance: float | None = None,
) -> None:
    """Fail a test unless Python and R agree.

    Parameters
    ----------
    python, r, match, decimals, axes, tolerance
        As in `compare`.

    Raises
    ------
    AssertionError
        With the comparison as its message.

    Examples
    --------
    >>> from pydistatis import rbridge
    >>> rbridge.assert_matches([0.123, 4.567], [0.12, 4.57], decimals=2)
    """
    __tracebackhide__ = True
    comparison = compare(python, r, match, decimals, axes, tolerance=tolerance)
    if not comparison.ok:
        raise AssertionError(str(comparison))


def usual_tolerance(result: object) -> float:
    """Return the tolerance that allows for DistatisR's round-off."""
    fit = result.fit if isinstance(result, BootstrapResult) else result
    return 1e-6 if isinstance(fit, DistatisResult) and fit.normalization == "nuclear" else 1e-9


def _is_text(value: object) -> bool:
    """Say whether a string on R's side is a value to compare, and no path."""
    if getattr(value, "size", None) == 1:
        value = value.item()  # type: ignore[attr-defined]
    return isinstance(value[0] if isinstance(value, list) and value else value, str)
