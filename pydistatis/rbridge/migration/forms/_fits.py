"""The fit, what is resampled from it or projected on it, and classical scaling."""

from collections.abc import Callable

import numpy as np

from pydistatis._options import NORMALIZATIONS
from pydistatis.rbridge._labelled import labelled
from pydistatis.rbridge.migration._call import Call, Form, NoFormError
from pydistatis.rbridge.migration._code import call, literal, mapping
from pydistatis.rbridge.migration.forms._tables import tables_of

_FIT_PARTS = {
    "": "{}",
    "res4Cmat$C": "{}.rv",
    "res4Cmat$eigValues": "{}.table_eigenvalues",
    "res4Cmat$G": "{}.table_scores",
    "res4Cmat$alpha": "{}.weights",
    "res4Splus$Splus": "{}.compromise",
    "res4Splus$eigValues": "{}.spectrum",
    "res4Splus$F": "{}.scores",
    "res4Splus$ctr": "{}.contributions",
    "res4Splus$cos2": "{}.cos2",
    "res4Splus$PartialF": "{}.partial_scores",
}
_FIT_STACKS = {
    "res4Splus$SCP": "{}.tables.cross_products({}.normalization)",
    "res4Splus$PartialF": "{}.partial_scores.to_numpy().reshape(-1, *{}.scores.shape)",
}


def _normalization(norm: object) -> str:
    """DistatisR does not normalise under a name that it does not know."""
    return str(norm).lower() if str(norm).lower() in NORMALIZATIONS else "none"


def _tolerance(normalization: str) -> float | None:
    return 1e-6 if normalization == "nuclear" else None


def _fit_code(r: Call) -> str:
    normalization = _normalization(r.value("Norm", "MFA"))
    tables = tables_of(
        r,
        "LeCube2Distance",
        bool(r.value("Distance", True)),
        bool(r.value("double_centering", True)),
        any_unit=normalization in ("mfa", "sumpca"),
    )
    count = r.option("nfact2keep")
    return call(
        "pds.distatis",
        tables,
        n_components=None if count == "3" else count,
        normalization=None if normalization == "mfa" else literal(normalization),
        similarity=None if r.value("RV", True) else '"scalar"',
        groups=r.vector("design") if r.has("design") else None,
    )


def _distatis(r: Call) -> Form:
    normalization = _normalization(norm := r.value("Norm", "MFA"))
    form = Form(_fit_code(r), "fit", "fit", parts=_FIT_PARTS, stacks=_FIT_STACKS)
    form.tolerance = _tolerance(normalization)
    if "F" in r.result["res4Splus"]:
        form.aligns = form.has_axes = True
    if normalization != str(norm).lower():
        form.note = f"DistatisR does not know Norm = {norm!r}, and did not normalise."
    return form


def _fit_of(r: Call, argument: str) -> str:
    """Return the fit behind a result of distatis(), made again from its tables if need be."""
    if (source := r.source(argument)) and source.step.form.kind == "fit":
        return source.step.each
    theirs, params = r.recorded(argument, "result"), r.value(argument).get("params", {})
    if _normalization(params.get("Norm")) == "nuclear":
        raise NoFormError("Its fit was not made by this script, or was changed afterwards.")
    cube = f'{theirs}["res4Splus"]["SCP"]'
    code = call(
        "pds.distatis",
        r.define("tables", f"pds.Tables.from_covariances({cube}, center=False, table_axis=2)"),
        n_components=str(r.value(argument)["res4Splus"]["F"].shape[1]),
        normalization=literal(_normalization(params.get("Norm"))),
        similarity=None if params.get("RV", True) else '"scalar"',
    )
    return r.define("fit", f"{code}.align_to({theirs})")


def _boot(code: str, tolerance: float | None = None) -> Form:
    form = Form(code, "boot", "boot", parts={}, stacks={"": "{}.scores"}, has_axes=True)
    form.tolerance = tolerance
    return form


def _boot_partial(r: Call) -> Form:
    count, source = r.option("niter") or "1000", r.source("PartialFS")
    is_of_fit = source and source.step.form.kind == "fit"
    # With groups, ours would draw within each, and DistatisR does not.
    if source and is_of_fit and "groups=" not in source.step.form.code:
        code = call("pds.bootstrap", source.step.each, count, '"partial"', rng="rng")
        return _boot(code)
    partial = r.define("partial", r.stack("PartialFS"))
    draw = f"rng.sample(len({partial}), replace=True) - 1"
    code = f"np.array([{partial}[{draw}].mean(axis=0) for _ in range(int({count}))])"
    return Form(code, "boot", parts={}, stacks={"": "{}"})


