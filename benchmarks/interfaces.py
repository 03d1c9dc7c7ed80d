"""The other public features, and the command line, each beside a peer or a stated baseline."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import pydistatis as pds
from benchmarks.harness import best_time, duration, heading, r_script_time, r_time, row, versus
from benchmarks.studies import euclidean_cube, structured_sorts
from pydistatis.plots.style import new_axes
from pydistatis.report.figures import as_png, drawn

SIZES = [(14, 40), (110, 350)]


def study(n, count):
    rng = np.random.default_rng(1)
    sorts = structured_sorts(rng.normal(size=(n, 4)), count, 0.7, rng)
    return sorts, rng.normal(size=(n, 2 * count)), rng.poisson(2, (n, 60)) + 1.0


def saved_study(folder, n, count):
    path = Path(folder, f"sorts{n}x{count}.csv")
    study(n, count)[0].rename(index="item{}".format, columns="J{}".format).to_csv(path)
    return path


def library(n, count):
    sorts, flat, counts = study(n, count)
    cube = np.sqrt(euclidean_cube(n, count, 7, shared=1))
    fit, groups, tables = pds.distatis(cube, square=False), np.arange(count) % 3, pds.Tables
    texts = sorts.map(lambda group: f"word{group} and note{group % 3}")
    fitted = "fit <- distatis(x)"
    words = 'texts <- as.data.frame(matrix(paste0("word", x, " and note", x %% 3), nrow(x)))'
    # Ours; DistatisR's, with its input and what it prepares outside the timing.
    jobs = {
        "sorts, fitted": (
            lambda: pds.distatis(tables.from_sorting(sorts)),
            "distatis(DistanceFromSort(x))",
            sorts,
        ),
        "sorts by chi-square, fitted": (
            lambda: pds.distatis(tables.from_sorting(sorts, "chi2")),
            "distatis(Chi2DistanceFromSort(x))",
            sorts,
        ),
        "ranks, fitted": (
            lambda: pds.distatis(tables.from_ranks(sorts)),
            "distatis(DistanceFromRank(x))",
            sorts,
        ),
        "napping, fitted": (
            lambda: pds.distatis(tables.from_napping(flat)),
            "distatis(createCubeOfCovDis(projMap2Cube(x)[[1]], FALSE)[[2]])",
            flat,
        ),
        "covariances, fitted": (
            lambda: pds.distatis(tables.from_covariances(2 - cube)),
            "distatis(x, Distance = FALSE)",
            2 - cube.T,
        ),
        **{
            f'normalization="{name}"': (
                partial(pds.distatis, cube, 3, name, square=False),
                f'distatis(x, "{name.upper()}")',
                cube.T,
            )
            for name in ("sumpca", "nuclear", "none")
        },
        'similarity="scalar"': (
            partial(pds.distatis, cube, similarity="scalar", square=False),
            "distatis(x, RV = FALSE)",
            cube.T,
        ),
        "project_tables": (
            lambda: pds.project_tables(fit, cube[:10]).table_scores,
            "supplementalProjection4distatis(fit, x[, , 1:10])",
            cube.T,
            fitted,
        ),
        "project_items": (partial(pds.project_items, fit, cube[:, :3]), "distatis(x)", cube.T),
        "by_group": (
            partial(pds.by_group, fit, groups),
            "computePartial4Groups(fit, seq_len(dim(x)[3]) %% 3)",
            cube.T,
            fitted,
        ),
        "count_words": (
            partial(pds.count_words, texts, verbatim=True),
            "vocabulary2CT(texts)",
            sorts,
            words,
        ),
        "project_words": (
            partial(pds.project_words, fit, counts),
            "projectVoc(x, x[, 1:3])",
            counts,
        ),
        "classical_scaling": (
            partial(pds.classical_scaling, cube[0], square=False),
            "mmds(x)",
            cube[0],
        ),
        "chi2_distances": (partial(pds.chi2_distances, counts), "Chi2Dist(x)", counts),
        "rv_coefficient": (partial(pds.rv_coefficient, cube[0], cube[0]), "rv(x, x)", cube[0]),
    }
    for name, (run, call, x, *prepare) in jobs.items():
        ours, theirs = (
            best_time(run),
            r_time("library(DistatisR)", call, prepare="".join(prepare), x=x),
        )
        yield (
            name + " (against a refit)" * (name == "project_items"),
            f"{duration(ours)}, {versus(theirs, ours)}",
        )


def figures(n, count):
    sorts, _, counts = study(n, count)
    fit, plots = pds.distatis(pds.Tables.from_sorting(sorts)), pds.plots
    points = fit.scores.to_numpy()[:, :2]

    def bare():
        ax = new_axes(None, (6.4, 5.2))
        ax.scatter(*points.T)
        for i, point in enumerate(points):
            ax.annotate(str(i), point)
        return ax

    boot, tree, segments = pds.bootstrap(fit, rng=0), pds.item_tree(fit, rng=0), pds.segment(fit, 2)
    first = {
        "bootstrap_map": [boot],
        "correlation_circle": [pds.project_variables(boot, counts[:, :12])],
        "group_map": [pds.by_group(boot, np.arange(count) % 2)],
        "item_heatmap": [tree],
        "item_tree": [tree],
        "segment_maps": [segments],
        "segment_tree": [segments],
        "vocabulary": [fit, counts],
    }
    baseline = best_time(lambda: as_png(drawn(bare)))
    for name in sorted(set(plots.__all__) - {"save"}):
        draw = partial(getattr(plots, name), *first.get(name, [fit]))
        ours = best_time(lambda draw=draw: as_png(drawn(draw)))
        yield name, f"{duration(ours)}, {versus(baseline, ours)}"
    with tempfile.TemporaryDirectory() as folder:
        ours = best_time(lambda: pds.write_report(fit, folder, overwrite=True))
    yield (
        "write_report (against 10 of them)",
        f"{duration(ours)}, {versus(10 * baseline, ours)}",
    )


def python(*arguments):
    run = [sys.executable, *map(str, arguments)]
    return best_time(lambda: subprocess.run(run, capture_output=True, check=True))


def commands():
    heading("Start-up and the command line", "command", "time", "baseline", "ratio")
    command = partial(python, "-m", "pydistatis")

    def show(name, ours, baseline, seconds):
        row(f"`{name}`", duration(ours), baseline, versus(seconds, ours))

    with_pandas, load = python("-c", "import pandas"), "from pydistatis import distatis"
    show(load, python("-c", load), "`import pandas`", with_pandas)
    show("pydistatis --help", command("--help"), "`import typer`", python("-c", "import typer"))
    with tempfile.TemporaryDirectory() as folder:
        script = f"""import numpy as np; rng = np.random.default_rng()
