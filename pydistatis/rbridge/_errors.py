"""The bridge's errors and warnings."""

from pydistatis._errors import DistatisError, DistatisWarning


class RError(DistatisError):
    """R failed, quit or crashed.

    Attributes
    ----------
    output : str
        What R printed before it failed.
    variables_lost : bool
        Whether R's process ended, so that the next call starts a fresh one.
    line : int or None
        For a script or notebook, the line of the statement that failed.
    calls : tuple of str
        R's calls from that statement to the error.

    Examples
    --------
    >>> from pydistatis import rbridge
    >>> with rbridge.Session() as r:
    ...     r.eval("stop('no tables')")
    Traceback (most recent call last):
    pydistatis.rbridge._errors.RError: R error: no tables
    """

    output = ""
    variables_lost = False
    line: int | None = None
    calls: tuple[str, ...] = ()


class RTimeoutError(RError, TimeoutError):
    """R was stopped because it passed its time limit.

    Examples
    --------
    >>> from pydistatis import rbridge
    >>> with rbridge.Session() as r:
    ...     r.eval("repeat {}", timeout=0.1)
    Traceback (most recent call last):
    pydistatis.rbridge._errors.RTimeoutError: R was stopped after 0.1 s. Its variables were kept.
    """


class RUnavailableError(RError):
    """R, rpy2 or DistatisR is missing or mismatched. The message has the command that mends it.

    Examples
    --------
    >>> from pydistatis import rbridge
    >>> issubclass(rbridge.RUnavailableError, rbridge.RError)
    True
    """


class RWarning(DistatisWarning):
    """A warning that R gave.

    Examples
    --------
    >>> import warnings
    >>> from pydistatis import rbridge
    >>> with rbridge.Session() as r, warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", rbridge.RWarning)
    ...     r.eval("sqrt(-1)")
    nan
    """
