"""Spelling commands for the user's shell: a POSIX one, or PowerShell on Windows."""

import os
import re
import shlex

IS_WINDOWS = os.name == "nt"


def word(text: str) -> str:
    """Quote one argument, if it needs it."""
    if not IS_WINDOWS:
        return shlex.quote(text)
    if re.fullmatch(r"[\w.:/\\=+~-]+", text):
        return text
    # Double quotes suit cmd as well, but both shells read some characters inside them.
    if not re.search('[$`%"\u201c-\u201e]|\\\\$', text):
        return f'"{text}"'
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def command(program: str, *arguments: str) -> str:
    """Return the command that runs a program."""
    line = " ".join(map(word, [program, *arguments]))
    # Without the &, PowerShell takes a quoted program for a piece of text.
    return f"& {line}" if IS_WINDOWS and word(program) != program else line


def in_turn(*commands: str) -> str:
    """Join commands into one line."""
    return ("; " if IS_WINDOWS else " && ").join(commands)


def unset(variable: str) -> str:
    """Return the command that removes an environment variable."""
    return f"$env:{variable} = $null" if IS_WINDOWS else f"unset {variable}"
