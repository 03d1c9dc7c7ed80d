"""What to call the tables in a sentence or a figure."""

from pydistatis.tables._tables import Tables


def noun_of(tables: Tables) -> str:
    """Return "assessor" where each table is one person's answer, else "session" or "table"."""
    if tables.kind in ("distances", "covariances"):
        return "table"
    return "assessor" if tables.clusters is None or tables.clusters.is_unique else "session"
