"""Segments and the item tree beside ClustBlock and hclust, for 15 items."""

import numpy as np

import pydistatis as pds
from benchmarks.assessors import views
from benchmarks.harness import best_time, duration, heading, r_time, row, versus

N_ITEMS = 15


def napping(count):
    """Return the coordinates of assessors in two segments, side by side."""
    rng = np.random.default_rng(0)
    halves = [views(rng.normal(size=(N_ITEMS, 2)), count // 2, rng) for _ in range(2)]
    return np.concatenate(np.concatenate(halves), axis=1)


def segment_time(data, n_segments, parts=("fits", "homogeneity")):
    """Time the way from the coordinates to those parts of the result."""

    def run():
        fit = pds.distatis(pds.Tables.from_napping(data), normalization="frobenius")
        segments = pds.segment(fit, n_segments, rng=0)
        return [getattr(segments, part) for part in parts]

    return best_time(run)


def main():
    data = napping(100)
    call = "clustatis(x, rep(2, 100), Graph_dend = FALSE, Graph_bar = FALSE)"
    theirs = r_time("library(ClustBlock)", call, x=data)
    heading(f"Segments of nappings of {N_ITEMS} items, with their fits", "job", "time", "ratio")
    given, tested = segment_time(data, 2), segment_time(data, None)
    row("100 tables, 2 segments", duration(given), versus(theirs, given))
    row("100 tables, with the test", duration(tested), versus(theirs, tested))
    more = segment_time(napping(300), 2)
    row("300 tables, 2 segments", duration(more), f"{more / given:.1f} times 100's")
    most = segment_time(napping(3000), None, ("fits", "homogeneity", "stability"))
    row("3,000 tables, with the test and stability", duration(most), "")

    fit = pds.distatis(pds.Tables.from_napping(data))
    resampled = """replicate(1000, {
      S <- distatis(x[, , sample(100, replace = TRUE)])$res4Splus$Splus
      hclust(as.dist(sqrt(pmax(outer(diag(S), diag(S), "+") - 2 * S, 0))), "ward.D2")
    })"""
    theirs = r_time("library(DistatisR)", resampled, x=fit.tables.to_cube().T)
    ours = best_time(lambda: pds.item_tree(fit, rng=0))
    row("item tree of 100 tables, 1,000 resamples", duration(ours), versus(theirs, ours))


if __name__ == "__main__":
    main()
