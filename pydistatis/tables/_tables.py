"""The public face of a set of tables, and its manual. Their `Kind` does the work."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Literal, Self, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from pydistatis._errors import InputError
from pydistatis._options import NORMALIZATIONS, Normalization, one_of, require_memory, whole_number
from pydistatis.core.distatis import cross_products, normalize
from pydistatis.core.linalg import Array
from pydistatis.core.storage.protocol import Storage
from pydistatis.tables._kinds import Blocks, Covariances, Distances, Kind, KindName, Ranks, Sorts
from pydistatis.tables._matrices import Triangle, gather
from pydistatis.tables._missing import Missing
from pydistatis.tables._plain import refuse_plain_distances
from pydistatis.tables._selection import remaining
from pydistatis.tables._storing import Stored
from pydistatis.tables._variables import from_blocks, from_napping
from pydistatis.tables.evidence import check_diagonal, check_slips, refuse_long
from pydistatis.tables.labels import Labelling, Selection, group_codes
from pydistatis.tables.objects import familiar
from pydistatis.tables.streaming import with_diagonal

# Anything that NumPy or pandas can make an array of, or a list or dict of such.
Data: TypeAlias = ArrayLike | Iterable[ArrayLike] | Mapping[Hashable, ArrayLike]


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """Checked and labelled tables that describe one set of items.

    Build them with a ``from_*`` constructor, or with `pydistatis.read`. All take missing cells
    (NaN or None), and labelled tables may have different items.

    Attributes
    ----------
    notes : tuple of str
        What `pydistatis.read` found in the files, or `select` left out, in plain sentences.
    paths : tuple of pathlib.Path
        The files that were read. No output replaces them.

    Examples
    --------
    >>> import pydistatis as pds
    >>> tables = pds.Tables.from_ranks({"Ann": [1, 2, 3], "Bo": [1, 3, 2]})
    >>> tables.n_items, tables.n_tables
    (3, 2)
    """

    _kind: Kind
    _stored: Stored
    _clusters: pd.Index | None = None
    notes: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()

    @classmethod
    def from_distances(
        cls,
        x: Data,
        square: bool | None = None,
        symmetrize: bool = False,
        *,
        table_axis: int | str | None = None,
        items: Iterable[Hashable] | None = None,
        names: Iterable[Hashable] | None = None,
        triangle: Triangle | None = None,
        check: bool = True,
    ) -> Self:
        """Take distance matrices.

        Parameters
        ----------
        x : array, xarray.DataArray, list or dict
            A (tables, items, items) or (items, items, tables) cube, which may be a memory map or
            a Dask array; a list or dict of square arrays, DataFrames, scikit-bio matrices or
            condensed vectors; an array of such vectors; rsatoolbox's RDMs; or one matrix. Labelled
            tables are aligned by label. A large array is borrowed: changing it later is an error.
        square : bool, optional
            Square the distances first. By default they are taken as squared already, as in the
            papers and in DistatisR, but evidently plain Euclidean distances are refused until you
            choose. Negative values are accepted.
        symmetrize : bool
            Average each table with its transpose, instead of refusing asymmetry.
        table_axis : int or str, optional
            The cube's axis that counts the tables, if its shape and symmetry cannot tell.
        items, names : sequence, optional
            Labels for unlabelled items and tables.
        triangle : {"upper", "lower"}, optional
            The triangle that condensed vectors list by rows: SciPy's (the default) or nilearn's.
        check : bool
            Refuse data that look like something else: a misspelt item, a code, a turned table.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_distances({"a": [3, 4, 5], "b": [2, 4, 4]}, square=True)
        Tables: 2 distance tables of 3 items (squared first)
        """
        kind = Distances(bool(square), symmetrize)
        matrices = gather(x, kind.name, table_axis, items, names, triangle)
        tables = cls._built(kind, matrices, check)
        if square is None:
            refuse_plain_distances(matrices.source)
        return tables

    @classmethod
    def from_covariances(
        cls,
        x: Data,
        center: bool = True,
        *,
        symmetrize: bool = False,
        table_axis: int | str | None = None,
        items: Iterable[Hashable] | None = None,
        names: Iterable[Hashable] | None = None,
        diagonal: float | None = None,
        triangle: Triangle | None = None,
        check: bool = True,
    ) -> Self:
        """Take covariance, correlation or other similarity matrices (covSTATIS).

        Parameters
        ----------
        x, symmetrize, table_axis, items, names, triangle, check
            As in `from_distances`. Condensed vectors need `diagonal`.
        center : bool
            Centre each table's rows and columns.
        diagonal : float, optional
            The value to put on the diagonal: 1 for correlations, or the top of a rating scale.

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
        kind = Covariances(center, symmetrize)
        shape = kind.name if diagonal is None else "distances"
        matrices = gather(x, shape, table_axis, items, names, triangle)
        if diagonal is not None:
            matrices = with_diagonal(matrices, diagonal)
        elif check:
            check_diagonal(matrices.source, matrices.names)
        return cls._built(kind, matrices, check)

    @classmethod
    def from_sorting(
        cls, frame: Data, metric: Literal["binary", "chi2"] = "binary", *, check: bool = True
    ) -> Self:
        """Take free sorts.

        Parameters
        ----------
        frame : DataFrame, array or dict of shape (items, assessors)
            Equal values in a column mark the items that the assessor put together. A column of
            item labels is found, as in a polars frame or one from ``pandas.read_csv``. A cube
            of 0 and 1 says for each pair whether it was put together.
        metric : {"binary", "chi2"}
            Items in different groups are 1 apart; or as far apart as their rows of the group
            indicator matrix by the chi-square metric, which sets small groups further off.
        check : bool
            As in `from_distances`.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_sorting({"Ann": ["sweet", "sweet", "dry"], "Bo": [1, 2, 2]})
        Tables: 2 sorts of 3 items (0/1 distances)
        """
        return cls._built(Sorts(one_of("metric", metric, ("binary", "chi2"))), frame, check)

    @classmethod
    def from_ranks(cls, frame: Data, *, check: bool = True) -> Self:
        """Take ranks or ratings, whose squared differences are the distances.

        Parameters
        ----------
        frame : DataFrame, array or dict of shape (items, assessors)
        check : bool
            As in `from_distances`.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_ranks({"Ann": [1, 2, 3], "Bo": [1, 3, 2]})
        Tables: 2 rankings of 3 items (squared differences)
        """
        return cls._built(Ranks(), frame, check)

    @classmethod
    def from_blocks(cls, blocks: Data, scale: bool = False, *, check: bool = True) -> Self:
        """Take a block of variables from each assessor, as in napping or a flash profile.

        Parameters
        ----------
        blocks : dict or list of (items, variables) DataFrames or arrays
            Or one DataFrame with (assessor, variable) columns. Variables are centred.
        scale : bool
            Scale each variable to length one. Leave it off for napping, where the two axes of
            the sheet share a unit.
        check : bool
            As in `from_distances`.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_blocks({"Ann": [[0, 0], [5, 1], [9, 9]], "Bo": [[1], [2], [7]]})
        Tables: 2 blocks of 3 items (variables centred)
        """
        return cls._built(Blocks(scale), from_blocks(blocks), check)

    @classmethod
    def from_napping(
        cls,
        data: Data,
        shape: Literal["flat", "long"] = "flat",
        *,
        n_variables: int = 2,
        n_assessors: int | None = None,
        scale: bool = False,
        check: bool = True,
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
        scale, check : bool

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_napping([[0, 0, 1, 2], [5, 1, 2, 2], [9, 9, 7, 8]]).names.tolist()
        ['J1', 'J2']
        """
        if check and shape == "flat" and isinstance(data := familiar(data), pd.DataFrame):
            refuse_long(data, "napping")
        variables = from_napping(
            data,
            one_of("shape", shape, ("flat", "long")),
            whole_number("n_variables", n_variables),
            None if n_assessors is None else whole_number("n_assessors", n_assessors),
        )
        if n_assessors not in (None, count := len(variables.names)):
            raise InputError(f"n_assessors is {n_assessors}, but the data hold {count}.")
        if n_variables != 2 and (variables.widths != n_variables).any():
            raise InputError(f"n_variables is {n_variables}, but the assessors have other numbers.")
        return cls._built(Blocks(scale), variables, check)

    @classmethod
    def _built(cls, kind: Kind, data: object, check: bool) -> Self:
        data, notes = kind.screen(data, check)
        stored = kind.load(data)
        if check and stored.missing is not None:
            check_slips(stored.storage.observed, stored.items, stored.names)
        return cls(kind, stored, notes=tuple(notes))

    @property
    def items(self) -> pd.Index:
        """The labels of the items."""
        return self._stored.items.view()

    @property
    def names(self) -> pd.Index:
        """The labels of the tables."""
        return self._stored.names.view()

    @property
    def n_items(self) -> int:
        """The number of items."""
        return self.storage.n_items

    @property
    def n_tables(self) -> int:
        """The number of tables, which `len` gives too."""
        return self.storage.n_tables

    @property
    def kind(self) -> KindName:
        """What the tables were made from. Nappings are "blocks"."""
        return self._kind.name

    @property
    def options(self) -> Mapping[str, bool | str]:
        """The constructor's options, such as ``{"metric": "binary"}``; read-only."""
        return MappingProxyType(asdict(self._kind))

    @property
    def missing(self) -> Missing | None:
        """How much is missing, and where; None if the tables are complete."""
        return self._stored.missing

    @property
    def frame(self) -> pd.DataFrame | None:
        """The items x assessors frame of sorts or ranks, and None for other kinds."""
        return None if self._stored.frame is None else self._stored.frame.copy()

    @property
    def blocks(self) -> pd.DataFrame | None:
        """The items x (table, variable) frame of blocks or ranks, and None for other kinds."""
        if (variables := self._stored.variables) is None:
            return None
        names = [name for own in variables.columns for name in own] or ["rank"] * self.n_tables
        levels = [self.names.repeat(variables.widths), pd.Index(names, tupleize_cols=False)]
        columns = pd.MultiIndex.from_arrays(levels, names=["table", "variable"])
        return pd.DataFrame(variables.rows.T, self.items, columns, copy=True)

    @property
    def clusters(self) -> pd.Series | None:
        """The person behind each table, which every bootstrap and test uses, or None."""
        if self._clusters is None:
            return None
        return pd.Series(self._clusters, self.names, name="cluster", copy=True)

    @property
    def storage(self) -> Storage:
        """The numbers as the package's own analyses use them. It may change in any release."""
        return self._stored.storage

    def select(self, tables: Selection | None = None, items: Selection | None = None) -> Self:
        """Keep some tables or items, in the order given. A streamed study stays on disk.

        Parameters
        ----------
        tables, items : label, sequence of labels, or mask of booleans, optional
            By default all, except those of an incomplete study that are left with no pair, which
            `notes` names.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.datasets.load_beers().select(pds.datasets.load_beer_assessors() == "f")
        Tables: 4 sorts of 8 items (0/1 distances)
        """
        return self._cut(tables, items, keep=True)

    def drop(self, tables: Selection | None = None, items: Selection | None = None) -> Self:
        """Leave out some tables or items; see `select`.

        Parameters
        ----------
        tables, items : label, sequence of labels, or mask of booleans, optional

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.datasets.load_beers().drop("J9", items=["Killian", "EKU28"])
        Tables: 9 sorts of 6 items (0/1 distances)
        """
        return self._cut(tables, items, keep=False)

    def _cut(self, tables: Selection | None, items: Selection | None, keep: bool) -> Self:
        rows, columns, notes = remaining(self._stored, tables, items, keep)
        return replace(
            self,
            _stored=self._kind.select(self._stored, rows, columns),
            _clusters=None if self._clusters is None else self._clusters[rows],
            notes=(*self.notes, *notes),
        )

    def with_clusters(self, clusters: Labelling | None) -> Self:
        """Say which person each table belongs to, so that their tables are resampled together.

        Parameters
        ----------
        clusters : sequence, dict, Series or None

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.datasets.load_faces().with_clusters(list("aabb")).drop("Pixels").clusters.tolist()
        ['a', 'b', 'b']
        """
        read_from = map(Path, getattr(clusters, "attrs", {}).get("paths", ()))
        if clusters is not None:
            codes, labels = group_codes(clusters, self.names, "clusters")
            clusters = labels[codes]
        return replace(self, _clusters=clusters, paths=(*self.paths, *read_from))

    def average(self) -> "Tables":
        """Make one table of each person's sessions, which `clusters` names.

        Scores and matrices are averaged cell by cell. Sorts are averaged as distances.

        Returns
        -------
        Tables

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.datasets.load_faces().with_clusters(list("aabb")).average().names.tolist()
        ['a', 'b']
        """
        if self.clusters is None:
            raise InputError(
                "There is nothing to average: say whose tables they are, with_clusters."
            )
        kind, stored = self._kind.average(self._stored, pd.Index(self.clusters.to_numpy()))
        return Tables(kind, stored, None, self.notes, self.paths)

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
        require_memory(16 * self.n_tables * self.n_items**2, "The whole cube of tables")
        return self._kind.cube(self._stored)

    def cross_products(self, normalization: Normalization = "none") -> Array:
        """Return the tables as centred cross-products, with any missing cells filled in.

        Parameters
        ----------
        normalization : {"none", "mfa", "sumpca", "frobenius", "nuclear"}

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
        normalization = one_of("normalization", normalization, NORMALIZATIONS)
        require_memory(16 * self.n_tables * self.n_items**2, "The whole cube of tables")
        return normalize(cross_products(self.storage), normalization).take(slice(None))

    def cooccurrence(self) -> pd.DataFrame:
        """Return the share of assessors who put each pair of items together, of those who saw it.

        Returns
        -------
        pandas.DataFrame of shape (items, items)
            With NaN for a pair that nobody saw.

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.Tables.from_sorting({"Ann": [1, 1, 2], "Bo": [1, 2, 2]}).cooccurrence()[0].tolist()
        [1.0, 0.5, 0.0]
        """
        if not isinstance(self._kind, Sorts):
            raise InputError(f"Co-occurrence needs sorts; these are {self.describe()}.")
        return self._kind.cooccurrence(self._stored)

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
        noun = self._kind.noun + "s" * (self.n_tables != 1)
        return f"{self.n_tables:,} {noun} of {self.n_items:,} items ({self._kind.treatment()})"

    def __len__(self) -> int:
        return self.n_tables

    def __repr__(self) -> str:
        return f"Tables: {self.describe()}"


def tables_like(tables: Tables, data: Data) -> Tables:
    """Load more data as these tables were loaded."""
    return Tables(tables._kind, tables._kind.load(data, tables._stored))


def new_rows(tables: Tables, data: Data) -> tuple[Array, pd.Index]:
    """Return the (tables, new items, items) rows that `to_cube` would gain, and their labels."""
    return tables._kind.new_rows(tables._stored, data)
