"""How many assessors does a stable map need?"""

import math
from dataclasses import dataclass

import numpy as np

from pydistatis._errors import InputError
from pydistatis._options import fraction, whole_number
from pydistatis._threads import serial_blas
from pydistatis.core.linalg import ratio, square_sums
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._alignment import shows_structure
from pydistatis.inference._panel import panel_of
from pydistatis.tables.labels import Labelling


@dataclass(frozen=True, eq=False, repr=False)
class PanelSizeResult:
    """What `panel_size` found.

    Attributes
    ----------
    target : float
    n_people : int
        The size of this panel.
    signal : float
        The share of one person's table that everyone has in common; 0 if none could be shown.
    signal_interval : (float, float)
        Its 95% confidence interval.

    Examples
    --------
    >>> import pydistatis as pds
    >>> size = pds.panel_size(pds.distatis(pds.datasets.load_beers()))
    >>> size.n_people, size.n_needed, size.is_enough
    (10, 40, False)
    """

    target: float
    n_people: int
    signal: float
    signal_interval: tuple[float, float]

    @property
    def n_needed(self) -> int | None:
        """The smallest panel that reaches the target; None if the tables show no structure."""
        return self._needed(self.signal)

    @property
    def interval(self) -> tuple[int | None, int | None]:
        """A 95% interval for `n_needed`. None stands for no limit."""
        return self._needed(self.signal_interval[1]), self._needed(self.signal_interval[0])

    @property
    def is_enough(self) -> bool:
        """Whether this panel reaches the target."""
        return self.expected_rv() >= self.target

    def expected_rv(self, n_people: int | None = None) -> float:
        """Return the RV to expect between a panel's consensus and the whole population's.

        Parameters
        ----------
        n_people : int, optional
            By default as many as this panel has.

        Returns
        -------
        float

        Examples
        --------
        >>> import pydistatis as pds
        >>> round(pds.panel_size(pds.distatis(pds.datasets.load_beers())).expected_rv(20), 2)
        0.91
        """
        m = self.n_people if n_people is None else whole_number("n_people", n_people)
        # Averaging m tables keeps their signal, and leaves 1/m of their noise (Spearman and Brown).
        return math.sqrt(m * self.signal / (1 + (m - 1) * self.signal))

    def _needed(self, signal: float) -> int | None:
        if signal <= 0:
            return None
        odds = self.target**2 / (1 - self.target**2)
        return max(1, math.ceil(odds * (1 - signal) / signal))

    def __repr__(self) -> str:
        if self.n_needed is None:
            return "The tables show no clear structure in common, so no panel size can be given."
        fewest, most = self.interval
        return (
            f"An RV of {self.target:g} with the population's consensus takes a panel of about "
            f"{self.n_needed:,} ({fewest:,} {'or more' if most is None else f'to {most:,}'}). "
            f"This panel of {self.n_people:,} reaches about {self.expected_rv():.3f}."
        )


def panel_size(
    fit: DistatisResult, target: float = 0.95, *, clusters: Labelling | None = None
) -> PanelSizeResult:
    """Estimate how many people like these it takes for their consensus to be stable.

    Even random tables resemble each other, because every item is nearest to itself. That part is
    taken out first, so a panel of noise never looks stable.

    Parameters
    ----------
    fit : DistatisResult
    target : float
        The RV to reach between the panel's consensus, on all axes, and the population's.
    clusters : sequence, dict or Series, optional
        The person behind each table; by default ``fit.tables.clusters``. One person's tables
        are averaged.

    Returns
    -------
    PanelSizeResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.panel_size(pds.distatis(pds.datasets.load_beers()), target=0.9).n_needed
    19
    """
    from scipy.special import stdtrit

    check_fit(fit)
    target, panel = fraction("target", target), panel_of(fit, clusters)
    if (count := panel.n_people) < 3:
        raise InputError("A panel's size can be judged from 3 usable tables or people, not from 2.")
    with serial_blas():
        if not shows_structure(panel):
            return PanelSizeResult(target, count, 0.0, (0.0, 0.0))
        total = panel.beyond_chance(panel.sums(np.ones((1, count))))[0].ravel()
        own, with_all = np.hstack(
            [
                [square_sums(tables), tables.reshape(len(tables), -1) @ total]
                for tables in map(panel.beyond_chance, panel.tables())
            ]
        )

    # The signal is the mean inner product of two people's tables, over that of one's with itself.
    with_others = with_all - own
    signal = float(with_others.sum() / own.sum() / (count - 1))
    # The same without each person in turn gives its standard error (the jackknife).
    without = ratio(with_others.sum() - 2 * with_others, (own.sum() - own) * (count - 2))
    reach = float(stdtrit(count - 1, 0.975) * without.std() * math.sqrt(count - 1))
    low, signal, high = np.clip([signal - reach, signal, signal + reach], 0, 1).tolist()
    return PanelSizeResult(target, count, signal, (low, high))
