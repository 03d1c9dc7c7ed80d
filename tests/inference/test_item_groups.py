import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from benchmarks.attributes import fit_blocks, ratings
from tests.oracle import assert_close

FIT = pds.distatis(pds.datasets.load_beers())
BOOT = pds.bootstrap(FIT, 100, rng=0)
SEXES = pds.datasets.load_beer_assessors()
STYLES = pd.Series(list("abbaabac"), FIT.tables.items)


def test_scores_and_partial_scores_are_means():
    for source in (FIT, BOOT):
        found = pds.by_item_group(source, STYLES.to_dict(), SEXES)
        assert found.sizes.to_dict() == {"a": 4, "b": 3, "c": 1}
        assert_close(found.scores, FIT.scores.groupby(STYLES).mean())
        women = pds.by_group(FIT, SEXES).partial_scores.loc["f"]
        assert_close(found.partial_scores.loc["f"], women.groupby(STYLES).mean())
    by_table = pds.by_item_group(FIT, STYLES).partial_scores
    assert_close(by_table.loc["J3"], FIT.partial_scores.loc["J3"].groupby(STYLES).mean())
    with pytest.raises(pds.InputError, match="need a bootstrap"):
        pds.by_item_group(FIT, STYLES).ellipses()


def test_regions_come_from_the_means_of_the_replicates():
    found = pds.by_item_group(BOOT, STYLES)
    assert_close(found.regions.scores[:, 0], BOOT.scores[:, STYLES == "a"].mean(axis=1))
    assert_close(found.ellipses()[["x", "y"]], found.scores.iloc[:, :2])
    regions = pds.by_group(BOOT, SEXES)
    own = pds.by_item_group(regions, STYLES).regions.bootstraps["m"].scores
    assert_close(own[:, 1], regions.bootstraps["m"].scores[:, STYLES == "b"].mean(axis=1))


def test_groups_of_one_have_their_items_regions():
    alone = list(FIT.tables.items)
    assert_close(pds.by_item_group(BOOT, alone).intervals(), BOOT.intervals())
    assert_close(
        pds.by_item_group(BOOT, alone, SEXES).ellipses(), pds.by_group(BOOT, SEXES).ellipses()
    )


def test_an_unseen_item_does_not_move_its_groups_mean():
    values = ratings(8, 24, np.random.default_rng(0), noise=1e-3)
    values[:8, :3] = np.nan
    boot = pds.bootstrap(fit_blocks(values, n_components=2), 50, rng=0)
    found = pds.by_item_group(boot, list("aabbbbcc"), np.arange(24) // 8)
    assert found.partial_scores.loc[(0, "a")].isna().all()
    assert found.ellipses().loc[(0, "a")].isna().all()
    assert np.abs(found.partial_scores.loc[(0, "b")] - found.scores.loc["b"]).max() < 0.02
