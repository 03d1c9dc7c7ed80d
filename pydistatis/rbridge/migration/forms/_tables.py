"""The functions that build tables, and DistatisR's small matrix helpers."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pydistatis.rbridge._labelled import labelled
from pydistatis.rbridge.migration._call import Call, Form
from pydistatis.rbridge.migration._code import call, literal, mapping

# What a table S, or a stack of them, is divided by.
_NORMS = {
    "mfa": "np.linalg.eigvalsh(S)[..., -1, None, None]",
    "sumpca": "np.trace(S, axis1=-2, axis2=-1)[..., None, None]",
    "nuclear": "np.sqrt(np.linalg.eigvalsh(S).clip(0)).sum(axis=-1)[..., None, None]",
}


def tables_of(
    r: Call, argument: str, are_distances: bool = True, center: bool = True, any_unit: bool = False
) -> str:
    """Return the code for a cube as `Tables`. With `any_unit`, the tables' sizes do not matter."""
    source, cube = r.source(argument), labelled(r.value(argument))
    kind = source and source.step.form.kind
    if source and kind == "tables" and are_distances:
        return source.step.each
    wanted = "cubeOfDistance" if are_distances else "cubeOfCovariance"
    if source and kind == "cubes" and source.path == wanted and any_unit:
        return source.step.each
    layout: dict[str, str | None] = {}
    if source and (data := source.spelt(source.step.form.stacks)):
        items, names = r.labels("items", cube.labels[0]), r.labels("names", cube.labels[2])
        layout = {"table_axis": "0", "items": items, "names": names}
    else:
        data = r.code(argument, "cube")
        if (names := cube.labels[-1]) is not None and not names.is_unique and cube.values.ndim == 3:
            data += f".drop_vars({literal(r.value(argument).dims[2])})"
        if cube.values.ndim == 3 and len(set(cube.values.shape)) == 1:
            layout = {"table_axis": "2"}
    if are_distances:
        return r.define("tables", call("pds.Tables.from_distances", data, square="False", **layout))
    centring = None if center else "False"
    return r.define("tables", call("pds.Tables.from_covariances", data, center=centring, **layout))


def _panel(r: Call) -> Form:
    constructor = "from_ranks" if r.name == "DistanceFromRank" else "from_sorting"
    metric = '"chi2"' if r.name == "Chi2DistanceFromSort" else None
    data = r.code("X", "ranks" if r.name == "DistanceFromRank" else "sorts")
    panel = r.value("X")
    # R lets assessors share a name, such as F or M. Here they are numbered instead.
    data += f".set_axis(range({panel.shape[1]}), axis=1)" * (not panel.columns.is_unique)
    code = call(f"pds.Tables.{constructor}", data, metric=metric)
    form = Form(code, "tables", "tables", parts={}, stacks={"": "{}.to_cube()"})
    if panel.isna().any(axis=None):
        form.check = "{}.to_cube()"
    if panel.shape[0] > 1 and not np.any(r.result):
        form.suspect = (
            "All of R's distances are 0: DistatisR misreads a tibble, and needs as.data.frame(). "
            "This difference is on purpose."
        )
    return form


def _split_sheets(r: Call) -> Form:
    """projMap2Cube: a block of coordinates for each judge."""
    brick, data = r.result["cubeOfData"], r.code("Data", "sheets")
    n_items, width, count = brick.shape
    if r.value("shape", "flat") == "flat":
        block = f"{data}.iloc[:, {width} * k : {width} * (k + 1)]"
    else:
        block = (
            f"{data}.iloc[{n_items} * k : {n_items} * (k + 1)].set_axis({data}.index[:{n_items}])"
        )
    stack = "np.stack(list({}.values()))"
    return Form(
        f'{{f"J_{{k + 1}}": {block} for k in range({count})}}',
        "blocks",
        "blocks",
        check=mapping({"cubeOfData": stack}),
        parts={},
        stacks={"cubeOfData": stack},
    )


def _from_brick(r: Call) -> Form:
    source = r.source("brickOfData")
    if source and source.step.form.kind == "blocks":
        return _from_blocks(r, source.step.each)
    brick, judges = r.recorded("brickOfData", "brick"), r.value("brickOfData").dims[2]
    judge = f"{brick}[{literal(judges)}].values"
    blocks = f"{{k: {brick}.loc[:, :, k].to_pandas() for k in {judge}}}"
    return _from_blocks(r, r.define("blocks", blocks))


def _from_columns(r: Call) -> Form:
    data, judges = r.code("Data", "ratings"), r.vector("Judges", "judges")
    judges = judges if judges.isidentifier() else r.define("judges", judges)
    blocks = f"{{k: {data}.loc[:, {judges} == k] for k in pd.unique({judges})}}"
    form = _from_blocks(r, r.define("blocks", blocks))
    if not pd.Index(np.ravel(r.value("Judges")).tolist()).is_monotonic_increasing:
        form.suspect = (
            "The judges' columns are not in alphabetical order, so DistatisR gives some to the "
            "wrong judge. pydistatis keeps them with theirs. This difference is on purpose."
        )
    return form


