"""Finding out why two arrays differ: each usual cause is tried on the numbers."""

from collections.abc import Callable

import numpy as np

from pydistatis._errors import listing, option
from pydistatis.core.linalg import Array, ratio
from pydistatis.rbridge._labelled import Labelled
from pydistatis.rbridge.comparison._rule import Rule


def usual_cause(ours: Labelled, theirs: Array, rule: Rule) -> str | None:
    """Return the first cause that accounts for the difference between two arrays of one shape."""
    if not ours.is_numeric or theirs.dtype == object:
        return "The text differs."
    is_number = np.isfinite(theirs)
    if (is_number != np.isfinite(ours.values)).any():
        side = "Python" if is_number[is_number != np.isfinite(ours.values)].all() else "R"
        return f"Some of {side}'s values are missing or infinite, where the other side has numbers."
    ours, theirs = ours.with_values(np.where(is_number, ours.values, 0.0)), theirs * 1.0
    theirs[~is_number] = 0
    tests: tuple[Callable[[Labelled, Array, Rule], str | None], ...]
    tests = (_rounding, _mirrored, _factor, _flipped_rows, _other_order, _other_axes)
    other_draws = "Were the seed and the method the same? pds.RRandom(seed) is R's set.seed."
    guess = other_draws if "replicate" in ours.roles else None
    return next(filter(None, (test(ours, theirs, rule) for test in tests)), guess)


def constant_factor(ours: Array, theirs: Array, rule: Rule) -> float | None:
    """Return the number by which all of R's values are Python's, if there is one."""
    factor = float(np.vdot(ours, theirs).real / (np.vdot(ours, ours).real or 1))
    # The factor is itself fitted to rounded values.
    is_close = rule.is_close((factor * ours + theirs) / 2, theirs)
    return factor if factor and is_close else None


def _rounding(ours: Labelled, theirs: Array, rule: Rule) -> str | None:
    gap = np.abs(ours.values - theirs).max()
    for decimals in range(13):
        if np.array_equal(theirs.round(decimals), theirs):
            if gap > 0.5000001 * 10.0**-decimals:
                return None
            return f"R's values are Python's, rounded. Pass {option('decimals', decimals)}."
    if gap <= 1e-6 * np.abs(theirs).max():
        return "They agree to six digits or more. Were R's values printed, or is it round-off?"
    return None


def _mirrored(ours: Labelled, theirs: Array, rule: Rule) -> str | None:
    if theirs.ndim < 2:
        return None
    others = tuple(dimension for dimension in range(theirs.ndim) if dimension != 1)
    is_mirrored = (ours.values * theirs).real.sum(axis=others, keepdims=True) < 0
    if not is_mirrored.any() or not rule.is_close(ours.values * (1 - 2 * is_mirrored), theirs):
        return None
    which = listing(ours.label(1, int(place)) for place in np.flatnonzero(is_mirrored))
    if ours.roles[1] != "axis":
        return f"The sign of column {which} differs. If these are axes, pass axes=True."
    if rule.axes is False:
        return f"Axis {which} is mirrored. fit.align_to gives a fit R's signs."
    return f"Axis {which} is mirrored here, but not in the scores."


def _factor(ours: Labelled, theirs: Array, rule: Rule) -> str | None:
    if (factor := constant_factor(ours.values, theirs, rule)) is None:
        return None
    n = len(theirs)
    for power, shown in ((1, "n/(n-1)"), (0.5, "the square root of n/(n-1)")):
        expected = (n / (n - 1)) ** power if n > 1 else np.nan
        for verb, value in (("times", expected), ("divided by", 1 / expected)):
            if rule.is_close(ours.values * value, theirs):
                return (
                    f"R's values are Python's {verb} {shown} = {expected:.6g}: one side divides "
                    "its variances by n, and the other by n - 1."
                )
        # Variances and covariances do not show how many observations they come from.
        excess = max(factor, 1 / factor) ** (1 / power) - 1 if factor > 0 else 1
        is_whole = 1e-5 < excess < 0.4 and abs(1 / excess - round(1 / excess)) < 1e-6
        if is_whole and not {"item", "table", "axis", "component"} & set(ours.roles):
            return (
                f"R's values are Python's times {factor:.6g}. That fits {shown} for "
                f"n = {round(1 / excess) + 1}: one side may divide by n, and the other by n - 1."
            )
    if theirs.size == 1:
        return None
    return f"R's values are Python's times {factor:.6g}: the units or the scaling differ."


def _flipped_rows(ours: Labelled, theirs: Array, rule: Rule) -> str | None:
    if not rule.is_close(np.abs(ours.values), np.abs(theirs)):
        return None
    gaps = np.abs(ours.values - theirs).reshape(len(theirs), -1).max(axis=1)
    places = np.flatnonzero(gaps > 1e-6 * gaps.max() + rule.rounding)
    which = listing(ours.label(0, int(place)) for place in places)
    rule_of_axes = " Only a whole axis may change sign." * ("axis" in ours.roles)
    return f"The sign differs for {ours.roles[0]} {which} alone.{rule_of_axes}"


def _other_order(ours: Labelled, theirs: Array, rule: Rule) -> str | None:
    """Look for the same numbers in other places."""
    values = ours.values
    if theirs.ndim == 2 and len(set(theirs.shape)) == 1 and rule.is_close(values.T, theirs):
        return "R's matrix is Python's, transposed."
    along = None
    if "axis" in ours.roles:
        # With the rows out of order, the signs of the axes were chosen blindly.
        values, theirs, along = np.abs(values), np.abs(theirs), 0
    if not rule.is_close(np.sort(values, along), np.sort(theirs, along)):
        return None
    return f"Label order: R has the same numbers under other {ours.roles[0]} labels."


def _other_axes(ours: Labelled, theirs: Array, rule: Rule) -> str | None:
    if ours.roles[1:2] != ("axis",):
        return None
    own, other = (np.moveaxis(x, 1, -1).reshape(-1, x.shape[1]) for x in (ours.values, theirs))
    factors = ratio((own * other).sum(axis=0), (own**2).sum(axis=0))
    if rule.is_close(own * factors, other):
        shown = ", ".join(f"{abs(factor):.4g}" for factor in factors[:4])
        return f"Each axis has another scale in R (times {shown}), as eigenvectors have."
    left, _, right = np.linalg.svd(own.T @ other)
    if rule.is_close(own @ left @ right, other):
        return "R has the same map, rotated: its axes are in another order, or are tied."
    if len(factors) > 1 and rule.is_close(own[:, :-1], other[:, :-1]):
        return "Only the last axis differs. Is it tied with one that was not kept? Keep more axes."
    return None
