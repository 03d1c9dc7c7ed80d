"""Segments against ClustBlock, and the item tree against hclust: stored, and live."""

from pathlib import Path

import numpy as np
import pytest

import pydistatis as pds
from pydistatis._shipped import shipped
from pydistatis.core.trees import cut
from pydistatis.rvalues import read_r
from tests.oracle import assert_close, axis_signs

STORED = read_r(Path(__file__).with_name("segments.rds"))["segments"]
LAYERS = ["stored", pytest.param("live", marks=pytest.mark.live_r)]
# ClustBlock prints percentages to one decimal, and coordinates to three.
PERCENT, COORDINATE = 0.05 + 1e-9, 0.0005 + 1e-9


def derive(r, call, **arguments):
    script = shipped("r_reference") / "store_segments.R"
    return r.eval(f"local({{source(script, local = TRUE); {call}}})", script=script, **arguments)


@pytest.fixture(scope="module", params=LAYERS)
def layer(request):
    return request.param


@pytest.fixture(scope="module", params=list(STORED["input"]))
def case(request, layer):
    panel, is_sort = STORED["input"][request.param], "sort" in request.param
    tables = pds.Tables.from_sorting(panel, "chi2") if is_sort else pds.Tables.from_napping(panel)
    fit = pds.distatis(tables, 2, "frobenius")
    if layer == "stored":
        return fit, STORED["results"][request.param]
    r = request.getfixturevalue("r")
    if not r.eval("requireNamespace('ClustBlock', quietly = TRUE)"):
        pytest.skip("needs ClustBlock, which this R does not have")
    return fit, derive(r, "derive_segments(panel, is_sort)", panel=panel, is_sort=is_sort)


def test_the_hierarchy_is_clustblocks(case):
    fit, theirs = case[0], case[1]["kept"]
    ours = pds.segment(fit, 2)
    assert np.abs(np.sort(ours.linkage[:, 2]) - theirs["heights"]).max() < 1e-10
    for count, labels in enumerate(np.asarray(theirs["cuts"]).T, 1):
        assert (cut(ours.linkage, count) + 1).tolist() == labels.tolist()
    assert ours.n_if_split == theirs["recommended"]


@pytest.mark.parametrize("set_aside", [False, True])
def test_partitions_homogeneities_and_maps_are_clustblocks(case, set_aside):
    fit, results = case
    partitions = results["aside" if set_aside else "kept"]["partitions"].values()
    for count, theirs in enumerate(partitions, 1):
        ours = pds.segment(fit, count, set_aside)
        assert ours.labels.tolist() == list(theirs["labels"])
        assert ours.threshold == pytest.approx(theirs["threshold"], abs=1e-10)
        percent = [*theirs["percent"][:count], *theirs["percent"][-2:]]
        shares = [*ours.homogeneity, ours.overall_homogeneity, fit.quality]
        assert 100 * np.array(shares) == pytest.approx(percent, abs=PERCENT)
        for own, weights, places in zip(
            ours.fits.values(), theirs["weights"].values(), theirs["maps"].values(), strict=True
        ):
            # Their weights have a sum of squares of 1, and ours a sum of 1.
            total = np.sum(weights)
            assert_close(own.weights * total, np.atleast_1d(weights))
            if np.diff(own.spectrum[:3]).max() < -1e-6:  # A sort or two have tied axes.
                scores, places = own.scores.to_numpy() * total**0.5, np.asarray(places)
                assert np.abs(scores * axis_signs(scores, places) - places).max() < COORDINATE


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
def test_the_item_tree_is_hclusts(request, layer, method):
    fit = pds.distatis(pds.Tables.from_sorting(STORED["input"]["two_sorts"]))
    trees = STORED["trees"]
    if layer == "live":
        r = request.getfixturevalue("r")
        trees = derive(r, "derive_trees(distances)", distances=fit.distances**0.5)
    tree = pds.item_tree(fit, method, n_resamples=1)
    assert_close(tree.linkage[:, 2], trees[method]["heights"])
    for count, groups in enumerate(np.asarray(trees[method]["cuts"]).T, 1):
        assert tree.cut(count).tolist() == groups.tolist()