def _boot_compromise(r: Call) -> Form:
    if (fit := r.scope.defined.get(code := _fit_code(r))) is None:
        # The replicates lie around R's scores, so their mean has R's signs.
        numbers = r.site.numbers("result")
        means = [np.asarray(r.scope.tape.values[number]).mean(axis=2) for number in numbers]
        signs = r.load("mean_replicate", r.scope.tape.add(means))
        fit = r.define("fit", f"{code}.align_to({signs})")
    code = call("pds.bootstrap", fit, r.option("niter") or "1000", '"compromise"', rng="rng")
    return _boot(code, _tolerance(_normalization(r.value("Norm", "MFA"))))


def _by_group(r: Call) -> Form:
    code = call("pds.by_group", _fit_of(r, "resDistatis"), r.vector("DESIGN", "groups"))
    parts = {"": "{}", "groupAlpha": "{}.weights", "groupFS": "{}.partial_scores"}
    return Form(code, "by_group", "groups", parts=parts, has_axes=True)


def _project_tables(r: Call) -> Form:
    params = r.value("res.distatis")["params"]
    fit = _fit_of(r, "res.distatis")
    tables = tables_of(r, "elsupp", params["Distance"], params["double_centering"])
    return Form(call("pds.project_tables", fit, tables), "projected", has_axes=True)


def _project_words(r: Call) -> Form:
    counts, source = r.code("CT.voc", "counts"), r.source("Fi")
    if source and source.step.form.kind == "fit" and source.path == "res4Splus$F":
        bary = call("pds.project_words", source.step.each, counts)
        normed = call("pds.project_words", source.step.each, counts, stretch="True")
    else:
        scores = r.define("scores", r.array("Fi"))
        bary = r.define("barycentres", f"({counts} / {counts}.sum()).T @ {scores}")
        normed = f"{bary} * np.linalg.norm({scores}, axis=0) / np.linalg.norm({bary}, axis=0)"
    entries = {"Fvoca.bary": bary, "Fvoca.normed": normed}
    parts = {name: f"{{}}[{literal(name)}]" for name in entries}
    form = Form(mapping(entries), "words", parts=parts | {"": "{}"}, has_axes=True)
    table, items = labelled(r.value("CT.voc")), labelled(r.value("Fi")).labels[0]
    if not np.nan_to_num(table.values).any(axis=0).all():
        form.suspect = (
            "A word that nobody used makes DistatisR's scores NaN. pydistatis leaves it out. "
            "This difference is on purpose."
        )
    elif list(table.labels[0]) != list(items) and set(table.labels[0]) == set(items):  # type: ignore[arg-type]
        form.suspect = (
            "The word counts have the items in another order than the scores. DistatisR pairs "
            "them by position, and so wrongly; pydistatis by label. This difference is on purpose."
        )
    return form


def _mmds(r: Call) -> Form:
    distances = r.code("DistanceMatrix", "distances")
    masses = r.vector("masses") if r.has("masses") else None
    form = Form(call("pds.classical_scaling", distances, masses, square="False"), "scaling")
    form.aligns = form.has_axes = True
    form.parts = {"": "{}", "FactorScores": "{}.scores", "Contributions": "{}.contributions"}
    if masses and not np.isclose(np.sum(np.asarray(r.value("masses"))), 1):
        form.suspect = "The masses do not sum to 1. pydistatis rescales them, on purpose."
    return form


def _cmdscale(r: Call) -> Form:
    if r.value("add", False):
        raise NoFormError("pydistatis has no additive constant (add = TRUE).")
    distances, count = r.code("d", "distances"), r.option("k") or "2"
    if not hasattr(r.result, "r_class"):
        code = call("pds.classical_scaling", distances, n_components=count, square="True")
        return Form(
            code, "scaling", check="{}.scores", parts={"": "{}.scores"}, aligns=True, has_axes=True
        )
    # Classical scaling is DISTATIS of one table, whose fit has the negative eigenvalues too.
    tables = r.define("tables", f"pds.Tables.from_distances([{distances}], square=True)")
    parts = {
        "points": "{}.scores",
        "eig": "{}.spectrum" if r.result["eig"] is not None else "None",
        "x": "-2 * {}.compromise" if r.result["x"] is not None else "None",
        "ac": "0",
        "GOF": "[{}.eigenvalues.sum() / {}.spectrum.abs().sum(), {}.explained.sum()]",
    }
    code = call("pds.distatis", tables, n_components=count, normalization='"none"')
    return Form(code, "scaling", check=mapping(parts), parts=parts, aligns=True, has_axes=True)


FORMS: dict[str, Callable[[Call], Form]] = {
    "distatis": _distatis,
    "BootFactorScores": _boot_partial,
    "BootFromCompromise": _boot_compromise,
    "computePartial4Groups": _by_group,
    "supplementalProjection4distatis": _project_tables,
    "projectVoc": _project_words,
    "mmds": _mmds,
    "cmdscale": _cmdscale,
}
