"""Finding where a density has its mass.

An integral is only as good as the search before it: no rule of integration notices a hump that
falls between its points. So the density is scanned finely, and then the scan itself is judged. If
it finds a peak that is narrower than its own step, it has probably missed others.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pydistatis._errors import InputError
from pydistatis.sampling._chunks import Floats

Density = Callable[[Floats], Floats]

# Steps from 1e-12 to 1e12 are scanned finely. Beyond them only poles and heavy tails are expected.
_NEAR, _FAR = 1e-12, 1e12
_OUTER_STEPS = np.append(np.geomspace(1e-300, _NEAR, 500), np.geomspace(_FAR, 1e120, 200))
_MOST_PEAKS = 100_000


class Survey(NamedTuple):
    """The result of a scan."""

    edges: Floats  # between neighbours, the density only rises or only falls
    is_complete: bool  # a twin of any peak would have been found, too
    is_lucky: bool  # some peak was found by chance alone


def scan(lower: float, upper: float, count: int, centers: Floats | tuple[()] = ()) -> Floats:
    """Return rising points in an interval, on every scale around 0, its ends and `centers`.

    About `count` spread out from the point nearest to 0, and as many lie evenly if they can.
    """
    origin, ends = min(max(0, lower), upper), [end for end in (lower, upper) if np.isfinite(end)]
    few = max(count // 32 // (len(centers) + 2), 100)
    parts = [np.linspace(lower, upper, count)] if np.isfinite(upper - lower) else []
    for landmarks, steps in [
        ([origin], np.geomspace(_NEAR, _FAR, count // 2)),
        ([origin, *ends], _OUTER_STEPS),
        ([*ends, *centers], np.geomspace(_NEAR, _FAR, few)),
    ]:
        parts.append(np.add.outer(landmarks, np.concatenate([-steps[::-1], [0], steps])).ravel())
    return np.unique(np.concatenate([x[(x >= lower) & (x <= upper)] for x in parts]))


def survey(density: Density, lower: float, upper: float, centers: Floats, count: int) -> Survey:
    """Scan a density at about `count` points, and climb each peak that shows."""
    points = scan(lower, upper, count, centers)
    heights = density(points)
    # Rounded to 28 bits, so that round-off on a plateau makes no peaks. Bits sort as heights do.
    rises = np.diff((heights.view(np.int64) + 2**23) >> 24)
    changes = rises.nonzero()[0]
    rising = rises[changes] > 0
    turns = (rising[:-1] != rising[1:]).nonzero()[0]
    tops = changes[turns[rising[turns]]] + 1
    if len(tops) > _MOST_PEAKS:
        raise InputError(f"The density has more than {_MOST_PEAKS:,} peaks.")
    peaks, path = _climb(density, points[tops - 1], points[tops], points[tops + 1])
    beside = changes[np.append(turns, turns + 1)]
    edges = [scan(lower, upper, 400, centers), points[beside], points[beside + 1], *path]

    # The scan's step at each peak: the least that it has anywhere, and the one that it had there.
    spread = np.log(_FAR / _NEAR) / (count // 2) * np.abs(peaks - min(max(0, lower), upper))
    promised = np.full(len(peaks), (upper - lower) / count) if upper - lower < np.inf else spread
    actual = (points[tops + 1] - points[tops - 1]) / 2
    mass = float(np.minimum(heights[:-1], heights[1:]) @ np.diff(points))
    is_complete = heights.any() and not _any_narrower(density, peaks, promised, mass)
    is_lucky = _any_narrower(density, peaks, actual, mass)
    return Survey(np.unique(np.concatenate(edges)), bool(is_complete), is_lucky)


def _climb(
    density: Density, left: Floats, peaks: Floats, right: Floats
) -> tuple[Floats, list[Floats]]:
    """Close in on peaks until both sides are half as high; return them, and the points passed."""
    path, going = [], np.arange(len(peaks))
    for _ in range(16):
        if not len(going):
            break
        below, above = np.linspace(left, peaks[going], 9), np.linspace(peaks[going], right, 9)
        x = np.concatenate([below, above[1:]])
        heights, each = density(x), np.arange(len(going))
        around = heights[1:-1].argmax(axis=0) + np.arange(3)[:, None]
        (left, peaks[going], right), near = x[around, each], heights[around, each]
        path.append(x[around, each].ravel())
        steep = near.min(axis=0) < near[1] / 2
        going, left, right = going[steep], left[steep], right[steep]
    return peaks, path


def _any_narrower(density: Density, peaks: Floats, step: Floats, mass: float) -> bool:
    """Say whether a peak that matters stands out, but leaves no trace one `step` away."""
    far_left, left, top, right, far_right = density(peaks + step * np.arange(-2, 3)[:, None])
    stands_out = (top > 1.01 * np.maximum(left, right)) & (top * step > 1e-14 * mass)
    return bool((stands_out & (left <= 1.01 * far_left) & (right <= 1.01 * far_right)).any())
