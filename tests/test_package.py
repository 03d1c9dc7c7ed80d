"""The wheel, what an import loads, and the docstrings of public names."""

import importlib
import inspect
import os
import re
import subprocess
import sys
import typing
import zipfile
from pathlib import Path

import pytest

import pydistatis as pds

ROOT = Path(__file__).parents[1]
PUBLIC_MODULES = ["", ".datasets", ".files", ".plots", ".rbridge", ".sampling"]


def test_a_fit_loads_no_plotting_r_or_dask_library():
    code = "import sys, pydistatis as p; p.distatis(p.datasets.load_beers()); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not set(done.stdout.split()) & {"matplotlib", "rpy2", "rdata", "xarray", "dask", "scipy"}


@pytest.mark.parametrize("name", PUBLIC_MODULES)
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


def test_the_api_reference_builds_and_has_every_public_name(tmp_path):
    # The Makefile's own line, so that this tests what `make docs` runs.
    recipe = re.search(r"\$\(BIN\)/(pdoc .*) \$\(SITE\)", (ROOT / "Makefile").read_text())[1]
    done = subprocess.run(
        [sys.executable, "-m", *recipe.split(), tmp_path], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    for name in PUBLIC_MODULES:
        module = importlib.import_module(f"pydistatis{name}")
        page = (tmp_path / f"pydistatis{name.replace('.', '/')}.html").read_text("utf-8")
        names = [x for x in module.__all__ if not inspect.ismodule(getattr(module, x))]
        assert [x for x in names if f'id="{x}"' not in page] == []


@pytest.mark.parametrize("name", PUBLIC_MODULES)
def test_no_public_parameter_is_untyped(name):
    module = importlib.import_module(f"pydistatis{name}")
    functions = [getattr(module, entry) for entry in module.__all__]
    for owner in filter(inspect.isclass, list(functions)):
        functions += [getattr(owner, x) for x in vars(owner) if x == "__init__" or x[0] != "_"]
    loose = [
        f"{function.__qualname__}({parameter.name})"
        for function in functions
        if inspect.isfunction(function) or inspect.ismethod(function)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.annotation in (typing.Any, "Any") and not parameter.name.startswith("_")
    ]
    assert loose == []
