"""Timing in Python and in R, and printing the ratios."""

import shutil
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

BUDGET_SECONDS = 1.0

# R's clock ticks in milliseconds, so quick calls are timed in batches.
R_TIMER = """
paths <- commandArgs(TRUE)
best_time <- function(run) {
  batch <- function(n) system.time(for (i in seq_len(n)) run(), gcFirst = FALSE)[["elapsed"]] / n
  first <- batch(1)
  if (first > 3) return(first)
  if (first < 0.1) first <- batch(3)
  n <- max(1, floor(0.1 / max(first, 2e-5)))
  min(replicate(if (first > 0.5) 2 else 5, batch(n)))
}
read_array <- function(path, shape) array(readBin(path, "double", prod(shape)), shape)
"""


def wall_time(run):
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def best_time(run):
    """Return the best of several timings, in seconds."""
    time.sleep(0.15)  # lets the BLAS threads of the previous contestant stop spinning
    times = []
    while len(times) < 2 or (sum(times) < BUDGET_SECONDS and len(times) < 2000):
        times.append(wall_time(run))
        if times[0] > 5:
            break
    return min(times)


def best_times(*runs):
    """Return the best time of each run, taken in turns, since the machine's speed drifts."""
    rounds = []
    while len(rounds) < 5 or (np.sum(rounds) < 2 * BUDGET_SECONDS and len(rounds) < 2000):
        rounds.append([wall_time(run) for run in runs])
    return np.min(rounds, axis=0).tolist()


def r_time(setup, expression, rscript=None, prepare="", **arrays):
    """Time an R expression on the given arrays; None if R or a package in `setup` is missing."""
    rscript = rscript or shutil.which("Rscript")
    if rscript is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        lines = [
            R_TIMER,
            f"tryCatch(suppressMessages({{{setup}}}), error = function(e) q(status = 7))",
        ]
        paths = [Path(folder, name) for name in arrays]
        for position, (name, array) in enumerate(arrays.items()):
            np.asarray(array, dtype=float).T.tofile(paths[position])
            shape = ", ".join(map(str, np.shape(array)))
            lines.append(f"{name} <- read_array(paths[{position + 1}], c({shape}))")
        lines += [prepare, "sink(nullfile())"]
        lines.append(f"seconds <- best_time(function() {{{expression}}}); sink(); cat('', seconds)")
        script = Path(folder, "time.R")
        script.write_text("\n".join(lines))
        done = subprocess.run(
            [rscript, script, *paths], capture_output=True, text=True, check=False
        )
    if done.returncode == 7:
        return None
    if done.returncode:
        raise RuntimeError(done.stderr)
    return float(done.stdout.split()[-1])


def r_script_time(code):
    """Time a whole R script that uses DistatisR, start-up included; None without it."""
    if r_time("library(DistatisR)", "NULL") is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "script.R").write_text(code)
        run = ["Rscript", "script.R"]
        return best_time(lambda: subprocess.run(run, cwd=folder, capture_output=True, check=True))


def extra_memory(run):
    """Return the peak bytes that `run` allocates beyond what it returns."""
    tracemalloc.start()
    result = run()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return peak - kept


def duration(seconds):
    if seconds >= 1:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms"


def versus(peer, ours):
    """Show a speed ratio."""
    if peer is None:
        return "not installed"
    ratio = peer / ours
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2g}x" if ratio < 1 else f"{ratio:.1f}x"


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
