"""Every way to store tables gives the dense result, in little memory."""

import pickle
import threading
import tracemalloc

import dask.array as da
import h5py
import numpy as np
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

import pydistatis as pds
from benchmarks.harness import extra_memory
from benchmarks.studies import euclidean_cube, random_sorts
from pydistatis.core.storage.sources import SequenceSource
from tests.oracle import assert_close, assert_same_fit, centre, fit_of, plain_distatis

# Few large tables, many small ones, and too many for their similarities to be formed.
SHAPES = [(210, 5), (30, 400), (50, 90), (16, 700), (6, 520)]


class OnDemand:
    """Counts how often each table is loaded."""

    def __init__(self, cube):
        self.cube, self.loads = cube, np.zeros(len(cube), int)

    def __len__(self):
        return len(self.cube)

    def __getitem__(self, k):
        self.loads[k] += 1
        return self.cube[k]


def mapped(cube, folder):
    np.save(folder / "cube.npy", cube)
    return np.load(folder / "cube.npy", mmap_mode="r")


STORAGES = {
    "C order": lambda cube, _: cube,
    "R order": lambda cube, _: cube.T,
    "tables last, C order": lambda cube, _: np.ascontiguousarray(cube.T),
    "Fortran order": lambda cube, _: np.asfortranarray(cube),
    "strided": lambda cube, _: np.repeat(cube, 2, axis=2)[:, :, ::2],
    "float32": lambda cube, _: cube.astype(np.float32),
    "integers": lambda cube, _: cube.astype(np.int32),
    "list": lambda cube, _: list(cube),
    "memory map": mapped,
    "on demand": lambda cube, _: SequenceSource(OnDemand(cube), cube.shape[1], cube.dtype),
    "dask": lambda cube, _: da.from_array(cube, (len(cube) // 3, -1, -1)),
    "dask, cut across tables": lambda cube, _: da.from_array(cube.T, (20, 25, -1)),
}


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("shape", SHAPES)
def test_stacks(storage, shape, tmp_path):
    cube = (100 * np.sqrt(euclidean_cube(*shape, shared=1))).round()
    cube.flags.writeable = False
    fit = pds.distatis(STORAGES[storage](cube, tmp_path), square=False)
    assert_same_fit(fit, plain_distatis(-centre(cube) / 2))


@pytest.mark.parametrize("storage", STORAGES)
def test_every_storage_can_be_cut(storage, tmp_path):
    cube = (100 * np.sqrt(euclidean_cube(40, 300, shared=1))).round()
    tables, items = np.arange(299, 20, -2), np.random.default_rng(0).permutation(40)[:35]
    cut = pds.Tables.from_distances(STORAGES[storage](cube, tmp_path), True).select(tables, items)
    assert (cut.names.tolist(), cut.items.tolist()) == (tables.tolist(), items.tolist())
    expected = plain_distatis(-centre(cube[np.ix_(tables, items, items)] ** 2) / 2)
    assert_same_fit(pds.distatis(cut), expected)


@pytest.mark.parametrize("storage", ["memory map", "on demand", "dask"])
def test_cutting_a_streamed_study_leaves_it_on_disk(storage, tmp_path):
    cube = euclidean_cube(60, 600, shared=1)
    tables = pds.Tables.from_distances(STORAGES[storage](cube, tmp_path))
    tables.drop(1)
    tracemalloc.start()
    cut = tables.drop(0, items=[3])
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert (len(cut), cut.n_items) == (599, 59)
    assert kept < cube.nbytes / 20


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("normalization", "similarity"), [("sumpca", "scalar"), ("nuclear", "rv"), ("none", "scalar")]
)
def test_options_on_large_stacks(shape, normalization, similarity):
    cube = np.sqrt(euclidean_cube(*shape, shared=1)) * 1e35
    lopsided = cube * (1 + np.triu(np.ones(cube.shape[1:])))
    tables = pds.Tables.from_distances(lopsided, square=True, symmetrize=True)
    expected = plain_distatis(-centre((1.5 * cube) ** 2) / 2, normalization, similarity)
    assert_same_fit(pds.distatis(tables, 3, normalization, similarity), expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_constant_part_cancels_no_digits(shape):
    products = (-centre(euclidean_cube(*shape, shared=1)) * 1024).round() / 1024
    products += products.mT.copy()
    assert_same_fit(fit_of("covariances", products + 2**17), plain_distatis(centre(products)))
    uncentred = pds.Tables.from_covariances(products + 3, center=False)
    assert_same_fit(pds.distatis(uncentred), plain_distatis(products + 3))


@settings(max_examples=25)
@given(st.sampled_from([*SHAPES[1:], (9, 12)]), st.sampled_from([3, 25]), st.integers(0, 99))
def test_factors(shape, most_groups, seed):
    sorts = random_sorts(*shape, most_groups, seed)
    apart = sorts.values.T[:, :, None] != sorts.values.T[:, None]
    assert_same_fit(fit_of("sorting", sorts), plain_distatis(-centre(apart * 1.0) / 2), 1e-9)
    rng = np.random.default_rng(seed)
    blocks = [
        rng.normal(size=(shape[0], width)) for width in rng.integers(1, most_groups, shape[1])
    ]
    expected = plain_distatis(centre(np.array([x @ x.T for x in blocks])))
    assert_same_fit(fit_of("blocks", blocks), expected, 1e-9)


@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_giving_back_a_maps_pages_loses_no_change(mode, tmp_path, monkeypatch):
    monkeypatch.setattr("pydistatis.core.storage.sources._RESIDENT_BYTES", 0)
    cube = euclidean_cube(40, 600, shared=1)
    np.save(tmp_path / "cube.npy", cube)
    stored = np.load(tmp_path / "cube.npy", mmap_mode=mode)
    if mode != "r":
        stored[3] = cube[3] = cube[4]
    assert_same_fit(pds.distatis(stored[1:]), pds.distatis(cube[1:]))


def test_zarr_and_hdf5(tmp_path):
    cube = euclidean_cube(30, 200, shared=1)
    with h5py.File(tmp_path / "cube.h5", "w") as file:
        for stored in (
            file.create_dataset("cube", data=cube),
            zarr.create_array(tmp_path / "cube.zarr", data=cube, chunks=(50, 30, 30)),
        ):
            assert_same_fit(pds.distatis(stored), pds.distatis(cube))


def test_many_tables_need_no_tables_by_tables_matrix():
    cube = euclidean_cube(12, 4000, shared=1)

    def analyse():
        fit = pds.distatis(cube)
        return str(fit), fit.table_map(), fit.residuals, pds.bootstrap(fit, 20, rng=0), fit

    *_, fit = analyse()
    assert "matrix" not in vars(fit.solution.similarity)
    assert extra_memory(analyse) < 8 * 4000**2 / 10
    assert_close(fit.table_map()[0], fit.table_scores.iloc[:, :2], 1e-9)
    assert fit.table_eigenvalues.iloc[0] / 4000 == pytest.approx(fit.quality)


def test_a_streamed_fit_takes_few_passes():
    source = OnDemand(euclidean_cube(40, 600, shared=1))
    pds.distatis(SequenceSource(source, 40, np.dtype(float)), square=False)
    assert source.loads.max() <= 10


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_large_fit_allocates_under_a_quarter_of_its_input(dtype):
    cube = euclidean_cube(220, 200).astype(dtype)
    pds.distatis(cube)
    assert extra_memory(lambda: pds.distatis(cube)) < cube.nbytes / 4


def test_sorts_never_become_a_cube():
    sorts = random_sorts(300, 200)
    fit_of("sorting", sorts)
    assert extra_memory(lambda: fit_of("sorting", sorts)) < 8 * 200 * 300**2 / 8


@pytest.mark.parametrize("change", ["one pair", "swapped items", "swapped tables"])
def test_changing_a_borrowed_array_is_caught(change):
    cube = euclidean_cube(20, 600)
    fit = pds.distatis(cube)
    scores, stored = fit.partial_scores, pickle.dumps(fit)
    if change == "one pair":
        cube[7, [1, 2], [2, 1]] += 1e-6
    elif change == "swapped items":
        cube[7] = cube[7, ::-1, ::-1].copy()
    else:
        cube[[7, 8]] = cube[[8, 7]]
    for late in (
        lambda: fit.rv,
        lambda: pds.bootstrap(fit, 5),
        lambda: pds.distatis(fit.tables),
        lambda: fit.tables.select([7, 8], range(5)),
    ):
        with pytest.raises(pds.InputError, match="position 7 has changed"):
            late()
    assert fit.partial_scores.equals(scores)
    assert pickle.loads(stored).rv.shape == (600, 600)


def test_a_small_array_is_copied():
    cube = euclidean_cube(6, 4)
    tables, original = pds.Tables.from_distances(cube), cube.copy()
    cube[:] = 0
    assert_same_fit(pds.distatis(tables), pds.distatis(original))
    assert_close(tables.to_cube(), original)


def test_concurrent_fits_agree_and_restore_the_blas_threads():
    cube, fits = euclidean_cube(60, 80), []
    expected, before = pds.distatis(cube), threadpool_info()
    threads = [threading.Thread(target=lambda: fits.append(pds.distatis(cube))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [fit.scores.equals(expected.scores) for fit in fits] == [True] * 4
    assert threadpool_info() == before