def _from_blocks(r: Call, blocks: str) -> Form:
    scale, by_first = bool(r.value("scale", True)), r.value("ev.scale", True)
    products = '{}.cross_products("mfa")' if by_first else "{}.cross_products()"
    if r.value("center", True):
        code = call("pds.Tables.from_blocks", blocks, scale="True" if scale else None)
        sizes = _NORMS["mfa"].replace("S", "{}.cross_products()")
        distances = "{}.to_cube()" + f" / {sizes}" * bool(by_first)
    else:
        if scale:
            scaled = f"{{k: x / np.linalg.norm(x, axis=0) for k, x in {blocks}.items()}}"
            blocks = r.define("scaled", scaled)
        tables = f"{{k: x @ x.T for k, x in {blocks}.items()}}"
        code = call("pds.Tables.from_covariances", tables, center="False")
        distances = f"np.array([np.add.outer(np.diag(S), np.diag(S)) - 2 * S for S in {products}])"
    stacks = {"cubeOfCovariance": products, "cubeOfDistance": distances}
    kind = "cubes" if r.value("center", True) else "value"
    return Form(code, "tables", kind, mapping(stacks), parts={}, stacks=stacks)  # type: ignore[arg-type]


def _stack(code: str, name: str, tolerance: float | None = None) -> Form:
    return Form(code, name, parts={}, stacks={"": "{}"}, tolerance=tolerance)


def _centre(r: Call) -> Form:
    if r.name == "Dist2CP":
        return _stack(f"{tables_of(r, 'D3')}.cross_products()", "products")
    return Form(f"{tables_of(r, 'Y')}.cross_products()[0]", "products")


def _normalise(r: Call) -> Form:
    """These take any symmetric matrix, so they are said in NumPy."""
    norm = next(name for name in _NORMS if name in r.name.lower())
    is_cube, tolerance = r.name.startswith("CP2"), 1e-6 if norm == "nuclear" else None
    table = r.stack("CP3") if is_cube else r.array("Y")
    table = table if table.isidentifier() else r.define("S", table)
    code = f"{table} / {_NORMS[norm].replace('S', table)}"
    return (
        _stack(code, "normed", tolerance) if is_cube else Form(code, "normed", tolerance=tolerance)
    )


def _similarities(r: Call) -> Form:
    def flat(argument: str) -> str:
        rows = r.define("flat", f"np.array([table.ravel() for table in {r.stack(argument)}])")
        if not r.value("RV", True):
            return rows
        return r.define("unit", f"{rows} / np.linalg.norm({rows}, axis=1, keepdims=True)")

    if r.name == "GetCmat":
        return Form(f"{(rows := flat('CubeCP'))} @ {rows}.T", "rv")
    return Form(f"{flat('CubeCP1')} @ {flat('CubeCP2')}.T", "rv")


def _weighted_sum(r: Call) -> Form:
    return Form(f"np.tensordot({r.vector('alpha')}, {r.stack('CubeCP')}, 1)", "compromise")


def _scale1(r: Call) -> Form:
    x = r.code("x")
    if r.value("center", True):
        x = r.define("centred", f"{x} - np.mean({x})")
    return Form(f"{x} / (np.linalg.norm({x}) or 1)" if r.value("scale", True) else x, "scaled")


def _diagonal_product(r: Call) -> Form:
    column = "[:, None]" if r.name == "ldiag" else ""
    return Form(f"{r.code('X')} * {r.vector('y')}{column}", "product")


def _rv(r: Call) -> Form:
    return Form(call("pds.rv_coefficient", r.code("A"), r.code("B")), "rv")


def _chi2(r: Call) -> Form:
    code = f'dict(zip(["Distance", "masses"], pds.chi2_distances({r.code("X", "counts")})))'
    return Form(code, "chi2", parts={"Distance": '{}["Distance"]', "masses": '{}["masses"]'})


def _count_words(r: Call) -> Form:
    texts = r.code("df.voc", "texts")
    counts = {
        "cubeOfVocabulary": f"pds.count_words({texts}, verbatim=True, by_assessor=True)",
        "CT.vocabulary": f"pds.count_words({texts}, verbatim=True)",
    }
    has_gaps = pd.isna(np.asarray(r.value("df.voc"), dtype=object)).any()
    suspect = "DistatisR counts an empty cell as the word NA. This difference is on purpose."
    parts = {"CT.vocabulary": '{}["CT.vocabulary"]'}
    return Form(mapping(counts), "words", parts=parts, suspect=suspect if has_gaps else None)


FORMS: dict[str, Callable[[Call], Form]] = {
    **dict.fromkeys(["DistanceFromSort", "Chi2DistanceFromSort", "DistanceFromRank"], _panel),
    "projMap2Cube": _split_sheets,
    "createCubeOfCovDis": _from_brick,
    "list2CubeOfCovDis": _from_columns,
    **dict.fromkeys(["Dist2CP", "DblCenterDist"], _centre),
    **dict.fromkeys(["CP2MFAnormedCP", "CP2SUMPCAnormedCP", "CP2NuclearNormedCP"], _normalise),
    **dict.fromkeys(["MFAnormCP", "SUMPCAnormCP", "NuclearNormedCP"], _normalise),
    **dict.fromkeys(["GetCmat", "GetRectCmat"], _similarities),
    "ComputeSplus": _weighted_sum,
    "scale1": _scale1,
    **dict.fromkeys(["ldiag", "rdiag"], _diagonal_product),
    "rv": _rv,
    "Chi2Dist": _chi2,
    "vocabulary2CT": _count_words,
}
