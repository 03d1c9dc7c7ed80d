"""The three bootstraps. A replicate is a vector of counts, so no table is ever copied."""

import numpy as np

from pydistatis._errors import InputError, option
from pydistatis._options import BOOTSTRAPS, BootstrapMethod, one_of, require_memory, whole_number
from pydistatis._progress import progress
from pydistatis._r_names import naming_r_arguments
from pydistatis._random import Rng
from pydistatis._threads import serial_blas, slices, thread_count, threaded_sum
from pydistatis.core.linalg import Array
from pydistatis.core.refit import Refit
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._alignment import choose_alignment
from pydistatis.inference._panel import panel_of
from pydistatis.inference._regions import BootstrapResult
from pydistatis.inference._resampling import drawer, independent_units, strata_of
from pydistatis.tables.labels import Labelling


@naming_r_arguments
def bootstrap(
    fit: DistatisResult,
    n_resamples: int = 1000,
    method: BootstrapMethod = "total",
    rng: Rng = None,
    *,
    clusters: Labelling | None = None,
) -> BootstrapResult:
    """Resample the tables, to see how far each item's place on the map could move.

    Parameters
    ----------
    fit : DistatisResult
        If it has groups, each group is resampled on its own. Tables of weight 0 are left out.
    n_resamples : int
    method : {"total", "compromise", "partial"}
        "total" refits every replicate, and rotates as many of its axes onto the fit's as the
        data call for. It gives no regions if the tables show no structure. The other two
        reproduce DistatisR's ``BootFromCompromise`` and ``BootFactorScores``; their ellipses
        are too small.
    rng : None, int, numpy.random.Generator or RRandom
        ``RRandom(s)`` draws the tables that DistatisR draws after ``set.seed(s)``.
    clusters : sequence, dict or Series, optional
        The person behind each table; by default ``fit.tables.clusters``. One person's tables
        are drawn together.

    Returns
    -------
    BootstrapResult

    References
    ----------
    Cadoret & Husson (2013) introduced the truncated total bootstrap.

    Examples
    --------
    >>> import pydistatis as pds
    >>> boot = pds.bootstrap(pds.distatis(pds.datasets.load_beers()), 200, rng=0)
    >>> boot.scores.shape
    (200, 8, 3)
    """
    check_fit(fit)
    n_resamples = whole_number("n_resamples", n_resamples)
    method = one_of("method", method, BOOTSTRAPS)
    solution, (count, n, axes) = fit.solution, fit.solution.partial_scores.shape
    require_memory(8 * n_resamples * n * axes, f"Keeping {n_resamples:,} replicates")
    kept = solution.weights > 0
    units = independent_units(fit, clusters, kept)
    strata = strata_of(units, solution.groups, kept)
    draw = drawer(rng, strata, units, kept)
    if fit.tables.missing is not None and method != "total":
        raise InputError(
            f'The "{method}" bootstrap needs every table\'s partial score for every item. '
            f"With missing data, use {option('method', 'total')}."
        )
    # The total bootstrap has no R result to match, and Monte Carlo error dwarfs its tolerance.
    refit = Refit(solution, {"total": 1e-6, "compromise": 1e-11, "partial": None}[method])
    takes_passes = refit.weights_take_passes or (
        method == "total" and refit.compromises_take_passes
    )
    partial_scores = solution.partial_scores.reshape(count, -1)
    scores = np.empty((n_resamples, n, axes))
    # `project_variables` resamples the blocks' attributes along with the map.
    drawn = np.empty((n_resamples, count if fit.tables.kind == "blocks" else 0), np.uint16)
    alignment = None
    if method == "total":
        panel = panel_of(fit, clusters)
        with serial_blas():
            panel_strata = strata_of(panel.people, solution.groups, panel.kept)
            alignment = choose_alignment(solution, panel, panel_strata)

    def replicate(counts: Array, out: Array) -> None:
        weights = refit.weights(counts)
        if alignment is None:
            np.matmul(weights, partial_scores, out=out.reshape(len(out), -1))
        else:
            compromises = refit.compromises(weights, counts)
            threaded_sum(
                lambda part: alignment.apply(compromises[part], out[part]),
                slices(len(out), 2**17 // n**2),
            )

    # Passes over the tables are threaded already; otherwise the replicates are shared out.
    cells = count + (n * n if method == "total" or takes_passes else 0)
    with serial_blas(), progress("Bootstrap", n_resamples) as advance:
        for batch in slices(n_resamples, batch_cells(count, n) // cells):
            counts, out = draw(batch.stop - batch.start), scores[batch]
            drawn[batch] = counts[:, : drawn.shape[1]]
            shared = not takes_passes and method != "partial" and counts.size + out.size > 2**14
            threaded_sum(
                lambda part: replicate(counts[part], out[part]),  # noqa: B023
                slices(len(out), -(-len(out) // thread_count()) if shared else len(out)),
            )
            advance(len(out))
    scores.flags.writeable = False
    freedom = len(strata) - len(set(strata.tolist()))
    people = fit.tables.with_clusters(clusters).clusters
    return BootstrapResult(
        fit,
        method,
        scores,
        alignment,
        len(strata),
        freedom,
        solution.scores,
        people,
        drawn,
        fit.tables.items,
    )


def batch_cells(n_tables: int, n_items: int) -> int:
    """Return a batch's size. Each one passes over the tables, so large inputs get larger ones."""
    return min(max(2**22, n_tables * n_items**2 // 16), 2**24)
