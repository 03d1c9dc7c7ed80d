"""The labelled results of a fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, quote
from pydistatis._options import Normalization, SimilarityName, require_memory, whole_number
from pydistatis.core.distatis import Solution
from pydistatis.core.linalg import Array, descending_eigh, ratio, round_off, squared_distances
from pydistatis.core.shuffles import chance_quality
from pydistatis.fit._alignment import reference_scores, signs_towards
from pydistatis.fit._summary import Summary
from pydistatis.fit.frames import by_axis, by_component, stacked
from pydistatis.tables import Data, Tables

# Far finer than a pixel, and it saves a large study many passes over its tables.
MAP_TOLERANCE = 1e-5
_PANDAS_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


@dataclass(frozen=True, eq=False, repr=False)
class DistatisResult:
    """What `distatis` found. It is frozen and pickles; costly parts are computed on first use.

    Attributes
    ----------
    tables : Tables
    normalization, similarity : str
        The options of the fit.
    solution
        The arrays as the package's own analyses use them. It may change in any release.

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> round(fit.quality, 3), fit.scores.shape
    (0.655, (6, 3))
    """

    tables: Tables
    normalization: Normalization
    similarity: SimilarityName
    _groups: pd.Series | None
    solution: Solution
    _flipped_table_axes: tuple[int, ...] = ()

    @property
    def groups(self) -> pd.Series | None:
        """Each table's group, if the groups were given equal weight."""
        return None if self._groups is None else self._groups.copy()

    @property
    def n_components(self) -> int:
        """The number of axes kept."""
        return len(self.solution.eigenvalues)

    # The tables

    @property
    def weights(self) -> pd.Series:
        """Each table's share in the compromise. The weights sum to 1."""
        return pd.Series(self.solution.weights, self.tables.names, name="weight", copy=True)

    @property
    def quality(self) -> float:
        """The first RV eigenvalue's share of them all: 1 if the tables agree perfectly."""
        return self.solution.quality

    @cached_property
    def quality_chance(self) -> float | None:
        """About what `quality` would be with each table's items shuffled; None in a large study.

        It rests on a few seeded shuffles. `consensus_test` gives it closely, at any size.
        """
        clusters = self.tables.clusters
        people = np.arange(len(self.tables)) if clusters is None else clusters.factorize()[0]
        return chance_quality(self.solution.similarity, people)

    @property
    def rv(self) -> pd.DataFrame:
        """The tables x tables RV coefficients, or inner products under ``similarity="scalar"``."""
        similarity = self.solution.similarity
        unit, matrix = similarity.unit, similarity.matrix
        return self._square("rv", matrix if unit == 1 else matrix * unit**2, self.tables.names)

    @property
    def table_eigenvalues(self) -> pd.Series:
        """All eigenvalues of `rv`."""
        similarity = self.solution.similarity
        values = similarity.spectrum[0] * similarity.unit**2
        return by_axis(np.pad(values, (0, self.tables.n_tables - len(values))), "eigenvalue")

    @property
    def table_scores(self) -> pd.DataFrame:
        """The tables' places on every axis of `rv`. `table_map` finds the first axes faster."""
        return self._table_scores(*self.solution.similarity.spectrum)

    @property
    def table_contributions(self) -> pd.DataFrame:
        """Each table's share of each axis of the table map. Columns sum to 1."""
        return by_component(self.solution.similarity.spectrum[1] ** 2, self.tables.names)

    @property
    def table_cos2(self) -> pd.DataFrame:
        """The share of each table that each axis of the table map shows. Rows sum to 1."""
        similarity = self.solution.similarity
        values, vectors = similarity.spectrum
        cos2 = ratio(vectors**2 * values, similarity.lengths[:, None] ** 2)
        return by_component(cos2, self.tables.names)

    def table_map(
        self, n_components: int = 2, *, tolerance: float = 1e-12
    ) -> tuple[pd.DataFrame, pd.Series]:
        """Return the first axes of `table_scores`, without a large tables x tables matrix.

        Parameters
        ----------
        n_components : int
        tolerance : float
            With over 500 tables, the residual at which the iteration stops.

        Returns
        -------
        scores : pandas.DataFrame
        explained : pandas.Series
            Each axis's share of the eigenvalues of `rv`.

        Examples
        --------
        >>> import pydistatis as pds
        >>> scores, explained = pds.distatis(pds.datasets.load_faces()).table_map()
        >>> explained.round(2).tolist()
        [0.66, 0.2]
        """
        similarity = self.solution.similarity
        values, vectors = similarity.leading(whole_number("n_components", n_components), tolerance)
        explained = values / (similarity.lengths @ similarity.lengths)
        return self._table_scores(values, vectors), by_axis(explained, "explained")

    @property
    def rv_chance(self) -> pd.DataFrame:
        """The mean of each pair's RV coefficient when one table's items are shuffled."""
        count = self.tables.n_tables
        require_memory(8 * count**2, f"The {count:,} x {count:,} matrix of chance levels")
        return self._square("chance", self.solution.similarity.chance(), self.tables.names)

    @property
    def rv_with_compromise(self) -> pd.Series:
        """Each table's RV coefficient with the compromise. Low values show who disagrees."""
        return pd.Series(self._disagreement[0], self.tables.names, name="rv", copy=True)

    @property
    def residuals(self) -> pd.DataFrame:
        """Tables x items: the share of a table that the compromise leaves unexplained, by item.

        A row sums to one minus the square of `rv_with_compromise`.
        """
        return pd.DataFrame(self._disagreement[1], self.tables.names, self.tables.items, copy=True)

    # The compromise

    @property
    def compromise(self) -> pd.DataFrame:
        """The weighted sum of the normalised tables, as cross-products."""
        return self._square("compromise", self.solution.compromise, self.tables.items)

    @property
    def distances(self) -> pd.DataFrame:
        """The compromise as squared distances between the items."""
        return self._square(
            "distances", squared_distances(self.solution.compromise), self.tables.items
        )

    @property
    def eigenvalues(self) -> pd.Series:
        """The inertia of each axis kept."""
        return by_axis(self.solution.eigenvalues, "eigenvalue")

    @property
    def spectrum(self) -> pd.Series:
        """All eigenvalues of the compromise, the negative ones too."""
        return by_axis(self._spectrum, "eigenvalue")

    @property
    def explained(self) -> pd.Series:
        """Each kept axis's fraction of the compromise's positive inertia."""
        positive = self._spectrum[self._spectrum > 0].sum()
        return by_axis(np.minimum(self.solution.eigenvalues / positive, 1), "explained")

    @property
    def negative_share(self) -> float:
        """The negative eigenvalues' share of the absolute inertia: what no map can show."""
        sizes = np.abs(self._spectrum)
        return float(sizes[self._spectrum < 0].sum() / sizes.sum())

    @property
    def scores(self) -> pd.DataFrame:
        """The items' places on the map."""
        return by_component(self.solution.scores, self.tables.items)

    @property
    def contributions(self) -> pd.DataFrame:
        """Each item's share of each axis. Columns sum to 1."""
        return by_component(self.solution.scores**2 / self.solution.eigenvalues, self.tables.items)

    @property
    def inertia(self) -> pd.Series:
        """Each item's squared distance from the origin, on all axes of positive inertia."""
        return pd.Series(self._inertia, self.tables.items, name="inertia", copy=True)

    @property
    def cos2(self) -> pd.DataFrame:
        """The share of each item's positive inertia that each axis shows."""
        return by_component(
            ratio(self.solution.scores**2, self._inertia[:, None]), self.tables.items
        )

    @property
    def partial_scores(self) -> pd.DataFrame:
        """Where each table puts each item. Their weighted mean is `scores`.

        They are NaN for the items that an incomplete table did not see.
        """
        scores = self.solution.partial_scores
        if self.tables.missing is not None:
            scores = np.where(self.tables.storage.seen[:, :, None], scores, np.nan)
        return stacked(scores, self.tables.names, self.tables.items)

    def align_to(self, reference: "DistatisResult | Data", tables: Data | None = None) -> Self:
        """Return the same fit, with each axis pointing as it does in R or in a paper.

        An eigenvector's sign is arbitrary. All that is drawn or resampled from the result follows.

        Parameters
        ----------
        reference : DataFrame, array, mapping or DistatisResult
            Items x axes scores, or a result of DistatisR or of `distatis`. Items are matched by
            label if both sides have labels. Axes that it lacks stay as they are.
        tables : DataFrame or array, optional
            Tables x axes scores, for the table map. A result of DistatisR has its own.

        Returns
        -------
        DistatisResult

        Examples
        --------
        >>> import pydistatis as pds
        >>> fit = pds.distatis(pds.datasets.load_beers())
        >>> printed = [-0.39, 0.23, 0.28, -0.16, -0.15, 0.30, -0.40, 0.29]
        >>> fit.align_to(printed).scores["dim1"].round(2).tolist()[:3]
        [-0.39, 0.23, 0.28]
        """
        items, of_tables = reference_scores(reference)
        signs, flipped = signs_towards(self.scores, items), set(self._flipped_table_axes)
        if (of_tables := of_tables if tables is None else tables) is not None:
            flipped ^= set(np.flatnonzero(signs_towards(self.table_scores, of_tables) < 0).tolist())
        signed = {
            name: getattr(self.solution, name) * signs
            for name in ("scores", "projection", "partial_scores")
        }
        solution = self.solution._replace(**signed)
        return replace(self, solution=solution, _flipped_table_axes=tuple(flipped))

    @cached_property
    def _disagreement(self) -> tuple[Array, Array]:
        (storage, _, _, survey), compromise = self.solution.tables, self.solution.compromise
        rows = storage.departures(compromise / np.abs(compromise).max())
        rows *= survey.sizes[:, None] > 0
        return rows[:, 0], np.where(storage.seen, rows[:, 1:], np.nan)

    @cached_property
    def _spectrum(self) -> Array:
        values = np.linalg.eigvalsh(self.solution.compromise)[::-1]
        return np.where(np.abs(values) > round_off(values, len(values)), values, 0)

    @cached_property
    def _inertia(self) -> Array:
        inertia = self.solution.compromise.diagonal()
        if self._spectrum[-1] < 0:
            values, vectors = descending_eigh(self.solution.compromise)
            inertia = vectors**2 @ np.maximum(values, 0)
        # An item at the origin has no direction.
        return np.where(inertia > round_off(self._spectrum, len(inertia)), inertia, 0)

    def _table_scores(self, values: Array, vectors: Array) -> pd.DataFrame:
        roots = np.sqrt(values) * self.solution.similarity.unit
        roots[[axis for axis in self._flipped_table_axes if axis < len(roots)]] *= -1
        return by_component(vectors * roots, self.tables.names)

    def _square(self, name: str, values: Array, labels: pd.Index) -> pd.DataFrame:
        if values.size < 2**16 or not _PANDAS_COPIES_ON_WRITE:
            return pd.DataFrame(values.copy(), index=labels, columns=labels, copy=False)
        # While we hold a frame too, pandas copies a large matrix only if the caller writes to it.
        frame = pd.DataFrame(values, index=labels, columns=labels, copy=False)
        return vars(self).setdefault(f"_frame_{name}", frame).copy(deep=False)

    def __getstate__(self) -> dict[str, object]:
        # Unpickled frames would no longer know which arrays they share.
        return {key: value for key, value in vars(self).items() if not key.startswith("_frame_")}

    def _summary(self) -> Summary:
        weights = self.weights
        ends = weights.argmin(), weights.argmax()
        low, high = (f"{weights.iloc[k]:.3g} ({quote(weights.index[k])})" for k in ends)
        facts = {
            "Options": f"{self.normalization} normalisation, {self.similarity} similarity",
            "Agreement": f"{self.quality:.1%} (the first eigenvalue's share among the tables)",
            "Weights": f"{low} to {high}",
        }
        if self.quality_chance is not None:
            facts["Agreement"] += f", against about {self.quality_chance:.0%} by chance"
        if self.groups is not None:
            facts["Options"] += f", {self.groups.nunique()} groups of equal weight"
        if self.tables.missing is not None:
            facts["Missing"] = str(self.tables.missing)
        if not weights.all():
            facts["No weight"] = listing(weights.index[weights == 0])
        if (negative := self.negative_share) >= 0.0005:
            facts["Not Euclidean"] = f"{negative:.1%} of the inertia is negative, and not shown"
        title = f"DISTATIS of {self.tables.describe()}"
        return Summary(title, facts, self.eigenvalues, self.explained)

    def __repr__(self) -> str:
        return self._summary().as_text()

    def _repr_html_(self) -> str:
        return self._summary().as_html()


def check_fit(fit: object) -> None:
    """Refuse anything but a fit, such as the tables that it should be made from."""
    if not isinstance(fit, DistatisResult):
        raise InputError(f"Expected the result of distatis(); got a {type(fit).__name__}.")
