"""Cross-checks agree where they should, and name the stage and the cause where they do not."""

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from benchmarks.studies import euclidean_cube, random_sorts
from pydistatis import rbridge
from pydistatis._shipped import shipped

FACES = pds.datasets.load_faces()
BEERS = pds.datasets.load_beers()
RNG = np.random.default_rng(0)
SIGNALS = RNG.normal(size=(7, 12)) + RNG.normal(size=(4, 7, 12))
COVARIANCES = SIGNALS @ SIGNALS.mT
KINDS = {
    "faces": FACES,
    "beers": BEERS,
    "chi2": pds.Tables.from_sorting(BEERS.frame.map("group {}".format), "chi2"),
    "squared": pds.Tables.from_distances(euclidean_cube(9, 5, shared=1), square=True),
    "uncentred": pds.Tables.from_covariances(COVARIANCES, center=False),
    "ranks": pds.Tables.from_ranks(SIGNALS[0]),
    "blocks": pds.Tables.from_blocks(dict(zip("zyxw", SIGNALS, strict=True)), scale=True),
}
ANGLES = np.arange(8) * np.pi / 4
# A regular octagon, whose unsquared distances have their eigenvalues in tied pairs.
OCTAGON = np.abs(2 * np.sin((ANGLES[:, None] - ANGLES) / 2))
OPPOSED = pds.Tables.from_covariances([*COVARIANCES, 10 * np.eye(7) - COVARIANCES[0]])
ONE_GROUP = pds.Tables.from_sorting(BEERS.frame.assign(Lazy=1))


@pytest.fixture(params=["base", pytest.param("DistatisR", marks=pytest.mark.live_distatisr)])
def check(request, r):
    return lambda tables, **options: rbridge.crosscheck(tables, request.param, session=r, **options)


@pytest.fixture
def base_result(r):
    """Run r_reference on the faces, after some R code has changed `cube`."""

    def run(change="", **options):
        return r.eval(
            f"local({{source(script, TRUE); {change}\n"
            "do.call(distatis_reference, c(list(cube), options))})",
            script=shipped("r_reference") / "distatis.R",
            cube=FACES,
            options=options,
        )

    return run


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("normalization", ["mfa", "sumpca", "nuclear", "none"])
def test_python_and_r_agree(check, kind, normalization):
    for similarity in ("rv", "scalar"):
        report = check(KINDS[kind], normalization=normalization, similarity=similarity)
        assert report.ok, report
        assert {"normalising", "rv", "weights", "scores", "partial scores"} <= {*report.table.index}
        assert ("distances" in report.table.index) == (KINDS[kind].frame is not None)


def test_frobenius_is_checked_in_base_r_and_refused_for_distatisr(r):
    options = {"normalization": "frobenius", "session": r}
    beers = pds.datasets.load_beers()
    assert pds.rbridge.crosscheck(beers, reference="base", bootstrap=5, **options).ok
    with pytest.raises(pds.InputError, match=r"no Frobenius.*reference='base'"):
        pds.rbridge.crosscheck(beers, **options)


@pytest.mark.parametrize("n_components", [1, 2, 3, None, 50])
def test_tied_axes_are_compared_as_subspaces(check, n_components):
    report = check([OCTAGON, OCTAGON**1.5, OCTAGON**0.5], n_components=n_components)
    assert report.ok, report
    assert "compared as subspaces" in " ".join(report.notes)


def test_more_tables_than_pairs_of_items(check):
    assert check(pds.Tables.from_sorting(random_sorts(5, 40, 3))).ok


@pytest.mark.parametrize("kind", ["faces", "beers"])
def test_the_bootstraps_follow_r_draw_for_draw(check, r, kind):
    before = r.eval("set.seed(3); .Random.seed")
    report = check(KINDS[kind], bootstrap=20, seed=-7)
    assert report.ok, report
    assert report.table.index[-2:].tolist() == ["partial bootstrap", "compromise bootstrap"]
    assert r.eval("identical(.Random.seed, before)", before=before)


def test_groups(r):
    groups = pds.datasets.load_beer_assessors()
    assert rbridge.crosscheck(BEERS, "base", session=r, groups=groups).ok


def test_distatisr_takes_groups_or_is_said_to_be_too_old(distatisr):
    options = {"session": distatisr, "groups": pds.datasets.load_beer_assessors()}
    if distatisr.eval("packageVersion('DistatisR') >= '1.1.2'"):
        assert rbridge.crosscheck(BEERS, **options).ok
    else:
        with pytest.raises(rbridge.RUnavailableError, match=r"from version 1\.1\.2"):
            rbridge.crosscheck(BEERS, **options)


@pytest.mark.parametrize("tables", [OPPOSED, ONE_GROUP])
def test_the_base_reference_also_drops_useless_tables(r, tables):
    with pytest.warns(pds.DistatisWarning, match="Weight 0"):
        report = rbridge.crosscheck(tables, "base", session=r)
    assert report.ok, report


