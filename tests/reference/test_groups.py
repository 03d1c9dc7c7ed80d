"""PERMANOVA against vegan's adonis2: stored, and live."""

from pathlib import Path

import numpy as np
import pytest

import pydistatis as pds
from pydistatis._shipped import shipped
from pydistatis.rvalues import read_r

STORED = read_r(Path(__file__).with_name("groups.rds"))["groups"]
INPUT = STORED["input"]
TABLES = pds.Tables.from_distances(np.moveaxis(np.asarray(INPUT["cube"]), 2, 0))
CASES = [(unit, term) for unit, terms in STORED["results"].items() for term in terms]


@pytest.fixture(scope="module", params=["stored", pytest.param("live", marks=pytest.mark.live_r)])
def results(request):
    if request.param == "stored":
        return STORED["results"]
    r = request.getfixturevalue("r")
    if not r.eval("requireNamespace('vegan', quietly = TRUE)"):
        pytest.skip("needs vegan, which this R does not have")
    return r.eval(
        "local({source(script, local = TRUE); suppressMessages(derive_groups(input))})",
        script=shipped("r_reference") / "store_groups.R",
        input=INPUT,
    )


@pytest.mark.parametrize("options", [{}, {"normalization": "none", "similarity": "scalar"}])
@pytest.mark.parametrize(("unit", "term"), CASES)
def test_f_and_r2_equal_adonis2(results, unit, term, options):
    design, expected = INPUT["design"], results[unit][term]
    tables = TABLES if unit == "tables" else TABLES.with_clusters(list(design["person"]))
    run = pds.covariate_test if term in ("dose", "age") else pds.group_test
    test = run(pds.distatis(tables, **options), list(design[term]), 4999, rng=0)
    assert test.within == (unit == "within")
    assert [test.f, test.r2] == pytest.approx([expected["f"], expected["r2"]], rel=1e-10, abs=0)
    # The two draw different shuffles, so this is four standard errors of the difference.
    p = expected["pvalue"]
    assert abs(test.f_pvalue - p) <= 4 * np.sqrt(2 * p * (1 - p) / 4999)
