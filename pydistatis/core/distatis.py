"""DISTATIS, step by step, in the symbols of Abdi, O'Toole, Valentin & Edelman (2005).

K tables describe n items, and H is the n x n centring matrix. `S` stands for all K tables at once.
It is a `Storage`, which multiplies and adds them up however they are held, so no step copies them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pydistatis._errors import InputError
from pydistatis.core.linalg import EPS, Array, descending_eigh, principal_axes, ratio
from pydistatis.core.similarity import Similarity
from pydistatis.core.storage.blocks import Block
from pydistatis.core.storage.protocol import Norm, Storage, Survey


class Normalized(NamedTuple):
    """Cross-product tables: normalised table k is coefficients[k] times table k of `storage`.

    `usable` marks the tables that have positive variance to be normalised by.
    """

    storage: Storage
    coefficients: Array
    usable: Array
    survey: Survey

    def take(self, tables: slice) -> Array:
        """Return some of the normalised tables as whole matrices."""
        return self.storage.take(tables) * self.coefficients[tables, None, None]


class Solution(NamedTuple):
    """The arrays of a fit. `projection` takes a normalised table to its partial scores."""

    tables: Normalized
    similarity: Similarity
    quality: float
    groups: Array | None
    weights: Array
    opposed: Array
    compromise: Array
    eigenvalues: Array
    scores: Array
    projection: Array
    partial_scores: Array


def distatis(
    D: Storage, normalization: str, similarity: str, groups: Array | None, n_axes: int | None
) -> Solution:
    """Find the compromise of the tables D, and its map."""
    # 1 and 2. Each table becomes cross-products S_k, and is scaled by c_k to a norm of one.
    S, c, usable, survey = tables = normalize(cross_products(D), normalization)
    if not usable.any():
        raise InputError("No table tells any items apart: none has positive variance.")

    # 3. C holds the cosines (RV coefficients) or the inner products of every two tables.
    C = similarities(tables, similarity)

    # 4. Its first eigenvector p gives the weights, so a table that agrees counts for more. Its
    # first eigenvalue theta, as a share of the trace, says how much they all agree.
    present = survey.sizes > 0
    theta, p = C.first(present)
    if (usable != present).any():
        p = C.first(usable)[1]
    alpha, kept = table_weights(p, usable, lambda rest: C.first(rest)[1])
    alpha = balance(alpha, groups)

    # 5. The compromise is the weighted sum of the normalised tables.
    S_plus = S.weighted_sums((alpha * c)[:, None])[0]
    S_plus = (S_plus + S_plus.T) / 2

    # 6. It decomposes as V Lambda V', and the items' scores are F = V Lambda^(1/2).
    Lambda, V = principal_axes(*descending_eigh(S_plus, n_axes), n_axes)
    if not len(Lambda):
        raise InputError("The compromise has no positive eigenvalue, so there is no map to draw.")
    F = V * np.sqrt(Lambda)

    # 7. P = V Lambda^(-1/2) takes the compromise to F, and each table to its partial scores F_k.
    P = V / np.sqrt(Lambda)
    F_k = S.times(P, c)

    quality, opposed = theta / float(C.lengths @ C.lengths), present & ~kept
    return Solution(tables, C, quality, groups, alpha, opposed, S_plus, Lambda, F, P, F_k)


def cross_products(D: Storage) -> Storage:
    """Step 1: S = -HDH/2 for squared distances, and HDH for covariances."""
    if D.holds == "products":
        return D
    return D.centred(factor=-1 / 2 if D.holds == "distances" else 1)


def _sums_of_roots(block: Block) -> Array:
    spectra = block.spectra()
    # The root of a round-off eigenvalue would cost half the digits.
    noise = 4 * max(spectra.shape[1], 16) * EPS * np.abs(spectra).max(axis=1, keepdims=True)
    return np.sqrt(np.where(spectra > noise, spectra, 0)).sum(axis=1)


NORMS = {
    "mfa": Norm(lambda block: block.largest_eigenvalues(), degree=1, grows_with_noise=True),
    "sumpca": Norm(lambda block: block.traces(), degree=1, grows_with_noise=False),
    "frobenius": Norm(lambda block: np.sqrt(block.square_sums()), degree=1, grows_with_noise=True),
    "nuclear": Norm(_sums_of_roots, degree=1 / 2, grows_with_noise=True),
    "none": Norm(lambda block: np.ones(block.n_tables), degree=0, grows_with_noise=False),
}


def normalize(S: Storage, normalization: str) -> Normalized:
    """Step 2: divide each table by its norm, such as its first eigenvalue."""
    if normalization == "none" and not 1e-150 < S.scales.max() < 1e150:
        raise InputError(
            "The tables' values are too large or small to analyse without normalisation."
        )
    norm = NORMS[normalization]
    survey = S.survey(norm)
    typical = survey.sizes**norm.degree
    usable = (survey.sizes > 0) & (survey.norms > 1e-10 * typical)
    # A table that cannot be normalised gets no weight, and any finite scale will do for it.
    c = ratio(1.0, np.where(usable, survey.norms, typical))
    if norm.degree != 1:
        # Such a norm does not cancel a table's units, which the storage had set aside.
        c *= S.scales ** (2 - 2 * norm.degree)
    return Normalized(S, c, usable, survey)


def similarities(tables: Normalized, similarity: str) -> Similarity:
    """Step 3: C[k, l] = trace(S_k S_l), with the tables at size one ("rv") or as normalised."""
    S, c, _, survey = tables
    return S.similarity(survey, np.sign(survey.sizes) if similarity == "rv" else c * survey.sizes)


def table_weights(
    p: Array, counts: Array, first_eigenvector: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """Step 4: alpha = p / sum(p). Tables that oppose the rest go, and p is found again.

    `counts` says how often each table takes part; it is returned without those that went. Both
    arrays may have a row for each of many resamples.
    """
    while True:
        total = np.vecdot(p, counts)[..., None]
        if np.abs(total).min() < 1e-9:
            raise InputError(
                "The tables form two equal camps that contradict each other (their similarities "
                "are negative), so they have no consensus. Analyse each camp on its own."
            )
        alpha = p * counts / total
        if alpha.min() >= -1e-12:
            return np.where(alpha > 0, alpha, 0), counts
        counts = counts * (alpha >= -1e-12)
        p = first_eigenvector(counts)


def balance(alpha: Array, groups: Array | None) -> Array:
    """Rescale weights, along their last axis, so that every group has the same total."""
    if groups is None:
        return alpha
    totals = alpha @ (groups[:, None] == np.arange(groups.max() + 1))
    shares = ratio(alpha, totals[..., groups])
    return shares / shares.sum(axis=-1, keepdims=True)
