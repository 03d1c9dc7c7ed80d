"""A large text file is read partly as numbers, and must give what its text would."""

import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

import pydistatis as pds
from pydistatis.files.formats import text

N = 24
CUBE = np.array([squareform(x) for x in np.random.default_rng(0).random((9, N * (N - 1) // 2))])
NAMES = [f"J{k}" for k in range(9)]


@pytest.fixture(autouse=True)
def all_files_are_large(monkeypatch):
    monkeypatch.setattr(text, "MOST_BYTES_AS_TEXT", 0)


def pairs(items):
    rows = pd.MultiIndex.from_product([NAMES, items, items], names=["subject", "from", "to"])
    return pd.Series(CUBE.ravel(), rows, name="distance")


@pytest.mark.parametrize("form", ["{:03}", "555.{:06}", "item {}", '{}" nail'])
@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), ("\t", "."), (" ", ".")])
def test_labels_keep_their_spelling_and_numbers_every_digit(tmp_path, form, sep, decimal):
    items = list(map(form.format, range(N)))
    pairs(items).to_csv(tmp_path / "pairs.csv", sep=sep, decimal=decimal)
    pd.DataFrame(CUBE[0], items, items).to_csv(tmp_path / "one.csv", sep=sep, decimal=decimal)
    for name, cube in [("pairs.csv", CUBE), ("one.csv", CUBE[:1])][: 1 + (sep != " ")]:
        tables = pds.read(tmp_path / name, "distances")
        assert list(tables.items) == items
        np.testing.assert_array_equal(tables.to_cube(), cube)


def test_late_cells_are_read_like_early_ones(tmp_path):
    values, path = pairs(list(map("item {}".format, range(N)))).astype(object), tmp_path / "a.csv"
    values.iloc[[3001, 2909]] = "NA", -999.0
    values.to_csv(path)
    assert np.isnan(pds.read(path, "distances", missing=-999).to_cube()).sum() == 2
    values.iloc[4000] = "0.5 cm"
    values.to_csv(path)
    with pytest.raises(pds.InputError, match=r"row 4002, column 4: '0\.5 cm' is not a number"):
        pds.read(path, "distances")


def test_gzip(tmp_path, monkeypatch):
    for name, matrix in zip(NAMES, CUBE, strict=True):
        np.savetxt(tmp_path / f"{name}.tsv.gz", matrix, delimiter="\t")
    (tmp_path / "scan.nii.gz").write_bytes(gzip.compress(bytes(99)))
    tables = pds.read(tmp_path, "distances")
    assert list(tables.names) == NAMES
    np.testing.assert_array_equal(tables.to_cube(), CUBE)
    path = tmp_path / "J0.tsv.gz"
    monkeypatch.setattr(text, "MOST_TEXT_BYTES", path.stat().st_size)
    with pytest.raises(pds.InputError, match="the limit for its format"):
        pds.read(path, "distances")
    path.write_bytes(path.read_bytes()[:99])
    with pytest.raises(pds.InputError, match=r"Cannot read J0\.tsv\.gz"):
        pds.read(path, "distances")


@pytest.mark.parametrize("count", [3, 40])
def test_groups_keep_their_spelling(tmp_path, count):
    groups = np.random.default_rng(0).choice(["007", "7", "1.10", "1.1"], (N, count))
    frame = pd.DataFrame(groups).rename(index="{:03}".format, columns="{:02}".format)
    frame.unstack().to_csv(tmp_path / "long.csv", header=False)
    read = pds.read(tmp_path / "long.csv", columns="1,2,3").frame
    assert read.to_dict() == frame.to_dict()
