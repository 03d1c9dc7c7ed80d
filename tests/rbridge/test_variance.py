"""Dividing by n or by n - 1 does not explain the gap to the published faces: rounding does."""

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from pydistatis._shipped import shipped

PRINTED = pd.read_csv(shipped("data") / "faces.csv", comment="#", index_col=[0, 1])
ASYMMETRIC = PRINTED.to_numpy().reshape(4, 6, 6)
FACES = pds.datasets.load_faces().to_cube()
# Abdi, O'Toole, Valentin & Edelman (2005), as transcribed in CoSMoMVPA/CoSMoMVPA.
PUBLISHED = np.array(
    [
        [0.176, 0.004, -0.058, 0.014, -0.100, -0.036],
        [0.004, 0.178, 0.022, -0.038, -0.068, -0.100],
        [-0.058, 0.022, 0.579, -0.243, -0.186, -0.115],
        [0.014, -0.038, -0.243, 0.240, 0.054, -0.027],
        [-0.100, -0.068, -0.186, 0.054, 0.266, 0.034],
        [-0.036, -0.100, -0.115, -0.027, 0.034, 0.243],
    ]
)
STAGES = ["rv", "table_eigenvalues", "weights", "compromise", "eigenvalues", "scores"]


@pytest.fixture(params=["Python", pytest.param("R", marks=pytest.mark.live_r)])
def analyse(request):
    """Return a function from a cube, a divisor and a normalisation to the stages as arrays."""

    def run(cube, divisor="1", normalization="mfa"):
        if request.param == "Python":
            divided = cube / {"1": 1, "n": 6, "n-1": 5}[divisor]
            fit = pds.distatis(divided, normalization=normalization)
            result = {name: getattr(fit, name) for name in STAGES}
        else:
            result = request.getfixturevalue("r").eval(
                "local({source(script, TRUE);"
                "distatis_reference(cube, normalization = normalization, divisor = divisor)})",
                script=shipped("r_reference") / "distatis.R",
                cube=np.moveaxis(cube, 0, 2),
                normalization=normalization,
                divisor=divisor,
            )
        found = {name: np.asarray(result[name]) for name in STAGES}
        found["scores"] = found["scores"] * np.sign(found["scores"][0])
        found["eigenvalues"] = found["eigenvalues"][:3]
        return found

    return run


def test_the_divisor_cancels_when_tables_are_normalised(analyse):
    by_n, by_one_less = analyse(FACES, "n"), analyse(FACES, "n-1")
    for name in STAGES:
        np.testing.assert_allclose(by_n[name], by_one_less[name], rtol=0, atol=1e-14)


def test_without_normalisation_it_scales_the_map_and_nothing_else(analyse):
    by_n, by_one_less = analyse(FACES, "n", "none"), analyse(FACES, "n-1", "none")
    for name, factor in {"eigenvalues": 1.2, "scores": 1.2**0.5, "weights": 1, "rv": 1}.items():
        np.testing.assert_allclose(by_n[name] * factor, by_one_less[name], rtol=0, atol=1e-14)


def test_the_gap_to_the_printed_compromise_is_far_below_that_factor(analyse):
    compromise = analyse(FACES)["compromise"]
    assert round(np.abs(compromise - PUBLISHED).max(), 5) == 0.00099
    assert round(np.abs(1.2 * compromise - PUBLISHED).max(), 3) == 0.116


def test_rounding_is_enough_to_explain_the_gap(analyse):
    rng = np.random.default_rng(0)
    half_digits = np.array([0.0005, 0.005, 0.005, 0.0005])[:, None, None]
    centre = analyse(FACES)["compromise"]
    moves = []
    for _ in range(200):
        noise = np.triu(rng.uniform(-1, 1, FACES.shape), 1) * half_digits
        moves.append(np.abs(analyse(FACES + noise + noise.mT)["compromise"] - centre).max())
    low, high = np.percentile(moves, [5, 95])
    assert (round(low, 4), round(high, 4)) == (0.0005, 0.0009)
    assert np.abs(centre - PUBLISHED).max() < np.median(moves) + 0.0005


def test_the_symmetric_table_gives_other_last_digits_than_the_article(analyse):
    shares = analyse(FACES)["table_eigenvalues"] / 4
    assert shares.round(8).tolist() == [0.65528971, 0.20015225, 0.12116256, 0.02339548]


ARTICLE = [0.65528859, 0.20015228, 0.12116261, 0.02339652]


def test_the_articles_digits_come_from_the_asymmetric_table_in_r(r):
    values = r.eval(
        "local({source(script, TRUE); distatis_reference(cube)$table_eigenvalues})",
        script=shipped("r_reference") / "distatis.R",
        cube=np.moveaxis(ASYMMETRIC, 0, 2),
    )
    assert (values / 4).round(8).tolist() == ARTICLE


def test_the_articles_digits_come_from_the_asymmetric_table_in_python():
    # pydistatis refuses this table, so these few steps are plain NumPy.
    with pytest.raises(pds.InputError, match="not symmetric"):
        pds.distatis(ASYMMETRIC)
    centring = np.eye(6) - 1 / 6
    rows = (centring @ ASYMMETRIC @ centring).reshape(4, -1)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    assert (np.linalg.eigvalsh(rows @ rows.T)[::-1] / 4).round(8).tolist() == ARTICLE
