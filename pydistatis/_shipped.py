"""The folders that live at the top of the repository and ship inside the wheel."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """Return the path of data/ or r_reference/, in an installed package or in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