@pytest.mark.parametrize(
    ("change", "options", "stage", "cause"),
    [
        ("cube <- cube^2", {}, "centring", "R analysed the squares"),
        ("cube <- sqrt(cube)", {}, "centring", "R analysed the square roots"),
        ("", {"normalization": "sumpca"}, "normalising", "normalization='sumpca'"),
        ("", {"similarity": "scalar"}, "rv", "similarity='scalar'"),
        ("cube <- cube^2", {"normalization": "none"}, "centring", "squares.*'none'"),
        ("cube <- cube * 6 / 5", {}, "centring", r"times n/\(n-1\)"),
        ("cube <- cube * 5 / 6", {}, "centring", r"divided by n/\(n-1\)"),
        ("cube <- cube * sqrt(1.2)", {}, "centring", r"square root of n/\(n-1\)"),
        ("cube <- cube * 7", {}, "centring", "times 7"),
        ("cube[] <- cube[6:1, 6:1, ]", {}, "centring", "Label order.*item"),
        ("cube[, , 2] <- cube[6:1, 6:1, 2]", {}, "centring", "Label order.*item"),
        ("cube[] <- cube[, , 4:1]", {}, "centring", "Label order.*table"),
        ("cube[1, 2, 3] <- cube[2, 1, 3] <- 9", {}, "centring", "other data for table 'Ratings'"),
        ("cube[1, 3, 1] <- 0.148", {}, "centring", "not symmetric"),
        ("cube <- cube[-1, -1, ]", {}, "labels", "R has 5 items and Python has 6"),
        ("dimnames(cube)[[3]][1] <- 'X'", {}, "labels", "tables have other labels"),
    ],
)
def test_a_planted_cause_is_named(base_result, change, options, stage, cause):
    report = rbridge.compare(pds.distatis(FACES), base_result(change, **options))
    assert (report.ok, report.first_difference) == (False, stage)
    assert pd.Series([report.cause]).str.contains(cause).all(), report
    assert f"first differ at: {stage}" in str(report)


def test_the_same_labels_in_another_order_agree(base_result):
    report = rbridge.compare(pds.distatis(FACES), base_result("cube <- cube[6:1, 6:1, 4:1]"))
    assert report.ok
    assert len(report.notes) == 2


@pytest.mark.parametrize("item", ["M1", "M3"])
def test_a_wrong_sign_in_one_row_is_caught(base_result, item):
    fit, result = pds.distatis(FACES), base_result()
    result["scores"].loc[item] *= -1
    report = rbridge.compare(fit, result)
    assert report.table.index[~report.table["ok"]].tolist() == ["scores"]
    assert f"sign differs for item '{item}' alone" in report.cause


def test_an_axis_may_flip_only_together_with_its_partial_scores(base_result):
    fit, result = pds.distatis(FACES), base_result()
    result["scores"][1] *= -1
    assert rbridge.compare(fit, result).first_difference == "partial scores"
    result["partial_scores"][:, 1] *= -1
    assert rbridge.compare(fit, result).ok


def test_scaled_rotated_nudged_or_missing_scores_are_caught(base_result):
    fit, result = pds.distatis(FACES), dict(base_result())
    scores = result["scores"]
    turn = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]])
    for wrong in (scores * 1.2**0.5, scores @ turn, scores + 1e-8, scores.mask(scores > 0.7)):
        assert rbridge.compare(fit, result | {"scores": wrong}).first_difference == "scores"
    assert "root of n/(n-1)" in rbridge.compare(fit, result | {"scores": scores * 1.2**0.5}).cause


@pytest.mark.parametrize(
    ("tables", "code", "cause"),
    [
        (FACES, "distatis(x, Norm = 'mfa')", "does not know Norm = 'mfa'"),
        (FACES, "distatis(x[, c(2, 1, 3:6), ])", "rows and columns have their labels in different"),
        (pds.Tables.from_covariances(COVARIANCES), "distatis(x)", "similarities as distances"),
    ],
)
def test_distatisr_misreading_its_input_is_named(distatisr, tables, code, cause):
    report = rbridge.compare(pds.distatis(tables), distatisr.eval(f"DistatisR::{code}", x=tables))
    assert cause in report.cause
    assert "on purpose" in report.cause


def test_distatisr_misassigning_blocks_is_named(distatisr):
    widths = 2, 3, 4
    blocks = {name: SIGNALS[k, :, : widths[k]] for k, name in enumerate("cab")}
    result = distatisr.eval(
        "DistatisR::distatis(DistatisR::list2CubeOfCovDis(x, judges)$cubeOfDistance)",
        x=np.hstack(list(blocks.values())),
        judges=np.repeat(list(blocks), widths),
    )
    report = rbridge.compare(pds.distatis(pds.Tables.from_blocks(blocks, scale=True)), result)
    assert "not in alphabetical order" in report.cause


