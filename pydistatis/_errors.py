"""The package's errors and warnings."""

import inspect
import os
import warnings
from collections.abc import Iterable
from contextvars import ContextVar

from pydistatis import _shell

on_command_line = ContextVar("on_command_line", default=False)


class DistatisError(Exception):
    """Base of every error that pydistatis raises.

    Examples
    --------
    >>> import pydistatis as pds
    >>> try:
    ...     pds.distatis([])
    ... except pds.DistatisError as error:
    ...     print(error)
    There are no tables.
    """


class InputError(DistatisError, ValueError):
    """Data or an option that cannot be used.

    Examples
    --------
    >>> import pydistatis as pds
    >>> issubclass(pds.InputError, ValueError)
    True
    """


class DistatisWarning(UserWarning):
    """Base of every warning that pydistatis gives.

    Examples
    --------
    >>> import warnings, pydistatis as pds
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", pds.DistatisWarning)
    ...     fit = pds.distatis(pds.datasets.load_faces())
    """


def warn(message: str, category: type[Warning] = DistatisWarning) -> None:
    """Warn at the user's line, however deep in the package the cause was found."""
    package = os.path.dirname(__file__) + os.sep
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def quote(label: object) -> str:
    """Show a label in a message: text in quotes, so that '007' and 7 look different."""
    return repr(str(label)) if isinstance(label, str) else str(label)


def listing(labels: Iterable[object], most: int = 8) -> str:
    """Show some labels in a message, and count the rest."""
    labels = list(labels)
    shown = ", ".join(map(quote, labels[:most]))
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def option(name: str, value: object = ...) -> str:
    """Spell an option, with its value if given, for Python or for the command line."""
    if not on_command_line.get():
        return f"{name}=" if value is ... else f"{name}={value!r}"
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return flag if value is ... or isinstance(value, bool) else f"{flag} {_shell.word(str(value))}"
