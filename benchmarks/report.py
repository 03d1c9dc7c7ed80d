"""The whole command, from a file to a report: against an R script, and against release 0.1.0."""

import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.harness import best_time, duration, heading, r_script_time, r_time, row, versus
from benchmarks.interfaces import study

RELEASE = "c406ba1"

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
segments <- clustatis_FreeSort(sorts, Testonlyoneclust = TRUE)
write.csv(s$F, "scores.csv"); write.csv(fit$res4Cmat$alpha, "weights.csv")
"""


def saved_study(folder, n, count):
    path = Path(folder, f"sorts{n}x{count}.csv")
    study(n, count)[0].rename(index="item{}".format, columns="J{}".format).to_csv(path)
    return path


def report_time(path, package_folder):
    command = [sys.executable, "-m", "pydistatis", "fit", path, "--kind", "sorting", "--overwrite"]
    command += ["--out", tempfile.mkdtemp(dir=path.parent)]
    return best_time(
        lambda: subprocess.run(command, cwd=package_folder, capture_output=True, check=True)
    )


def release_time(path, project):
    """Time the release, taken from the project's history; None if there is no history."""
    done = subprocess.run(
        ["git", "archive", RELEASE, "pydistatis"], cwd=project, capture_output=True, check=False
    )
    if done.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(path.parent / "release", filter="data")
    report_time(small := saved_study(path.parent, 6, 6), small.parent / "release")  # compiles it
    return report_time(path, path.parent / "release")


def main():
    heading("From a file to a report", "sorts", "time", "baseline", "its time", "ratio")
    project = Path(__file__).parents[1]

    def show(path, size, baseline, theirs):
        ours = report_time(path, project)
        row(
            size, duration(ours), baseline, duration(theirs) if theirs else "", versus(theirs, ours)
        )

    with tempfile.TemporaryDirectory() as folder:
        path, in_r = saved_study(folder, 12, 30), None
        if r_time("library(ClustBlock)", "NULL") is not None:
            in_r = r_script_time(R_SCRIPT.format(path=path.as_posix()))
        show(path, "12 x 30", "an R script with DistatisR and ClustBlock", in_r)
        path = saved_study(folder, 110, 350)
        show(path, "110 x 350", "pydistatis 0.1.0", release_time(path, project))


if __name__ == "__main__":
    main()
