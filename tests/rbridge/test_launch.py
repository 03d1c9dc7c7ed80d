"""Finding R's programs and handling the worker's process. None of this needs R."""

import contextlib
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from pydistatis.rbridge import _launch, _process
from pydistatis.rbridge._discovery import Installation

# Stands in for the worker: it runs each request as Python, and replies with `reply`.
ECHO = """
import os, pickle, subprocess, sys
replies = os.fdopen(os.dup(1), "wb")
while True:
    exec(pickle.load(sys.stdin.buffer))
    pickle.dump((pickle.dumps(reply), []), replies)
    replies.flush()
"""


def plant_rscript(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _launch._RSCRIPT).touch(0o755)
    return folder / _launch._RSCRIPT


@pytest.fixture
def worker(tmp_path, monkeypatch):
    (tmp_path / "echo.py").write_text(ECHO)
    monkeypatch.setattr(_process, "_WORKER", tmp_path / "echo.py")
    process = _process.Process(Installation("PATH", tmp_path, "4.5.0", "", ""))
    yield process
    process.end()


def test_each_message_is_given_once_and_unpadded(worker):
    for message in ("a long first message", "été"):
        worker.send(f"reply = print({message!r}, file=sys.stderr, flush=True) or 1")
        assert worker.receive(60) == 1
        assert worker.printed() == ("", f"{message}\n")


def test_writing_to_a_dead_worker_is_no_error(worker):
    worker.send("os._exit(3)")
    assert worker.receive(60) is None
    assert worker.fate() == "quit with status 3"
    worker.send("#" * 2**21)
    assert worker.receive(60) is None


def test_a_crash_on_windows_is_called_one(worker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(worker._popen, "wait", lambda _: 0xC0000005)
        assert worker.fate() == "crashed (status 0xC0000005)"


def test_the_workers_children_and_files_end_with_it(worker):
    worker.send(
        "reply = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)']).pid"
    )
    child = psutil.Process(worker.receive(60))
    worker.end()
    with contextlib.suppress(psutil.NoSuchProcess):
        assert not psutil.wait_procs([child], 3)[1] or child.status() == psutil.STATUS_ZOMBIE
    assert not worker.folder.exists()


def test_an_rscript_in_the_working_folder_is_not_run(tmp_path, monkeypatch):
    plant_rscript(tmp_path)
    real = plant_rscript(tmp_path / "R" / "bin")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep + str(real.parent))
    assert _launch.rscript_on_path() == _launch.rscript_of(tmp_path / "R") == str(real)


def test_the_registry_gives_the_latest_r_that_is_still_there(tmp_path, monkeypatch):
    for version in ("4.9.1", "4.10.0"):
        plant_rscript(tmp_path / version / "bin")
    listed = {name: {"InstallPath": str(tmp_path / name)} for name in ("4.10.0", "4.9.1", "5.0.0")}

    def open_key(parent, name):
        if name not in parent:
            raise FileNotFoundError(name)
        return contextlib.nullcontext(parent[name])

    winreg = SimpleNamespace(
        HKEY_LOCAL_MACHINE={},
        HKEY_CURRENT_USER={r"Software\R-core\R": listed},
        OpenKey=open_key,
        QueryInfoKey=lambda key: [len(key)],
        EnumKey=lambda key, place: list(key)[place],
        QueryValueEx=lambda key, name: [key[name]],
    )
    monkeypatch.setitem(sys.modules, "winreg", winreg)
    monkeypatch.setattr(_launch, "sys", SimpleNamespace(platform="win32"))
    assert Path(_launch.installed_rscript()).parents[1] == tmp_path / "4.10.0"


def test_a_conda_r_for_windows_finds_its_libraries_unactivated(tmp_path):
    home, libraries = tmp_path / "lib" / "R", tmp_path / "Library" / "bin"
    for folder in (home / "bin" / "x64", libraries, tmp_path / "conda-meta"):
        folder.mkdir(parents=True)

    def path(r):
        return _launch.r_environment(r, tmp_path)["PATH"].split(os.pathsep)

    assert path(home) == [str(home / "bin" / "x64"), str(libraries), *os.get_exec_path()]
    assert path(plant_rscript(home / "bin"))[0] == str(libraries)
