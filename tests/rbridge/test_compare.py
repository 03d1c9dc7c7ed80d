"""Any two results can be compared, and no wrong one passes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pydistatis as pds
from pydistatis._r_names import make_names
from pydistatis.rbridge import RList, assert_matches, compare, read_r, save_rds

BEERS = pds.datasets.load_beers()
FIT = pds.distatis(BEERS)
SIGNS = np.array([-1, 1, -1])
F = (FIT.scores * SIGNS).set_axis(["Factor 1", "Factor 2", "Factor 3"], axis=1)
ANGLES = np.arange(8) * np.pi / 4
OCTAGON = np.abs(2 * np.sin((ANGLES[:, None] - ANGLES) / 2))
RESULTS = {
    "fit": lambda fit: fit,
    "tables": lambda fit: fit.tables,
    "bootstrap": lambda fit: pds.bootstrap(fit, 8, "partial", rng=0),
    "groups": lambda fit: pds.by_group(fit, list("fmffmmmmfm")),
    "new tables": lambda fit: pds.project_tables(fit, BEERS.frame.iloc[:, :2]),
    "new items": lambda fit: pds.project_items(fit, BEERS.frame.head(2)),
    "scaling": lambda fit: pds.classical_scaling(fit.distances, square=False),
    "consensus": lambda fit: pds.consensus_test(fit, 19, rng=0),
    "dimensions": lambda fit: pds.dimension_test(fit, 199, rng=0),
    "panel size": lambda fit: pds.panel_size(fit),
    "segments": lambda fit: pds.segment(fit, 2, n_resamples=19, rng=0),
    "tree": lambda fit: pds.item_tree(fit, n_resamples=19, rng=0),
    "group test": lambda fit: pds.group_test(fit, list("fmffmmmmfm"), rng=0),
    "covariate": lambda fit: pds.covariate_test(fit, np.arange(10), n_resamples=99, rng=0),
    "group regions": lambda fit: pds.by_group(pds.bootstrap(fit, 30, rng=0), list("fmffmmmmfm")),
    "pairs": lambda fit: pds.pairwise_test(fit, rng=0),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_goes_to_r_and_is_told_from_another(name, tmp_path):
    other = pds.distatis(pds.Tables.from_sorting(BEERS.frame, "chi2"))
    save_rds(RESULTS[name](FIT.align_to(F)), tmp_path / "r.rds")
    assert_matches(RESULTS[name](FIT), tmp_path / "r.rds")
    assert not compare(RESULTS[name](other), tmp_path / "r.rds").ok


def test_results_take_distatisrs_shapes(tmp_path):
    save_rds({name: make(FIT) for name, make in RESULTS.items()}, tmp_path / "r.rds")
    saved = read_r(tmp_path / "r.rds")["r"]
    assert saved["bootstrap"].shape == (8, 3, 8)
    assert saved["groups"]["groupFS"].shape == (8, 3, 2)
    assert saved["new tables"]["Type"].tolist() == ["Active"] * 10 + ["Supplementary"] * 2
    assert list(saved["scaling"])[:2] == ["FactorScores", "eigenvalues"]
    assert 0 < saved["consensus"]["pvalue"] <= 1


def test_every_entry_of_distatisrs_result_is_checked(tmp_path):
    save_rds(FIT, tmp_path / "r.rds")
    saved = read_r(tmp_path / "r.rds")["r"]
    for part in ("res4Cmat", "res4Splus"):
        assert compare(FIT, saved[part]).ok
        for name in set(saved[part]) - {"compact"}:
            wrong = dict(saved[part]) | {name: saved[part][name] * 1.1}
            assert not compare(FIT, wrong).ok, name
            assert not compare(FIT, dict(saved) | {part: wrong}).ok, name


def test_a_bare_part_is_recognised_and_a_stranger_does_not_pass():
    report = compare(FIT, {"C": FIT.rv, "S": FIT.compromise.to_numpy(), "mine": F.to_numpy()})
    assert report.ok
    assert report.table.index.tolist() == ["rv", "compromise (S)", "scores (mine)"]
    assert compare(FIT, F * 2).first_difference == "scores"
    assert "'mine' is no stage" in compare(FIT, {"F": F, "mine": np.eye(9)}).cause
    assert "'sumpca'" in compare(FIT, pds.distatis(BEERS, 2, "sumpca").scores).cause


def test_two_fits_and_a_part_of_another_size():
    assert compare(FIT, FIT.align_to(F)).ok
    assert "R has 5 items" in compare(FIT, F.head()).cause
    assert "Pass the entry" in compare(FIT.scores, {"F": F}).cause
    assert "n/(n-1)" not in compare(FIT, F * 1.1).cause


def test_axes_that_only_r_kept_are_checked_too():
    more = pds.distatis(BEERS, 5).scores
    assert compare(FIT, more).ok
    assert not compare(FIT, more.assign(dim5=more["dim5"] * 2)).ok


def test_axes_false_asks_for_the_very_signs_and_number():
    for ours in (FIT, FIT.scores):
        assert "mirrored" in compare(ours, F, axes=False).cause
    assert compare(FIT.align_to(F), F, axes=False).ok
    assert not compare(pds.distatis(BEERS, 2).align_to(F), F, axes=False).ok


@pytest.mark.parametrize(
    "write",
    [
        lambda path: F.rename_axis(None).to_csv(path),
        lambda path: F.to_csv(path, sep=";", decimal=","),
        lambda path: F.iloc[::-1].to_csv(path, sep="\t", index_label=False),
        lambda path: F.assign(beer=F.index, **{"": ""}).to_csv(path, sep=";", index=False),
        lambda path: path.write_text(F.to_csv().replace(",-", ", \N{MINUS SIGN}") + ",,,", "utf-8"),
        lambda path: F.to_csv(path, sep=" ", index_label=False),
        lambda path: F.to_csv(path, index=False, encoding="utf-8-sig"),
    ],
)
def test_a_csv_of_scores(write, tmp_path):
    write(path := tmp_path / "F.csv")
    assert_matches(FIT, path)
    assert_matches(FIT.scores, str(path))
    assert not compare(FIT.scores.iloc[::-1].set_axis(F.index), path).ok


def test_a_stray_cell_in_a_csv_is_named(tmp_path):
    F.astype(object).mask(F > 0.39, "#N/A!").to_csv(tmp_path / "F.csv")
    with pytest.raises(pds.InputError, match="'#N/A!' among the numbers of column 'Factor"):
        compare(FIT, tmp_path / "F.csv")


def test_a_rounded_table():
    assert "decimals=2" in compare(FIT, F.round(2)).cause
    assert compare(FIT, F.round(2).iloc[:, :2], decimals=2).ok
    assert not compare(FIT, F.round(2) + 0.01, decimals=2).ok
    assert "n/(n-1)" in compare(FIT, (F * (8 / 7) ** 0.5).round(3), decimals=3).cause


def test_labels():
    ours = pd.Series([1.0, 2, 3], [263, "St Landelin", "in"])
    theirs = pd.Series([2.0, 1, 3], ["St.Landelin", "X263", "in."])
    assert "make.names" in compare(ours, theirs).notes[0]
    assert compare(ours, theirs).ok
    assert "Label order" in compare(ours, theirs, match="position").cause
    assert "match='position'" in compare(ours, ours.set_axis(list("abc"))).cause
    assert compare(ours, ours.set_axis(list("abc")), match="position").ok
    assert "Only Python has 'in'" in compare(ours, theirs.iloc[:2]).cause
    coded = pds.distatis(pds.Tables.from_sorting(BEERS.frame.set_axis(range(261, 269))))
    theirs = F.set_axis([f"X{code}" for code in range(261, 269)]).iloc[::-1]
    assert_matches(coded.align_to(theirs), theirs, axes=False)


def test_make_names_is_rs(r):
    labels = ["263", "a b", "a-b", "_x", ".5", ".a", "é t", "if", "", "TRUE", "100%", "a_b"]
    assert make_names(labels) == r.call("make.names", labels, unique=True).tolist()


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [
        (F * 3, "times 3"),
        (F / np.linalg.norm(F, axis=0), "another scale"),
        (F.iloc[:, [1, 0, 2]], "rotated"),
        (F.mul([1, -1, 1, 1, 1, 1, 1, 1], axis=0), "alone"),
        (F.iloc[::-1].set_axis(F.index), "Label order"),
        (F.mask(F > 0.3), "R's values are missing"),
    ],
)
def test_causes_in_bare_scores(theirs, cause):
    with pytest.raises(AssertionError, match=cause.replace(" ", r"\s+")):
        assert_matches(FIT.scores, theirs)


def test_plain_columns_keep_their_signs_and_their_own_units():
    ours = FIT.scores.to_numpy()
    assert "axes=True" in compare(ours, F).cause
    assert compare(ours, F, axes=True).ok
    assert not compare([[1e9, 0.1], [2e9, 0.2]], [[1e9, 0.1], [2e9, 0.3]]).ok
    assert not compare([10**12], [10**12 + 1]).ok
    assert "n = 8" in compare(np.cov(ours.T, ddof=0), np.cov(ours.T)).cause


def test_tied_axes_may_turn_but_others_may_not():
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    tied = pds.distatis([OCTAGON, OCTAGON**1.5], 2, square=False)
    assert compare(2 * tied.scores, 2 * tied.scores @ turn).ok
    boot = pds.bootstrap(tied, 5, "partial", rng=0)
    assert compare(boot, np.moveaxis(boot.scores @ turn, 0, 2)).ok
    groups = pds.by_group(tied, ["a", "b"])
    assert compare(groups, {"groupFS": groups.partial_scores @ turn}).ok
    vectors = (FIT.scores / FIT.eigenvalues**0.5).iloc[:, :2]
    assert not compare(vectors, vectors @ turn).ok


def test_a_bootstraps_axis_flips_in_all_replicates_or_none():
    boot = RESULTS["bootstrap"](FIT)
    theirs = np.moveaxis(boot.scores * SIGNS, 0, 2)
    assert compare(boot, theirs).ok
    assert compare(boot.scores, theirs, axes=True).ok
    theirs[:, 0, 3] *= -1
    assert "replicate 4" in compare(boot, theirs).table["where"].iloc[0]
    assert not compare(boot, theirs).ok


def test_nested_lists_text_and_missing_values():
    frame = pd.DataFrame({"id": ["a", None], "x": [1.5, np.nan]})
    ours = {"a": [1, {"b": "text", "c": frame}], "d": None, "e": [[1, 2], [3, np.inf]]}
    theirs = {"e": np.array([[1, 2], [3, np.inf]]), "d": None}
    inner = {"b": "text", "c": frame}
    assert_matches(ours, theirs | {"a": RList([1.0, inner])})
    for wrong in ({"b": "other"}, {"c": frame.fillna({"x": 0})}, {"extra": 1}, {"c": 1}):
        report = compare(ours, theirs | {"a": RList([1.0, inner | wrong])})
        assert report.first_difference.startswith("a[1]")
    assert not compare(ours, theirs).ok
    assert not compare(ours["e"], None).ok


@given(st.integers(0, 10**6), st.integers(3, 9), st.integers(1, 3))
def test_order_and_signs_never_matter_and_one_cell_always_does(seed, n, k):
    rng = np.random.default_rng(seed)
    columns = [f"dim{axis + 1}" for axis in range(k)]
    ours = pd.DataFrame(rng.normal(size=(n, k)), list("abcdefghi")[:n], columns)
    theirs = (ours * rng.choice([-1, 1], k)).sample(frac=1, random_state=rng)
    assert compare(ours, theirs).ok
    theirs.iloc[rng.integers(n), rng.integers(k)] += 1e-6
    assert not compare(ours, theirs).ok


def test_crosscheck_takes_a_fit(r):
    fit = pds.distatis(BEERS, 2, "sumpca").align_to(F)
    assert pds.rbridge.crosscheck(fit, "base", session=r, bootstrap=5).ok
    with pytest.raises(pds.InputError, match="has its options already"):
        pds.rbridge.crosscheck(fit, normalization="none")


def test_cmdscale(r):
    cities = r.data("eurodist")
    ours = pds.classical_scaling(cities, n_components=2, square=True)
    assert_matches(ours, r.call("cmdscale", cities))
    assert_matches(ours, r.call("cmdscale", cities, eig=True))
