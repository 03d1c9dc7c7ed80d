"""Joining sessions that share a few anchor items into one map.

A session is a set of items whose pairs are all known. Each is mapped on its own, and then turned,
reflected and scaled until its anchors lie on those of the sessions that are in place already.
"""

from typing import NamedTuple

import numpy as np

from pydistatis.core.linalg import Array, descending_eigh, double_center, ratio, squared_distances

_MOST_AXES = 10
# Before the anchors are seen, two sessions' spreads are expected to differ by about this share.
_SPREAD_DOUBT = 0.25
# A direction is in doubt while its mirror image has better odds than 1 in 20.
_SURE = 19 / 21
# Anchors lie flat in a direction where they spread less than this share of a typical axis.
_FLAT = 0.04
# A direction matters if it holds this share of the inertia on both sides of a link.
_MATTERS = 0.03
# As evidence of noise, the scatter between tables counts as this many coordinates of anchors.
_SCATTER_WORTH = 8


class Session(NamedTuple):
    """Some items, their complete matrix, and the sampling variance of one of their coordinates."""

    items: Array
    matrix: Array
    noise: float


class WeakLink(NamedTuple):
    """Anchors that fix only `n_fixed` of the `n_axes` dimensions in which `items` are joined.

    If `is_free`, they lie flat or are fewer than `n_needed`. Otherwise noise leaves the doubt.
    """

    items: Array
    anchors: Array
    n_axes: int
    n_needed: int
    n_fixed: int
    is_free: bool


class Joined(NamedTuple):
    """The matrix of all items, what each session's matrix was multiplied by, and any doubts."""

    matrix: Array
    factors: Array
    n_axes: int
    weak_links: list[WeakLink]


