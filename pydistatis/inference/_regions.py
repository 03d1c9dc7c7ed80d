"""Ellipses, intervals and ratios from bootstrap replicates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pydistatis._errors import InputError
from pydistatis._options import BootstrapMethod, fraction
from pydistatis.core.linalg import Array, ratio
from pydistatis.fit import DistatisResult
from pydistatis.fit.frames import axis_positions, by_component
from pydistatis.inference._alignment import Alignment
from pydistatis.tables.labels import Labelling, matching_order
from pydistatis.tables.numbers import as_numbers
from pydistatis.tables.wording import noun_of

# These were chosen by simulation; docs/inference.md has the coverage that they give.
_FLOOR, _FEW_TABLES, _MOST_BORROWED = 0.45, 4, 3


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapResult:
    """What `bootstrap` found.

    Under the total bootstrap, regions are centred on the fit's scores, and widened to cover as
    often as they claim. Under the other two they are DistatisR's, and too small.

    If the tables show no structure, the total bootstrap has no regions, and `caveat` says so.
    Then the ellipses' shapes, the intervals, the standard errors and the ratios are NaN, and
    `covers` rules out no point.

    Attributes
    ----------
    fit : DistatisResult
    method : {"total", "compromise", "partial"}
    scores : numpy.ndarray of shape (resamples, items, components)

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> bool(pds.bootstrap(fit, 200, rng=0).covers(fit.scores).all())
    True
    """

    fit: DistatisResult
    method: BootstrapMethod
    scores: Array
    _alignment: Alignment | None
    _n_units: int
    _freedom: int
    # What the replicates vary about, and the clusters that were asked for.
    _centres: Array
    _clusters: Labelling | None
    # How often each replicate drew each table, if the tables are blocks.
    _counts: Array
    # What is placed: the items, or the means of their groups.
    _names: pd.Index

    @property
    def n_aligned(self) -> int:
        """How many leading axes each replicate is rotated in; later axes get only a sign.

        It depends on neither the seed nor the axes kept. It is 0 if there are no regions, and
        under DistatisR's methods.
        """
        return 0 if self._alignment is None else self._alignment.n_aligned

    @property
    def has_regions(self) -> bool:
        """False if the total bootstrap found no structure in the tables."""
        return self.method != "total" or self.n_aligned > 0

    @property
    def caveat(self) -> str | None:
        """The warning to show beside these results, if they need one."""
        if not self.has_regions:
            return (
                f"No confidence regions: the {noun_of(self.fit.tables)}s show no clear structure "
                "in common, so this map could be noise."
            )
        if self.method == "total":
            return None
        return f'The "{self.method}" bootstrap reproduces DistatisR; its ellipses are too small.'

    @property
    def standard_errors(self) -> pd.DataFrame:
        """The spread of each item's score on each axis."""
        return self._by_axis()[1]

    @property
    def ratios(self) -> pd.DataFrame:
        """Each score over its standard error. Beyond 2 or so, its sign is stable."""
        centres, errors = self._by_axis()
        return centres / errors

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Return a confidence interval for each score.

        Parameters
        ----------
        level : float

        Returns
        -------
        pandas.DataFrame
            Columns low and high, indexed by (item, component).

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.bootstrap(pds.distatis(pds.datasets.load_beers()), rng=0).intervals().shape
        (24, 2)
        """
        centres, errors = self._by_axis()
        reach = errors * self._radius(level, 1)
        ends = {"low": centres - reach, "high": centres + reach}
        return pd.DataFrame({name: end.stack(future_stack=True) for name, end in ends.items()})

    def ellipses(self, level: float = 0.95, axes: tuple[int, int] = (1, 2)) -> pd.DataFrame:
        """Return each item's confidence ellipse.

        Parameters
        ----------
        level : float
        axes : pair of int
            Counted from 1.

        Returns
        -------
        pandas.DataFrame
            The centre x and y, the full width and height, and the angle in degrees, as
            ``matplotlib.patches.Ellipse`` takes them.

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.bootstrap(pds.distatis(pds.datasets.load_beers()), rng=0).ellipses().shape
        (8, 5)
        """
        centres, reach, directions = self._ellipsoids(
            level, axis_positions(axes, self.fit.n_components)
        )
        angles = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1])) % 180
        angles[np.isnan(reach[:, 0])] = np.nan
        return pd.DataFrame(
            np.column_stack([centres, 2 * reach[:, ::-1], angles]),
            self._names.view(),
            ["x", "y", "width", "height", "angle"],
        )

    def covers(
        self, points: pd.DataFrame | ArrayLike, level: float = 0.95, axes: tuple[int, int] = (1, 2)
    ) -> pd.Series:
        """Say whether each item's point is inside its ellipse.

        Parameters
        ----------
        points : DataFrame or array
            One row for each item, with the two axes, or all of the fit's axes, as columns.
        level : float
        axes : pair of int

        Returns
        -------
        pandas.Series of bool

        Examples
        --------
        >>> import pydistatis as pds
        >>> fit = pds.distatis(pds.datasets.load_beers())
        >>> bool(pds.bootstrap(fit, rng=0).covers(fit.scores + 10).any())
        False
        """
        positions, items = axis_positions(axes, self.fit.n_components), self._names.view()
        frame = pd.DataFrame(points)
        frame = frame.iloc[matching_order(items, frame.index, "The points")]
        if (named := self.fit.scores.columns[positions]).isin(frame.columns).all():
            frame = frame[named]
        values = as_numbers(frame, "The points")
        if (values.shape[1] != 2 and values.shape[1] <= max(positions)) or np.isnan(values).any():
            raise InputError(f"Every item's point needs a number on axes {axes[0]} and {axes[1]}.")
        centres, reach, directions = self._ellipsoids(level, positions)
        along = np.vecmat(
            (values if values.shape[1] == 2 else values[:, positions]) - centres, directions
        )
        # An ellipse with no width, from tables that agree exactly, still holds its own centre.
        reach = np.maximum(reach, 1e-12 * np.abs(centres).max())
        is_outside = np.linalg.norm(along / reach, axis=1) > 1
        return pd.Series(~is_outside, items, name="covered")

    def _moments(self, axes: Array) -> tuple[Array, Array]:
        """Return the items' centres and covariances, on the axes in each row of `axes`."""
        if len(self.scores) < 3:
            raise InputError(f"A spread needs at least 3 resamples; there are {len(self.scores)}.")
        replicates = self.scores[:, :, axes].transpose(2, 1, 0, 3)
        if self._alignment is None:
            centres, divisor = replicates.mean(axis=2), len(self.scores) - 1.0
        else:
            # Measured from the fit itself, so that the replicates' bias widens the region.
            centres = self._centres[:, axes].transpose(1, 0, 2)
            divisor = len(self.scores) * self._freedom / self._n_units
        deviations = replicates - centres[:, :, None]
        covariances = deviations.mT @ deviations / divisor
        if self._alignment is None:
            return centres, covariances

        # Noise drives tied axes apart, so replicates mix them less than new panels would. Such an
        # axis may point anywhere: on average its scores must vary by as much as their own size.
        least = self._alignment.ties[axes] * np.mean(centres**2, axis=1)
        lacking = least - np.einsum("riaa->ria", covariances).mean(axis=1) * divisor / len(
            self.scores
        )
        np.einsum("riaa->ria", covariances)[:] += np.maximum(lacking, 0)[:, None]
        # With few tables the radius is wide already, and a lower floor will do.
        share = _FLOOR * self._n_units / (self._n_units + _FEW_TABLES)
        return centres, _raised_to_floor(covariances, share)

    def _radius(self, level: float, dimensions: int) -> float:
        """Return how many standard errors a region reaches; NaN if there are no regions."""
        from scipy.special import fdtri

        level = fraction("level", level)
        if not self.has_regions:
            return np.nan
        if self.method != "total":
            return float(dimensions * fdtri(dimensions, len(self.scores) - 1, level)) ** 0.5
        if self._freedom < dimensions:
            raise InputError(f"{self._n_units} tables or clusters are too few for an ellipse.")
        # Hotelling's radius. The floor borrows from the other items, so a spread is known better
        # than from the tables alone: as if each five items brought their own degrees of freedom.
        freedom = self._freedom * min(max(1, len(self._names) / 5), _MOST_BORROWED)
        rest = freedom - dimensions + 1
        return float(dimensions * freedom / rest * fdtri(dimensions, rest, level)) ** 0.5

    def _ellipsoids(self, level: float, positions: list[int]) -> tuple[Array, Array, Array]:
        (centres,), (covariances,) = self._moments(np.array([positions]))
        variances, directions = np.linalg.eigh(covariances)
        return centres, np.sqrt(np.maximum(variances, 0)) * self._radius(level, 2), directions

    def _by_axis(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the centres and the standard errors, taking each axis on its own."""
        centres, variances = self._moments(np.arange(self.fit.n_components)[:, None])
        errors = np.sqrt(variances[:, :, 0, 0].T) * (1 if self.has_regions else np.nan)
        items = self._names.view()
        return by_component(centres[:, :, 0].T, items), by_component(errors, items)

    def __repr__(self) -> str:
        text = f"{self.method.capitalize()} bootstrap: {len(self.scores):,} replicates of the map"
        if self.n_aligned > 1:
            text += f", rotated in {self.n_aligned} axes"
        return text if self.caveat is None else f"{text}\n{self.caveat}"


def _raised_to_floor(covariances: Array, share: float) -> Array:
    """Give each item, in every direction, at least a share of the typical item's variance.

    An item that no table happened to misplace is less certain than its replicates say.
    """
    sizes = np.einsum("riaa->ri", covariances)
    # A few erratic items must not set what is typical.
    largest = 2 * np.quantile(sizes, 0.75, axis=1, keepdims=True)
    shrunk = covariances * ratio(np.minimum(sizes, largest), sizes)[:, :, None, None]
    shortfalls, directions = np.linalg.eigh(share * shrunk.mean(axis=1)[:, None] - covariances)
    return covariances + directions * np.maximum(shortfalls, 0)[:, :, None] @ directions.mT
