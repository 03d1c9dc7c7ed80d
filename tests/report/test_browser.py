"""The page in a real browser: on a phone, and on paper."""

import html
import os
import re
import shutil
import subprocess

import pytest

import pydistatis as pds
from tests.report.studies import findings, sorted_fit, sorts

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")

PILES = sorts("abc", "defg", "hij").add_prefix("participant_number_")
FIT = sorted_fit(PILES.add_prefix("a_long_label_without_any_space_", axis=0))
OPTIONS = {"groups": ["expert", "novice"] * 8, "item_groups": list("xxxyyyyzzz")}
# Headless windows are never as narrow as a phone, so the page goes in a frame.
PHONE = """<iframe width="360" height="700" srcdoc="{}" onload="const page = this.contentDocument;
const broken = [...page.images].filter(image => !image.naturalWidth).length;
const root = page.documentElement;
document.title = [root.scrollWidth - root.clientWidth, broken, page.images.length]"></iframe>"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return pds.write_report(FIT, tmp_path_factory.mktemp("out"), **OPTIONS)


def browse(path, profile, *options):
    quiet = "gpu quic background-networking component-update sync"
    command = [CHROMIUM, "--headless", "--no-first-run", f"--user-data-dir={profile}", *options]
    command += [f"--disable-{name}" for name in quiet.split()]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    done = subprocess.run([*command, path.as_uri()], capture_output=True, check=True, timeout=120)
    return done.stdout.decode()


def test_a_phone_shows_every_figure_and_needs_no_sideways_scrolling(page, tmp_path):
    (tmp_path / "phone.html").write_text(
        PHONE.format(html.escape(page.read_text("utf-8"))), "utf-8"
    )
    shown = browse(tmp_path / "phone.html", tmp_path / "profile", "--dump-dom")
    n_figures = len(list(page.parent.glob("*.png")))
    assert re.search("<title>(.*?)</title>", shown)[1] == f"0,0,{n_figures}"


@pytest.mark.skipif(shutil.which("pdftotext") is None, reason="Poppler is not on the PATH")
def test_on_paper_the_summary_comes_first_and_no_heading_ends_a_sheet(page, tmp_path):
    pdf = tmp_path / "report.pdf"
    browse(page, tmp_path / "profile", f"--print-to-pdf={pdf}", "--no-pdf-header-footer")
    text = subprocess.run(
        ["pdftotext", "-layout", pdf, "-"], capture_output=True, check=True
    ).stdout
    sheets = [sheet.strip() for sheet in text.decode().split("\f")[:-1]]
    assert all(question in " ".join(sheets[:2]) for question in findings(FIT, **OPTIONS).summary)
    assert "Which items group together?" in sheets[0]
    assert not [sheet for sheet in sheets if not sheet or sheet.endswith("?")]
