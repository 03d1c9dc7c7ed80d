"""Incomplete tables and the consensus test, in little memory and from any storage."""

import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import scipy.special  # noqa: F401 (loaded before any memory is measured)

import pydistatis as pds
from benchmarks.studies import euclidean_cube, without_items
from tests.core.test_storages import STORAGES, mapped
from tests.oracle import assert_close, assert_same_fit


def peak(run):
    """Return what `run` gives, and the most bytes that it had at once."""
    tracemalloc.start()
    try:
        return run(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def with_few_gaps(cube):
    cube[3, 1, 2] = cube[3, 2, 1] = cube[7, 4] = cube[7, :, 4] = np.nan
    return cube


@pytest.fixture(autouse=True)
def _one_thread(monkeypatch):
    monkeypatch.setenv("PYDISTATIS_NUM_THREADS", "1")


STEPS = {
    "bootstrap": lambda fit: pds.bootstrap(fit, 20, rng=0).scores,
    "consensus": lambda fit: pds.consensus_test(fit, 2, 0).null_distribution,
    "pairs": lambda fit: pds.pairwise_test(fit, 19, 0).pairs["pvalue"],
    "axes": lambda fit: pds.dimension_test(fit, 19, 0).pvalues,
    "residuals": lambda fit: fit.residuals.fillna(-1),
}


def test_incomplete_tables_take_under_two_copies():
    cube = without_items(euclidean_cube(50, 1000, shared=1), 0.2, np.random.default_rng(0))
    fit, most = peak(lambda: pds.distatis(cube))
    assert most < cube.nbytes
    for name, step in STEPS.items():
        assert peak(lambda: step(fit))[1] < 2 * cube.nbytes, name  # noqa: B023


@pytest.mark.parametrize("has_gaps", [False, True])
def test_a_cohort_on_disk_is_never_loaded(has_gaps, tmp_path):
    cube = euclidean_cube(40, 3000, shared=1)
    cube = mapped(with_few_gaps(cube) if has_gaps else cube, tmp_path)
    fit, most = peak(lambda: pds.distatis(cube))
    assert most < cube.nbytes / 3
    for name, step in STEPS.items():
        assert peak(lambda: step(fit))[1] < cube.nbytes / 2, name  # noqa: B023


@pytest.mark.parametrize("storage", ["R order", "memory map", "on demand", "dask"])
def test_where_incomplete_tables_are_changes_no_result(storage, tmp_path):
    cube = with_few_gaps(euclidean_cube(26, 210, shared=1))
    people = np.arange(210) // 3
    fit, expected = (
        pds.distatis(pds.Tables.from_distances(x).with_clusters(people))
        for x in (STORAGES[storage](cube, tmp_path), cube)
    )
    assert_same_fit(fit, expected)
    assert_close(fit.rv, expected.rv)
    assert_same_fit(*(pds.distatis(x.tables.drop(0, items=[9])) for x in (fit, expected)))
    for name, step in STEPS.items():
        assert_close(step(fit), step(expected), 1e-5 if name == "consensus" else 1e-9)


@pytest.mark.parametrize("n_items", [11, 48])
def test_the_consensus_test_is_the_same_from_disk(n_items, tmp_path):
    cube = euclidean_cube(n_items, 150_000 // n_items**2, shared=0.1)
    people = np.arange(len(cube)) % 40
    on_disk, held = (
        pds.consensus_test(pds.distatis(x), 39, 0, clusters=people)
        for x in (mapped(cube, tmp_path), cube)
    )
    assert_close(on_disk.null_distribution, held.null_distribution, 1e-5)
    assert_close(on_disk.tables[["rv", "chance"]], held.tables[["rv", "chance"]], 1e-5)
    assert (on_disk.tables["pvalue"] - held.tables["pvalue"]).abs().max() < 0.03


def test_borrowed_incomplete_tables_must_not_change():
    cube = with_few_gaps(euclidean_cube(26, 210, shared=1))
    fit = pds.distatis(cube)
    assert_same_fit(pds.distatis(pickle.loads(pickle.dumps(fit.tables))), fit)
    cube[100, 1, 2] = cube[100, 2, 1] = 99
    for use in fit.tables.to_cube, lambda: fit.tables.drop(0), lambda: pds.consensus_test(fit, 2):
        with pytest.raises(pds.InputError, match="position 100 has changed"):
            use()
