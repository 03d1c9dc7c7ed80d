"""The `distatis` function."""

from contextlib import nullcontext

import pandas as pd

from pydistatis._errors import InputError, listing, warn
from pydistatis._options import (
    NORMALIZATIONS,
    SIMILARITIES,
    Normalization,
    SimilarityName,
    one_of,
    whole_number,
)
from pydistatis._r_names import naming_r_arguments
from pydistatis._threads import serial_blas
from pydistatis.core.distatis import distatis as solve
from pydistatis.fit._result import DistatisResult
from pydistatis.tables import Data, Tables
from pydistatis.tables.labels import Labelling, group_codes


@naming_r_arguments
def distatis(
    tables: Tables | Data,
    n_components: int | None = 3,
    normalization: Normalization = "mfa",
    similarity: SimilarityName = "rv",
    groups: Labelling | None = None,
    *,
    square: bool | None = None,
    table_axis: int | str | None = None,
) -> DistatisResult:
    """Find the one map that best sums up many tables.

    Parameters
    ----------
    tables : Tables, or distances in any form that `Tables.from_distances` takes
    n_components : int or None
        The number of axes to keep, cut at the compromise's rank. None keeps all.
    normalization : {"mfa", "sumpca", "frobenius", "nuclear", "none"}
        Divide each table by its first eigenvalue, its trace, the root of its sum of squares (as
        ClustBlock does), the sum of the roots of its eigenvalues, or nothing. The last two depend
        on the tables' units.
    similarity : {"rv", "scalar"}
        Weight the tables by their RV coefficients, or by their plain inner products.
    groups : sequence, dict or Series, optional
        Each table's group. Every group gets the same total weight.
    square, table_axis : optional
        For bare distances, as in `Tables.from_distances`.

    Returns
    -------
    DistatisResult

    Warns
    -----
    DistatisWarning
        If a table gets no weight because it opposes the others or tells no items apart.

    References
    ----------
    Abdi, O'Toole, Valentin & Edelman (2005). CVPR workshops, 42-47.

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> fit.weights.round(2).to_dict()
    {'Pixels': 0.29, 'Measures': 0.27, 'Ratings': 0.24, 'Pairwise': 0.2}
    """
    if n_components is not None:
        n_components = whole_number("n_components", n_components)
    normalization = one_of("normalization", normalization, NORMALIZATIONS)
    similarity = one_of("similarity", similarity, SIMILARITIES)
    if not isinstance(tables, Tables):
        tables = Tables.from_distances(tables, square, table_axis=table_axis)
    elif square is not None or table_axis is not None:
        raise InputError(
            "square= and table_axis= say how to take bare distances. These are Tables already: "
            "pass the option where they are made."
        )
    codes = by_table = None
    if groups is not None:
        codes, labels = group_codes(groups, tables.names)
        by_table = pd.Series(labels[codes], index=tables.names, name="group")
        # `read_groups` notes its file there, so that no output replaces it.
        by_table.attrs = getattr(groups, "attrs", {})

    with serial_blas() if tables.n_tables * tables.n_items**2 > 2**15 else nullcontext():
        solution = solve(tables.storage, normalization, similarity, codes, n_components)

    if not solution.weights.all():
        if (flat := solution.tables.survey.sizes == 0).any():
            cause = "puts all items in one group" if tables.kind == "sorting" else "is constant"
            warn(f"Weight 0 for each table that {cause}: {listing(tables.names[flat])}.")
        if solution.opposed.any():
            hint = " Does it hold similarities, or have the wrong sign?" * (
                tables.kind == "distances"
            )
            warn(
                "Weight 0 for each table that is opposed to the consensus: "
                f"{listing(tables.names[solution.opposed])}. The rest were refitted.{hint}"
            )
    return DistatisResult(tables, normalization, similarity, by_table, solution)
