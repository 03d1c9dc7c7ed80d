"""Do two items differ?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis._options import one_of, whole_number
from pydistatis._progress import progress
from pydistatis._random import generator
from pydistatis._threads import serial_blas, slices, threaded_sum
from pydistatis.core.linalg import Array, ratio, square_sums, squared_distances
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._pvalues import holm
from pydistatis.inference._resampling import independent_units, resolution_note


@dataclass(frozen=True, eq=False, repr=False)
class PairwiseResult:
    """What `pairwise_test` found.

    Attributes
    ----------
    pvalues, raw_pvalues : pandas.DataFrame of shape (items, items)
        With and without the adjustment. They are 1 on the diagonal, and NaN for a pair that no
        table saw together.
    adjust : {"holm", "fdr", None}
    n_resamples : int

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.pairwise_test(pds.distatis(pds.datasets.load_beers()), rng=0).pvalues.shape
    (8, 8)
    """

    pvalues: pd.DataFrame
    raw_pvalues: pd.DataFrame
    adjust: str | None
    n_resamples: int

    def __repr__(self) -> str:
        tested = self.pvalues.to_numpy()[np.triu_indices(len(self.pvalues), 1)]
        count = int((~np.isnan(tested)).sum())
        text = (
            f"Pairwise test: {(tested <= 0.05).sum():,} of {count:,} pairs of items differ at 0.05"
        )
        if self.adjust != "holm":
            return f"{text}, {'by false discovery rate' if self.adjust else 'unadjusted'}"
        return f"{text}, after Holm's correction{resolution_note(count, self.n_resamples)}"


def pairwise_test(
    fit: DistatisResult,
    n_resamples: int | None = None,
    rng: Any = None,
    *,
    adjust: str | None = "holm",
    clusters: Any = None,
) -> PairwiseResult:
    """Test, for every two items, whether they relate differently to the other items.

    If two items are interchangeable, their labels can be swapped in any table. The statistic is
    the squared length of the difference between their rows, summed over the normalised tables.

    Parameters
    ----------
    fit : DistatisResult
    n_resamples : int, optional
        By default 999, or 40 for each pair if Holm's correction needs that many to be able to
        reject anything.
    rng : None, int, numpy.random.Generator or RRandom
    adjust : {"holm", "fdr", None}
        Holm's correction, or Benjamini and Hochberg's, which has more power with many items.
    clusters : sequence, dict or Series, optional
        The person that each table belongs to. One person's tables are swapped together.

    Returns
    -------
    PairwiseResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> test = pds.pairwise_test(pds.distatis(pds.datasets.load_beers()), rng=0, adjust=None)
    >>> bool(test.pvalues.loc["Affligen", "EKU28"] < 0.05)
    True
    """
    check_fit(fit)
    if adjust is not None:
        adjust = one_of("adjust", adjust, ("holm", "fdr"))
    n, kept = fit.tables.n_items, fit.solution.tables.usable
    if n < 3:
        raise InputError("Two items can be told apart only by a third; the fit has 2.")
    if n_resamples is None:
        n_resamples = max(999, 20 * n * (n - 1) - 1) if adjust == "holm" else 999
    n_resamples = whole_number("n_resamples", n_resamples)
    units, stream = independent_units(fit, clusters, kept), generator(rng)
    complete = fit.tables.missing is None
    count_exceedances = _complete(fit, kept) if complete else _incomplete(fit, kept)

    exceedances = np.zeros((n, n))
    with serial_blas(), progress("Pairwise test", n_resamples) as advance:
        for batch in slices(n_resamples, 2**22 // (len(kept) + complete * n * n)):
            flips = stream.integers(
                2, size=(batch.stop - batch.start, units.max() + 1), dtype=np.int8
            )
            signs = np.zeros((len(flips), len(kept)))
            signs[:, kept] = (2 * flips - 1)[:, units]
            exceedances += count_exceedances(signs)
            advance(len(signs))

    upper = np.triu_indices(n, 1)
    raw = (1 + exceedances[upper]) / (1 + n_resamples)
    adjusted = raw.copy()
    if adjust:
        from scipy.stats import false_discovery_control

        correct = holm if adjust == "holm" else false_discovery_control
        adjusted[~np.isnan(raw)] = correct(raw[~np.isnan(raw)])

    def square(values: Array) -> pd.DataFrame:
        matrix = np.ones((n, n))
        matrix[upper] = matrix.T[upper] = values
        return pd.DataFrame(matrix, fit.tables.items, fit.tables.items)

    return PairwiseResult(square(adjusted), square(raw), adjust, n_resamples)


def _complete(fit: DistatisResult, kept: Array) -> Callable[[Array], Array]:
    # The fit's weights depend on the items' labels, so every table counts the same here.
    storage, coefficients, _, survey = fit.solution.tables
    coefficients = coefficients / (coefficients * survey.sizes).max()
    is_centred = fit.tables.options.get("center", True)

    def statistics(sums: Array) -> Array:
        rows = squared_distances(sums) if is_centred else sums
        # Rows i and j are compared on the other items only.
        own = np.square(np.einsum("bii->bi", rows)[:, :, None] - rows)
        return squared_distances(rows @ rows) - own - own.mT

    observed = statistics(storage.weighted_sums((coefficients * kept)[:, None]))[0]
    # Swaps that change nothing must tie, whatever the round-off.
    threshold = observed - 1e-11 * max(observed.max(), kept.sum() ** 2)

    def count(signs: Array) -> Array:
        sums = storage.weighted_sums((signs * coefficients).T)
        return threaded_sum(
            lambda part: (statistics(sums[part]) >= threshold).sum(axis=0),
            slices(len(sums), 2**16 // threshold.size),
        )

    return count


def _incomplete(fit: DistatisResult, kept: Array) -> Callable[[Array], Array]:
    # Scaled by its own cells alone, a table does not change size when two labels are swapped.
    cube, n = fit.tables.to_cube(), fit.tables.n_items
    cube = ratio(cube, np.nanmax(np.abs(cube), axis=(1, 2), keepdims=True))
    cube = ratio(cube, np.sqrt(np.nanmean(cube**2, axis=(1, 2), keepdims=True)))
    seen = ~np.isnan(cube).all(axis=2) & kept[:, None]

    def count(signs: Array) -> Array:
        exceedances, by_table = np.full((n, n), np.nan), np.ascontiguousarray(signs.T)

        def fill_row(i: int) -> None:
            for j in range(i + 1, n):
                both = np.flatnonzero(seen[:, i] & seen[:, j])
                if not len(both):
                    continue
                differences = np.nan_to_num(cube[both, i] - cube[both, j], copy=False)
                differences[:, [i, j]] = 0
                observed = np.sum(differences.sum(axis=0) ** 2)
                # Only the differences' inner products matter, and those need few columns.
                if len(both) < n:
                    flips = by_table[both]
                    flipped = np.einsum("kb,kb->b", differences @ differences.T @ flips, flips)
                else:
                    flipped = square_sums(by_table[both].T @ differences)
                exceedances[i, j] = np.count_nonzero(flipped >= observed - 1e-9 * (1 + observed))

        threaded_sum(fill_row, range(n - 1))
        return exceedances

    return count
