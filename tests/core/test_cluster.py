"""A fit on a Dask cluster of worker processes, on the loopback address."""

import os

import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster

import pydistatis as pds
from benchmarks.studies import euclidean_cube
from tests.oracle import assert_close

N_CHUNKS = 6


# Dask's own sockets and processes are still closing when a killed worker is cleaned up.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_fit_survives_a_worker_that_is_killed_half_way(tmp_path):
    cube = euclidean_cube(30, 600, shared=1)
    np.save(tmp_path / "cube.npy", cube)

    def load(block_id):
        with open(tmp_path / "loads", "a") as log:
            print(os.getpid(), file=log)
        if len((tmp_path / "loads").read_text().split()) > 4 * N_CHUNKS:
            try:
                (tmp_path / "killed").touch(exist_ok=False)
                os._exit(1)
            except FileExistsError:
                pass
        return np.array(np.load(tmp_path / "cube.npy", mmap_mode="r")[100 * block_id[0] :][:100])

    lazy = da.map_blocks(load, chunks=((100,) * N_CHUNKS, 30, 30), meta=np.empty((0, 0, 0)))
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", local_directory=tmp_path, **options) as cluster,
        Client(cluster),
    ):
        fit = pds.distatis(lazy)

    assert (tmp_path / "killed").exists()
    assert str(os.getpid()) not in (tmp_path / "loads").read_text().split()
    expected = pds.distatis(cube)
    assert_close(fit.weights, expected.weights)
    assert_close(fit.partial_scores, expected.partial_scores)
