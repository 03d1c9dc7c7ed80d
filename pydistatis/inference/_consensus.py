"""Do the tables agree more than chance would have them?"""

import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pydistatis._errors import listing, option
from pydistatis._random import Rng
from pydistatis.core.linalg import Array
from pydistatis.core.shuffles import Shuffler
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._moments import shuffled_moments
from pydistatis.inference._permute import Resamples, rounds, shuffles
from pydistatis.inference._pvalues import LEVEL, format_pvalue, in_order, step_down_exceedances
from pydistatis.inference._resampling import independent_units
from pydistatis.tables.labels import Labelling
from pydistatis.tables.wording import noun_of

# Shuffled tables are held in single precision, so statistics this close count as ties.
_TIE = 1e-5
_ORDERS_PER_PASS = 32


@dataclass(frozen=True, eq=False, repr=False)
class ConsensusResult:
    """What `consensus_test` found.

    Attributes
    ----------
    statistic : float
        The first RV eigenvalue over the number of tables: ``fit.quality``, for incomplete tables
        too. Under ``similarity="scalar"``, complete tables are still tested by their RVs.
    pvalue : float
    floor : float
        The smallest p-value that any order of the items would have got.
    null_distribution : numpy.ndarray
        The statistic for each shuffle of the items.
    tables : pandas.DataFrame
        For each table: its ``rv`` with the mean of the others, the ``chance`` level of that, the
        ``pvalue`` of their agreement allowing for the number of tables, the ``raw_pvalue`` of that
        table alone, and the ``floor`` of the latter.
    exact : bool
        Whether every shuffle was tried, so that the seed plays no part.

    Examples
    --------
    >>> import pydistatis as pds
    >>> test = pds.consensus_test(pds.distatis(pds.datasets.load_beers()), rng=0)
    >>> test.tables.columns.tolist()
    ['rv', 'chance', 'pvalue', 'raw_pvalue', 'floor']
    """

    statistic: float
    pvalue: float
    floor: float
    null_distribution: Array
    tables: pd.DataFrame
    exact: bool
    _noun: str

    @property
    def n_resamples(self) -> int:
        """The number of shuffles."""
        return len(self.null_distribution)

    @property
    def chance(self) -> float:
        """The mean of the statistic when the tables have nothing in common."""
        return float(self.null_distribution.mean())

    @property
    def table_pvalues(self) -> pd.Series:
        """Each table's adjusted p-value. Small means that it agrees."""
        return self.tables["pvalue"]

    @property
    def unproved(self) -> pd.Index:
        """The tables that could have been shown to agree with the others, and were not."""
        raw, floor = self.tables["raw_pvalue"], self.tables["floor"]
        return self.tables.index[(raw > LEVEL) & (floor <= LEVEL)]

    @property
    def untestable(self) -> pd.Index:
        """The tables that could not have reached 0.05 with their items in any order."""
        return self.tables.index[self.tables["floor"] > LEVEL]

    @property
    def caveat(self) -> str | None:
        """Why the test, or that of some tables, could not have reached 0.05."""
        if self.floor <= LEVEL and self.untestable.empty:
            return None
        if (1 + self.n_resamples) * LEVEL < 1 and not self.exact:
            return (
                f"With only {self.n_resamples} resamples no result could reach {LEVEL}. "
                f"Use {option('n_resamples', 999)} or more."
            )
        few = f"The items have so few distinct orders that no result could reach {LEVEL}"
        if self.floor > LEVEL:
            return f"{few}, so the test cannot tell whether the {self._noun}s agree."
        if len(self.untestable) == self.tables["floor"].count():
            return f"{few} for any one {self._noun}."
        return f"{few} for {listing(self.untestable)}."

    def __repr__(self) -> str:
        lines = [
            f"Consensus test: statistic {self.statistic:.3f} against {self.chance:.3f} by chance, "
            f"{format_pvalue(self.pvalue, self.floor)}"
        ]
        if (self.tables["floor"] <= LEVEL).any():
            lines.append(
                f"Tables not shown to agree with the others (raw p > {LEVEL}): "
                f"{listing(self.unproved) or 'none'}"
            )
        return "\n".join([*lines, self.caveat] if self.caveat else lines)


