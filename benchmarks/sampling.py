"""The samplers beside NumPy, SciPy and R."""

from functools import partial

import numpy as np
from scipy import stats

from benchmarks.harness import best_time, duration, extra_memory, heading, r_time, row, versus
from pydistatis import sampling

# ours, SciPy's, and the nearest method of NumPy's Generator
CLOSED_FORMS = [
    (sampling.Logistic(), stats.logistic(), ("logistic", 0, 1)),
    (sampling.Cauchy(), stats.cauchy(), ("standard_cauchy",)),
    (sampling.Exponential(), stats.expon(), ("standard_exponential",)),
    (sampling.Weibull(1.5), stats.weibull_min(1.5), ("weibull", 1.5)),
    (sampling.Gumbel(), stats.gumbel_r(), ("gumbel", 0, 1)),
    (sampling.Laplace(), stats.laplace(), ("laplace", 0, 1)),
    (sampling.Pareto(3), stats.pareto(3), ("pareto", 3)),
]
# RRandom's method, its arguments, and the call in R
R_CALLS = [
    ("rlogis", {}, "rlogis(n)"),
    ("rcauchy", {}, "rcauchy(n)"),
    ("runif", {}, "runif(n)"),
    ("rnorm", {}, "rnorm(n)"),
    ("rexp", {}, "rexp(n)"),
    ("rweibull", {"shape": 1.5}, "rweibull(n, 1.5)"),
]


def memory(run, size):
    return f"{1 + extra_memory(run) / (8 * size):.2f}x"


def closed_forms(size):
    columns = (
        "distribution",
        "time",
        "scipy.stats",
        "NumPy",
        "memory / output",
        "100 draws: SciPy",
    )
    heading(f"Inverse transform: {size:,} draws", *columns)
    rng = np.random.default_rng(0)
    for ours, theirs, (method, *parameters) in CLOSED_FORMS:
        draw = partial(sampling.inverse_transform, ours, rng=rng)
        rvs = partial(theirs.rvs, random_state=rng)
        time, in_numpy = best_time(partial(draw, size)), partial(getattr(rng, method), *parameters)
        row(
            type(ours).__name__,
            duration(time),
            versus(best_time(partial(rvs, size)), time),
            versus(best_time(partial(in_numpy, size=size)), time),
            memory(partial(draw, size), size),
            versus(best_time(partial(rvs, 100)), best_time(partial(draw, 100))),
        )


def other_laws(size):
    heading(f"Other distributions: {size:,} draws", "distribution", "time", "against", "ratio")
    rng, masses = np.random.default_rng(0), np.arange(1, 51) / 1275
    tail = stats.truncnorm(5, np.inf)
    for name, law, peer, theirs in [
        (
            "SciPy's gamma",
            stats.gamma(2),
            "its `ppf` of uniforms",
            lambda: stats.gamma(2).ppf(rng.random(size)),
        ),
        (
            "50 discrete values",
            sampling.Discrete(np.arange(50), masses),
            "`Generator.choice`",
            lambda: rng.choice(50, size, p=masses),
        ),
        (
            "a normal density",
            sampling.FromPDF(lambda x: np.exp(-x * x / 2)),
            "`Generator.normal`",
            lambda: rng.normal(size=size),
        ),
        (
            "a normal above 5",
            sampling.as_distribution(stats.norm()).truncate(5, np.inf),
            "`truncnorm.rvs`",
            lambda: tail.rvs(size, random_state=rng),
        ),
    ]:
        time = best_time(partial(sampling.inverse_transform, law, size, rng))
        row(name, duration(time), peer, versus(best_time(theirs), time))


def r_streams(size):
    heading(f"RRandom: {size:,} draws", "call", "time", "R", "memory / output")
    r = sampling.RRandom(0)
    runs = [(partial(getattr(r, name), size, **options), *rest) for name, options, *rest in R_CALLS]
    runs += [(partial(r.sample, k, size, True), f"sample({k}, n, TRUE)") for k in (10, 100_000)]
    for run, in_r in runs:
        time = best_time(run)
        against = versus(r_time(f"n <- {size}", in_r), time)
        row(f"`{in_r}`", duration(time), against, memory(run, size))


def main(size=10_000_000):
    closed_forms(size)
    other_laws(size // 10)
    r_streams(size)


if __name__ == "__main__":
    main()
