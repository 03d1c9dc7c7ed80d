"""Do the tables agree more than chance would have them?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._options import require_memory, whole_number
from pydistatis._progress import progress
from pydistatis._random import generator
from pydistatis._threads import slices, threaded_sum
from pydistatis.core.completion import center_observed
from pydistatis.core.linalg import Array, ratio, square_sums
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._pvalues import holm
from pydistatis.inference._resampling import independent_units

# Shuffled tables are held in single precision, so statistics this close count as ties.
_TIE = 1e-5


@dataclass(frozen=True, eq=False, repr=False)
class ConsensusResult:
    """What `consensus_test` found.

    Attributes
    ----------
    statistic : float
        The first RV eigenvalue over the number of tables: ``fit.quality``. It is smaller for
        incomplete tables, where a missing cell counts as zero.
    pvalue : float
    null_distribution : numpy.ndarray
        The statistic for each shuffle of the items.
    tables : pandas.DataFrame
        For each table: its ``rv`` with the mean of the others, the ``chance`` level of that,
        and the ``pvalue`` of their agreement after Holm's correction, and ``raw_pvalue`` before.
        An adjusted p-value can reach 0.05 only with 20 resamples for each table.

    Examples
    --------
    >>> import pydistatis as pds
    >>> test = pds.consensus_test(pds.distatis(pds.datasets.load_beers()), rng=0)
    >>> test.tables.columns.tolist()
    ['rv', 'chance', 'pvalue', 'raw_pvalue']
    """

    statistic: float
    pvalue: float
    null_distribution: Array
    tables: pd.DataFrame

    @property
    def chance(self) -> float:
        """The mean of the statistic when the tables have nothing in common."""
        return float(self.null_distribution.mean())

    @property
    def table_pvalues(self) -> pd.Series:
        """Each table's p-value after Holm's correction. Small means that it agrees."""
        return self.tables["pvalue"]

    def __repr__(self) -> str:
        unproved = self.tables.index[self.tables["raw_pvalue"] > 0.05]
        return (
            f"Consensus test: statistic {self.statistic:.3f} against {self.chance:.3f} by chance, "
            f"p = {self.pvalue:.3g}\nTables not shown to agree with the others (raw p > 0.05): "
            f"{listing(unproved) or 'none'}"
        )


def consensus_test(
    fit: DistatisResult, n_resamples: int = 999, rng: Any = None, *, clusters: Any = None
) -> ConsensusResult:
    """Test whether the tables agree, overall and one by one, by shuffling each table's items.

    Parameters
    ----------
    fit : DistatisResult
        An incomplete table is shuffled among the items that it has all pairs for.
    n_resamples : int
    rng : None, int, numpy.random.Generator or RRandom
    clusters : sequence, dict or Series, optional
        The person that each table belongs to. One person's tables are shuffled together, and
        compared with other people's.

    Returns
    -------
    ConsensusResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.consensus_test(pds.distatis(pds.datasets.load_beers()), rng=0).pvalue
    0.001
    """
    check_fit(fit)
    n_resamples = whole_number("n_resamples", n_resamples)
    tables, seen, kept = _unit_tables(fit)
    units = independent_units(fit, clusters, kept)
    shuffler = _Shuffler(tables, seen, units)
    count, n = seen.shape

    unshuffled = shuffler.cells(np.broadcast_to(np.arange(n)[:, None, None], (n, 1, count)))
    # The fit's weights depend on every table, so the others count the same here.
    own_cluster = np.zeros((units.max() + 1, len(unshuffled)), np.float32)
    np.add.at(own_cluster, units, unshuffled[:, 0].T)
    others = (own_cluster.sum(axis=0, dtype=float) - own_cluster).astype(np.float32)[units]
    others = np.ascontiguousarray(
        ratio(others, np.sqrt(square_sums(others))[:, None]).T, np.float32
    )

    def statistics(cells: Array) -> tuple[Array, Array]:
        return _first_eigenvalues(cells) / count, np.einsum("pbk,pk->bk", cells, others)

    (observed,), (agreement,) = statistics(unshuffled)
    null, seed = np.empty(n_resamples), generator(rng).integers(2**63)

    def work(batch: slice) -> Array:
        # A stream for each batch gives the same draws on any number of threads.
        stream = np.random.default_rng([seed, batch.start])
        null[batch], rv = statistics(shuffler.cells(shuffler.orders(stream, len(null[batch]))))
        advance(len(rv))
        return np.array([(rv >= agreement - _TIE).sum(axis=0), rv.sum(axis=0, dtype=float)])

    with progress("Consensus test", n_resamples) as advance:
        batches = slices(n_resamples, min(2**16 // (count * n), 2**21 // unshuffled.size))
        exceedances, sums = threaded_sum(work, batches)

    raw = (1 + exceedances) / (1 + n_resamples)
    columns = {
        "rv": agreement,
        "chance": sums / n_resamples,
        "pvalue": holm(raw),
        "raw_pvalue": raw,
    }
    return ConsensusResult(
        float(observed) if fit.tables.missing or fit.similarity != "rv" else fit.quality,
        float(1 + np.count_nonzero(null >= observed * (1 - _TIE))) / (1 + n_resamples),
        null,
        pd.DataFrame(columns, fit.tables.names[kept], dtype=float).reindex(fit.tables.names),
    )


def _unit_tables(fit: DistatisResult) -> tuple[Array, Array, Array]:
    """Return the tables that hold anything, at size one; their items; and which tables they are."""
    storage, _, _, survey = fit.solution.tables
    count, n = fit.tables.n_tables, fit.tables.n_items
    require_memory(16 * count * n * n, "The consensus test holds the tables in memory, and")
    tables, seen = np.empty((count, n, n), np.float32), np.ones((count, n), bool)
    for part in slices(count, 2**20 // n**2):
        some = ratio(storage.take(part), survey.sizes[part, None, None])
        if fit.tables.missing is not None:
            seen[part] = [_complete_part(observed) for observed in storage.observed[part]]
            mask = seen[part, :, None] & seen[part, None, :]
            if fit.tables.options.get("center", True):
                some = center_observed(some, mask)
            sizes = np.sqrt(square_sums(some * mask))
            some = ratio(some * mask, (sizes * (sizes > 1e-10))[:, None, None])
        tables[part] = some
    kept = np.asarray(tables.any(axis=(1, 2)))
    return (tables, seen, kept) if kept.all() else (tables[kept], seen[kept], kept)


def _complete_part(observed: Array) -> Array:
    """Drop a table's emptiest items until it has every pair among the rest."""
    items = observed.diagonal().copy()
    while (lacking := (~observed & items).sum(axis=1) * items).any():
        items[lacking.argmax()] = False
    return items


