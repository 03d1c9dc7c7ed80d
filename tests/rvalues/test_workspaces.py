"""Files as R users have them: with code, packages' classes and old encodings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from pydistatis.rvalues import RObject, read_r, to_python, to_tree

DATA = Path(__file__).with_name("data")
WINES = ["Rosé", "Gewürz", "Cœur – d’or", "Syrah"]  # noqa: RUF001


def only(name):
    (value,) = read_r(DATA / name).values()
    return value


def need(r, package):
    if not r.eval("requireNamespace(package, quietly = TRUE)", package=package):
        pytest.skip(f"needs R's {package} package")


@pytest.mark.parametrize("name", ["compiled_function", "weak_reference", "long_formula"])
def test_a_sort_is_read_beside_code(name):
    found = read_r(DATA / f"{name}.RData")
    assert isinstance(found.pop("s"), pd.DataFrame)
    assert [(type(other), other.problem) for other in found.values()] == [(RObject, None)]


@pytest.mark.parametrize("how", ["version = 3", "version = 2", "ascii = TRUE"])
def test_a_workspace_is_read_whatever_else_it_holds(r, how, tmp_path):
    r.eval(
        f"""local({{
          chain <- NULL
          for (i in 1:500) chain <- list2env(list(link = chain), parent = emptyenv())
          class(chain) <- "Linked"
          deep <- 1
          for (i in 1:300) deep <- list(deep)
          formula <- reformulate(paste0("x", 1:2000), "y")
          maker <- compiler::cmpfun(eval(bquote(function(...) .(function(x) x + 1)(...))))
          account <- setRefClass("Account", list(total = "numeric"), where = environment())$new()
          others <- list(sum, `if`, quote(expr = ), asNamespace("stats"), new("externalptr"),
                         pairlist(a = 1), glm(am ~ wt, binomial, mtcars), ecdf(1:3), baseenv())
          mixed <- list(tree = deep, sort = data.frame(a = c(1.5, 2)))
          z <- data.frame(Ann = c(1.5, 2), row.names = c("x", "y"))
          save(list = setdiff(ls(), "path"), file = path, {how})
        }}, list2env(list(path = path), parent = globalenv()))""",
        path=tmp_path / "all.RData",
    )
    found = read_r(tmp_path / "all.RData")
    assert found["z"].to_dict() == {"Ann": {"x": 1.5, "y": 2}}
    assert found["mixed"]["sort"]["a"].tolist() == [1.5, 2]
    assert [repr(found[name]) for name in ("chain", "formula", "maker", "account")] == [
        *("<R Linked>", "<R formula>", "<R closure>", "<R Account>")
    ]
    assert found["deep"].problem == found["mixed"]["tree"].problem
    assert "nested more than 100" in found["deep"].problem
    assert len(found["others"]) == 9


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("1:1e10", "more than 500,000,000 values"),
        ("structure(c(1L, 5L), levels = 'a', class = 'factor')", "codes that have no level"),
        ("structure(list(a = 1:2, b = 1:3), class = 'data.frame')", "differ in length"),
    ],
)
def test_what_cannot_be_read_says_why_and_blocks_nothing(r, code, problem, tmp_path):
    r.eval(
        f"bad <- {code}; good <- 7; save(bad, good, file = both); saveRDS(bad, alone)",
        both=tmp_path / "both.rda",
        alone=tmp_path / "alone.rds",
    )
    found = read_r(tmp_path / "both.rda")
    assert found["good"] == 7
    assert problem in found["bad"].problem
    with pytest.raises(pds.InputError, match=problem):
        read_r(tmp_path / "alone.rds")


def test_every_matrix_class_equals_its_plain_form():
    stored = only("matrices.rds")
    assert len(set(stored["classes"])) > 45
    pairs = zip(stored["forms"].values(), stored["plain"].values(), strict=True)
    for name, (ours, theirs) in zip(stored["classes"], pairs, strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True, obj=name)
    assert repr(stored["huge"]) == (
        "<R dgCMatrix that cannot be read: it stands for more than 100,000,000 cells>"
    )


def test_a_session_gives_a_matrix_that_goes_back_as_it_came(r):
    need(r, "Matrix")
    found = r.eval(
        "original <- Matrix::sparseMatrix(1, 2, x = 5, dims = c(2, 2), symmetric = TRUE,"
        "dimnames = list(c('a', 'b'), c('a', 'b')))"
    )
    assert found.to_dict() == {"a": {"a": 0, "b": 5}, "b": {"a": 5, "b": 0}}
    assert r.eval("identical(x, original)", x=found)
    assert r.eval("is.matrix(x) && x['a', 'b'] == 10", x=2 * found)


def test_declared_missing_values_are_missing():
    frame = only("haven_missing.rds")
    np.testing.assert_array_equal(frame["Ann"], [1, 1, 2, np.nan])
    assert frame.attrs["r_declared_missing"] == {"Ann": 1}


@pytest.mark.parametrize(
    ("code", "gaps"),
    [
        ("structure(c(1, 97, 99, 100, NA), na_range = c(97, 99))", [1, 2, 4]),
        ("structure(c(-1L, 2L, 9L), na_values = 9, na_range = c(-Inf, 0))", [0, 2]),
        ("structure(c(NA, 2L, 9L), na_range = c(9, Inf))", [0, 2]),
        ("structure(c('a', 'none'), na_values = 'none')", [1]),
    ],
)
def test_declared_missing_values_in_a_session(r, code, gaps):
    found = r.eval(f"original <- {code}")
    assert np.flatnonzero(found.isna()).tolist() == gaps
    assert r.eval("identical(x, original)", x=found)
    frame = r.eval("original <- list2DF(list(a = original))")
    assert np.flatnonzero(frame["a"].isna()).tolist() == gaps
    assert r.eval("identical(x, original)", x=frame)


def test_latin1_is_windows_1252():
    assert only("latin1_marked.rds").index.tolist() == WINES


def test_an_old_file_from_windows():
    assert only("latin1_v2.rda").index[:2].tolist() == ["Crème", "Pêche"]


def test_a_session_reads_those_texts_alike(r):
    marked = r.eval("readRDS(path)", path=DATA / "latin1_marked.rds")
    old = r.eval("get(load(path))", path=DATA / "latin1_v2.rda")
    assert (marked.index.tolist(), old.index[0]) == (WINES, "Crème")


def test_hexadecimal_text_is_exact(r, tmp_path):
    r.eval("writeBin(serialize(c(-1 / 3, NA, Inf), NULL, NA), path)", path=tmp_path / "x.rds")
    np.testing.assert_array_equal(read_r(tmp_path / "x.rds")["x"], [-1 / 3, np.nan, np.inf])


def test_zstd(tmp_path):
    pd.testing.assert_frame_equal(only("zstd.rds"), only("zstd.twin.rds"))
    (tmp_path / "cut.rds").write_bytes((DATA / "zstd.rds").read_bytes()[:-9])
    with pytest.raises(pds.InputError, match="cut short"):
        read_r(tmp_path / "cut.rds")


def test_integer64_is_read_as_whole_numbers_and_goes_back_as_it_came():
    # Written by bit64 4.8.6: saveRDS(list(vector = x, frame = data.frame(id = x), matrix = m)).
    found = only("integer64.rds")
    for value in (found, to_python(to_tree(found))):
        for cells in (value["vector"], value["frame"]["id"], value["matrix"].melt()["value"]):
            assert cells.tolist() == [1, -2, pd.NA, 2**53 + 1]
    assert [node.attributes["class"].values for node in to_tree(found).values[::2]] == [
        ["integer64"]
    ] * 2


def test_integer64_that_became_fractions_goes_back_as_doubles():
    halves = only("integer64.rds")["vector"].head(2).astype(float) * 0.5
    halves.attrs = only("integer64.rds")["vector"].attrs
    tree = to_tree(halves)
    assert (tree.values.tolist(), list(tree.attributes)) == ([0.5, -1.0], [])
