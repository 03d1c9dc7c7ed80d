"""What to call the tables in a sentence or a figure."""

import re

from pydistatis.tables._tables import Tables

# A label in quotes, which must stay as it is, or the word itself.
_WORD = re.compile(r"(?<!\w)'[^']*'|\"[^\"]*\"|\b(?P<article>a )?table(?=s?\b)")


def noun_of(tables: Tables) -> str:
    """Return "assessor" where each table is one person's answer, else "session" or "table"."""
    if tables.kind in ("distances", "covariances"):
        return "table"
    return "assessor" if tables.clusters is None or tables.clusters.is_unique else "session"


def reworded(text: str, tables: Tables) -> str:
    """Put that noun into a sentence about tables in general."""
    noun = noun_of(tables)
    article = "an " if noun == "assessor" else "a "

    def swapped(match: re.Match[str]) -> str:
        return match[0] if match[0][0] in "'\"" else article * bool(match["article"]) + noun

    return _WORD.sub(
        swapped, text if noun == "table" else text.replace("tables or people", "people")
    )
