"""Writing Python. Whatever comes from the user's script passes through here, and stays text."""

import io
import keyword
import math
import re
import textwrap
import tokenize
import unicodedata
from collections.abc import Collection
from itertools import pairwise

import numpy as np

WIDTH = 100
# The names that the script and its tests use themselves.
_OWN = {"np", "pd", "pds", "plt", "scipy", "Path", "recorded", "rng", "ax", "i", "k", "place"}
_OWN |= {"dict", "int", "len", "list", "print", "range", "str", "zip"}


def identifier(name: str, taken: Collection[str] = ()) -> str:
    """Return the nearest free Python name to one of R's."""
    letters = unicodedata.normalize("NFKC", name)
    stem = "".join(x if f"a{x}".isidentifier() else "_" for x in letters).strip("_")[:60]
    stem = unicodedata.normalize("NFKC", stem if stem.isidentifier() else f"x{stem}")
    stem += "_" * (keyword.iskeyword(stem) or stem in _OWN)
    name, count = stem, 1
    while name in taken:
        count += 1
        name = f"{stem.rstrip('_')}_{count}"
    return name


def literal(value: object) -> str:
    """Spell a scalar, or a list of scalars."""
    if isinstance(value, np.generic):
        value = value.item()
    match value:
        case None | bool() | int():
            return repr(value)
        case str():
            shown = repr(str(value))
            return f'"{shown[1:-1]}"' if '"' not in shown and "'" not in value else shown
        case float() if not math.isfinite(value):
            return "np.nan" if math.isnan(value) else f"{'-' * (value < 0)}np.inf"
        case float():
            return repr(int(value) if value.is_integer() and abs(value) < 2**53 else float(value))
        case list():
            return f"[{', '.join(map(literal, value))}]"
    raise TypeError(f"A {type(value).__name__} has no Python literal.")


def call(function: str, *arguments: str | None, **keywords: str | None) -> str:
    """Spell a call, without the arguments that are None."""
    named = [f"{name}={code}" for name, code in keywords.items() if code is not None]
    return f"{function}({', '.join([*filter(None, arguments), *named])})"


def mapping(entries: dict[str, str]) -> str:
    return "{" + ", ".join(f"{literal(key)}: {code}" for key, code in entries.items()) + "}"


def one_line(text: str, width: int) -> str:
    """Return text that can break out of no comment and no terminal line."""
    line = "".join(x if x.isprintable() else "?" for x in " ".join(text.split()))
    return line if len(line) <= width else f"{line[: width - 3]}..."


def comment(text: str, indent: str = "") -> str:
    return f"{indent}# {one_line(text, WIDTH - 2 - len(indent))}"


def comments(text: str) -> list[str]:
    return [comment(line) for line in textwrap.wrap(text, WIDTH - 10)]


def wrapped(line: str) -> list[str]:
    """Break a long statement inside its last pair of brackets."""
    indent = line[: len(line) - len(line.lstrip())]
    if len(line) <= WIDTH or line.lstrip().startswith("#"):
        return [line]
    depth, groups = 0, list[list[int]]()
    for token in tokenize.generate_tokens(io.StringIO(line).readline):
        is_sign = token.type == tokenize.OP
        depth -= is_sign and token.string in ")]}"
        if is_sign and depth == 0 and token.string in "([{":
            groups.append([token.end[1]])
        elif is_sign and depth == 1 and token.string == ",":
            groups[-1].append(token.end[1])
        elif is_sign and depth == 0 and token.string in ")]}":
            groups[-1].append(token.start[1])
        depth += is_sign and token.string in "([{"
    if not groups:
        return [line]
    cuts = max(groups, key=lambda group: group[-1] - group[0])
    inner = line[cuts[0] : cuts[-1]]
    if len(inner) + len(indent) + 4 <= WIDTH or re.search(r"\bfor\b", inner):
        cuts = [cuts[0], cuts[-1]]
    pieces = [f"{indent}    {line[a:b].strip()}" for a, b in pairwise(cuts)]
    pieces[-1] += "," * (len(pieces) > 1)
    return [line[: cuts[0]], *pieces, indent + line[cuts[-1] :]]
