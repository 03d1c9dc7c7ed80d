"""The wheel, what an import loads, and the docstrings of public names."""

import importlib
import inspect
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import pydistatis as pds

ROOT = Path(__file__).parents[1]


def test_a_fit_loads_no_plotting_r_or_dask_library():
    code = "import sys, pydistatis as p; p.distatis(p.datasets.load_beers()); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not set(done.stdout.split()) & {"matplotlib", "rpy2", "rdata", "xarray", "dask", "scipy"}


@pytest.mark.parametrize("name", ["", ".datasets", ".files", ".plots", ".rbridge", ".sampling"])
def test_public_names_have_an_example(name):
    module = importlib.import_module(f"pydistatis{name}")
    public = [getattr(module, entry) for entry in module.__all__]
    documented = [x for x in public if inspect.isclass(x) or inspect.isfunction(x)]
    assert documented
    assert [x.__name__ for x in documented if ">>>" not in (x.__doc__ or "")] == []


def test_the_demo_runs_from_the_wheel(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, capture_output=True, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        shipped = set(wheel.namelist())
    package = [path for path in (ROOT / "pydistatis").rglob("*.*") if path.suffix != ".pyc"]
    assert {path.relative_to(ROOT).as_posix() for path in package} <= shipped
    assert {"pydistatis/data/faces.csv", "pydistatis/r_reference/distatis.R"} <= shipped

    code = "import pydistatis.cli as c; print(c.__file__); raise SystemExit(c.main(['demo']))"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert str(pds.distatis(pds.datasets.load_faces())) in done.stdout
    assert len(list((tmp_path / "pydistatis-demo").glob("*.png"))) == 8
