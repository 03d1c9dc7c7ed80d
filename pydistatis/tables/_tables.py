"""The `Tables` class and its constructors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pydistatis._options import NORMALIZATIONS, one_of, require_memory, whole_number
from pydistatis.core.completion import Gaps
from pydistatis.core.incomplete import IncompleteSimilarity
from pydistatis.core.linalg import Array, squared_distances
from pydistatis.core.similarity import Similarity
from pydistatis.core.stack import Recipe, Stack
from pydistatis.core.storage import Storage
from pydistatis.tables._matrices import gather
from pydistatis.tables._missing import Missing
from pydistatis.tables._storing import DISTANCES, store_matrices, store_variables
from pydistatis.tables._variables import (
    Variables,
    from_blocks,
    from_napping,
    from_ranks,
    from_sorts,
    panel_frame,
)

_NOUNS = {
    "distances": "distance table",
    "covariances": "covariance table",
    "sorting": "sort",
    "ranks": "ranking",
    "blocks": "block",
}


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """Checked and labelled tables that describe one set of items.

    Build them with a ``from_*`` constructor, or with `pydistatis.read`. All take missing cells
    (NaN or None), and labelled tables may have different items.

    Attributes
    ----------
    items, names : pandas.Index
        The labels of the items and of the tables.
    kind : {"distances", "covariances", "sorting", "ranks", "blocks"}
    options : dict
        The constructor's options, such as ``{"metric": "binary"}``.
    missing : Missing or None
        How much is missing, and where; None if the tables are complete.
    notes : tuple of str
        What `pydistatis.read` found in the files, in plain sentences.

    Examples
    --------
    >>> import pydistatis as pds
    >>> tables = pds.Tables.from_ranks({"Ann": [1, 2, 3], "Bo": [1, 3, 2]})
    >>> tables.n_items, tables.n_tables
    (3, 2)
    """

    items: pd.Index
    names: pd.Index
    kind: str
    options: dict[str, Any]
    storage: Storage
    _gaps: Gaps | None
    missing: Missing | None
    _diagonals: Array | None
    _frame: pd.DataFrame | None = None
    _variables: Variables | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def from_distances(
        cls,
        x: Any,
        square: bool = False,
        symmetrize: bool = False,
        *,
        table_axis: int | str | None = None,
        items: Any = None,
        names: Any = None,
    ) -> Self:
        """Take distance matrices.

        Parameters
        ----------
        x : array, xarray.DataArray, list or dict
            A (tables, items, items) or (items, items, tables) cube, which may be a memory map or
            a Dask array; a list or dict of square arrays, DataFrames or condensed vectors; or
            one matrix. Labelled tables are aligned by label. A large array is borrowed, not
            copied, and changing it later is an error.
        square : bool
            Square the distances first. By default they are taken as squared already, as in the
            papers and in DistatisR. Negative values are accepted.
        symmetrize : bool
            Average each table with its transpose, instead of refusing asymmetry.
        table_axis : int or str, optional
            The cube's axis that counts the tables, if its shape and symmetry cannot tell.
        items, names : sequence, optional
            Labels for unlabelled items and tables.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_distances({"a": [3, 4, 5], "b": [2, 4, 4]}, square=True)
        Tables: 2 distance tables of 3 items (squared first)
        """
        recipe = DISTANCES._replace(symmetrize=symmetrize, square=square)
        options = {"square": square, "symmetrize": symmetrize}
        return cls._from_matrices("distances", options, recipe, x, table_axis, items, names)

    @classmethod
    def from_covariances(
        cls,
        x: Any,
        center: bool = True,
        *,
        symmetrize: bool = False,
        table_axis: int | str | None = None,
        items: Any = None,
        names: Any = None,
    ) -> Self:
        """Take covariance, correlation or other similarity matrices (covSTATIS).

        Parameters
        ----------
        x, symmetrize, table_axis, items, names
            As in `from_distances`, but without condensed vectors, which have no diagonal.
        center : bool
            Centre each table's rows and columns.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import numpy as np, pydistatis as pds
        >>> signals = np.random.default_rng(0).normal(size=(5, 8, 100))
        >>> pds.Tables.from_covariances([np.corrcoef(person) for person in signals])
        Tables: 5 covariance tables of 8 items (double-centred)
        """
        recipe = Recipe(symmetrize, center=center)
        options = {"center": center, "symmetrize": symmetrize}
        return cls._from_matrices("covariances", options, recipe, x, table_axis, items, names)

    @classmethod
    def from_sorting(cls, frame: Any, metric: str = "binary") -> Self:
        """Take free sorts.

        Parameters
        ----------
        frame : DataFrame, array or dict of shape (items, assessors)
            Equal values in a column mark the items that the assessor put together.
        metric : {"binary", "chi2"}
            Items in different groups are 1 apart; or as far apart as their rows of the group
            indicator matrix by the chi-square metric, which sets small groups further off.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_sorting({"Ann": ["sweet", "sweet", "dry"], "Bo": [1, 2, 2]})
        Tables: 2 sorts of 3 items (0/1 distances)
        """
        options = {"metric": one_of("metric", metric, ("binary", "chi2"))}
        frame = panel_frame(frame)
        return cls._from_variables("sorting", options, from_sorts(frame, **options), frame)

    @classmethod
    def from_ranks(cls, frame: Any) -> Self:
        """Take ranks or ratings, whose squared differences are the distances.

        Parameters
        ----------
        frame : DataFrame, array or dict of shape (items, assessors)

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_ranks({"Ann": [1, 2, 3], "Bo": [1, 3, 2]})
        Tables: 2 rankings of 3 items (squared differences)
        """
        frame = panel_frame(frame)
        return cls._from_variables("ranks", {}, from_ranks(frame), frame)

    @classmethod
    def from_blocks(cls, blocks: Any, scale: bool = False) -> Self:
        """Take a block of variables from each assessor, as in napping or a flash profile.

        Parameters
        ----------
        blocks : dict or list of (items, variables) DataFrames or arrays
            Or one DataFrame with (assessor, variable) columns. Variables are centred.
        scale : bool
            Scale each variable to length one. Leave it off for napping, where the two axes of
            the sheet share a unit.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_blocks({"Ann": [[0, 0], [5, 1], [9, 9]], "Bo": [[1], [2], [7]]})
        Tables: 2 blocks of 3 items (variables centred)
        """
        return cls._from_variables("blocks", {"scale": scale}, from_blocks(blocks))

    @classmethod
    def from_napping(
        cls,
        data: Any,
        shape: str = "flat",
        *,
        n_variables: int = 2,
        n_assessors: int | None = None,
        scale: bool = False,
    ) -> Self:
        """Take all assessors' coordinates from one table; see `from_blocks`.

        Parameters
        ----------
        data : DataFrame or array
        shape : {"flat", "long"}
            Assessors side by side (X1, Y1, X2, Y2...), or one below another. Long data has an
            (assessor, item) index, or comes with `n_assessors`.
        n_variables : int
            The columns of each assessor in flat data.
        n_assessors : int, optional
        scale : bool

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_napping([[0, 0, 1, 2], [5, 1, 2, 2], [9, 9, 7, 8]]).names.tolist()
        ['J1', 'J2']
        """
        variables = from_napping(
            data,
            one_of("shape", shape, ("flat", "long")),
            whole_number("n_variables", n_variables),
            None if n_assessors is None else whole_number("n_assessors", n_assessors),
        )
        return cls._from_variables("blocks", {"scale": scale}, variables)

    @classmethod
    def _from_matrices(
        cls, kind: str, options: dict[str, Any], recipe: Recipe, x: Any, *layout: Any
    ) -> Self:
        matrices = gather(x, kind, *layout)
        stored = store_matrices(matrices, recipe, is_distance=kind == "distances")
        return cls(matrices.items, matrices.names, kind, options, *stored)

    @classmethod
    def _from_variables(
        cls,
        kind: str,
        options: dict[str, Any],
        variables: Variables,
        frame: pd.DataFrame | None = None,
    ) -> Self:
        is_binary = options.get("metric") == "binary"
        stored = store_variables(variables, options.get("scale", False), is_binary)
        kept = None if kind == "sorting" else variables
        return cls(variables.items, variables.names, kind, options, *stored, frame, kept)

    def _similarity(self, normalization: str, kind: str = "rv") -> Similarity:
        if self._gaps is None:
            return Similarity(self.storage, normalization, kind)
        assert isinstance(self.storage, Stack)
        return IncompleteSimilarity(self.storage, normalization, kind, self._gaps)

    @property
    def n_items(self) -> int:
        """The number of items."""
        return self.storage.n_items

    @property
    def n_tables(self) -> int:
        """The number of tables."""
        return self.storage.n_tables

    @property
    def frame(self) -> pd.DataFrame | None:
        """The items x assessors frame of sorts or ranks, and None for other kinds."""
        return None if self._frame is None else self._frame.copy()

    def to_cube(self) -> Array:
        """Return the tables as they enter the analysis: squared distances, or covariances.

        Returns
        -------
        numpy.ndarray of shape (tables, items, items)
            With NaN in missing cells.

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_sorting({"Ann": [1, 1, 2]}).to_cube()
        array([[[0., 0., 1.],
                [0., 0., 1.],
                [1., 1., 0.]]])
        """
        storage = self.storage
        require_memory(16 * self.n_tables * self.n_items**2, "The whole cube of tables")
        if isinstance(storage, Stack):
            cube = storage.cells()
            if self._diagonals is not None:
                cube = (self._diagonals[:, :, None] + self._diagonals[:, None] - cube) / 2
            return cube if self._gaps is None else np.where(self._gaps.observed, cube, np.nan)
        cube = squared_distances(storage.take(slice(None))) * storage.scales[:, None, None] ** 2
        return np.abs(cube.round()) if self.options.get("metric") == "binary" else cube

    def cross_products(self, normalization: str = "none") -> Array:
        """Return the tables as centred cross-products, with any missing cells filled in.

        Parameters
        ----------
        normalization : {"none", "mfa", "sumpca", "nuclear"}

        Returns
        -------
        numpy.ndarray of shape (tables, items, items)

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_distances([[0, 4], [4, 0]]).cross_products()
        array([[[ 1., -1.],
                [-1.,  1.]]])
        """
        similarity = self._similarity(one_of("normalization", normalization, NORMALIZATIONS))
        require_memory(16 * self.n_tables * self.n_items**2, "The whole cube of tables")
        return self.storage.take(slice(None)) * similarity.coefficients[:, None, None]

    def describe(self) -> str:
        """Say in one line what the tables are, and what was done to them.

        Returns
        -------
        str

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.datasets.load_faces().describe()
        '4 distance tables of 6 items (taken as squared distances)'
        """
        option = self.options.get
        treatment = {
            "distances": "squared first" if option("square") else "taken as squared distances",
            "covariances": "double-centred" if option("center") else "not centred",
            "sorting": "0/1 distances" if option("metric") == "binary" else "chi-square distances",
            "ranks": "squared differences",
            "blocks": "variables centred and scaled" if option("scale") else "variables centred",
        }[self.kind]
        noun = _NOUNS[self.kind] + "s" * (self.n_tables != 1)
        return f"{self.n_tables:,} {noun} of {self.n_items:,} items ({treatment})"

    def __repr__(self) -> str:
        return f"Tables: {self.describe()}"
