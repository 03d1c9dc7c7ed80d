"""P-values: how they are adjusted for many tests, and how they print."""

import math

import numpy as np

from pydistatis.core.linalg import Array

LEVEL = 0.05


def format_pvalue(pvalue: float, floor: float = 0.0) -> str:
    """Show a p-value, as a bound if it is the smallest that its test could give.

    Parameters
    ----------
    pvalue : float
    floor : float
        The test's smallest p-value, which each result carries.

    Returns
    -------
    str

    Examples
    --------
    >>> from pydistatis.inference import format_pvalue
    >>> format_pvalue(0.0123, floor=0.001), format_pvalue(1 / 512, floor=1 / 512)
    ('p = 0.012', 'p < 0.002')
    """
    decimals = 1 - math.floor(math.log10(pvalue)) if pvalue > 0 else 0
    if 0 < pvalue < 1 and pvalue <= floor * (1 + 1e-9):
        relation, shown = "<", math.ceil(pvalue * 10**decimals - 1e-6) / 10**decimals
    else:
        # Rounding must not hide that a p-value is above the level.
        while round(pvalue, decimals) == LEVEL < pvalue:
            decimals += 1
        relation, shown = "=", round(pvalue, decimals)
    return f"p {relation} {np.format_float_positional(shown, trim='-')}"


def step_down_exceedances(null: Array, observed: Array) -> Array:
    """Count, for each statistic, the resamples in which it or any weaker one gets as far.

    `null` has a row for each resample, and its statistics must be on one scale. Comparing with
    their maximum holds the chance of any false finding to the level, and needs no more resamples
    for more tests (Westfall and Young, 1993). Finish the counts with `in_order`.
    """
    weakest_first = np.argsort(observed, kind="stable")
    maxima = np.maximum.accumulate(null.take(weakest_first, axis=1), axis=1)
    counts = np.empty(len(observed), int)
    counts[weakest_first] = (maxima >= observed[weakest_first]).sum(axis=0)
    return counts


def in_order(pvalues: Array, strength: Array) -> Array:
    """Raise step-down p-values so that none is below that of a stronger statistic."""
    strongest_first = np.argsort(strength, kind="stable")[::-1]
    raised = np.empty_like(pvalues)
    raised[strongest_first] = np.maximum.accumulate(pvalues[strongest_first])
    return raised


def holm(pvalues: Array) -> Array:
    """Adjust p-values so that the chance of any false rejection stays at their level."""
    n_as_large = len(pvalues) - np.sort(pvalues).searchsorted(pvalues)
    return np.minimum(in_order(pvalues * n_as_large, -pvalues), 1)


def false_discovery(pvalues: Array) -> Array:
    """Adjust p-values so that their level is the share of false findings (Benjamini-Hochberg)."""
    weakest_first = np.argsort(pvalues)[::-1]
    scaled = pvalues[weakest_first] * len(pvalues) / np.arange(len(pvalues), 0, -1)
    return np.minimum.accumulate(scaled)[weakest_first.argsort()]
