"""Run all benchmarks, or those named: python -m benchmarks fit inference."""

import importlib
import os
import platform
import sys

from threadpoolctl import threadpool_info

NAMES = (
    "fit",
    "inference",
    "scale",
    "sampling",
    "rbridge",
    "files",
    "interfaces",
    "report",
    "incomplete",
    "calibration",
    "rejections",
    "segments",
    "splits",
    "attributes",
    "groups",
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"Unknown benchmark {', '.join(unknown)}; choose from {', '.join(NAMES)}.")
    modules = [importlib.import_module(f"benchmarks.{name}") for name in sys.argv[1:] or NAMES]
    blas = {f"{x['internal_api']} {x.get('architecture', '')}" for x in threadpool_info()}
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()},", *blas
    )
    for module in modules:
        module.main()
