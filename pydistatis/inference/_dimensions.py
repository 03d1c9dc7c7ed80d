"""How many axes of the map are more than noise?"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis._options import require_memory, whole_number
from pydistatis._random import Rng, generator
from pydistatis._threads import serial_blas
from pydistatis.core.linalg import Array, descending_eigh
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.fit.frames import by_axis
from pydistatis.inference._panel import Panel, panel_of
from pydistatis.inference._permute import Scheme, rounds
from pydistatis.inference._pvalues import LEVEL, format_pvalue
from pydistatis.tables.labels import Labelling

# An axis this many standard deviations beyond a few trial resamples needs no more of them.
_TRIALS, _BEYOND_DOUBT = 24, 10
# An axis this small beside the mean table is the round-off of its cells, however well all agree.
_NEGLIGIBLE = 1e-6
_MOST_STEPS = 500
_REMEMBERED_CELLS = 2**24


@dataclass(frozen=True, eq=False, repr=False)
class DimensionResult:
    """What `dimension_test` found.

    Attributes
    ----------
    n_resamples : int
        The most that any axis took.

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.dimension_test(pds.distatis(pds.datasets.load_beers()), rng=0).pvalues.index.tolist()
    ['dim1', 'dim2']
    """

    _pvalues: tuple[float, ...]
    n_resamples: int
    _was_stopped: bool = False

    @property
    def pvalues(self) -> pd.Series:
        """Each axis's test of "the axes before it are enough", up to the first above 0.05."""
        return by_axis(np.array(self._pvalues, float), "pvalue")

    @property
    def n_axes(self) -> int:
        """The number of leading axes that are more than noise, at the 5% level."""
        return sum(pvalue <= LEVEL for pvalue in self._pvalues)

    @property
    def is_lower_bound(self) -> bool:
        """Whether the next axis was not tested: past `max_axes`, or for lack of items or pairs."""
        return self.n_axes == len(self._pvalues)

    def __repr__(self) -> str:
        count = self.n_axes
        if not self._pvalues:
            return "There are too few items to test how many axes are more than noise."
        found = f"{count or 'No'} {'axes stand' if count > 1 else 'axis stands'} out from the noise"
        if self._was_stopped:
            return f"At least {found}; later ones were not tested."
        if self.is_lower_bound:
            return f"At least {found}; there are too few items to test axis {count + 1}."
        return f"{found} (axis {count + 1}: {format_pvalue(self._pvalues[-1])})."


def dimension_test(
    fit: DistatisResult,
    n_resamples: int | None = None,
    rng: Rng = None,
    *,
    clusters: Labelling | None = None,
    max_axes: int | None = None,
) -> DimensionResult:
    """Count the axes that the tables share, testing one after another at the 5% level.

    The mean table is fitted as some axes, plus a spread of each item's own. What remains is
    compared with resamples of the tables' departures from it.

    Parameters
    ----------
    fit : DistatisResult
        The number of axes that it keeps does not matter.
    n_resamples : int, optional
        By default 999, and 9,999 where a p-value is near 0.05 and the study is not large.
    rng : None, int, numpy.random.Generator or RRandom
    clusters : sequence, dict or Series, optional
        The person behind each table; by default ``fit.tables.clusters``. One person's tables
        are averaged.
    max_axes : int, optional
        Stop after this axis. With many items, dozens may be real, and each takes time.

    Returns
    -------
    DimensionResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.dimension_test(pds.distatis(pds.datasets.load_beers()), rng=0).n_axes
    1
    """
    check_fit(fit)
    if n_resamples is not None:
        # With fewer, no p-value can reach 0.05.
        n_resamples = whole_number("n_resamples", n_resamples, least=19)
    most = fit.tables.n_items if max_axes is None else whole_number("max_axes", max_axes)
    stream, panel = generator(rng), panel_of(fit, clusters)
    if panel.n_people < 3:
        raise InputError("Telling axes from noise needs at least 3 usable tables or people, not 2.")
    require_memory(32 * _TRIALS * panel.n_items**2, "The dimension test")

    pvalues: list[float] = []
    with serial_blas():
        mean, noise = panel.sums(panel.shares[None])[0], _Noise(panel, n_resamples, stream)
        negligible, spreads = _NEGLIGIBLE * float(np.linalg.norm(mean)), np.zeros(panel.n_items)
        while _is_testable(panel, len(pvalues)) and max(pvalues, default=0) <= LEVEL:
            if len(pvalues) == most:
                return DimensionResult(tuple(pvalues), noise.most_drawn, _was_stopped=True)
            rest, spreads, observed = _fit_axes(panel, mean, len(pvalues), spreads, negligible)
            title = f"Testing axis {len(pvalues) + 1}"
            pvalues.append(noise.pvalue(title, rest, observed) if observed > negligible else 1.0)
    return DimensionResult(tuple(pvalues), noise.most_drawn)


def _is_testable(panel: Panel, n_axes: int) -> bool:
    """Say whether these axes and the items' spreads leave any cell of the mean table free."""
    free = panel.n_items - panel.is_centred - n_axes
    return free * (free + 1) // 2 - panel.n_unknown > panel.n_items


