"""The fit against results stored from DistatisR by r_reference/store_fit.R."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import pydistatis as pds
from pydistatis import rbridge
from pydistatis._shipped import shipped

PATH = Path(__file__).with_name("fit.rds")
CASES = [
    *("faces", "beers", "beers_chi2", "distances", "squared", "non_euclidean", "centred"),
    *("uncentred", "sorts", "sorts_chi2", "ranks", "blocks", "scaled_blocks"),
]


@cache
def stored():
    return rbridge.read_r(PATH)["fit"]


def tables_of(name):
    if name in ("faces", "beers"):
        return getattr(pds.datasets, f"load_{name}")()
    given = stored()["cases"][name]["input"]
    as_in_r = {"square": False} if given["kind"] == "distances" else {}
    build = getattr(pds.Tables, f"from_{given['kind']}")
    return build(given["data"], **as_in_r | dict(given["options"]))


def tolerance_of(options):
    return 1e-6 if options["normalization"] == "nuclear" else 1e-10


def test_every_stored_case_is_checked_and_has_its_versions():
    assert list(stored()["cases"]) == CASES
    assert {len(case["fits"]) for case in stored()["cases"].values()} == {16}
    assert stored()["versions"].index.tolist() == ["R", "DistatisR"]


@pytest.mark.parametrize("name", CASES)
def test_every_stage_equals_distatisr(name):
    tables = tables_of(name)
    for entry in stored()["cases"][name]["fits"].values():
        options, expected = entry["options"], tables
        if name == "centred" and options["normalization"] in ("none", "nuclear"):
            report = rbridge.compare(pds.distatis(tables, **options), entry["result"])
            assert "halves centred covariances" in report.cause
            halved = stored()["cases"][name]["input"]["data"] / 2
            expected = pds.Tables.from_covariances(halved)
        fit = pds.distatis(expected, **options)
        report = rbridge.compare(fit, entry["result"], tolerance=tolerance_of(options))
        assert report.ok, f"{dict(options)}\n{report}"
        assert len(report.table) == 11 - (fit.negative_share > 0)


@pytest.mark.parametrize("name", ["faces", "beers"])
def test_the_published_studies_equal_distatisr_without_the_help_of_compare(name):
    fit = pds.distatis(tables_of(name))
    result = stored()["cases"][name]["fits"][0]["result"]
    scores, weights = result["res4Splus"]["F"], result["res4Cmat"]["alpha"]
    assert scores.index.tolist() == fit.scores.index.tolist()
    assert weights.index.tolist() == fit.weights.index.tolist()
    signs = np.sign((scores.to_numpy() * fit.scores.to_numpy()).sum(axis=0))
    partial = np.moveaxis(result["res4Splus"]["PartialF"].to_numpy(), 2, 0).reshape(-1, 3)
    np.testing.assert_allclose(fit.weights, weights, rtol=0, atol=1e-12)
    np.testing.assert_allclose(fit.scores * signs, scores, rtol=0, atol=1e-12)
    np.testing.assert_allclose(fit.partial_scores * signs, partial, rtol=0, atol=1e-12)


@pytest.mark.parametrize("grouped", [False, True])
def test_the_installed_distatisr_gives_the_stored_results_again(distatisr, grouped):
    if grouped and distatisr.eval("packageVersion('DistatisR') < '1.1.2'"):
        pytest.skip("groups need DistatisR 1.1.2")
    worst = distatisr.eval(
        """local({
          source(script, local = TRUE)
          # Cross-products of the scores are free of the axes' signs.
          numbers <- function(x) with(c(x$res4Cmat[c("C", "alpha")], x$res4Splus), list(
            C, alpha, SCP, Splus, eigValues, tcrossprod(F), tcrossprod(PartialF[, , 1], F)
          ))
          gap <- function(a, b) max(abs(a - b)) / max(abs(b))
          cases <- unname(readRDS(path)$cases)
          unlist(lapply(cases, function(case) lapply(case$fits, function(fit) {
            if (is.null(fit$options$groups) == grouped) return(NULL)
            again <- derive(case$input, fit$options)
            setNames(max(mapply(gap, numbers(again), numbers(fit$result))), fit$options[[1]])
          })))
        })""",
        script=shipped("r_reference") / "store_fit.R",
        path=PATH,
        grouped=grouped,
    )
    assert len(worst) == 8 * len(CASES)
    assert (worst <= np.where(worst.index == "nuclear", 1e-6, 1e-10)).all()
