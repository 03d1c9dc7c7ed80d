"""What Windows and macOS do differently, tried on any system."""

import errno
import os
import signal
import threading
import time
import unicodedata
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from matplotlib import font_manager

import pydistatis as pds
from pydistatis import _shell, _threads
from pydistatis._output import check_free
from pydistatis.cli import main
from pydistatis.cli._companions import file_and_part
from pydistatis.plots import style

CUBE = pds.datasets.load_beers().to_cube()


@pytest.fixture(autouse=True)
def _at_home_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        (r"C:\data\é.csv:age", r"C:\data\é.csv:age"),
        ("rpy2>=3.6", '"rpy2>=3.6"'),
        ("l'eau, plate", '"l\'eau, plate"'),
        ("", '""'),
        ("Ann's $(exit)", "'Ann''s $(exit)'"),
        ('6" \u2019x', "'6\" \u2019\u2019x'"),
    ],
)
def test_an_argument_stays_text_in_powershell(text, quoted, monkeypatch):
    monkeypatch.setattr(_shell, "IS_WINDOWS", True)
    assert _shell.word(text) == quoted


def test_lock_files_are_no_tables_and_accents_are_composed():
    for name, table in zip(["Ann", unicodedata.normalize("NFD", "Léa")], CUBE, strict=False):
        np.savetxt(f"{name}.csv", table, delimiter=",")
    Path("~$Ann.csv").write_bytes(b"\x03Ann\0\0")
    for source in ("*.csv", ".", sorted(Path().glob("*.csv"))):
        assert list(pds.read(source, "distances").names) == ["Ann", "Léa"]


def test_a_tilde_is_the_home_folder_where_no_shell_expands_it():
    assert main(["sample", "logistic", "-n", "3", "--output", os.path.join("~", "x.csv")]) == 0
    assert os.listdir() == ["home"]
    assert file_and_part("~/x.csv:age") == ("~/x.csv", "age")


def test_output_to_a_drive_that_is_not_there_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "exists", lambda _: False)
        with pytest.raises(pds.InputError, match="there is no drive"):
            check_free(["results.csv"], overwrite=False)


def test_a_file_and_its_column_may_both_have_colons(tmp_path):
    path = tmp_path / ("groups.csv" if os.name == "nt" else "C:groups.csv")
    assert file_and_part(str(path)) == (str(path), None)
    path.touch()
    assert file_and_part(str(path)) == (str(path), None)
    assert file_and_part(f"{path}:Q1: age?") == (str(path), "Q1: age?")


def test_a_small_npy_can_be_replaced_while_its_tables_live():
    np.save("study.npy", cube := np.tile(CUBE, (300, 1, 1)))
    tables = pds.read("study.npy", "distances")
    np.save("study.npy", 2 * cube)
    np.testing.assert_array_equal(tables.to_cube(), cube)


def test_a_full_disk_under_the_workbook_is_one_line(monkeypatch, capsys):
    def full(path, _):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    np.save("study.npy", CUBE)
    monkeypatch.setattr(Path, "write_bytes", full)
    options = "--kind distances --out out --n-resamples 99 --workbook"
    assert main(["fit", "study.npy", *options.split()]) == 2
    assert capsys.readouterr().err.startswith("Error: No space left on device")
    assert not Path("out").exists()


def test_korean_labels_fall_back_on_the_systems_own_font(monkeypatch):
    installed = ["Malgun Gothic", "Apple SD Gothic Neo", "Hiragino Sans", "Arial"]
    monkeypatch.setattr(font_manager, "get_font_names", lambda: installed)
    assert style._fallback_fonts.__wrapped__() == installed[2::-1]


def test_a_dask_array_may_have_chunks_of_unknown_size():
    is_kept = np.array([1, 1, 0, 0, 0, 1, 1, 0, 1, 1], bool)
    lazy = da.from_array(CUBE, (2, -1, -1))[da.from_array(is_kept, 2)]
    assert np.isnan(lazy.shape[0])
    np.testing.assert_allclose(
        pds.distatis(lazy).scores, pds.distatis(CUBE[is_kept]).scores, rtol=0, atol=1e-10
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_fork_does_not_wait_for_a_thread_that_it_left_behind():
    is_holding, is_forked = threading.Event(), threading.Event()

    def fit():
        with _threads.serial_blas():
            with _threads._blas_lock:
                is_holding.set()
                time.sleep(0.2)
            is_forked.wait(30)

    thread = threading.Thread(target=fit)
    thread.start()
    is_holding.wait(30)
    if not (child := os.fork()):
        try:
            signal.alarm(10)
            with _threads.serial_blas():
                pass
            os._exit(len(_threads._blas_users))
        finally:
            os._exit(99)
    is_forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