class _Rest(NamedTuple):
    """The space beyond some axes: an orthonormal `basis` Q, and with P = QQ' the matrix P * P."""

    basis: Array
    overlaps: Array

    @classmethod
    def of(cls, basis: Array) -> "_Rest":
        # An item with an axis to itself has no spread left to find; the ridge makes that zero.
        return cls(basis, (basis @ basis.T) ** 2 + 1e-10 * np.eye(len(basis)))

    def split(self, tables: Array) -> tuple[Array, Array]:
        """Return the least-squares spreads of each table S, and Q'(S - diag(spreads))Q."""
        inside = self.basis.T @ tables @ self.basis
        spreads = np.linalg.solve(self.overlaps, np.vecdot(self.basis @ inside, self.basis).T).T
        return spreads, inside - (self.basis.T * spreads[:, None]) @ self.basis

    def first_eigenvalues(self, tables: Array) -> Array:
        return np.linalg.eigvalsh(self.split(tables)[1])[:, -1]


class _Noise:
    """How far resamples of the people move the mean table. Every axis meets the same ones."""

    def __init__(self, panel: Panel, n_resamples: int | None, stream: np.random.Generator) -> None:
        self.panel, self.n_resamples, self.most_drawn = panel, n_resamples, 0
        self.trials = panel.sums(self._draw(stream, _TRIALS))
        self.seed = int(stream.integers(2**63))
        self.remembered: dict[int, Array] = {}

    def pvalue(self, title: str, rest: _Rest, observed: float) -> float:
        """Return how often noise alone leaves a first eigenvalue of `observed` or more."""
        tried = rest.first_eigenvalues(self.trials)
        is_clear = observed > tried.mean() + _BEYOND_DOUBT * tried.std()

        def exceedances(weights: Array) -> int:
            return int(np.sum(rest.first_eigenvalues(self._sums(weights)) >= observed))

        n, count = self.panel.n_items, self.panel.storage.n_tables
        cells = (count + n) * n * n // 4
        # Each batch is a pass over the tables, so large inputs get larger batches.
        batch = min(max(2**19, count * n * n // 32), 2**23) // (count + n * n) + 1
        scheme = Scheme(self._draw)
        for resamples in rounds(
            title, scheme, self.n_resamples, self.seed, cells=cells, batch=batch
        ):
            pvalue = resamples.pvalues(0 if is_clear else resamples.total(exceedances))
            self.most_drawn = max(self.most_drawn, resamples.n_resamples)
            if resamples.settles(pvalue):
                break
        return float(pvalue)

    def _draw(self, stream: np.random.Generator, size: int) -> Array:
        """Return weights that add the tables up to a resample's mean less the panel's."""
        count, shares = self.panel.n_people, self.panel.shares
        weights = stream.multinomial(count, np.full(count, 1 / count), size) * shares
        weights -= weights.sum(axis=1, keepdims=True) * shares
        # A panel varies less around its own mean than around the population's, and a handful of
        # people show their own spread poorly. The second factor was chosen by simulation.
        return weights * (count / (count - 1)) ** 0.5 * (1 + 2.5 / (count - 1) ** 2)

    def _sums(self, weights: Array) -> Array:
        """Add up a batch, which takes most of the time, or recall it from an earlier axis."""
        key = hash(weights.tobytes())
        if (sums := self.remembered.get(key)) is None:
            sums = self.panel.sums(weights).astype(np.float32)
            if (len(self.remembered) + 1) * sums.size <= _REMEMBERED_CELLS:
                self.remembered[key] = sums
        return sums


def _fit_axes(
    panel: Panel, mean: Array, n_axes: int, spreads: Array, negligible: float
) -> tuple[_Rest, Array, float]:
    """Fit the mean table as some axes plus diag(spreads), finding each from the other in turn.

    Without the spreads, an item that people place erratically would pass for an axis. Return the
    space beyond the axes, the spreads, and the first eigenvalue of what is left.
    """
    n = panel.n_items
    # Centred tables are fitted within the space of centred vectors.
    space = np.linalg.qr(np.ones((n, 1)), "complete")[0][:, 1:] if panel.is_centred else np.eye(n)
    # A spread is a variance, so it is negative only as far as the tables are, as when the
    # diagonal of correlations was set to zero.
    lowest = 2 * min(0, np.linalg.eigvalsh(mean)[0])
    for _ in range(_MOST_STEPS):
        values, vectors = descending_eigh(space.T @ (mean - np.diag(spreads)) @ space)
        axes, rest = space @ vectors[:, :n_axes], _Rest.of(space @ vectors[:, n_axes:])
        (found,), (left,) = rest.split(mean[None])
        previous, spreads = spreads, np.maximum(found, lowest)
        change, size = np.abs(spreads - previous).max(), np.linalg.norm(left) / len(left) ** 0.5
        if panel.n_unknown:
            # Pairs that nobody saw follow the model, so that their filling counts for nothing.
            misfit = mean - (axes * values[:n_axes]) @ axes.T - np.diag(spreads)
            misfit = space @ (space.T @ misfit @ space) @ space.T
            step = misfit - panel.known_part(misfit)
            mean, change = mean - step, max(change, 10 * np.linalg.norm(step))
        if change <= max(size / 20, negligible):
            break
    return rest, spreads, float(np.linalg.eigvalsh(left)[-1])