class _Shuffler:
    """Reorders the items of all tables, for several replicates at once."""

    def __init__(self, tables: Array, seen: Array, units: Array) -> None:
        self.count, self.n = seen.shape
        self.units, self.seen = units, seen
        one_each = np.empty((units.max() + 1, self.n), bool)
        one_each[units] = seen
        if (one_each[units] != seen).any():
            raise InputError(
                "One cluster's tables have different items, so they cannot be shuffled together."
            )
        # With the diagonal scaled so, the upper triangle alone gives the inner products.
        tables *= np.where(np.eye(self.n), 1, 2**0.5).astype(np.float32)
        self.flat = tables.ravel()

    def orders(self, stream: np.random.Generator, n_replicates: int) -> Array:
        """Return (items, replicates, tables) orders that leave unseen items in their places."""
        keys = stream.random((n_replicates, self.units.max() + 1, self.n))
        if len(self.units) > keys.shape[1]:
            keys = keys[:, self.units]
        if self.seen.all():
            return keys.argsort().transpose(2, 0, 1)
        drawn = np.where(self.seen, keys, 1 + np.arange(self.n)).argsort()
        places = np.argsort(~self.seen, axis=1, kind="stable").argsort(axis=1)
        return np.take_along_axis(drawn, places[None], axis=2).transpose(2, 0, 1)

    def cells(self, orders: Array) -> Array:
        """Return the (cells, replicates, tables) upper triangles of the reordered tables."""
        n, orders = self.n, np.ascontiguousarray(orders)
        row_starts = (orders + n * np.arange(self.count)) * n
        cells = np.empty((n * (n + 1) // 2, *orders.shape[1:]), np.float32)
        done = 0
        for i in range(n):
            self.flat.take(row_starts[i] + orders[i:], out=cells[done : done + n - i], mode="clip")
            done += n - i
        return cells


def _first_eigenvalues(cells: Array) -> Array:
    """Return the first eigenvalue of each replicate's RV matrix, by power iteration."""
    tables = cells.transpose(1, 0, 2)
    size, count = tables.shape[1:]
    if min(size, count) <= 16:
        products = tables.mT @ tables if count <= size else tables @ tables.mT
        return np.linalg.eigvalsh(products.astype(float))[:, -1]
    vectors, values = np.full((len(tables), count), count**-0.5, np.float32), np.zeros(len(tables))
    for _ in range(300):
        vectors = np.vecmat(np.matvec(tables, vectors), tables)
        previous, values = values, np.sqrt(np.vecdot(vectors, vectors))
        if (values - previous <= _TIE * values).all():
            break
        vectors = ratio(vectors, values[:, None])
    return values
