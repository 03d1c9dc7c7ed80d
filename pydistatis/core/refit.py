"""The weights and compromises of many resamples or subsets of a fit's tables at once."""

from functools import partial

from pydistatis.core.distatis import Solution, balance, table_weights
from pydistatis.core.linalg import Array
from pydistatis.core.storage.protocol import SMALL_CELLS


class Refit:
    """Repeats steps 4 and 5 of a fit. A resample is a row of counts, so no table is copied.

    The weights are found to the relative `tolerance`; with None, every table drawn counts the
    same. Incomplete tables keep the scales and the agreement that they have in the fit, which
    suits a resample. For a part of such a panel, fit `Tables.select` instead.
    """

    def __init__(self, solution: Solution, tolerance: float | None) -> None:
        self.solution, self.tolerance = solution, tolerance
        storage, coefficients, _, survey = solution.tables
        self.compromises = storage.resampler(survey, coefficients, solution.weights)
        # Whether each step needs passes over the tables, which start threads of their own.
        self.weights_take_passes = tolerance is not None and not solution.similarity.can_form
        self.compromises_take_passes = storage.n_tables * storage.n_items**2 > SMALL_CELLS

    def weights(self, counts: Array) -> Array:
        """Return each table's total weight in each resample."""
        solution, tolerance = self.solution, self.tolerance
        if tolerance is None:
            return balance(counts / counts.sum(axis=1, keepdims=True), solution.groups)
        first = partial(solution.similarity.resampled, fitted=solution.weights, tolerance=tolerance)
        return balance(table_weights(first(counts), counts, first)[0], solution.groups)
