"""Values cross to R and back, and come out of R's files, with nothing lost."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import pydistatis as pds
from pydistatis import rbridge

VALUES = [
    "NULL",
    *("NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_", "NaN"),
    *("TRUE", "1L", "1", "'a'", "1i", "''", "'NA'", "as.raw(0:255)"),
    *("logical()", "integer()", "numeric()", "character()", "list()", "raw()", "factor(NULL)"),
    "c(TRUE, NA, FALSE)",
    "c(1L, NA, -.Machine$integer.max)",
    "c(1, NA, NaN, Inf, -Inf, 5e-324)",
    "c('a', NA, 'NA', '')",
    "c(NA_character_, NA)",
    "c(1 + 2i, NA)",
    "c(a = 1)",
    "c(a = 1L, a = NA, 3L)",
    "setNames(1:2, c('a', NA))",
    "c('é', '日本語', '😀')",
    "strrep('x', 50000)",
    "iconv('é', 'UTF-8', 'latin1')",
    "rawToChar(as.raw(c(97, 255)))",
    "factor(c('b', NA, 'a'), levels = c('b', 'unused', 'a'))",
    "factor('a')",
    "ordered(c(x = 'low', y = 'high'), levels = c('low', 'high'))",
    "addNA(factor(c('a', NA)))",
    "as.Date(c('2020-02-29', NA, '1900-01-01'))",
    "as.Date('9999-12-31')",
    "as.POSIXct('2020-01-01 12:30:15', tz = 'Asia/Tokyo') + c(0.25, NA)",
    ".POSIXct(1700000000.1234567)",
    "as.difftime(3, units = 'days')",
    "matrix(1:6, 2)",
    "matrix(1.5)",
    "matrix(numeric(), 0, 3)",
    "matrix(c(1L, NA, 3L, 4L), 2, dimnames = list(NULL, c('a', 'a')))",
    "matrix(c(TRUE, NA), 1, dimnames = list(from = 'a', to = c('x', 'y')))",
    "matrix(c('a', NA, 'é', 'd', 'e', 'f'), 2, dimnames = list(c('r', 's'), NULL))",
    "matrix(list(1, 'a', NULL, 2:3), 2)",
    "scale(matrix(c(1, 2, 4, 8, 3, 1), 3))",
    "array(1:24, 2:4)",
    "array(c(1:7, NA), c(2, 2, 2), list(c('a', 'b'), NULL, c('x', 'x')))",
    "array(c(NA, TRUE), c(1, 1, 2))",
    "array(c(letters[1:7], NA), c(2, 2, 2))",
    "array(0, c(1, 1, 1), list(item = 'a', item = 'a', 'k'))",
    *("table(c(1, 1, 2))", "table(mtcars$am, mtcars$vs)", "Titanic", "iris3"),
    *("eurodist", "UScitiesD", "dist(matrix(c(1, NA, 4), 3))", "dist(USArrests[1:2, ])"),
    *("iris", "head(iris)", "iris[c(3, 1), ]", "iris[0, ]", "iris[, 0]", "data.frame()"),
    *("mtcars", "airquality", "esoph", "AirPassengers", "EuStockMarkets", "state.x77"),
    "data.frame(a = c(NA, TRUE), a = c('x', NA), d = as.Date('2020-01-01'), check.names = FALSE)",
    "data.frame(a = 1:2, b = I(list(1, 2)))",
    "data.frame(a = 1:2, m = I(diag(2)))",
    "structure(data.frame(a = structure(1:2, label = 'A')), class = c('tbl', 'data.frame'))",
    "list(1, 2)",
    "list(a = 1, a = 2, 3, b = NULL)",
    "structure(list(x = structure(list(y = list(NA)), class = c('in', 'list'))), class = 'out')",
]
CODE = ["quote(a + b)", "quote(a)", "sum", "list(quote(stop('no')))", "expression(1, x)"]


@pytest.mark.parametrize("code", VALUES + CODE)
def test_a_value_goes_back_to_r_identical(r, code):
    value = pickle.loads(pickle.dumps(r.eval(f"original <- {code}")))
    assert r.eval("identical(x, original)", x=value)
    if "data.frame" in r.eval("paste(class(original), collapse = ' ')"):
        assert r.eval("identical(.row_names_info(x), .row_names_info(original))", x=value)


@pytest.mark.parametrize(
    "how",
    ["compress = 'xz'", "compress = 'bzip2', version = 2", "compress = FALSE, ascii = TRUE"],
)
def test_a_file_gives_the_same_values_as_a_session(r, how, tmp_path):
    # A dist object from dist() holds its call, which a file gives only as a placeholder.
    codes = [code for code in VALUES if not code.startswith(("dist(", "UScities"))]
    if "ascii" in how:
        codes = [code for code in codes if "1234567" not in code and "scale" not in code]
    path = tmp_path / "values.rds"
    r.eval(
        f"originals <- lapply(codes, function(code) eval(str2lang(code)));"
        f"saveRDS(originals, path, {how})",
        codes=codes,
        path=path,
    )
    same = r.eval("mapply(identical, x, originals)", x=rbridge.read_r(path)["values"])
    assert [code for code, is_same in zip(codes, same, strict=True) if not is_same] == []


def test_a_workspace_with_code_and_many_objects_is_read(r, tmp_path):
    r.eval(
        """local({
          model <- lm(mpg ~ wt, mtcars); compiled <- stats::cmdscale; primitive <- sum
          spelt <- as.character(c(1e5, 0.1 + 0.2, 123456.7, 1e-4, NA)); down <- 5:1
          delayedAssign("trap", file.create(marker))
          for (i in 1:1500) assign(paste0("v", i), i)
          save(list = ls(), file = path, eval.promises = FALSE)
        }, list2env(list(path = path, marker = marker), parent = globalenv()))""",
        path=tmp_path / "all.RData",
        marker=tmp_path / "ran",
    )
    found = rbridge.read_r(tmp_path / "all.RData")
    assert found["v1500"] == 1500
    assert found["model"]["coefficients"]["wt"] == pytest.approx(-5.344472)
    assert found["spelt"].fillna("-").tolist() == ["1e+05", "0.3", "123456.7", "1e-04", "-"]
    assert found["down"].tolist() == [5, 4, 3, 2, 1]
    assert not (tmp_path / "ran").exists()
    with pytest.raises(pds.InputError, match="read from a file"):
        r.call(found["compiled"], 1)


def test_r_values_arrive_labelled(r):
    assert r.eval("c(1L, NA)").tolist() == [1, pd.NA]
    assert r.eval("c(TRUE, NA)").dtype == "boolean"
    assert pd.isna(r.eval("NA_integer_"))
    assert r.eval("c(1, NA)") * 2 == pytest.approx([2, np.nan], nan_ok=True)
    assert r.eval("factor(c('b', NA), c('b', 'a'))").cat.categories.tolist() == ["b", "a"]
    assert r.eval("matrix(letters[1:6], 2, dimnames = list(1:2, 3:5))").loc["2", "4"] == "d"
    assert r.eval("as.Date('2020-02-29')")[0] == pd.Timestamp("2020-02-29")
    assert r.eval("Titanic").sel(Class="3rd", Sex="Male", Age="Child", Survived="No") == 35
    assert r.eval("eurodist").loc["Rome", "Athens"] == 817
    assert isinstance(r.eval("iris").index, pd.RangeIndex)
    assert r.eval("structure(list(a = 1), class = 'mine')").r_class == ("mine",)


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (None, "NULL"),
        (np.True_, "TRUE"),
        (np.nan, "NA_real_"),
        (-(2**31), "-2^31"),
        ([1, None], "c(1L, NA)"),
        ([1, 2.5], "c(1, 2.5)"),
        ([1, "a"], "list(1L, 'a')"),
        ([[1, 2], [3]], "list(1:2, 3L)"),
        (range(1, 4), "1:3"),
        (np.arange(3.0), "c(0, 1, 2)"),
        (np.array([1, 2**40]), "c(1, 2^40)"),
        (np.array([2**32 - 1, 1], np.uint32), "c(2^32 - 1, 1)"),
        (np.array([0.5, np.nan], np.float32), "c(0.5, NA)"),
        (np.ma.array([1, 2], mask=[0, 1]), "c(1L, NA)"),
        (np.ma.array([[1.0, 2]], mask=[[0, 1]]), "matrix(c(1, NA), 1)"),
        (np.array(["a", "é"], np.dtypes.StringDType()), "c('a', 'é')"),
        (np.arange(6).reshape(2, 3), "matrix(0:5, 2, byrow = TRUE)"),
        (pd.Series(["a", None]).values, "c('a', NA)"),
        (pd.Series([1.5, None], ["a", "b"], "Float64"), "c(a = 1.5, b = NA)"),
        (pd.Categorical([10, None, 2]), "factor(c(10, NA, 2))"),
        (datetime.date(2020, 2, 29), "as.Date('2020-02-29')"),
        (pd.Timestamp("2020-01-01 09:00", tz="Asia/Tokyo"), ".POSIXct(1577836800, 'Asia/Tokyo')"),
        (
            pd.DataFrame([[1, 2**40]], ["r"], ["a", "a"]),
            "data.frame(a = 1L, a = 2^40, row.names = 'r', check.names = FALSE)",
        ),
        (
            xr.DataArray(np.arange(2).reshape(1, 2, 1), {"j": ["a", "b"]}, ["i", "j", "k"]),
            "array(0:1, c(1, 2, 1), list(i = NULL, j = c('a', 'b'), k = NULL))",
        ),
    ],
)
def test_python_values_arrive_as_r_users_expect(r, value, code):
    assert r.eval(f"identical(x, {code})", x=value)


def test_a_value_changed_in_python_goes_back_as_what_it_now_is(r):
    cities = r.data("eurodist")
    assert r.eval("identical(x, 'dist')", x=r.call("class", cities.iloc[:3, :3]))
    assert r.eval("attr(x, 'Size') == 3 && x[1] == 3313", x=cities.iloc[:3, :3])
    assert r.eval("is.matrix(x) && ncol(x) == 2", x=cities.iloc[:, :2])
    assert r.eval("is.matrix(x) && x[1, 1] == 1", x=cities + 1)
    assert r.eval("is.vector(x) && x[['Rome']] == 817", x=cities["Athens"])
    assert r.eval("is.data.frame(x)", x=cities.assign(name="a"))
    assert r.eval("identical(x, c(112, 118))", x=r.data("AirPassengers")[:2])


@pytest.mark.parametrize(
    ("value", "cause"),
    [(object(), "cannot be passed"), ("a\0b", "non-character"), (2**60 + 1, "exactly")],
)
def test_what_r_cannot_hold_is_refused(r, value, cause):
    with pytest.raises(pds.InputError, match=cause):
        r.eval("x", x=value)


def test_a_large_cube_crosses_exactly(r):
    cube = np.random.default_rng(0).normal(size=(100, 120, 50))
    assert r.eval("x[2, 3, 4]", x=cube) == cube[1, 2, 3]
    np.testing.assert_array_equal(r.eval("x", x=cube), cube)


def test_r_reads_saved_values_back_identical(r, tmp_path):
    codes = [code for code in VALUES if not code.startswith(("dist(", "UScities"))]
    values = r.eval("originals <- lapply(codes, function(code) eval(str2lang(code)))", codes=codes)
    rbridge.save_rds(values, tmp_path / "values.rds")
    same = r.eval("mapply(identical, readRDS(path), originals)", path=tmp_path / "values.rds")
    assert [code for code, is_same in zip(codes, same, strict=True) if not is_same] == []
