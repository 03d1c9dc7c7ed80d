"""Plain Euclidean distances are refused until the user chooses, and nothing else is."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import pydistatis as pds
from benchmarks.studies import euclidean_cube, random_sorts, without_items

seeds = st.integers(0, 2**32)
SAVED = {
    "exact": lambda x: x,
    "float32": lambda x: x.astype(np.float32),
    "4 decimals": lambda x: x.round(4),
    "2 decimals": lambda x: x.round(2),
    "3 significant digits": lambda x: np.vectorize(lambda d: float(f"{d:.3g}"))(x),
    "whole millimetres": lambda x: (100 * x).round().astype(int),
    "tiny units": lambda x: x * 1e-80,
    "triangle": lambda x: np.where(np.tri(x.shape[1], k=-1), x, np.nan),
}


@pytest.mark.parametrize("saved", SAVED)
@given(seeds, st.sampled_from([8, 12, 60]), st.integers(1, 3))
def test_plain_distances_are_refused_with_both_remedies(saved, seed, n, dimensions):
    cube = SAVED[saved](np.sqrt(euclidean_cube(n, 5, dimensions, seed=seed)))
    with pytest.raises(pds.InputError, match=r"plain Euclidean.*square=True.*square=False"):
        pds.Tables.from_distances(cube)


def test_the_remedies_give_the_plane_and_distatisrs_bent_map():
    points = np.random.default_rng(0).normal(size=(12, 2))
    tables = [pdist(points), 2 * pdist(points)]
    with pytest.raises(pds.InputError, match="lie in 2 dimensions"):
        pds.distatis(tables)
    with pytest.raises(pds.InputError, match="lie in 2 dimensions"):
        pds.classical_scaling(tables[0])
    assert pds.distatis(tables, square=True).explained.sum() == pytest.approx(1)
    assert pds.distatis(tables, square=False).explained["dim3"] > 0.05


def test_gaps_and_an_empty_first_table_do_not_hide_them():
    cube = np.sqrt(euclidean_cube(12, 8, 2))
    cube[0] = 0
    with pytest.raises(pds.InputError, match="plain Euclidean"):
        pds.Tables.from_distances(without_items(cube, 0.3, np.random.default_rng(0)))


OTHERS = {
    "squared": lambda rng, n: pdist(rng.normal(size=(n, rng.integers(1, 30)))) ** 2,
    "squared, rounded": lambda rng, n: (pdist(rng.normal(size=(n, 2))) ** 2).round(),
    "squared, two tight clusters": lambda rng, n: (
        pdist(np.arange(n)[:, None] % 2 + rng.normal(size=(n, 2)) / 500) ** 2
    ).round(2),
    "ratings": lambda rng, n: rng.integers(1, 10, n * (n - 1) // 2),
    "noisy judgements": lambda rng, n: (
        pdist(rng.normal(size=(n, 2))) * rng.lognormal(0, 0.1, n * (n - 1) // 2)
    ),
    "correlation distances": lambda rng, n: pdist(rng.normal(size=(n, 40)), "correlation").round(2),
    "many dimensions": lambda rng, n: pdist(rng.normal(size=(n, 200))),
    "0/1 sort": lambda rng, n: pdist(rng.integers(4, size=(n, 1))) > 0,
    "chi-square sort": lambda rng, n: pds.Tables.from_sorting(
        random_sorts(n, 1, 6, rng.integers(99)), "chi2"
    ).to_cube()[0],
}


@pytest.mark.parametrize("name", OTHERS)
@given(seeds, st.sampled_from([4, 5, 6, 9, 30]))
def test_everything_else_enters_as_it_is(name, seed, n):
    table = OTHERS[name](np.random.default_rng(seed), n)
    assert pds.Tables.from_distances([table]).options["square"] is False