def join(sessions: list[Session], is_distance: bool, rescale: bool) -> Joined:
    """Map each session, and lay it on the earlier ones by its anchors (Procrustes)."""
    members = np.zeros((len(sessions), 1 + max(each.items[-1] for each in sessions)), bool)
    for row, session in zip(members, sessions, strict=True):
        row[session.items] = True
    spectra = [
        descending_eigh(-double_center(each.matrix) / 2 if is_distance else each.matrix)
        for each in sessions
    ]
    # The anchors must fix the clear axes. With two anchors for each, more are joined.
    n_clear = _count_clear_axes([values for values, _ in spectra])
    n_anchors = (members[1:] & np.logical_or.accumulate(members)[:-1]).sum(axis=1)
    n_axes = max(n_clear, (int(n_anchors.min(initial=2 * _MOST_AXES)) + 1) // 2)

    # Each item's place, what it adds to all its distances, its noise, and its sessions so far.
    points = np.zeros((members.shape[1], n_axes))
    private, noises, visits = np.zeros((3, len(points)))
    factors, weak_links = np.ones(len(sessions)), []
    for k, (session, spectrum) in enumerate(zip(sessions, spectra, strict=True)):
        own, own_private = _own_map(session.matrix, *spectrum, n_axes, is_distance)
        items, is_anchor = session.items, visits[session.items] > 0
        if len(anchors := items[is_anchor]):
            if is_distance:
                # Distances leave the origin free, so both sides are measured from their anchors.
                own, points = own - own[is_anchor].mean(axis=0), points - points[anchors].mean(0)
            neighbours = members[members[:k, anchors].sum(axis=1).argmax()]
            other_side = is_anchor, points[anchors], points[neighbours], is_distance
            link = _Link(own, *other_side)
            noise = link.noise(noises[anchors].mean(), session.noise)
            doubt = _Link(own[:, :n_clear], *other_side).doubt(noise)
            if doubt is not None and not is_anchor.all():
                needed = n_clear + is_distance
                weak_links.append(WeakLink(items[~is_anchor], anchors, n_clear, needed, *doubt))
            factors[k] = link.scale(noise) ** 2 if rescale else 1
            own = np.sqrt(factors[k]) * link.turned(noise)
        # A link that is in doubt has added axes.
        points = np.pad(points, [(0, 0), (0, max(own.shape[1] - points.shape[1], 0))])
        own = np.pad(own, [(0, 0), (0, points.shape[1] - own.shape[1])])
        # An item that several sessions have gets their mean.
        visits[items] += 1
        points[items] += (own - points[items]) / visits[items, None]
        private[items] += (factors[k] * own_private - private[items]) / visits[items]
        noises[items] += (factors[k] * session.noise - noises[items]) / visits[items]

    matrix = points @ points.T
    if is_distance:
        matrix = np.maximum(squared_distances(matrix) + (private + private[:, None]), 0)
    return Joined(matrix, factors, n_axes, weak_links)


def _count_clear_axes(spectra: list[Array]) -> int:
    """Return the number of axes after which the eigenvalues fall steeply; two if they never do."""
    pooled = np.zeros(_MOST_AXES + 1)
    for values in spectra:
        leading = np.maximum(values[: len(pooled)], 0)
        pooled[: len(leading)] += len(values) * ratio(leading, leading[0])
        # A fall among eigenvalues that are tiny, or no larger than the negative ones, says little.
        pooled += len(values) * (0.01 + ratio(max(-values[-1], 0), leading[0]))
    counts = np.arange(2, np.clip(max(map(len, spectra)) // 2, 2, _MOST_AXES) + 1)
    # Steep is twofold, and more for many axes, where a few noisy tables just run out of rank.
    steepness = ratio(pooled[counts - 1], pooled[counts]) / np.maximum(counts - 1, 2)
    return int(counts[steepness.argmax()]) if steepness.max() > 1 else 2


def _own_map(
    matrix: Array, values: Array, vectors: Array, n_axes: int, is_distance: bool
) -> tuple[Array, Array]:
    """Return a session's map, and what each item adds to all its distances beyond that map."""
    n = len(matrix)
    # Noise adds about the same to every eigenvalue, except the zero that centring leaves.
    floor = values[n_axes:].sum() / max(n - n_axes - is_distance, 1)
    lengths = np.sqrt(np.maximum(values[:n_axes] - max(floor, 0), 0))
    own = np.pad(vectors[:, :n_axes] * lengths, [(0, 0), (0, n_axes - len(lengths))])
    # The least-squares p for which the rest of cell (i, j) is p[i] + p[j].
    rest = (matrix - squared_distances(own @ own.T)).sum(axis=1)
    return own, (rest - rest.sum() / max(2 * n - 2, 1)) / max(n - 2, 1)


class _Link:
    """How a session's map, `own`, lies on the `target` places of its anchors.

    `neighbours` are the places of the session that it is joined to.
    """

    def __init__(
        self, own: Array, is_anchor: Array, target: Array, neighbours: Array, is_centred: bool
    ) -> None:
        left, self.matches, self.directions = np.linalg.svd(
            own[is_anchor].T @ target, full_matrices=False
        )
        # Column i of `own` is now to be laid along directions[i].
        self.own, self.is_anchor = own @ left, is_anchor
        self.target, self.neighbours = target, neighbours
        self.sizes = np.array([np.linalg.norm(own[is_anchor]), np.linalg.norm(target)])
        n_spanned = min(len(target) - is_centred, own.shape[1])
        # The anchors' coordinates, less those that the shift, the turn and the scale use up.
        self.freedom = (len(target) - is_centred) * n_spanned
        self.freedom -= n_spanned * (n_spanned - 1) // 2 + 1

    def noise(self, target_noise: float, own_noise: float) -> float:
        """Return the variance of the gap between an anchor's two places, with both at size one.

        The gaps that are left show it, and so does the scatter between each side's tables.
        """
        own_size, target_size = self.sizes
        gaps = max(2 - 2 * float(ratio(self.matches.sum(), own_size * target_size)), 0)
        scatter = float(ratio(own_noise, own_size**2) + ratio(target_noise, target_size**2))
        trust = _SCATTER_WORTH * (scatter > 0)
        return max((gaps + trust * scatter) / max(self.freedom + trust, 1), 1e-12)

    def scale(self, noise: float) -> float:
        """Return the scale that matches the anchors or, as far as they are noisy, the spreads."""
        spreads = [np.sqrt(x.var(axis=0).sum()) for x in (self.neighbours, self.own)]
        by_spread = float(ratio(*spreads)) or 1.0
        if min(self.sizes) <= 1e-6 * min(spreads):
            return by_spread
        trust = _SPREAD_DOUBT**2 / (_SPREAD_DOUBT**2 + noise)
        return float((self.sizes[1] / self.sizes[0]) ** trust * by_spread ** (1 - trust))

    def certainty(self, noise: float) -> Array:
        """Return, for each direction, the chance that it is right less that of its mirror image."""
        # Under normal noise, the log odds of the two are twice the match over the variance.
        return np.tanh(ratio(self.matches, self.sizes[0] * self.sizes[1]) / noise)

    def turned(self, noise: float) -> Array:
        """Return the session's places in the common map.

        What is in doubt goes to new axes, at right angles to all others. Its distances are then
        the mean over both mirror images, and those within the session stay as they are.
        """
        certainty = self.certainty(noise)
        doubtful = (self.own * np.sqrt(1 - certainty**2))[:, certainty < 1 - 1e-9]
        return np.hstack([self.own * certainty @ self.directions, doubtful])

    def doubt(self, noise: float) -> tuple[int, bool] | None:
        """Return how many directions are fixed, and if the rest are free; None if all is well."""
        is_sure = self.certainty(noise) > _SURE
        sure = self.neighbours @ self.directions[is_sure].T
        own_loose = np.mean(self.own[:, ~is_sure] ** 2, axis=0).sum()
        own_share = ratio(own_loose, np.mean(self.own**2, axis=0).sum())
        other_share = 1 - ratio(np.sum(sure**2), np.sum(self.neighbours**2))
        if min(own_share, other_share) < _MATTERS:
            return None
        # Anchors that are flat on one side only are merely noisy.
        sides = (
            (self.own[self.is_anchor], self.own),
            (self.target @ self.directions.T, self.neighbours),
        )
        is_flat = ~is_sure
        for anchors, items in sides:
            per_axis = np.sum(items**2) / (len(items) * len(is_sure))
            is_flat &= np.mean(anchors**2, axis=0) <= _FLAT**2 * per_axis
        return int(is_sure.sum()), bool(is_flat.any())
