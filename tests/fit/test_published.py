"""The papers' figures. data/ cites the papers and the transcriptions."""

import numpy as np

import pydistatis as pds
from tests.oracle import axis_signs

FACES_COMPROMISE = [
    [0.176, 0.004, -0.058, 0.014, -0.100, -0.036],
    [0.004, 0.178, 0.022, -0.038, -0.068, -0.100],
    [-0.058, 0.022, 0.579, -0.243, -0.186, -0.115],
    [0.014, -0.038, -0.243, 0.240, 0.054, -0.027],
    [-0.100, -0.068, -0.186, 0.054, 0.266, 0.034],
    [-0.036, -0.100, -0.115, -0.027, 0.034, 0.243],
]
BEER_SCORES = [
    [-0.39, 0.23, 0.28, -0.16, -0.15, 0.30, -0.40, 0.29],
    [0.07, -0.37, -0.22, -0.03, -0.24, 0.38, 0.15, 0.26],
    [-0.03, -0.02, -0.07, 0.09, -0.04, -0.40, -0.01, 0.48],
]


def assert_prints_as(actual, printed, decimals):
    np.testing.assert_allclose(actual, printed, rtol=0, atol=0.5 * 10.0**-decimals)


def test_faces():
    fit = pds.distatis(pds.datasets.load_faces(), n_components=5)
    assert_prints_as(fit.weights, [0.2899731, 0.2656641, 0.2411746, 0.2031882], 7)
    assert_prints_as(fit.eigenvalues, [0.8032132, 0.3488264, 0.2550326, 0.1634265, 0.1114944], 7)
    assert_prints_as(fit.table_eigenvalues / 4, [0.65528971, 0.20015225, 0.12116256, 0.02339548], 8)
    # Half of this is the printing of the result, and half the printing of the inputs.
    np.testing.assert_allclose(fit.compromise, FACES_COMPROMISE, rtol=0, atol=0.001)


def test_beers():
    fit = pds.distatis(pds.datasets.load_beers(), n_components=None)
    assert_prints_as(
        fit.weights, [0.1, 0.101, 0.109, 0.101, 0.099, 0.116, 0.101, 0.109, 0.074, 0.09], 3
    )
    assert_prints_as(fit.eigenvalues, [0.66, 0.49, 0.40, 0.34, 0.23, 0.13, 0.05], 2)
    assert_prints_as(fit.rv.iloc[0], [1, 0.57, 0.60, 0.57, 0.35, 0.68, 0.67, 0.60, 0.37, 0.45], 2)
    scores, printed = fit.scores.iloc[:, :3], np.transpose(BEER_SCORES)
    assert_prints_as(scores * axis_signs(scores, printed), printed, 2)
