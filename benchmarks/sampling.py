"""The samplers beside NumPy, SciPy and R."""

from functools import partial

import numpy as np
from scipy import stats

from benchmarks.harness import best_time, duration, extra_memory, heading, r_time, row, versus
from pydistatis import sampling

# ours, SciPy's, the nearest method of NumPy's Generator, and the targets against SciPy and NumPy
CLOSED_FORMS = [
    (sampling.Logistic(), stats.logistic(), ("logistic", 0, 1), None, 2.5),
    (sampling.Cauchy(), stats.cauchy(), ("standard_cauchy",), None, 6),
    (sampling.Exponential(), stats.expon(), ("standard_exponential",), 2, None),
    (sampling.Weibull(1.5), stats.weibull_min(1.5), ("weibull", 1.5), 2, None),
    (sampling.Gumbel(), stats.gumbel_r(), ("gumbel", 0, 1), 2, None),
    (sampling.Laplace(), stats.laplace(), ("laplace", 0, 1), 2, None),
    (sampling.Pareto(3), stats.pareto(3), ("pareto", 3), 2, None),
]
# RRandom's method, its arguments, the call in R, and the target
R_CALLS = [
    ("rlogis", {}, "rlogis(n)", 4),
    ("rcauchy", {}, "rcauchy(n)", 4),
    ("runif", {}, "runif(n)", 1),
    ("rnorm", {}, "rnorm(n)", 1),
    ("rexp", {}, "rexp(n)", 1),
    ("rweibull", {"shape": 1.5}, "rweibull(n, 1.5)", None),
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
    for ours, theirs, (method, *parameters), scipy_target, numpy_target in CLOSED_FORMS:
        draw = partial(sampling.inverse_transform, ours, rng=rng)
        rvs = partial(theirs.rvs, random_state=rng)
        time, in_numpy = best_time(partial(draw, size)), partial(getattr(rng, method), *parameters)
        row(
            type(ours).__name__,
            duration(time),
            versus(best_time(partial(rvs, size)), time, scipy_target),
            versus(best_time(partial(in_numpy, size=size)), time, numpy_target),
            memory(partial(draw, size), size),
            versus(best_time(partial(rvs, 100)), best_time(partial(draw, 100)), 1),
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
    runs += [(partial(r.sample, k, size, True), f"sample({k}, n, TRUE)", 1) for k in (10, 100_000)]
    for run, in_r, target in runs:
        time = best_time(run)
        against = versus(r_time(f"n <- {size}", in_r), time, target)
        row(f"`{in_r}`", duration(time), against, memory(run, size))


def main(size=10_000_000):
    closed_forms(size)
    other_laws(size // 10)
    r_streams(size)


if __name__ == "__main__":
    main()