@pytest.mark.filterwarnings("ignore:Weight 0")
@pytest.mark.parametrize(
    ("tables", "options", "stage", "words"),
    [
        (OPPOSED, {}, "table scores", "opposed to the consensus (4)"),
        (ONE_GROUP, {}, "normalising", "one group ('Lazy')"),
        (
            pds.Tables.from_covariances(COVARIANCES),
            {"normalization": "none"},
            "normalising",
            "halves",
        ),
        (KINDS["squared"], {}, None, "negative eigenvalues"),
        (FACES, {"n_components": 1}, None, "cannot keep one axis"),
    ],
)
def test_differences_on_purpose_are_named(distatisr, tables, options, stage, words):
    report = rbridge.crosscheck(tables, session=distatisr, **options)
    assert report.first_difference == stage
    explanation = report.cause or " ".join(report.notes)
    assert words in explanation
    assert "on purpose" in explanation


def test_compact_results_and_axes_beyond_the_rank(distatisr):
    fit = pds.distatis(FACES, None)
    compact = rbridge.compare(fit, distatisr.call("DistatisR::distatis", FACES, compact=True))
    assert compact.ok
    assert compact.table.index.tolist() == ["weights", "compromise"]
    noisy = rbridge.compare(fit, distatisr.call("DistatisR::distatis", FACES, nfact2keep=6))
    assert noisy.ok
    assert "more axes than the rank" in noisy.notes[0]


def test_distatisrs_data_sets_agree(distatisr):
    def load(name):
        return distatisr.data(name, package="DistatisR")

    np.testing.assert_allclose(
        np.moveaxis(load("DistAlgo").data, 2, 0), FACES.to_cube(), atol=1e-15
    )
    sorts = [load("SortingBeer"), load("SortingSpice"), load("amariSorting")["Sorting"]]
    sorts += [load("multiculturalSortingSpices")["sortAll"]]
    sorts += [load("sortingWines")["freeSortExperts"]]
    sheets = load("BeersProjectiveMapping")["ProjectiveMapping"]
    napping = pds.Tables.from_blocks(
        [sheets.iloc[:, k : k + 2] for k in range(0, sheets.shape[1], 2)]
    )
    blind = load("beersBlindSorting")["EV"]["cubeOfDistance"]
    for tables in (load("DistAlgo"), blind, napping, *map(pds.Tables.from_sorting, sorts)):
        report = rbridge.crosscheck(tables, session=distatisr)
        assert report.ok, report


@pytest.mark.parametrize("name", ["eurodist", "UScitiesD"])
def test_one_table_is_cmdscale(r, name):
    distances = r.data(name)
    tables = pds.Tables.from_distances([distances], square=True)
    fit = pds.distatis(tables, 2, normalization="none")
    expected = r.call("cmdscale", distances, k=2, eig=True)
    result = {"compromise": None, "scores": expected["points"], "eigenvalues": expected["eig"]}
    report = rbridge.compare(fit, result, tolerance=1e-12)
    assert report.ok, report
    assert report.table.index.tolist() == ["eigenvalues", "scores"]
    assert rbridge.crosscheck(tables, "base", session=r).ok


def test_rs_own_data_sets_agree(r):
    for tables in (
        pds.Tables.from_ranks(r.data("USJudgeRatings")),
        pds.Tables.from_sorting(r.data("mtcars")[["cyl", "vs", "am", "gear", "carb"]]),
        pds.Tables.from_covariances(
            r.eval("sapply(split(iris[-5], iris[5]), cov, simplify = 'array')")
        ),
    ):
        report = rbridge.crosscheck(tables, "base", session=r)
        assert report.ok, report


def test_nothing_that_is_passed_goes_unchecked_in_silence():
    fit = pds.distatis(FACES)
    right = {"compromise": fit.compromise}
    assert rbridge.compare(fit, right | {"F": fit.scores}).ok
    assert rbridge.compare(fit, right | {"F": fit.scores * 2}).first_difference == "scores"
    assert "'mine'" in str(rbridge.compare(fit, right | {"mine": 3}))


def test_bad_arguments_are_refused_before_r_starts():
    fit = pds.distatis(FACES)
    for options in ({"reference": "SAS"}, {"bootstrap": -1}, {"seed": 2**31}, {"tolerance": 0}):
        with pytest.raises(pds.InputError, match=next(iter(options))):
            rbridge.crosscheck(FACES, **options)
    for result in (3, {"F": 1}, {"res4Splus": {}}, {"compromise": "text"}):
        with pytest.raises(pds.InputError):
            rbridge.compare(fit, result)


def test_incomplete_tables_are_refused(tmp_path):
    tables = pds.Tables.from_sorting(BEERS.frame.mask(np.eye(8, 10, dtype=bool)))
    with pytest.raises(pds.InputError, match="R cannot fit incomplete data"):
        rbridge.crosscheck(tables)
    with pytest.raises(pds.InputError, match="R cannot fit incomplete data"):
        rbridge.save_rds(tables, tmp_path / "tables.rds")