def consensus_test(
    fit: DistatisResult,
    n_resamples: int | None = None,
    rng: Rng = None,
    *,
    clusters: Labelling | None = None,
) -> ConsensusResult:
    """Test whether the tables agree, overall and one by one, by shuffling each table's items.

    Parameters
    ----------
    fit : DistatisResult
        An incomplete table is shuffled among its own items, and its gaps move with them.
    n_resamples : int, optional
        By default 999, and ten times as many if a p-value is then close to 0.05.
    rng : None, int, numpy.random.Generator or RRandom
    clusters : sequence, dict or Series, optional
        The person that each table belongs to, by default ``fit.tables.clusters``. One person's
        tables are shuffled together, and compared with other people's. If they have different
        items, an item changes places only with those that are in the same ones.

    Returns
    -------
    ConsensusResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.consensus_test(pds.distatis(pds.datasets.load_beers()), 999, rng=0).pvalue
    0.001
    """
    check_fit(fit)
    kept, n = fit.solution.tables.survey.sizes > 0, fit.tables.n_items
    people = independent_units(fit, clusters, kept)
    shuffler = Shuffler(fit.solution.similarity, people, lengths=kept * 1.0)
    observed = shuffler.statistics(np.broadcast_to(np.arange(n), (1, *shuffler.strata.shape)))[0]
    chance, spread = shuffled_moments(shuffler)
    is_complete, count, n_cells = fit.tables.missing is None, len(people), n * (n + 1) // 2

    # A batch is worth some passes over the tables. Its size sets the draws, so it is the same
    # whether or not they are in memory.
    per_pass = min(_ORDERS_PER_PASS, 2**24 // (count * n), 2**19 // n_cells)
    for resamples in rounds(
        "Consensus test",
        shuffles(shuffler.strata)._replace(draw=shuffler.draw),
        n_resamples,
        rng,
        # However small a table is, ordering its items and keeping its result cost something.
        cells=count * (n_cells * (1 if is_complete else 4) + 200),
        batch=max(1, per_pass, min(2**16 // (count * n), 2**21 // (count * n_cells))),
    ):
        null, raw, floors, adjusted = _pvalues(shuffler, resamples, observed, chance, spread)
        if resamples.settles(np.concatenate([raw, floors, adjusted])):
            break

    columns = {
        "rv": observed[1:],
        "chance": chance,
        "pvalue": adjusted,
        "raw_pvalue": raw[1:],
        "floor": floors[1:],
    }
    return ConsensusResult(
        float(observed[0]) if is_complete and fit.similarity != "rv" else fit.quality,
        float(raw[0]),
        float(floors[0]),
        null.astype(float),
        pd.DataFrame(columns, fit.tables.names[kept], dtype=float).reindex(fit.tables.names),
        resamples.exact,
        noun_of(fit.tables),
    )


def _pvalues(
    shuffler: Shuffler, resamples: Resamples, observed: Array, mean: Array, spread: Array
) -> tuple[Array, Array, Array, Array]:
    """Return the shuffles' qualities, all raw p-values and floors, and the tables' adjusted ones.

    The tables' shuffled RVs, which have this `mean` and `spread`, are counted and not kept.
    """
    ties = np.append(_TIE * observed[0], np.full(len(mean), _TIE))
    # A table that no shuffle changes scores minus infinity.
    mean, spread = np.where(spread < _TIE, np.inf, mean), np.maximum(spread, _TIE)
    scores = (observed[1:] - mean - _TIE) / spread
    n_reached, n_stepped = np.zeros(len(observed), int), np.zeros(len(scores), int)
    highest, n_highest, lock = observed.copy(), np.ones(len(observed), int), threading.Lock()

    def count(orders: Array) -> Array:
        null = shuffler.statistics(orders)
        with lock:
            n_reached[:] += (null >= observed - ties).sum(axis=0)
            n_stepped[:] += step_down_exceedances((null[:, 1:] - mean) / spread, scores)
            n_highest[null.max(axis=0) > highest + ties] = 0
            np.maximum(highest, null.max(axis=0), out=highest)
            n_highest[:] += (null >= highest - ties).sum(axis=0)
        return null[:, 0].copy()

    qualities = resamples.collect(count)
    raw = resamples.pvalues(n_reached)
    adjusted = np.maximum(in_order(resamples.pvalues(n_stepped), scores), raw[1:])
    return qualities, raw, np.minimum(resamples.pvalues(n_highest - 1), raw), adjusted
