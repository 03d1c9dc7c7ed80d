"""R's samplers and quantile functions."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from pydistatis.rbridge.migration._call import Call, Form, NoFormError
from pydistatis.rbridge.migration._code import call

# Each distribution's parameters with R's defaults, our class if we have one, and SciPy's.
_DISTRIBUTIONS: dict[str, tuple[dict[str, int | None], str | None, str]] = {
    "unif": ({"min": 0, "max": 1}, None, "uniform({min}, {max} - {min})"),
    "norm": ({"mean": 0, "sd": 1}, None, "norm({mean}, {sd})"),
    "lnorm": ({"meanlog": 0, "sdlog": 1}, None, "lognorm({sdlog}, scale=np.exp({meanlog}))"),
    "exp": ({"rate": 1}, "Exponential(scale=1 / {rate})", "expon(scale=1 / {rate})"),
    "logis": (
        {"location": 0, "scale": 1},
        "Logistic({location}, {scale})",
        "logistic({location}, {scale})",
    ),
    "cauchy": (
        {"location": 0, "scale": 1},
        "Cauchy({location}, {scale})",
        "cauchy({location}, {scale})",
    ),
    "weibull": (
        {"shape": None, "scale": 1},
        "Weibull({shape}, {scale})",
        "weibull_min({shape}, scale={scale})",
    ),
}


def _set_seed(r: Call) -> Form:
    # The result is the first entry of .Random.seed, whose digits name R's generators.
    generators, rounds = r.result % 10_000, r.result // 10_000 % 10 == 0
    if not r.has("seed") or generators != 403:
        raise NoFormError("Only a number as the seed of R's default generator carries over.")
    kind = '"Rounding"' if rounds else None
    return Form(f"rng = {call('pds.RRandom', r.code('seed'), sample_kind=kind)}", kind="seed")


def _count(r: Call, argument: str) -> str:
    """R takes a vector for its length, and drops a fraction."""
    value, code = r.value(argument), r.code(argument)
    if np.size(value) != 1:
        return f"len({code})"
    return (
        code if isinstance(value, int | float) and value % 1 == 0 else f"int(np.ravel({code})[0])"
    )


def _draw(r: Call) -> Form:
    count = _count(r, "n")
    parameters = {name: r.option(name) for name in _DISTRIBUTIONS[r.name[1:]][0]}
    return Form(call(f"rng.{r.name}", count, **parameters), "draws")


def _sample(r: Call) -> Form:
    argument = "x" if r.name == "sample" else "n"
    value, x = r.value(argument), r.code(argument, "population")

    def draw(population: str) -> str:
        return call(
            "rng.sample",
            population,
            _count(r, "size") if r.has("size") else None,
            replace="True" if r.value("replace", False) else None,
            prob=r.option("prob"),
        )

    is_data_frame = isinstance(value, pd.DataFrame) and "r_shape" not in value.attrs
    if is_data_frame:
        code = f"{x}.iloc[:, {draw(f'{x}.shape[1]')} - 1]"
    elif isinstance(value, Mapping):
        code = f"[{x}[int(k) - 1] for k in {draw(f'len({x})')}]"
    elif np.ndim(value) > 1:
        code = draw(f'np.ravel({x}, order="F")')
    elif np.size(value) != 1:
        code = draw(x)
    else:
        lone = np.ravel(value)[0]
        is_count = isinstance(lone, np.number) and lone.real >= 1
        code = draw(_count(r, argument) if is_count else f"np.ravel({x})")
    return Form(code, "drawn")


def _quantile(r: Call) -> Form:
    defaults, ours, scipys = _DISTRIBUTIONS[r.name[1:]]
    p = r.code("p")
    parameters = {name: r.option(name) or str(default) for name, default in defaults.items()}
    # Our distributions take one value for each parameter.
    if ours and all(isinstance(r.value(name, 0), int | float) for name in defaults):
        distribution = f"pds.sampling.{ours.format(**parameters)}"
    else:
        distribution = f"scipy.stats.{scipys.format(**parameters)}"
    method = "ppf" if r.value("lower.tail", True) else "isf"
    p = f"np.exp({p})" if r.value("log.p", False) else p
    return Form(f"{distribution}.{method}({p})", "quantiles")


FORMS: dict[str, Callable[[Call], Form]] = {
    "set.seed": _set_seed,
    **dict.fromkeys(["sample", "sample.int"], _sample),
    **{f"r{name}": _draw for name in _DISTRIBUTIONS},
    **{f"q{name}": _quantile for name in _DISTRIBUTIONS},
}
