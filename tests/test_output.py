"""Files are written whole or not at all, and nothing of the user's is lost."""

import errno
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from pydistatis import DistatisWarning, InputError
from pydistatis._output import check_folder, staged_files, staged_folder

RECORD = ".pydistatis-test.json"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(names, text, folder="out", overwrite=True, inputs=(), job="test"):
    with staged_folder(folder, overwrite, inputs, job) as staging:
        for name in names:
            (staging / name).write_text(text)


def symlink(target, path):
    with suppress(OSError):
        os.symlink(target, path, target_is_directory=os.path.isdir(target))
    if not os.path.islink(path):
        pytest.skip("this user may not make symbolic links, as is usual on Windows")


def everything():
    return {path.as_posix(): path.is_file() and path.read_text() for path in Path().rglob("*")}


def results():
    return {path.name: path.read_text() for path in Path("out").iterdir() if path.name != RECORD}


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("route", ["same", "spelling", "home", "folder link", "link", "hard link"])
def test_an_input_is_never_replaced(route, overwrite, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    Path("data").mkdir()
    Path("data/a").write_text("raw")
    Path("data/page").write_text("old")
    folder = {"same": "data", "spelling": "new/../data", "home": "~/data"}.get(route, "out")
    if route == "folder link":
        symlink("data", "out")
    elif folder == "out":
        Path("out").mkdir()
        (symlink if route == "link" else os.link)(tmp_path / "data/a", "out/a")
    before = everything()
    check_folder(folder, "page", overwrite, ["data/a"])
    with pytest.raises(InputError, match="which this run read") as refusal:
        write(["a", "page"], "new", folder, overwrite, ["data/a"])
    assert "overwrite=" not in str(refusal.value)
    assert everything() == before


def test_results_are_not_mixed_with_a_folder_of_data():
    Path("out").mkdir()
    with pytest.raises(InputError, match="a folder that this run read"):
        write("a", "new", inputs=["out"])
    write("a", "new", "out/results", inputs=["out"])


def test_a_second_run_removes_only_its_own_unchanged_files():
    write("abcde", "old")
    write("f", "other job", job="other")
    for name in ("b", "c", "mine"):
        Path("out", name).write_text("mine")
    with pytest.warns(DistatisWarning, match=r"kept as 'b.edited-1'.*out of date: 'c', 'e'\."):
        write("ab", "new", inputs=["out/e"])
    found = results()
    del found[".pydistatis-other.json"]
    mine = dict.fromkeys(["b.edited-1", "c", "mine"], "mine")
    assert found == {"a": "new", "b": "new", "e": "old", "f": "other job"} | mine

    Path("out/b").write_text("mine again")
    with pytest.warns(DistatisWarning, match=r"kept as 'b.edited-2', 'c.edited-1'\.$"):
        write("abc", "newer")
    assert (results()["b.edited-1"], results()["b.edited-2"]) == ("mine", "mine again")
    assert "e" not in results()


def test_nothing_is_removed_without_overwrite():
    write("a", "old")
    with pytest.warns(DistatisWarning, match="out of date: 'a'"):
        write("b", "new", overwrite=False)
    assert results() == {"a": "old", "b": "new"}


def test_a_record_cannot_point_outside_its_folder(tmp_path):
    write("ab", "old")
    Path("outside").write_text("old")
    symlink(tmp_path / "outside", "out/link")
    record = json.loads(Path("out", RECORD).read_text())
    names = ["../outside", str(tmp_path / "outside"), "link", "..", "", "\0"]
    record["sha256"] |= dict.fromkeys(names, record["sha256"]["a"])
    Path("out", RECORD).write_text(json.dumps(record))
    with pytest.warns(DistatisWarning, match="out of date: 'link'"):
        write("a", "new")
    assert results() == {"a": "new", "link": "old"}
    assert Path("outside").read_text() == "old"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: "",
        lambda text: "[" * 10**5,
        lambda text: '{"version": 1, "sha256": ["b"]}',
        lambda text: text.replace('"version": 1', '"version": 2'),
    ],
)
def test_without_a_usable_record_other_files_are_only_named(spoil):
    write("ab", "old")
    Path("out", RECORD).write_text(spoil(Path("out", RECORD).read_text()))
    with pytest.warns(DistatisWarning, match="may be left from an earlier run: 'b'"):
        write("a", "new")
    assert results() == {"a": "new", "b": "old"}


def held_open():
    raise PermissionError(errno.EACCES, "The file is being used by another process")


@pytest.mark.parametrize("step", range(8))
@pytest.mark.parametrize(
    ("fail", "error"),
    [
        (held_open, PermissionError),
        (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt),
        (lambda: signal.raise_signal(signal.SIGTERM), SystemExit),
    ],
)
def test_a_failure_at_any_rename_leaves_the_old_results_whole(step, fail, error, monkeypatch):
    write("abc", "old")
    Path("out/b").write_text("edited")
    before, replace, steps = everything(), Path.replace, iter(range(100))

    def unreliable(source, destination):
        is_due = next(steps) == step
        if is_due and fail is held_open:
            fail()
        replace(source, destination)
        if is_due:
            fail()

    monkeypatch.setattr(Path, "replace", unreliable)
    with pytest.raises(error):
        write("abd", "new")
    assert everything() == before
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_second_interrupt_waits_until_the_old_results_are_back(monkeypatch):
    write("ab", "old")
    before = everything()

    def interrupted(source, destination):
        os.rename(source, destination)
        if "b" in source.name:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Path, "replace", interrupted)
    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write("ab", "new")
    assert everything() == before


def test_a_full_disk_names_the_users_folder_and_leaves_nothing(tmp_path):
    with pytest.raises(OSError, match="No space") as failure, staged_folder("a/b", False):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert failure.value.filename == str(tmp_path / "a/b")
    assert everything() == {}


def test_files_in_two_folders_arrive_together_or_not_at_all(monkeypatch):
    Path("a").write_text("old")
    replace = Path.replace
    monkeypatch.setattr(
        Path, "replace", lambda old, new: held_open() if new.name == "b" else replace(old, new)
    )
    with pytest.raises(PermissionError), staged_files(["a", "out/b"], True) as staged:
        [path.write_text("new") for path in staged]
    assert everything() == {"a": "old"}


def test_a_thread_can_write_and_the_staging_is_as_open_as_any_folder():
    def staging_mode():
        with staged_folder("out", False) as staging:
            return staging.parent.stat().st_mode

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(staging_mode).result() == Path("out").stat().st_mode
