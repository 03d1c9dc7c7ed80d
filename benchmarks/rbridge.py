"""A large cube's trip to R and back, beside saveRDS and readRDS; a call; and a script."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import best_time, best_times, duration, heading, r_time, row, versus
from pydistatis import rbridge

# Some work, and many objects that lead to one large environment, as ggplot objects do.
SCRIPT = """
shared <- local({ data <- runif(1e6); environment() })
for (i in 1:100) assign(paste0("figure", i), list(layer = local(function() data, shared)))
spectra <- replicate(40, svd(matrix(rnorm(250000), 500))$d)
"""


def main(n_items=500, n_tables=50):
    cube = np.asfortranarray(np.random.default_rng(0).random((n_items, n_items, n_tables)))
    heading(f"The R bridge: a cube of {cube.nbytes / 1e6:.0f} MB", "job", "time", "R's own files")
    try:
        session = rbridge.Session()
    except rbridge.RUnavailableError:
        row("R is not installed", "", "")
        return
    with session as r:
        rscript = r.eval("file.path(R.home('bin'), 'Rscript')")
        files = r_time(
            "path <- tempfile()",
            "saveRDS(x, path, compress = FALSE); readRDS(path)",
            rscript,
            x=cube,
        )
        r.eval("kept <- x; NULL", x=cube)
        np.testing.assert_array_equal(r.eval("kept"), cube)
        for job, run in {
            "to R": lambda: r.eval("NULL", x=cube),
            "from R": lambda: r.eval("kept"),
            "there and back": lambda: r.eval("x", x=cube),
        }.items():
            seconds = best_time(run)
            row(job, duration(seconds), versus(files, seconds))
        row("an empty call", duration(best_time(lambda: r.eval("NULL"))), "")
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "script.R")).write_text(SCRIPT)

        def source():
            with rbridge.Session() as r:
                return r.source(script)

        theirs, seconds = best_times(lambda: subprocess.run([rscript, script], check=True), source)
        row("a script, beside Rscript", duration(seconds), f"{seconds / theirs:.2f}x its time")
    row("starting a session", duration(best_time(lambda: rbridge.Session().close())), "")


if __name__ == "__main__":
    main()
