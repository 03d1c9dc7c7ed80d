"""The whole command, from a file to a report: against an R script, and an earlier release.

Set EARLIER_PYDISTATIS to the `pydistatis` command of an environment that has that release.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.harness import best_times, duration, heading, r_script_time, r_time, row, versus
from benchmarks.interfaces import saved_study

# The maps, the ellipses, the tree of the items, and the segments with their test.
R_SCRIPT = """
library(DistatisR); library(ClustBlock)
sorts <- read.csv("{path}", row.names = 1)
cube <- DistanceFromSort(sorts); fit <- distatis(cube); s <- fit$res4Splus
options(device = function(...) png(tempfile(), 6.4, 5.2, "in", res = 300))
GraphDistatisCompromise(s$F); GraphDistatisRv(fit$res4Cmat$G)
GraphDistatisPartial(s$F, s$PartialF)
GraphDistatisBoot(s$F, BootFromCompromise(cube, niter = 1000))
plot(hclust(dist(s$F), "ward.D2"))
segments <- clustatis_FreeSort(sorts, Testonlyoneclust = TRUE, nperm = {nperm})
write.csv(s$F, "scores.csv"); write.csv(fit$res4Cmat$alpha, "weights.csv")
"""


def report(command, path):
    command = [*command, "fit", path, "--kind", "sorting", "--overwrite", "--out", "results"]
    return partial(subprocess.run, command, cwd=path.parent, capture_output=True, check=True)


def main():
    heading("From a file to a report", "sorts", "time", "baseline", "ratio")
    own, earlier = [sys.executable, "-m", "pydistatis"], os.environ.get("EARLIER_PYDISTATIS")
    has_clustblock = r_time("library(ClustBlock)", "NULL") is not None
    with tempfile.TemporaryDirectory() as folder:
        path = saved_study(folder, 12, 30)
        (ours,) = best_times(report(own, path))
        for nperm in (999, 50):
            script = R_SCRIPT.format(path=path.as_posix(), nperm=nperm)
            in_r = r_script_time(script) if has_clustblock else None
            baseline = f"R, with {nperm} permutations for the segments"
            row("12 x 30", duration(ours), baseline, versus(in_r, ours))
        path = saved_study(folder, 110, 350)
        ours, *theirs = best_times(*(report(x, path) for x in [own, earlier and [earlier]] if x))
        ratio = versus(theirs[0] if earlier else None, ours)
        row("110 x 350", duration(ours), "the earlier release", ratio)


if __name__ == "__main__":
    main()
