"""The text of the Python script, and of its tests."""

import ast
import re
import sys
from pathlib import PurePath
from typing import NamedTuple

from pydistatis.rbridge.migration._code import comment, comments, literal, wrapped
from pydistatis.rbridge.migration._replay import Replay

_IMPORTS = {
    "plt": "import matplotlib.pyplot as plt",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "scipy": "import scipy.stats",
}
_LIBRARIES = {"numpy", "pandas", "scipy", "matplotlib", "xarray", "rdata", "pydistatis", "pytest"}


class FileNames(NamedTuple):
    script: str
    tests: str
    recording: str


def file_names(r_script: str) -> FileNames:
    """Name the files after the R script, unless Python would import one in place of a library."""
    stem = re.sub(r"\W", "_", PurePath(r_script).stem)[:100]
    is_test = stem.startswith(("test", "conftest", "_")) or stem.endswith("_test")
    if is_test or stem.lower() in sys.stdlib_module_names | _LIBRARIES:
        stem = f"from_{stem}_r"
    return FileNames(f"{stem}.py", f"test_{stem}.py", f"{stem}_recording.rds")


def script_text(replay: Replay, names: FileNames) -> str:
    stored = replay.tape.stored
    body = [line for paragraph in replay.paragraphs for line in ["", *paragraph]]
    if any(verdict.verdict == "drawn" for verdict in replay.verdicts):
        body += ["", 'if __name__ == "__main__":', "    plt.show()"]
    versions = ", ".join(f"{name} {version}" for name, version in stored["versions"].items())
    head = [
        '"""An R analysis in Python, as `pydistatis migrate` wrote it. It runs without R."""',
        "",
        *comments(
            f"From {stored['script']}, as it ran in {versions}. Line numbers are that file's."
        ),
        "",
        "from pathlib import Path",
        "",
        *_imports(body),
        "import pydistatis as pds",
        "",
        "# The data that R code prepared, and R's results, from which the axes take their signs.",
        f"recorded = pds.rbridge.{_reading(names)}",
    ]
    return _joined([*head, *body, *_left_in_r(replay)])


def _left_in_r(replay: Replay) -> list[str]:
    lines = []
    for verdict in replay.verdicts:
        if verdict.verdict == "not migrated":
            lines += comments(f"Line {verdict.line}: {verdict.call}. {verdict.cause}")
    if lines:
        lines = ["", "# NOT MIGRATED: these calls. Later steps use R's recorded results.", *lines]
    if replay.left:
        lines += ["", "# NOT MIGRATED: these statements, apart from any of their calls above."]
        lines += [comment(f"Line {x.line}: {x.text}") for x in replay.left]
    if error := replay.tape.stored["error"]:
        lines += [
            "",
            "# NOT MIGRATED: the rest of the script.",
            *comments(error.partition("\n")[0]),
        ]
    return lines


def tests_text(replay: Replay, names: FileNames) -> str:
    body = []
    for test in replay.tests:
        body += ["", "", f"def test_{test.variable}(script):"]
        body += [comment(line[2:], "    ") for line in test.comments] + [f"    {test.assertion}"]
    if not body:
        body = [
            "",
            "",
            "def test_the_script_runs(script):",
            "    assert not script.recorded.results",
        ]
    head = [
        '"""Holds the migrated script to the results that R recorded. Run it with pytest."""',
        "",
        "import runpy",
        "from pathlib import Path",
        "from types import SimpleNamespace",
        "",
        "import matplotlib",
        *_imports(body)[:-1],
        "import pytest",
        "",
        f"from pydistatis.rbridge import {'assert_matches, ' * bool(replay.tests)}read_recording",
        "",
        f"recorded = {_reading(names)}",
        "",
        "",
        '@pytest.fixture(scope="module")',
        "def script():",
        '    matplotlib.use("agg")',
        f"    path = Path(__file__).with_name({literal(names.script)})",
        "    return SimpleNamespace(**runpy.run_path(str(path)))",
    ]
    return _joined(head + body)


def _reading(names: FileNames) -> str:
    return f"read_recording(Path(__file__).with_name({literal(names.recording)}))"


def _imports(lines: list[str]) -> list[str]:
    used = {x.id for x in ast.walk(ast.parse("\n".join(lines))) if isinstance(x, ast.Name)}
    found = [line for name, line in _IMPORTS.items() if name in used]
    return [*found, ""] if found else []


def _joined(lines: list[str]) -> str:
    return "".join(f"{piece}\n" for line in lines for piece in wrapped(line))
