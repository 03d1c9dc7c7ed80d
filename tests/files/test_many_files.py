"""Folders and lists of files, and the files that go with a study."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import pydistatis as pds
from pydistatis.files import _folders, read_groups, read_vocabulary


def distances(count, n):
    return np.array(
        [squareform(pdist(x) ** 2) for x in np.random.default_rng(0).normal(size=(count, n, 3))]
    )


def save(path, matrix):
    np.save(path, matrix) if path.suffix == ".npy" else np.savetxt(path, matrix)


@pytest.fixture
def on_disk(monkeypatch):
    monkeypatch.setattr(_folders, "MOST_BYTES_HELD", 0)


@pytest.mark.parametrize("suffix", ["npy", "txt"])
def test_folder_in_natural_order(tmp_path, write, suffix):
    cube = distances(11, 4)
    for k, matrix in enumerate(cube):
        save(tmp_path / f"s{k}.{suffix}", matrix)
    write("about these", "README.txt")
    write("x", ".hidden.txt")
    labels = write("ROI_number,ROI_label,Network|1,a,Vis|2,b,Vis|3,c,Mot|4,d,Mot", "atlas.csv")
    for path in (tmp_path, str(tmp_path / f"s*.{suffix}")):
        tables = pds.read(path, "distances", items=labels)
        assert (list(tables.names), list(tables.items)) == (
            [f"s{k}" for k in range(11)],
            list("abcd"),
        )
        np.testing.assert_array_equal(tables.to_cube(), cube)
        assert not any(tmp_path.name in note for note in tables.notes)


def test_a_list_keeps_its_order_and_tells_files_apart(write):
    paths = [write("0,2|2,0", "b/d.csv"), write("0,1|1,0", "a/d.csv")]
    assert list(pds.read(paths, "distances").names) == ["b/d", "a/d"]
    with pytest.raises(pds.InputError, match="given twice"):
        pds.read(paths * 2, "distances")
    with pytest.raises(pds.InputError, match="'e' has 3 items"):
        pds.read([paths[0], write("0,1,1|1,0,1|1,1,0", "e.csv")], "distances")


def test_one_sort_a_file(write):
    paths = [write("item,group|a,1|b,1|c,2", "Bo.csv"), write("item,group|c,x|b,x|a,y", "Ann.csv")]
    assert pds.read(paths).frame.to_dict("list") == {"Bo": ["1", "1", "2"], "Ann": ["y", "x", "x"]}


@pytest.mark.parametrize("suffix", ["npy", "txt"])
def test_a_large_folder_is_not_held(tmp_path, on_disk, suffix):
    cube = distances(480, 60)
    for k, matrix in enumerate(cube):
        save(tmp_path / f"{k}.{suffix}", matrix)
    expected = pds.distatis(cube).scores
    pds.read(tmp_path / f"0.{suffix}", "distances")
    tracemalloc.start()
    tables = pds.read(tmp_path, "distances")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cube.nbytes / 2
    for copy in (tables, pickle.loads(pickle.dumps(tables))):
        np.testing.assert_allclose(pds.distatis(copy).scores, expected, atol=1e-10)


def test_a_large_folder_is_aligned_by_label(tmp_path, monkeypatch):
    for k, items in enumerate(["abcd", "dcba", "bcde", "aced"]):
        pd.DataFrame(distances(4, 4)[k], list(items), list(items)).to_csv(tmp_path / f"{k}.csv")
    held = pds.read(tmp_path, "distances")
    monkeypatch.setattr(_folders, "MOST_BYTES_HELD", 0)
    streamed = pds.read(tmp_path, "distances")
    assert list(streamed.items) == list(held.items) == list("abcde")
    np.testing.assert_array_equal(streamed.to_cube(), held.to_cube())


def test_a_misfit_in_a_large_folder_is_named(tmp_path, on_disk):
    for k, n in enumerate([4, 4, 5]):
        np.save(tmp_path / f"{k}.npy", distances(1, n)[0])
    with pytest.raises(pds.InputError, match=r"2\.npy has 5 items, but 0\.npy has 4"):
        pds.read(tmp_path, "distances")


@pytest.mark.parametrize(
    "text", ["left V1|NA|007", "label|left V1|NA|007", "1,left V1|2,NA|3,007", "left V1,NA,007"]
)
def test_files_of_labels(write, text):
    tables = pds.read(write("0,1,2|1,0,3|2,3,0"), "distances", items=write(text))
    assert list(tables.items) == ["left V1", "NA", "007"]


def test_too_few_labels(write):
    with pytest.raises(pds.InputError, match="2 rows, but there are 3 items"):
        pds.read(write("0,1,2|1,0,3|2,3,0"), "distances", items=write("a|b"))


def test_groups(write, workbook):
    expected = {"007": "NA", "Bo": "EU", "Cy": "EU"}
    for text in ("judge,origin|007,NA|Bo,EU|Cy,EU", ",origin|007,NA|Bo,EU|Cy,EU"):
        assert read_groups(write(text)).to_dict() == expected
    assert read_groups(write("Ann,EU|Bo,EU|Cy,US")).to_dict() == {
        "Ann": "EU",
        "Bo": "EU",
        "Cy": "US",
    }
    assert read_groups(write("group|old hand|new|new")).tolist() == ["old hand", "new", "new"]
    path = workbook(
        Sorts=[["", "J1", "J2"], ["a", 1, 1], ["b", 1, 2]],
        Judges=[["", "Gender", "Age"], ["J1", "W", 3], ["J2", "M", 2]],
    )
    with pytest.raises(pds.InputError, match=r"'Gender', 'Age'\. Choose with column="):
        read_groups(path)
    assert read_groups(path, column="age").to_dict() == {"J1": "3", "J2": "2"}
    with pytest.raises(pds.InputError, match="row 3, column 2: the group 'eu'"):
        read_groups(write("judge,origin|Ann,EU|Bo,eu"))


def test_vocabulary(write, workbook):
    path = workbook(
        Sorts=[["", "J1", "J2"], [239, 1, 1], [251, 1, 2]],
        Vocabulary=[["", "rice ", "hot"], [239, 3, ""], [251, 0, 2]],
    )
    expected = {"rice": {"239": 3, "251": 0}, "hot": {"239": 0, "251": 2}}
    assert read_vocabulary(path).to_dict() == expected
    words = read_vocabulary(write("Beers,J_1,J_2|A,light sour,|B,lemon,floral"))
    assert words.to_numpy().tolist() == [["light sour", ""], ["lemon", "floral"]]


def test_what_was_read_is_remembered(tmp_path, write):
    files = [write("0,1|1,0", "data/a.csv"), write("0,2|2,0", "data/b.csv")]
    labels, groups = write("x|y"), write("judge,level|a,new|b,old")
    tables = pds.read(tmp_path / "data", "distances", items=labels)
    assert set(tables.paths) == {path.resolve() for path in [*files, tmp_path / "data", labels]}
    assert read_groups(groups).attrs["paths"] == (str(groups.resolve()),)
