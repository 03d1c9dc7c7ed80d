"""Running the same analysis in Python and in R."""

import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from pydistatis._errors import InputError, option
from pydistatis._options import Normalization, SimilarityName, one_of, whole_number
from pydistatis._r_names import naming_r_arguments
from pydistatis._shipped import shipped
from pydistatis.fit import DistatisResult, distatis
from pydistatis.inference import BootstrapResult
from pydistatis.inference import bootstrap as resample_tables
from pydistatis.rbridge._discovery import Installation, missing_distatisr
from pydistatis.rbridge._errors import RError, RTimeoutError, RUnavailableError
from pydistatis.rbridge._export import distatisr_options, require_complete
from pydistatis.rbridge._labelled import by
from pydistatis.rbridge._launch import version_numbers
from pydistatis.rbridge._session import Session
from pydistatis.rbridge.comparison._compare import usual_tolerance
from pydistatis.rbridge.comparison._comparison import Comparison, Ledger
from pydistatis.rbridge.comparison._fit_causes import ONE_AXIS, constant_tables
from pydistatis.rbridge.comparison._fits import compare_fit
from pydistatis.rbridge.comparison._rule import Rule
from pydistatis.sampling import RRandom
from pydistatis.tables import Data, Tables
from pydistatis.tables.labels import Labelling


@naming_r_arguments
def crosscheck(
    tables: DistatisResult | Tables | Data,
    reference: Literal["DistatisR", "base"] = "DistatisR",
    *,
    n_components: int | None = 3,
    normalization: Normalization = "mfa",
    similarity: SimilarityName = "rv",
    groups: Labelling | None = None,
    square: bool = False,
    table_axis: int | str | None = None,
    bootstrap: int = 0,
    seed: int = 1,
    tolerance: float | None = None,
    session: Session | None = None,
    timeout: float | None = None,
) -> Comparison:
    """Fit the same tables in Python and in R, and compare every stage.

    Parameters
    ----------
    tables : DistatisResult, Tables, or anything that `distatis` takes
        R makes its own distances from sorts and ranks.
    reference : {"DistatisR", "base"}
        The DistatisR package, or the project's own DISTATIS in base R.
    n_components, normalization, similarity, groups, square, table_axis
        As in `distatis`. Bare distances are taken as R takes them, as squared already.
    bootstrap : int
        The number of replicates on which to compare the "partial" and "compromise" bootstraps
        with ``BootFactorScores`` and ``BootFromCompromise``. By default they are left out.
    seed : int
        For ``set.seed`` and `RRandom`.
    tolerance : float, optional
        As in `compare`.
    session : Session, optional
        By default, one is started and closed.
    timeout : float, optional
        Seconds after which R is stopped.

    Returns
    -------
    Comparison

    Raises
    ------
    RUnavailableError
        If R or DistatisR is missing.

    Examples
    --------
    >>> import pydistatis as pds
    >>> beers = pds.datasets.load_beers()
    >>> pds.rbridge.crosscheck(beers, reference="base", normalization="sumpca").ok
    True
    """
    is_base = one_of("reference", reference, ("distatisr", "base")) == "base"
    replicates = whole_number("bootstrap", bootstrap, least=0)
    if abs(whole_number("seed", seed, least=1 - 2**31)) >= 2**31:
        raise InputError(f"seed must be one of R's integers, below 2**31; got {seed}.")
    options = n_components, normalization, similarity
    has_layout = square or table_axis is not None
    if isinstance(tables, DistatisResult):
        if has_layout or groups is not None or options != (3, "mfa", "rv"):
            raise InputError("A fit has its options already. Pass its tables to choose others.")
        fit = tables
    elif isinstance(tables, Tables) and not has_layout:
        fit = distatis(tables, *options, groups)
    else:
        fit = distatis(tables, *options, groups, square=square, table_axis=table_axis)
    require_complete(fit.tables)
    ledger = Ledger(Rule(usual_tolerance(fit) if tolerance is None else tolerance))
    methods, ledger.notes = _bootstraps(fit, is_base) if replicates else ([], [])
    if not is_base and fit.n_components == 1:
        ledger.notes.append(ONE_AXIS)
    job = (
        distatisr_options(fit)
        | _data(fit.tables)
        | {
            "is_base": is_base,
            "script": shipped("r_reference") / "distatis.R",
            "n_components": fit.n_components,
            "groups": None if fit.groups is None else pd.factorize(fit.groups)[0] + 1,
            "bootstraps": methods,
            "replicates": replicates,
            "seed": seed,
        }
    )

    threading.Thread(target=_load_xarray).start()
    with Session() if session is None else nullcontext(session) as r:
        name = _reference_name(r.installation, is_base, fit)
        code = Path(__file__).with_suffix(".R").read_text("utf-8")
        try:
            # Out of sight of the session's variables, which could mask R's functions.
            result = r.eval(
                "base::eval(base::str2expression(code), list(job = job), parent.env(globalenv()))",
                code=code,
                job=job,
                timeout=timeout,
            )
        except RError as error:
            cause = constant_tables(fit)
            if not cause or is_base or error.variables_lost or isinstance(error, RTimeoutError):
                raise
            ledger.fail("normalising", f"{cause} ({error})")
            return ledger.close(name, fit.tables.describe())

    def resample(fit: DistatisResult, method: Any) -> BootstrapResult:
        return resample_tables(fit, replicates, method, RRandom(seed))

    compare_fit(ledger, fit, result, resample=resample)
    return ledger.close(name, fit.tables.describe())


def _load_xarray() -> None:
    """Spend the wait for R on the imports that its cubes will need, which take half a second."""
    import xarray

    xarray.DataArray([0], [("dim_0", ["a"])])


def _data(tables: Tables) -> dict[str, Any]:
    if (frame := tables.frame) is None:
        return {"data": tables, "metric": None}
    if tables.kind == "sorting":
        frame = frame.apply(lambda groups: pd.factorize(groups)[0] + 1)
    panel = by(frame, "item table", tables.items, tables.names)
    return {"data": panel, "metric": tables.options.get("metric", "ranks")}


def _bootstraps(fit: DistatisResult, is_base: bool) -> tuple[list[str], list[str]]:
    """Return the bootstraps that R can make of this fit, and notes on the others."""
    if fit.groups is not None:
        return [], ["The bootstraps were left out, since R's do not take groups."]
    if not fit.weights.all():
        return [], ["The bootstraps were left out, since R's would draw the tables of weight 0."]
    if not is_base and not fit.tables.options.get("center", True):
        return ["partial"], ["BootFromCompromise was left out, since it always centres."]
    return ["partial", "compromise"], []


def _reference_name(r: Installation, is_base: bool, fit: DistatisResult) -> str:
    """Name the reference, or say why it cannot make this fit."""
    if is_base:
        return f"r_reference in R {r.version}"
    or_base = f"Or check against the base-R reference, with {option('reference', 'base')}."
    if fit.normalization == "frobenius":
        raise InputError(f"DistatisR has no Frobenius normalisation. Choose another. {or_base}")
    if not r.distatisr:
        raise RUnavailableError(f"{missing_distatisr(r)}\n{or_base}")
    if fit.groups is not None and version_numbers(r.distatisr) < (1, 1, 2):
        cause = f"DistatisR takes groups from version 1.1.2, and this is {r.distatisr}."
        raise RUnavailableError(f"{cause} Update it. {or_base}")
    if fit.tables.n_tables < 2:
        raise InputError(f"DistatisR needs at least two tables. Add another. {or_base}")
    return f"DistatisR {r.distatisr} in R {r.version}"
