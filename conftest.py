"""R for the tests and the docstring examples. Without it they skip, unless R is demanded."""

import os
import re
import signal
from functools import cache

import pytest

# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# An example that uses one of these starts R.
STARTS_R = re.compile(r"\b(Session|crosscheck|migrate)\(")


@cache
def r_status():
    from pydistatis.rbridge._discovery import find_r

    return find_r()


def need_r(distatisr=False):
    found, problem = r_status()
    if problem is not None:
        if os.environ.get("PYDISTATIS_REQUIRE_R"):
            pytest.fail(f"PYDISTATIS_REQUIRE_R is set. {problem.error()}", pytrace=False)
        pytest.skip(f"needs R: {problem.cause}")
    if distatisr and not found.distatisr:
        pytest.skip(f"needs DistatisR, which R {found.version} does not have")


def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = getattr(item, "fixturenames", ())
        examples = item.dtest.examples if isinstance(item, pytest.DoctestItem) else ()
        if "distatisr" in fixtures:
            item.add_marker("live_distatisr")
        elif "r" in fixtures or any(STARTS_R.search(example.source) for example in examples):
            item.add_marker("live_r")


def pytest_runtest_setup(item):
    if item.get_closest_marker("live_distatisr"):
        need_r(distatisr=True)
    elif item.get_closest_marker("live_r"):
        need_r()


@pytest.fixture(scope="session")
def r():
    """One R session for all tests."""
    from pydistatis.rbridge import Session

    need_r()
    with Session() as session:
        yield session


@pytest.fixture(scope="session")
def distatisr(r):
    """The same session, in an R that has DistatisR."""
    need_r(distatisr=True)
    return r


@pytest.fixture(autouse=True)
def examples_write_to_a_scratch_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
