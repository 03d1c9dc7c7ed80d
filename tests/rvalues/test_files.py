"""The file reader, without R: round trips, damage and limits."""

import gzip
import struct
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pydistatis as pds
from pydistatis.rbridge import save_rds
from pydistatis.rvalues import _parser, read_r, to_python, to_tree

LABELS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5)


def ints(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def symbol(name):
    return ints(1, 9, len(name)) + name.encode()


HEADER = b"X\n" + ints(2, 0x040000, 0x020300)


def read_bytes(data):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x.rds").write_bytes(data)
        return read_r(Path(folder, "x.rds"))


def saved(value):
    with tempfile.TemporaryDirectory() as folder:
        save_rds(value, Path(folder, "x.rds"))
        return Path(folder, "x.rds").read_bytes()


SAMPLE = gzip.decompress(
    saved(
        {
            "cube": pds.datasets.load_faces(),
            "frame": pd.DataFrame({"f": pd.Categorical(["a", "b"])}),
        }
    )
)


@given(
    st.lists(st.tuples(LABELS, st.floats(), st.none() | st.integers(-9, 9), LABELS), min_size=1),
    st.lists(LABELS, min_size=3, max_size=3),
)
def test_a_frame_survives_a_file(rows, names):
    index, reals, whole, words = zip(*rows, strict=True)
    columns = {0: reals, 1: pd.array(whole, "Int64"), 2: pd.Categorical(words)}
    frame = pd.DataFrame(columns, index=list(index)).set_axis(names, axis=1)
    found = read_bytes(saved(frame))["x"]
    assert (found.index.tolist(), found.columns.tolist()) == (list(index), names)
    np.testing.assert_array_equal(found.iloc[:, 0], reals)
    assert [None if pd.isna(x) else x for x in found.iloc[:, 1]] == list(whole)
    assert found.iloc[:, 2].tolist() == list(words)


@given(st.lists(st.integers(1, 4), min_size=2, max_size=5))
def test_an_array_keeps_its_indexing(shape):
    array = np.arange(np.prod(shape)).reshape(shape)
    assert to_tree(array).values.tolist() == array.T.ravel().tolist()
    np.testing.assert_array_equal(to_python(to_tree(array)), array)


@given(st.integers(0, len(SAMPLE) - 1))
def test_a_file_cut_short_is_refused(length):
    with pytest.raises(pds.InputError, match="Cannot read"):
        read_bytes(SAMPLE[:length])


def test_a_damaged_file_is_read_or_refused_and_nothing_else():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(400):
        data = bytearray(SAMPLE)
        data[rng.integers(len(data))] = rng.choice([0, 1, 2, 13, 16, 19, 238, 254, 255])
        try:
            read_bytes(data)
        except pds.InputError:
            refused += 1
    assert refused > 50


def test_a_fault_of_ours_is_not_called_damage(monkeypatch):
    monkeypatch.setattr(_parser, "text", None)
    with pytest.raises(TypeError):
        read_bytes(SAMPLE)


def test_a_wrong_checksum_is_refused():
    data = bytearray(gzip.compress(SAMPLE))
    data[-6] ^= 1
    with pytest.raises(pds.InputError, match="damaged"):
        read_bytes(data)


def test_a_workspace_gives_objects_by_name():
    data = b"RDX2\n" + HEADER + ints(0x402) + symbol("Sort") + ints(13, 1, 7, 254)
    assert read_bytes(data) == {"Sort": 7}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (ints(14, 2**31 - 1), "more than 500,000,000 values"),
        (ints(14, -1, 1, 0), "more than 500,000,000 values"),
        (ints(15, 400_000_000), "more than 4 GiB"),
        (ints(19, 6_000_000), "more than 5,000,000 texts"),
        (ints(19, 1) * 101 + ints(254), "nested more than 100"),
        (ints(19, 1) * 100_000, "nested more than 100"),
        (
            ints(238, 2)
            + symbol("compact_realseq")
            + ints(254, 14, 3)
            + struct.pack(">3d", 1e12, 1, 1)
            + ints(254),
            "more than 500,000,000 values",
        ),
    ],
    ids=range(7),
)
def test_what_passes_a_limit_is_refused_before_it_is_built(body, cause):
    data = gzip.compress(HEADER + body)
    tracemalloc.start()
    with pytest.raises(pds.InputError, match=cause):
        read_bytes(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_the_size_limit_counts_all_vectors_together(monkeypatch):
    monkeypatch.setattr(_parser, "MOST_BYTES", 10_000)
    assert len(read_bytes(saved([np.zeros(500)] * 2))["x"]) == 2
    with pytest.raises(pds.InputError, match="once decompressed"):
        read_bytes(saved([np.zeros(500)] * 3))


def test_nesting_up_to_the_limit_is_read_and_a_cycle_is_refused():
    assert len(read_bytes(HEADER + ints(19, 1) * 100 + ints(254))["x"]) == 1
    cycle = []
    cycle.append(cycle)
    with pytest.raises(pds.InputError, match="nested"):
        to_tree(cycle)


def test_another_kind_of_file_is_named():
    with pytest.raises(pds.InputError, match="not an R data file"):
        read_bytes(b"item,Ann\n")
