"""Do the tables agree more than chance would have them?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis._options import require_memory
from pydistatis._random import Rng
from pydistatis._threads import slices
from pydistatis.core.completion import center_observed
from pydistatis.core.eigen import first_gram_eigenvalues
from pydistatis.core.linalg import Array, packed, ratio, square_sums
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._moments import shuffled_moments
from pydistatis.inference._permute import Resamples, rounds, shuffles
from pydistatis.inference._pvalues import LEVEL, format_pvalue, in_order, step_down_exceedances
from pydistatis.inference._resampling import independent_units, person_sums
from pydistatis.tables.labels import Labelling

# Shuffled tables are held in single precision, so statistics this close count as ties.
_TIE = 1e-5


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
            return f"{few}, so the test cannot tell whether the tables agree."
        if len(self.untestable) == self.tables["floor"].count():
            return f"{few} for any one table."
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
        tables are shuffled together, and compared with other people's.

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
    tables, kept = _unit_tables(fit)
    people = independent_units(fit, clusters, kept)
    shuffler = _Shuffler(tables, fit.tables.storage.strata[kept], people)
    count, n, _ = tables.shape
    is_complete = fit.tables.missing is None

    as_given = np.broadcast_to(np.arange(n), (1, *shuffler.strata.shape))
    unshuffled = shuffler.cells(as_given)
    # The fit's weights depend on every table, so the others count the same here.
    own = person_sums(unshuffled[:, 0].T, people)
    others = (own.sum(axis=0, dtype=float) - own).astype(np.float32)[people]
    others = np.ascontiguousarray(
        ratio(others, np.sqrt(square_sums(others))[:, None]).T, np.float32
    )
    chance, spread = shuffled_moments(unshuffled[:, 0].T, others.T, shuffler.strata[people])

    def statistics(orders: Array) -> Array:
        """Return the overall statistic, then each table's RV with the others, by replicate."""
        cells = shuffler.cells(orders)
        if is_complete:
            overall = first_gram_eigenvalues(cells.transpose(1, 0, 2)) / count
        else:
            by_table = np.tile(np.arange(n), (len(orders), len(kept), 1))
            by_table[:, kept] = orders[:, people]
            overall = fit.solution.similarity.shuffled_quality(by_table)
        return np.column_stack([overall, np.einsum("pbk,pk->bk", cells, others)]).astype(np.float32)

    observed = statistics(as_given)[0]
    for resamples in rounds(
        "Consensus test",
        shuffles(shuffler.strata),
        n_resamples,
        rng,
        # However small a table is, ordering its items and keeping its result cost something.
        cells=unshuffled.size * (1 if is_complete else 4) + 200 * count,
        batch=max(1, min(2**16 // (count * n), 2**21 // unshuffled.size)),
    ):
        require_memory(12 * resamples.n_resamples * count, "Keeping every table's shuffled RV")
        null = resamples.collect(statistics)
        raw = resamples.pvalues((null >= observed - _TIE).sum(axis=0))
        every = np.vstack([observed, null])
        floors = (every >= every.max(axis=0) - _TIE).mean(axis=0)
        adjusted = np.maximum(_step_down(every[:, 1:], chance, spread, resamples), raw[1:])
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
        null[:, 0].astype(float),
        pd.DataFrame(columns, fit.tables.names[kept], dtype=float).reindex(fit.tables.names),
        resamples.exact,
    )


def _step_down(every: Array, mean: Array, spread: Array, resamples: Resamples) -> Array:
    """Adjust the tables' p-values, given their observed RVs and below those the shuffled ones."""
    observed, null = every[0], every[1:]
    # A table that no shuffle changes scores minus infinity.
    mean, spread = np.where(spread < _TIE, np.inf, mean), np.maximum(spread, _TIE)
    scores = (observed - mean - _TIE) / spread
    counts = sum(
        step_down_exceedances((null[part] - mean) / spread, scores)
        for part in slices(len(null), 2**16 // len(scores))
    )
    return in_order(resamples.pvalues(counts), scores)


def _unit_tables(fit: DistatisResult) -> tuple[Array, Array]:
    """Return the tables that hold anything, at size one and zero in gaps; and which they are."""
    storage, _, _, survey = fit.solution.tables
    count, n = fit.tables.n_tables, fit.tables.n_items
    require_memory(16 * count * n * n, "The consensus test holds the tables in memory, and")
    tables = np.empty((count, n, n), np.float32)
    for part in slices(count, 2**20 // n**2):
        some = ratio(storage.take(part), survey.sizes[part, None, None])
        if fit.tables.missing is not None:
            mask = storage.observed[part]
            if fit.tables.options.get("center", True):
                some = center_observed(some, mask)
            sizes = np.sqrt(square_sums(some * mask))
            some = ratio(some * mask, (sizes * (sizes > 1e-10))[:, None, None])
        tables[part] = some
    kept = np.asarray(tables.any(axis=(1, 2)))
    return tables if kept.all() else tables[kept], kept


class _Shuffler:
    """Reorders the items of all tables, for several replicates at once."""

    def __init__(self, tables: Array, strata: Array, people: Array) -> None:
        self.count, self.n = strata.shape
        self.people = people
        self.strata = np.empty((people.max() + 1, self.n), int)
        self.strata[people] = strata
        if (self.strata[people] != strata).any():
            raise InputError(
                "One cluster's tables have different items, so they cannot be shuffled together."
            )
        # Weighted beforehand, any order's upper triangle is that order's packed table.
        upper, weights = np.triu_indices(self.n), np.empty((self.n, self.n), np.float32)
        weights[upper] = weights.T[upper] = packed(np.ones((self.n, self.n)))
        tables *= weights
        self.flat = tables.ravel()

    def cells(self, orders: Array) -> Array:
        """Turn (replicates, people, items) orders into (cells, replicates, tables) triangles."""
        n, orders = self.n, orders.transpose(2, 0, 1).take(self.people, axis=2)
        row_starts = (orders + n * np.arange(self.count)) * n
        cells = np.empty((n * (n + 1) // 2, *orders.shape[1:]), np.float32)
        done = 0
        for i in range(n):
            self.flat.take(row_starts[i] + orders[i:], out=cells[done : done + n - i], mode="clip")
            done += n - i
        return cells
