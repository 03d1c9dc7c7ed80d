import numpy as np
import pytest

import pydistatis as pds
from benchmarks.studies import euclidean_cube, random_sorts, structured_sorts, without_items
from tests.oracle import fit_of

POSITIONS = np.random.default_rng(0).normal(size=(12, 2))


def structure(sorts):
    """Return a panel's mean table, without the part that random sorts have too."""
    mean = pds.Tables.from_sorting(sorts).cross_products("mfa").mean(axis=0)
    return mean - mean.trace() * (np.eye(12) - 1 / 12) / 11


@pytest.mark.parametrize("missing", [0, 0.25])
def test_the_size_that_is_needed_reaches_the_target(missing):
    rng = np.random.default_rng(1)

    def panel(count):
        return without_items(structured_sorts(POSITIONS, count, 0.8, rng), missing, rng)

    truth = structure(structured_sorts(POSITIONS, 4000, 0.8, rng))
    size = pds.panel_size(fit_of("sorting", panel(600)), target=0.9)
    reached = [pds.rv_coefficient(structure(panel(size.n_needed)), truth) for _ in range(60)]
    assert size.expected_rv(size.n_needed) >= 0.9 > size.expected_rv(size.n_needed - 1)
    assert np.mean(reached) == pytest.approx(0.9, abs=0.02)


def test_the_interval_holds_the_populations_size():
    rng = np.random.default_rng(2)
    sizes = [
        pds.panel_size(fit_of("sorting", structured_sorts(POSITIONS, count, 0.6, rng)))
        for count in [4000] + [25] * 200
    ]
    truth = sizes.pop(0).signal
    covered = [low <= truth <= high for low, high in (x.signal_interval for x in sizes)]
    assert 0.9 <= np.mean(covered) <= 0.99


def test_noise_gets_no_size_however_many_tables_there_are():
    sizes = [pds.panel_size(fit_of("sorting", random_sorts(12, 80, seed=k))) for k in range(40)]
    assert sum(size.n_needed is not None for size in sizes) <= 3
    assert not any(size.is_enough for size in sizes)
    assert "no panel size can be given" in str(sizes[0])


def test_one_persons_tables_count_once():
    cube = euclidean_cube(10, 8, shared=1)
    twice = pds.Tables.from_distances(np.repeat(cube, 2, axis=0)).with_clusters(np.arange(16) // 2)
    once = pds.panel_size(pds.distatis(cube))
    assert str(pds.panel_size(pds.distatis(twice))) == str(once)
    assert f"about {once.n_needed} ({once.interval[0]} to" in str(once)


def test_tables_that_agree_exactly_need_one():
    size = pds.panel_size(pds.distatis(np.repeat(euclidean_cube(8, 1), 5, axis=0)))
    assert (size.n_needed, size.is_enough) == (1, True)


@pytest.mark.parametrize("target", [0, 1, 95, "0.9"])
def test_the_target_is_a_fraction(target):
    with pytest.raises(pds.InputError, match="target must be between 0 and 1"):
        pds.panel_size(pds.distatis(pds.datasets.load_beers()), target)
