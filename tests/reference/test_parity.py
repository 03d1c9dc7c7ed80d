"""Every DistatisR function besides the fit, against its stored results and against it live."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from pydistatis._shipped import shipped
from pydistatis.rvalues import read_r
from tests.oracle import assert_close, axis_signs

STORED = read_r(Path(__file__).with_name("parity.rds"))["parity"]
INPUT = STORED["input"]
ACTIVE = pds.Tables.from_distances(INPUT["active"], square=False)
FIT = pds.distatis(ACTIVE)
OPTIONS = [(n, s) for n in ("MFA", "SUMPCA", "NUCLEAR", "none") for s in ("rv", "scalar")]


@pytest.fixture(
    scope="module", params=["stored", pytest.param("live", marks=pytest.mark.live_distatisr)]
)
def results(request):
    if request.param == "stored":
        return STORED["results"]
    return request.getfixturevalue("distatisr").eval(
        "local({source(script, local = TRUE); suppressMessages(derive_parity(input))})",
        script=shipped("r_reference") / "store_parity.R",
        input=INPUT,
    )


def tolerance(normalization):
    return 1e-6 if normalization.lower() == "nuclear" else 1e-10


def tables_first(cube):
    return np.moveaxis(np.asarray(cube), 2, 0)


@pytest.mark.parametrize("method", ["partial", "compromise"])
@pytest.mark.parametrize(("normalization", "similarity"), OPTIONS)
def test_bootstraps_match_replicate_for_replicate(results, method, normalization, similarity):
    expected = results["by_option"][normalization][similarity]
    fit = pds.distatis(ACTIVE, normalization=normalization, similarity=similarity)
    boot = pds.bootstrap(fit, 20, method, pds.RRandom(11))
    signs = axis_signs(fit.scores, expected["scores"])
    assert_close(boot.scores * signs, tables_first(expected[method]), tolerance(normalization))


@pytest.mark.parametrize("normalization", ["MFA", "SUMPCA"])
def test_supplementary_tables(results, normalization):
    expected = results["by_option"][normalization]["rv"]
    fit = pds.distatis(ACTIVE, normalization=normalization)
    signs = axis_signs(fit.table_scores, expected["table_scores"])
    theirs = expected["supplementary"].set_index("ID").drop(columns="Type").loc[["X", "Y"]]
    ours = pds.project_tables(fit, INPUT["extra"]).table_scores
    assert ours.index.tolist() == ["X", "Y"]
    assert_close(ours * signs, theirs)


def test_groups(results):
    weights, scores = pds.by_group(FIT, list(INPUT["groups"]))
    assert_close(weights, results["groups"]["groupAlpha"])
    assert weights.index.tolist() == ["a", "b", "c"]
    signs = axis_signs(FIT.scores, results["scores"])
    assert_close(scores * signs, tables_first(results["groups"]["groupFS"]).reshape(-1, 3))


def test_vocabulary(results):
    counts, theirs = (
        pds.count_words(INPUT["texts"], verbatim=True),
        results["words"]["CT.vocabulary"],
    )
    assert sorted(counts.columns) == sorted(theirs.columns)
    assert counts.index.tolist() == theirs.index.tolist()
    assert_close(counts[theirs.columns], theirs)
    each = pds.count_words(INPUT["texts"], verbatim=True, by_assessor=True)[theirs.columns]
    assert_close(each, tables_first(results["words"]["cubeOfVocabulary"]).reshape(each.shape))

    signs = axis_signs(FIT.scores, results["scores"])
    for stretch, name in [(False, "Fvoca.bary"), (True, "Fvoca.normed")]:
        words = pds.project_words(FIT, INPUT["counts"], stretch=stretch)
        assert words.index.tolist() == results["projected_words"][name].index.tolist()
        assert_close(words * signs, results["projected_words"][name])


@pytest.mark.parametrize(
    ("name", "masses"), [("scaling", INPUT["masses"]), ("plain_scaling", None)]
)
def test_classical_scaling(results, name, masses):
    ours, theirs = (
        pds.classical_scaling(INPUT["active"][:, :, 0], masses, square=False),
        results[name],
    )
    # DistatisR can keep the axis that centring removes, with an eigenvalue of round-off.
    assert (np.asarray(theirs["eigenvalues"])[6:] < 1e-14).all()
    scores, values, shares, percent = (
        np.asarray(theirs[part])[..., :6]
        for part in ("FactorScores", "eigenvalues", "Contributions", "percentage")
    )
    assert_close(ours.scores * axis_signs(ours.scores, scores), scores)
    assert_close(ours.eigenvalues, values)
    assert_close(ours.contributions, shares)
    assert_close((100 * ours.explained).round(2), percent)


def test_chi2_distances_and_rv(results):
    distances, masses = pds.chi2_distances(INPUT["counts"])
    assert_close(distances, results["chi2"]["Distance"])
    assert_close(masses, results["chi2"]["masses"])
    assert_close(pds.rv_coefficient(*ACTIVE.cross_products()[:2]), results["rv"])


def test_cubes(results):
    sorts, flat = INPUT["sorts"], INPUT["flat"]
    long = np.concatenate(np.hsplit(flat.to_numpy(), 3))
    blocks = {"A": flat.iloc[:, :4], "B": flat.iloc[:, 4:]}
    ours = {
        "sort": pds.Tables.from_sorting(sorts).to_cube(),
        "chi2": pds.Tables.from_sorting(sorts, "chi2").to_cube(),
        "ranks": pds.Tables.from_ranks(sorts).to_cube(),
        "flat": pds.Tables.from_napping(flat).to_cube(),
        "scaled": pds.Tables.from_napping(flat, scale=True).cross_products("mfa"),
        "long": pds.Tables.from_napping(long, "long", n_assessors=3, scale=True).cross_products(
            "mfa"
        ),
        "blocks": pds.Tables.from_blocks(blocks, scale=True).cross_products("mfa"),
    }
    for name in ("none", "mfa", "sumpca", "nuclear"):
        ours[name] = ACTIVE.cross_products(name)
        assert_close(ours[name][0], results["single"][name], tolerance(name))
    assert set(ours) == set(results["cubes"])
    for name, cube in ours.items():
        assert_close(cube, tables_first(results["cubes"][name]), tolerance(name))


def test_building_blocks(results):
    assert_close(FIT.rv, results["similarities"])
    assert_close(pds.project_tables(FIT, INPUT["extra"]).rv.T, results["rectangular"])
    assert_close(np.tensordot(FIT.weights, ACTIVE.cross_products("mfa"), 1), results["sum"])
    # The forms that docs/coming-from-r.md gives for three one-line helpers.
    y, x = INPUT["masses"], INPUT["counts"]
    assert_close((y - y.mean()) / np.linalg.norm(y - y.mean()), np.ravel(results["scale1"]))
    assert_close(x.mul(y, axis=0), results["ldiag"])
    assert_close(x * pd.Series([1, 2, 3, 4], x.columns), results["rdiag"])


def test_every_export_has_a_python_form_in_the_manual(distatisr):
    page = (Path(__file__).parents[2] / "docs" / "coming-from-r.md").read_text("utf-8")
    exports = distatisr.eval("getNamespaceExports('DistatisR')")
    arguments = distatisr.eval(
        "unlist(lapply(mget(names, asNamespace('DistatisR')), formalArgs))",
        names=exports,
    )
    assert [name for name in [*exports, *arguments] if name not in page] == []


def test_the_chance_level_of_rv_equals_factominers(r):
    if not r.eval("requireNamespace('FactoMineR', quietly = TRUE)"):
        pytest.skip("needs FactoMineR, which this R does not have")
    x, y = INPUT["flat"].iloc[:, :2], INPUT["flat"].iloc[:, 2:]
    fit, theirs = pds.distatis(pds.Tables.from_blocks([x, y])), r.call("FactoMineR::coeffRV", x, y)
    assert_close([fit.rv.iloc[0, 1], fit.rv_chance.iloc[0, 1]], [theirs["rv"], theirs["mean"]])
