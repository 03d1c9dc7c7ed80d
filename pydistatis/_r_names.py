"""R's names and ours. The manual's page for R users is checked against this table."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, ParamSpec, TypeVar

from pydistatis._errors import InputError


class Counterpart(NamedTuple):
    """The package of an R function, and how Python says it."""

    package: str
    python: str


_DISTATISR = {
    "distatis": "pds.distatis(cube, square=False)",
    "DistanceFromSort": "pds.Tables.from_sorting(X)",
    "Chi2DistanceFromSort": 'pds.Tables.from_sorting(X, metric="chi2")',
    "DistanceFromRank": "pds.Tables.from_ranks(X)",
    "projMap2Cube": "pds.Tables.from_napping(data, shape, n_variables=, n_assessors=)",
    "createCubeOfCovDis": "pds.Tables.from_blocks(blocks, scale=True)",
    "list2CubeOfCovDis": "pds.Tables.from_blocks(blocks, scale=True)",
    "read.df.excel": "pds.read(path, kind, sheet=)",
    "BootFactorScores": 'pds.bootstrap(fit, n_resamples, "partial")',
    "BootFromCompromise": 'pds.bootstrap(fit, n_resamples, "compromise")',
    "supplementalProjection4distatis": "pds.project_tables(fit, tables)",
    "computePartial4Groups": "pds.by_group(fit, groups)",
    "vocabulary2CT": "pds.count_words(texts, verbatim=True)",
    "projectVoc": "pds.project_words(fit, counts)",
    "mmds": "pds.classical_scaling(distances, masses)",
    "Chi2Dist": "pds.chi2_distances(counts)",
    "rv": "pds.rv_coefficient(a, b)",
    "Dist2CP": "tables.cross_products()",
    "DblCenterDist": "tables.cross_products()",
    "CP2MFAnormedCP": 'tables.cross_products("mfa")',
    "MFAnormCP": 'tables.cross_products("mfa")',
    "CP2SUMPCAnormedCP": 'tables.cross_products("sumpca")',
    "SUMPCAnormCP": 'tables.cross_products("sumpca")',
    "CP2NuclearNormedCP": 'tables.cross_products("nuclear")',
    "NuclearNormedCP": 'tables.cross_products("nuclear")',
    "GetCmat": "fit.rv",
    "GetRectCmat": "pds.project_tables(fit, tables).rv.T",
    "ComputeSplus": "np.tensordot(alpha, cube, 1)",
    "scale1": "(x - x.mean()) / np.linalg.norm(x - x.mean())",
    "ldiag": "X.mul(y, axis=0)",
    "rdiag": "X * y",
    "GraphDistatisCompromise": "pds.plots.compromise_map(fit)",
    "GraphDistatisPartial": "pds.plots.partial_scores(fit)",
    "GraphDistatisBoot": "pds.plots.bootstrap_map(boot)",
    "GraphDistatisRv": "pds.plots.table_map(fit)",
    "GraphDistatisAll": "pds.write_report(fit, folder)",
}
_STATS = {
    "cmdscale": "pds.classical_scaling(d, n_components=k, square=True)",
    "runif": "rng.runif(n, min, max)",
    "rnorm": "rng.rnorm(n, mean, sd)",
    "rlnorm": "rng.rlnorm(n, meanlog, sdlog)",
    "rexp": "rng.rexp(n, rate)",
    "rlogis": "rng.rlogis(n, location, scale)",
    "rcauchy": "rng.rcauchy(n, location, scale)",
    "rweibull": "rng.rweibull(n, shape, scale)",
    "qunif": "scipy.stats.uniform(min, max - min).ppf(p)",
    "qnorm": "scipy.stats.norm(mean, sd).ppf(p)",
    "qlnorm": "scipy.stats.lognorm(sdlog, scale=np.exp(meanlog)).ppf(p)",
    "qexp": "pds.sampling.Exponential(scale=1 / rate).ppf(p)",
    "qlogis": "pds.sampling.Logistic(location, scale).ppf(p)",
    "qcauchy": "pds.sampling.Cauchy(location, scale).ppf(p)",
    "qweibull": "pds.sampling.Weibull(shape, scale).ppf(p)",
}
_BASE = {
    "set.seed": "rng = pds.RRandom(seed)",
    "sample": "rng.sample(x, size, replace, prob)",
    "sample.int": "rng.sample(n, size, replace, prob)",
}
FUNCTIONS = {
    name: Counterpart(package, python)
    for package, forms in {"DistatisR": _DISTATISR, "stats": _STATS, "base": _BASE}.items()
    for name, python in forms.items()
}

ARGUMENTS = {
    "LeCube2Distance": "tables=",
    "Norm": "normalization=",
    "nfact2keep": "n_components=",
    "design": "groups=",
    "RV": 'similarity="rv" or "scalar"',
    "Distance": "pds.Tables.from_covariances(cube) for Distance = FALSE",
    "double_centering": "pds.Tables.from_covariances(cube, center=)",
    "compact": "nothing: costly results are computed when you read them",
    "niter": "n_resamples=",
}

_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break"),
    *("TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"),
}


def make_names(labels: Iterable[str]) -> list[str]:
    """Change labels as ``read.csv`` and ``data.frame`` do: "263" to "X263", "a b" to "a.b"."""
    names, seen = [], Counter[str]()
    for label in labels:
        starts_well = re.match(r"[^\W\d_]|\.(?!\d)", label)
        name = re.sub(r"[^\w.]", ".", label if starts_well else f"X{label}")
        name += "." * (name in _RESERVED)
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class RArgumentError(InputError, TypeError):
    """An argument was given by R's name."""


def naming_r_arguments(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make a function answer DistatisR's name for an argument with ours."""

    @functools.wraps(function)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        for name in kwargs:
            if name in ARGUMENTS:
                raise RArgumentError(f"{name}= is DistatisR's name. Here, use {ARGUMENTS[name]}.")
        return function(*args, **kwargs)

    return checked


def naming_r_functions(look_up: Callable[[str], object]) -> Callable[[str], object]:
    """Make a module's ``__getattr__`` answer R's name for a function with ours."""

    def checked(name: str) -> object:
        if name in FUNCTIONS and name != "distatis":
            package, python = FUNCTIONS[name]
            raise AttributeError(f"{name} is R's name ({package}). Here, use {python}.")
        return look_up(name)

    return checked
