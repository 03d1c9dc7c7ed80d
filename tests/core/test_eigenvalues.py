import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pydistatis.core.eigen import largest_eigenvalues, power_iteration
from pydistatis.core.krylov import block_lanczos
from pydistatis.core.linalg import descending_eigh
from tests.oracle import assert_close, centre

SPECTRA = {
    "flat": lambda n: np.linspace(1, 0.9, n),
    "tied": lambda n: np.where(np.arange(n) < 4, 1, 0.5),
    "nearly tied": lambda n: np.r_[1, 1 - 1e-8, np.linspace(0.5, 0, n - 2)],
    "mostly negative": lambda n: np.r_[1, np.linspace(0.2, -30, n - 1)],
    "rank one": lambda n: np.eye(n)[0],
    "identity": np.ones,
}


def with_spectrum(spectrum, count, seed):
    n = len(spectrum)
    vectors = np.linalg.qr(np.random.default_rng(seed).normal(size=(count, n, n)))[0]
    return vectors * spectrum @ vectors.mT


@pytest.mark.parametrize("name", SPECTRA)
@given(
    st.sampled_from([5, 16, 44, 45, 90]),
    st.sampled_from([1, 17]),
    st.booleans(),
    st.integers(0, 99),
)
def test_the_largest_eigenvalue_of_awkward_spectra(name, n, count, center, seed):
    cells = -2 * with_spectrum(SPECTRA[name](n), count, seed) + 7 * center
    spectra = np.linalg.eigvalsh(-(centre(cells) if center else cells) / 2)
    error = np.abs(largest_eigenvalues(cells, -0.5, center) - spectra[:, -1])
    assert error.max() < 1e-10 * max(spectra.max(), 0.01)


@pytest.mark.parametrize("constant", [0, 1e2, 1e4])
@pytest.mark.parametrize("rank", [1, 3, 8, 30])
def test_a_table_that_ran_out_of_directions_waits_for_the_rest_unharmed(rank, constant):
    spectra = np.r_[np.linspace(1, 0.01, rank), np.zeros(70 - rank)], np.linspace(1, 0.9, 70)
    cells = np.concatenate([with_spectrum(spectrum, 10, 0) for spectrum in spectra])
    expected = np.linalg.eigvalsh(centre(cells))[:, -1]
    assert np.abs(largest_eigenvalues(cells + constant, 1, True) / expected - 1).max() < 1e-10


def test_easy_and_hard_tables_can_share_a_block():
    cells = np.concatenate(
        [with_spectrum(make(60), 1, 0) for make in SPECTRA.values()] + [np.zeros((30, 60, 60))]
    )
    assert_close(largest_eigenvalues(cells), [1] * len(SPECTRA) + [0] * 30)


@pytest.mark.parametrize("name", ["flat", "tied", "rank one"])
def test_block_lanczos_survives_restarts_ties_and_low_rank(name):
    matrix = with_spectrum(SPECTRA[name](200), 1, 0)[0]
    start = np.random.default_rng(0).normal(size=(5, 200))
    values, vectors = block_lanczos(lambda rows: (rows @ matrix, rows), start, 2)
    assert_close(values, SPECTRA[name](200)[:2])
    assert_close(vectors @ matrix, values[:, None] * vectors)


def test_power_iteration_solves_each_operator_and_names_those_it_could_not():
    spectra = [SPECTRA[name](12) for name in ("rank one", "tied", "nearly tied")]
    matrices = np.concatenate([with_spectrum(3 * spectrum, 1, 0) for spectrum in spectra])
    values, vectors, unsolved = power_iteration(
        lambda rows, some: np.matvec(some, rows), matrices, np.ones((3, 12)), 1e-12, most_rounds=80
    )
    assert unsolved.tolist() == [2]
    assert_close(values[:2], [3, 3])
    assert_close(np.matvec(matrices, vectors)[:2], 3 * vectors[:2])


def test_a_subset_may_cut_through_tied_eigenvalues():
    matrix = np.eye(300) - 1 / 300
    values, vectors = descending_eigh(matrix, 3)
    assert_close(values[:3], [1, 1, 1])
    assert_close(matrix @ vectors[:, :3], vectors[:, :3])
