"""The examples in the README, the manual and examples/ all run."""

import doctest
import re
import runpy
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot

from pydistatis.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(<!-- needs DistatisR -->\n)?```(python|console|r)\n(.*?)```", re.DOTALL)


def pages():
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        text = path.read_text("utf-8")
        if BLOCK.search(text):
            marks = [pytest.mark.live_r] * text.startswith("<!-- needs R -->")
            yield pytest.param(text, False, marks=marks, id=path.name)
        if "<!-- needs DistatisR -->" in text or "```r\n" in text:
            yield pytest.param(
                text, True, marks=pytest.mark.live_distatisr, id=f"{path.name}, whole"
            )


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.parametrize(("text", "with_distatisr"), list(pages()))
def test_page(text, with_distatisr, request):
    names = {"__name__": "__main__"}
    # R's blocks go last, since they read the files that Python's write.
    for needs_distatisr, language, code in sorted(BLOCK.findall(text), key=lambda x: x[1] == "r"):
        if (needs_distatisr or language == "r") and not with_distatisr:
            continue
        if language == "r":
            request.getfixturevalue("distatisr").eval(f"{code}\ngraphics.off()")
        elif language == "console":
            for command in re.findall(r"^\$ pydistatis (.*)", code, re.MULTILINE):
                assert main(shlex.split(command, comments=True)) == 0
        elif code.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(code, names, "block", None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        else:
            exec(code, names)


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("sorting", "beers.png"),
        ("napping", "wines.png"),
        ("groups", "experts.png"),
        ("connectivity", "states.png"),
        ("attributes", "attributes.png"),
        pytest.param("moving_from_r", "faces.rds", marks=pytest.mark.live_r),
    ],
)
def test_example(name, output):
    runpy.run_path(ROOT / "examples" / f"{name}.py")
    assert Path(output).stat().st_size > 500


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
