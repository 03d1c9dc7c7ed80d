"""The walls between the packages: imports point one way, and private stays private."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# What each package may import. The private modules at the top are open to all.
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
    "cli": {"datasets", "files", "tables", "fit", "plots", "report", "rbridge", "sampling"},
}
# Each module's dotted name below the package, and its syntax tree.
MODULES = {
    ".".join(path.relative_to(ROOT / "pydistatis").with_suffix("").parts).removesuffix(
        ".__init__"
    ): ast.parse(path.read_text("utf-8"))
    for path in (ROOT / "pydistatis").rglob("*.py")
}


def imports(tree):
    """Yield the dotted name of all that a module imports, wherever it does so."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_imports(tree):
    return [name.partition(".")[2] for name in imports(tree) if name.startswith("pydistatis.")]


def trees(package):
    return [tree for name, tree in MODULES.items() if name.split(".")[0] == package]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def defined_names(package):
    """Return every function, field and attribute that a package gives a value to."""
    names = set()
    for node in (node for tree in trees(package) for node in ast.walk(tree)):
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            names.add(getattr(node, "id", None) or getattr(node, "attr", None))
    return names


def test_every_package_has_its_place():
    packages = {name.split(".")[0] for name in MODULES if not name.startswith("_")}
    assert packages <= set(ALLOWED)


@pytest.mark.parametrize("package", ALLOWED)
def test_imports_point_one_way(package):
    used = {name.split(".")[0] for tree in trees(package) for name in own_imports(tree)}
    assert {name for name in used if not name.startswith("_")} <= ALLOWED[package] | {package}


@pytest.mark.parametrize("package", ALLOWED)
def test_no_package_imports_anothers_private_names(package):
    paths = [name.split(".") for tree in trees(package) for name in own_imports(tree)]
    assert [x for x in paths if x[0] != package and any(map(is_private, x[1:]))] == []


@pytest.mark.parametrize("package", ALLOWED)
def test_no_package_reads_anothers_private_attributes(package):
    read = {
        node.attr
        for tree in trees(package)
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and is_private(node.attr)
    }
    theirs = set().union(*(defined_names(other) for other in ALLOWED if other != package))
    assert (read - defined_names(package)) & theirs == set()


def test_there_is_no_import_circle():
    def module_of(name):
        return name if name in MODULES else name.rpartition(".")[0]

    graph = {
        name: set(map(module_of, own_imports(tree))) - {name} for name, tree in MODULES.items()
    }
    assert set(MODULES) <= set(graphlib.TopologicalSorter(graph).static_order())


def test_the_core_knows_nothing_of_labels_plots_or_r():
    libraries = {name.split(".")[0] for tree in trees("core") for name in imports(tree)}
    assert not libraries & {"pandas", "xarray", "matplotlib", "rpy2", "rdata"}
