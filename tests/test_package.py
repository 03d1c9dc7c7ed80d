"""The wheel, the direction of imports, and the docstrings of public names."""

import ast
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
# What each subpackage may import. The private modules at the top are open to all.
ALLOWED = {
    "core": set(),
    "rvalues": set(),
    "sampling": set(),
    "tables": {"core"},
    "datasets": {"tables"},
    "files": {"core", "tables", "rvalues"},
    "fit": {"core", "tables"},
    "inference": {"core", "tables", "fit"},
    "plots": {"core", "tables", "fit", "inference"},
    "report": {"core", "tables", "fit", "inference", "plots", "sampling"},
    "rbridge": {"core", "tables", "fit", "inference", "rvalues", "sampling"},
}


def imported_by(name):
    package = ROOT / "pydistatis"
    for path in [*(package / name).glob("*.py"), *package.glob(f"{name}.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("name", ALLOWED)
def test_imports_point_one_way(name):
    own = {module.split(".")[1] for module in imported_by(name) if module.startswith("pydistatis.")}
    assert {part for part in own if not part.startswith("_")} <= ALLOWED[name] | {name}


def test_the_core_knows_nothing_of_labels_plots_or_r():
    libraries = {module.split(".")[0] for module in imported_by("core")}
    assert not libraries & {"pandas", "xarray", "matplotlib", "rpy2", "rdata"}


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
