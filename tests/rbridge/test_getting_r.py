"""`pydistatis r status` and `r install`. Nothing here leaves the machine."""

import os
import re
import socket
import sys
import tarfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from pydistatis import _shell, rbridge
from pydistatis.cli import main
from pydistatis.rbridge import _discovery, _install


@pytest.fixture
def no_r(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYDISTATIS_R_DIR", str(tmp_path / "private"))
    monkeypatch.delenv("R_HOME", raising=False)
    monkeypatch.setattr(_discovery, "installed_rscript", lambda: None)


def pretend(monkeypatch, interface, **found):
    """Make each origin's probe answer with an (R version, DistatisR version)."""

    def probe(origin, _):
        if origin not in found:
            return None
        return _discovery.Installation(origin, Path(origin), found[origin][0], "", found[origin][1])

    monkeypatch.setattr(_discovery, "probe", probe)
    monkeypatch.setattr(_discovery, "rpy2_version", lambda part="rpy2": interface)


def test_without_r_the_command_that_mends_it_is_given(no_r, capsys, tmp_path):
    assert main(["r", "status"]) == 1
    assert "pydistatis r install" in capsys.readouterr().out
    with pytest.raises(rbridge.RUnavailableError, match="pydistatis r install"):
        rbridge.Session()
    with pytest.raises(rbridge.RUnavailableError, match="no working R"):
        rbridge.Session(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("version", "interface", "command"),
    [
        ("4.2.2", "3.6.7", "pip install 'rpy2<=3.6.6' 'rpy2-rinterface<=3.6.5'"),
        ("4.2.2", None, "pip install 'rpy2<=3.6.6' 'rpy2-rinterface<=3.6.5'"),
        ("4.6.0", "3.6.5", "pip install --upgrade rpy2 rpy2-rinterface"),
        ("4.5.3", None, "pip install 'rpy2>=3.6'"),
    ],
)
def test_a_mismatch_is_named(no_r, monkeypatch, capsys, version, interface, command):
    pretend(monkeypatch, interface, PATH=(version, ""))
    assert main(["r", "status"]) == 1
    assert command in capsys.readouterr().out.replace('"', "'")


@pytest.mark.parametrize(
    ("on_path", "private", "chosen"),
    [
        (("4.5.0", ""), ("4.5.3", ""), "PATH"),
        (("4.5.0", "1.1.1"), ("4.5.3", "1.1.2"), "PATH"),
        (("4.5.0", ""), ("4.5.3", "1.1.2"), "private"),
        (("4.2.2", "1.1.1"), ("4.5.3", ""), "private"),
    ],
)
def test_the_more_useful_r_is_chosen(no_r, monkeypatch, on_path, private, chosen):
    pretend(monkeypatch, "3.6.7", PATH=on_path, private=private)
    found, problem = _discovery.find_r()
    assert (found.origin, problem) == (chosen, None)


def test_the_r_of_crans_installer_needs_no_place_on_the_path(no_r, monkeypatch):
    pretend(monkeypatch, "3.6.7", **{"CRAN's installer": ("4.5.1", ""), "private": ("4.5.3", "")})
    assert _discovery.find_r()[0].version == "4.5.1"


def test_an_r_that_does_not_start_is_not_called_absent(no_r, monkeypatch, tmp_path):
    monkeypatch.setattr(_discovery, "rscript_on_path", lambda: str(tmp_path / "Rscript"))
    assert re.fullmatch(r"The R at .*Rscript does not start\.", _discovery.find_r()[1].cause)


def test_the_commands_for_windows_suit_powershell(no_r, monkeypatch, tmp_path):
    monkeypatch.setattr(_shell, "IS_WINDOWS", True)
    monkeypatch.setattr(sys, "executable", r"C:\Program Files\python.exe")
    monkeypatch.setenv("R_HOME", str(tmp_path))
    pretend(monkeypatch, "3.6.7", R_HOME=("4.2.2", ""))
    found, problem = _discovery.find_r()
    assert "run in PowerShell:" in str(problem)
    assert problem.commands[0].startswith(r'& "C:\Program Files\python.exe" -m pip install "rpy2<=')
    assert problem.commands[1] == "$env:R_HOME = $null; pydistatis r install"
    assert re.fullmatch('[^"$]* -e "[^"$]*"', _discovery.missing_distatisr(found).commands[0])


def test_status_reports_a_working_r(r, capsys):
    assert main(["r", "status"]) == 0
    printed = capsys.readouterr().out
    assert r.eval("format(getRversion())") in printed
    assert "R works." in printed


def test_install_leaves_a_folder_of_other_files_alone(no_r, tmp_path, capsys):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "thesis.txt").write_text("mine")
    assert main(["r", "install", "--base-only"]) == 2
    assert "holds other files" in capsys.readouterr().err
    assert os.listdir(tmp_path / "private") == ["thesis.txt"]


@pytest.mark.skipif(os.name == "nt", reason="R for Windows starts from any path")
def test_install_refuses_a_path_that_r_cannot_start_from(no_r, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PYDISTATIS_R_DIR", str(tmp_path / "my data"))
    assert main(["r", "install", "--base-only"]) == 2
    assert "path with a space" in capsys.readouterr().err


def test_without_distatisr_a_crosscheck_says_how_to_go_on(r, monkeypatch):
    monkeypatch.setattr(r, "installation", r.installation._replace(distatisr=""))
    with pytest.raises(rbridge.RUnavailableError, match=r"r install\n.*reference='base'"):
        rbridge.crosscheck([[3, 4, 5], [2, 4, 4]], session=r)


def test_an_unreachable_cran_is_reported_before_anything_is_downloaded(r, monkeypatch, capsys):
    monkeypatch.setattr(_install, "_private_r", lambda: r.installation._replace(distatisr=""))
    monkeypatch.setattr(_install, "_from_conda_forge", lambda *_: pytest.fail("downloaded"))
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert main(["r", "install", "--cran", mirror]) == 2
    error = capsys.readouterr().err
    assert f"CRAN cannot be reached at {mirror}" in error
    assert "The base R works" in error


def test_a_slow_mirror_is_not_called_unreachable(r, monkeypatch):
    class Slow(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path.endswith("PACKAGES") else 404)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            if self.path.endswith("PACKAGES"):
                self.wfile.write(b"Package: harmless\n")
                time.sleep(5.5)
                self.wfile.write(b"Version: 1.0\n")

    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.raises(rbridge.RError, match="does not offer it"):
            _install.from_cran(r.installation, "absent", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_a_package_installs_from_a_mirror(r, tmp_path):
    (tmp_path / "harmless").mkdir()
    (tmp_path / "library").mkdir()
    (tmp_path / "src" / "contrib").mkdir(parents=True)
    (tmp_path / "harmless" / "NAMESPACE").touch()
    (tmp_path / "harmless" / "DESCRIPTION").write_text("Package: harmless\nVersion: 1.0\n")
    with tarfile.open(tmp_path / "src" / "contrib" / "harmless_1.0.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "harmless", "harmless")
    r.call("tools::write_PACKAGES", tmp_path / "src" / "contrib")

    with pytest.raises(rbridge.RError, match="does not offer it"):
        _install.from_cran(r.installation, "absent", tmp_path.as_uri())
    _install.from_cran(r.installation, "harmless", tmp_path.as_uri())
    assert os.listdir(tmp_path / "library") == []
    _install.from_cran(r.installation, "harmless", tmp_path.as_uri(), tmp_path / "library")
    assert os.listdir(tmp_path / "library") == ["harmless"]