np.save('{folder}/x', rng.logistic(size=10**7))"""
        ours = command("sample", "logistic", "-n", 10**7, "-o", f"{folder}/y.npy", "--overwrite")
        show("sample logistic -n 10000000 -o y.npy", ours, "a NumPy script", python("-c", script))
        for n, count in SIZES:
            path = saved_study(folder, n, count)
            fit = f"""library(DistatisR); sorts <- read.csv('{path}', row.names = 1)
                fit <- distatis(DistanceFromSort(sorts)); s <- fit$res4Splus"""
            given, in_r = ("fit", path, "--kind", "sorting"), r_script_time(fit)
            show(f"fit {path.name}", command(*given), "an R script", in_r)
            if in_r is not None:
                show(f"crosscheck {path.name}", command("crosscheck", *given[1:]), "the same", in_r)


def main():
    sizes = [f"{n} x {count}" for n, count in SIZES]
    for title, measure in [
        ("The library: time, and ratio against DistatisR", library),
        ("Figures as PNG: time, and ratio against a bare labelled scatter plot", figures),
    ]:
        heading(title, "feature", *sizes)
        for results in zip(*(measure(*size) for size in SIZES), strict=True):
            row(results[0][0], *(text for _, text in results))
    commands()


if __name__ == "__main__":
    main()
