"""Ellipses, intervals and ratios from bootstrap replicates."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult
from pydistatis.fit.frames import axis_positions, by_component
from pydistatis.tables.labels import matching_order
from pydistatis.tables.numbers import as_numbers

_TYPICAL_TABLES = 2


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapResult:
    """What `bootstrap` found.

    Under the total bootstrap, regions are centred on the fit's scores and have Hotelling's
    radius for the number of tables. Under the other two they are DistatisR's, and too small.

    Attributes
    ----------
    fit : DistatisResult
    method : str
    scores : numpy.ndarray of shape (resamples, items, components)

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> bool(pds.bootstrap(fit, 200, rng=0).covers(fit.scores).all())
    True
    """

    fit: DistatisResult
    method: str
    scores: Array
    _n_units: int
    _freedom: int

    @property
    def caveat(self) -> str | None:
        """The warning to show beside these results, if they need one."""
        if self.method == "total":
            return None
        return f'The "{self.method}" bootstrap reproduces DistatisR; its ellipses are too small.'

    @property
    def standard_errors(self) -> pd.DataFrame:
        """The spread of each item's score on each axis."""
        variances = np.einsum("iaa->ia", self._moments(list(range(self.fit.n_components)))[1])
        return by_component(np.sqrt(variances), self.fit.tables.items)

    @property
    def ratios(self) -> pd.DataFrame:
        """Each score over its standard error. Beyond 2 or so, its sign is stable."""
        errors = self.standard_errors
        return self._moments(list(range(self.fit.n_components)))[0] / errors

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
        centres = self._moments(list(range(self.fit.n_components)))[0]
        reach = self.standard_errors * self._radius(level, 1)
        return pd.DataFrame({"low": (centres - reach).stack(), "high": (centres + reach).stack()})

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
        return pd.DataFrame(
            np.column_stack([centres, 2 * reach[:, ::-1], angles]),
            self.fit.tables.items,
            ["x", "y", "width", "height", "angle"],
        )

    def covers(self, points: Any, level: float = 0.95, axes: tuple[int, int] = (1, 2)) -> pd.Series:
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
        positions, items = axis_positions(axes, self.fit.n_components), self.fit.tables.items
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
        return pd.Series(np.linalg.norm(along / reach, axis=1) <= 1, items, name="covered")

    def _moments(self, positions: list[int]) -> tuple[Array, Array]:
        replicates = self.scores[:, :, positions].transpose(1, 0, 2)
        if len(self.scores) < 3:
            raise InputError(f"A spread needs at least 3 resamples; there are {len(self.scores)}.")
        if self.method == "total":
            # Measured from the fit itself, so that the replicates' bias widens the region.
            centres = self.fit.solution.scores[:, positions]
            divisor = len(self.scores) * self._freedom / self._n_units
        else:
            centres, divisor = replicates.mean(axis=1), len(self.scores) - 1
        deviations = replicates - centres[:, None]
        covariances = deviations.mT @ deviations / divisor
        if self.method == "total":
            # An item that no table happened to misplace is less certain than its replicates say.
            covariances += covariances.mean(axis=0) * _TYPICAL_TABLES / self._n_units
        return centres, covariances

    def _radius(self, level: float, dimensions: int) -> float:
        from scipy.special import fdtri

        if not isinstance(level, Real) or not 0 < level < 1:
            raise InputError(f"level must be between 0 and 1, such as 0.95; got {level!r}.")
        if self.method != "total":
            return float(dimensions * fdtri(dimensions, len(self.scores) - 1, level)) ** 0.5
        freedom = self._freedom - dimensions + 1
        if freedom < 1:
            raise InputError(f"{self._n_units} tables or clusters are too few for an ellipse.")
        return (
            float(dimensions * self._freedom / freedom * fdtri(dimensions, freedom, level)) ** 0.5
        )

    def _ellipsoids(self, level: float, positions: list[int]) -> tuple[Array, Array, Array]:
        centres, covariances = self._moments(positions)
        variances, directions = np.linalg.eigh(covariances)
        return centres, np.sqrt(np.maximum(variances, 0)) * self._radius(level, 2), directions

    def __repr__(self) -> str:
        count = len(self.scores)
        text = f"{self.method.capitalize()} bootstrap: {count:,} replicates of the map"
        return text if self.caveat is None else f"{text}\n{self.caveat}"
