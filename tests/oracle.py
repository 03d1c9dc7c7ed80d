"""DISTATIS the slow, plain way, and comparisons that respect whole axes."""

from types import SimpleNamespace

import numpy as np

import pydistatis as pds


def assert_close(actual, expected, tolerance=1e-10):
    """Compare shapes, missing values and numbers, relative to the largest expected value."""
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    assert actual.shape == expected.shape
    scale = np.nanmax(np.abs(expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale, equal_nan=True)


def axis_signs(scores, reference):
    return np.sign((np.asarray(scores) * np.asarray(reference)).sum(axis=0))


def centre(cube):
    centring = np.eye(cube.shape[-1]) - 1 / cube.shape[-1]
    return centring @ cube @ centring


def plain_distatis(products, normalization="mfa", similarity="rv", n_components=3):
    spectra = np.linalg.eigvalsh(products)
    roots = np.sqrt(np.where(spectra > 1e-12 * spectra[:, -1:], spectra, 0))
    norms = {"mfa": spectra[:, -1], "sumpca": spectra.sum(1), "nuclear": roots.sum(1)}
    norms["frobenius"] = np.linalg.norm(spectra, axis=1)
    tables = products / norms.get(normalization, np.ones(len(products)))[:, None, None]
    flat = tables.reshape(len(tables), -1)
    rv = flat @ flat.T
    if similarity == "rv":
        rv /= np.sqrt(np.outer(rv.diagonal(), rv.diagonal()))
    table_values, table_vectors = np.linalg.eigh(rv)
    weights = table_vectors[:, -1] / table_vectors[:, -1].sum()
    compromise = np.tensordot(weights, tables, 1)
    values, vectors = np.linalg.eigh(compromise)
    values, vectors = values[::-1][:n_components], vectors[:, ::-1][:, :n_components]
    return SimpleNamespace(
        rv=rv,
        quality=table_values[-1] / rv.trace(),
        weights=weights,
        compromise=compromise,
        eigenvalues=values,
        scores=vectors * np.sqrt(values),
        partial_scores=(tables @ (vectors / np.sqrt(values))).reshape(-1, len(values)),
    )


def assert_same_fit(fit, expected, tolerance=1e-10):
    for name in ("weights", "quality", "rv", "compromise", "eigenvalues"):
        assert_close(getattr(fit, name), getattr(expected, name), tolerance)
    signs = axis_signs(fit.scores, expected.scores)
    assert_close(fit.scores * signs, expected.scores, tolerance)
    assert_close(fit.partial_scores * signs, expected.partial_scores, tolerance)


def fit_of(kind, data, **options):
    return pds.distatis(getattr(pds.Tables, f"from_{kind}")(data), **options)
