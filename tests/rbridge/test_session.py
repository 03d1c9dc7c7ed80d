"""Sessions run R, and Python outlives whatever R does."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import pydistatis as pds
from pydistatis import rbridge

pytestmark = pytest.mark.live_r
POSIX_ONLY = pytest.mark.skipif(os.name == "nt", reason="needs POSIX's signals, forks or files")


@pytest.fixture(scope="module")
def own():
    """A session that tests may crash."""
    with rbridge.Session() as session:
        yield session


def is_gone(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_assignments_stay_and_passed_values_do_not(own):
    own.eval("passed <- 'mine'")
    assert own.eval("kept <- passed * 2", passed=2) == 4
    assert own.eval("list(kept, passed)") == {0: 4, 1: "mine"}
    own.eval("same <- same", same=5)
    assert own.eval("same") == 5


def test_text_is_never_run_as_code(r):
    text = "\"); stop('ran'); (\" \\ `x` %s"
    assert r.eval("code", code=text) == r.call("identity", text) == text
    with pytest.raises(rbridge.RError, match="could not find function"):
        r.call("stop('ran')")
    with pytest.raises(rbridge.RError, match="not found"):
        r.data(text)


def test_call_takes_names_packages_and_functions(r):
    assert r.call("base::mean", [1, None, 3], **{"na.rm": True}) == 2
    assert r.call("+", 1, 2) == 3
    assert r.call(r.eval("function(x, y = 2) x * y"), 4) == 8
    assert r.call("is.null", None)


def test_user_variables_cannot_break_the_bridge(own):
    own.eval("eval <- parse <- names <- attributes <- function(...) stop('masked')")
    assert own.eval("c(a = 1)")["a"] == 1
    own.eval("rm(list = ls())")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("log('a')", r'in log\("a"\): non-numeric'),
        ("1 +\n* 2", r"2:1: unexpected '\*'"),
        ("f <- function() f(); f()", "recursion|stack"),
        ("options(expressions = 500000); f <- function() f(); f()", "recursion|stack"),
        ("x <- NULL; for (i in 1:5000) x <- list(x); x", "nested more than 100"),
    ],
)
def test_errors_name_the_cause_and_keep_the_variables(own, code, message):
    own.eval("kept <- 7")
    with pytest.raises(rbridge.RError, match=message) as caught:
        own.eval(code)
    assert not caught.value.variables_lost
    assert own.eval("kept") == 7


def test_an_abort_does_not_report_an_earlier_error(own):
    own.eval("kept <- 7; try(stop('earlier'), silent = TRUE); NULL")
    with pytest.raises(rbridge.RError, match=r"^R error: the code called for an abort$"):
        own.eval("invokeRestart('abort')")
    assert own.eval("kept") == 7


@POSIX_ONLY
def test_a_session_outlives_its_temporary_folder(own, capsys):
    shutil.rmtree(own.eval("kept <- 7; dirname(tempdir())"))
    assert own.eval("print(kept); plot(1); file.create(tempfile())")
    assert (capsys.readouterr().out, len(own.plots())) == ("[1] 7\n", 1)


@POSIX_ONLY
def test_r_starts_with_a_space_in_the_temporary_path_and_bytes_in_a_variable(tmp_path, monkeypatch):
    (tmp_path / "my files").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "my files"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setitem(os.environb, b"LATIN", b"caf\xe9")
    with rbridge.Session() as r:
        assert r.eval("nchar(Sys.getenv('LATIN'), 'bytes')") == 4


def test_a_script_from_notepad_runs(own, tmp_path):
    (tmp_path / "a.R").write_bytes("word <- 'été'\r\nn <- nchar(word)\r\n".encode("utf-8-sig"))
    assert dict(own.source(tmp_path / "a.R")) == {"word": "été", "n": 3}


def test_warnings_messages_and_output_reach_python(r, capsys):
    with pytest.warns(rbridge.RWarning, match="R warning: take care") as caught:
        assert r.eval("cat('é\\n'); message('note'); warning('take care'); 1") == 1
    assert [warning.filename for warning in caught] == [__file__]
    assert capsys.readouterr() == ("é\n", "note\n")


def test_r_does_not_wait_for_input(r):
    assert not r.eval("interactive()")
    assert r.eval("input <- file('stdin'); n <- length(readLines(input)); close(input); n") == 0


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("base::q('no')", "quit with status 0"),
        pytest.param("tools::pskill(Sys.getpid(), 11L)", "crashed", marks=POSIX_ONLY),
    ],
)
def test_python_survives_the_end_of_r(own, code, message):
    folder = own.eval("kept <- 7; tempdir()")
    with pytest.raises(rbridge.RError, match=f"{message}.*variables were lost") as caught:
        own.eval(f"cat('last words'); {code}; Sys.sleep(5)")
    assert caught.value.variables_lost
    assert "last words" in caught.value.output
    assert not os.path.exists(folder)
    assert not own.eval("exists('kept')")


@pytest.mark.parametrize("code", ["repeat {}", "Sys.sleep(600)", "repeat try(sum(1:10))"])
def test_a_time_out_keeps_the_variables(own, code):
    own.eval("kept <- 7")
    with pytest.raises(rbridge.RTimeoutError, match="variables were kept"):
        own.eval(code, timeout=0.1)
    assert own.eval("for (i in 1:1e5) NULL; kept") == 7


def test_a_time_out_ends_an_r_that_will_not_stop(own):
    pid = own.eval("Sys.getpid()")
    with pytest.raises(rbridge.RTimeoutError, match="variables were lost"):
        own.eval("suspendInterrupts(repeat {})", timeout=0.2)
    assert is_gone(pid)
    assert own.eval("1") == 1


@POSIX_ONLY
def test_ctrl_c_stops_r(own):
    own.eval("kept <- 7")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt, match="variables were kept"):
        own.eval("repeat {}", timeout=60)
    signal.signal(signal.SIGINT, previous)
    assert own.eval("kept") == 7


def test_an_abandoned_call_never_answers_the_next(own, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(own, "_wait", lambda _: sys.exit())
        with pytest.raises(SystemExit):
            own.eval("'abandoned'")
    assert own.eval("'next'") == "next"


def test_threads_take_turns(r):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda i: r.eval("x * 2L", x=i), range(40))) == list(range(0, 80, 2))


def test_a_session_outlives_its_thread_and_closes_from_another():
    with ThreadPoolExecutor(1) as pool:
        session = pool.submit(rbridge.Session).result()
    pid = session.eval("Sys.getpid()")
    threading.Timer(0.2, session.close).start()
    with pytest.raises(rbridge.RError, match="closed"):
        session.eval("repeat {}", timeout=60)
    assert is_gone(pid)
    with pytest.raises(rbridge.RError, match="is closed"):
        session.eval("1")


@POSIX_ONLY
def test_a_plain_script_in_a_hostile_folder_under_the_c_locale(r, tmp_path):
    (tmp_path / ".Rprofile").write_text(f"file.create('{tmp_path}/ran')\n")
    (tmp_path / ".Renviron").write_text("PLANTED=1\n")
    (tmp_path / "rpy2.py").write_text("raise SystemExit")
    r.eval("local({planted <- 1; save(planted, file = path)})", path=tmp_path / ".RData")
    (tmp_path / "script.py").write_text(
        """
import os, sys, pandas, scipy.linalg
from pydistatis import rbridge
before = dict(os.environ)
r = rbridge.Session()
assert not r.eval("exists('planted') || nzchar(Sys.getenv('PLANTED'))")
assert r.eval("file.exists('script.py')")
assert r.eval("c('é', toupper(x), nchar(x))", x="ñ日").tolist() == ["é", "Ñ日", "2"]
assert dict(os.environ) == before and "rpy2" not in sys.modules
if not os.fork():
    sys.exit()
os.wait()
assert r.eval("dir.exists(tempdir())")
print(r.eval("Sys.getpid()"))
""",
        "utf-8",
    )
    command = [sys.executable, "-Wignore:This process:DeprecationWarning", "script.py"]
    environment = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    assert is_gone(int(done.stdout))
    assert not (tmp_path / "ran").exists()


@POSIX_ONLY
def test_a_busy_worker_ends_when_its_parent_is_killed():
    code = (
        "from pydistatis import rbridge; r = rbridge.Session();"
        "print(r.eval('paste(Sys.getpid(), tempdir())'), flush=True); r.eval('repeat {}')"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True
    ) as parent:
        pid, folder = parent.stdout.readline().strip().split(" ", 1)
        time.sleep(0.2)
        parent.kill()
    assert is_gone(int(pid))
    assert not os.path.exists(folder)


def test_data_finds_objects_under_other_names(r):
    assert sorted(r.data("beavers", package="datasets")) == ["beaver1", "beaver2"]
    with pytest.raises(rbridge.RError, match=r"absent.*not found"):
        r.data("absent")
    with pytest.raises(rbridge.RError, match="no package called"):
        r.data("iris", package="absent")


def test_source_keeps_variables_output_and_plots(own, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "l'analyse é.R"
    script.write_text(
        "flag <- TRUE\ndata(women)\ntotal <- given + 1\nfor (i in 1:2) plot(i)\n"
        "total\nmessage('été')\npdf('own.pdf'); plot(1)\n",
        "utf-8",
    )
    own.eval("rm(list = ls()); given <- 2; plot(3)")
    for _ in range(2):
        result = own.source(script.name)
        assert sorted(result) == ["flag", "i", "total", "women"]
    assert (result["total"], result.output, result.messages) == (3, "[1] 3\n", "été\n")
    assert [plot[:4] for plot in result.plots] == [b"\x89PNG"] * 2
    assert sorted(path.name for path in tmp_path.iterdir()) == [script.name, "own.pdf"]
    assert (tmp_path / "own.pdf").read_bytes().endswith(b"%%EOF\n")
    assert own.eval("given + total") == 5
    assert len(own.plots()) == 1
    assert capsys.readouterr() == ("", "")
    assert result.save_plots("plots")[1].read_bytes() == result.plots[1]


def test_a_failed_script_keeps_its_output(own, tmp_path):
    (tmp_path / "a.R").write_text("print('so far'); plot(1); stop('broken')")
    with pytest.raises(rbridge.RError, match="broken") as caught:
        own.source(tmp_path / "a.R")
    assert "so far" in caught.value.output
    assert own.plots() == []
    with pytest.raises(pds.InputError, match="no R script"):
        own.source(tmp_path / "absent.R")


def test_names_with_underscores_reach_their_dotted_arguments(r, tmp_path):
    x, y, gappy = [1.0, 2, 3, 9], [2.0, 4, 5], [1.0, None, 3]
    assert r.call("t.test", x, y, var_equal=True)["parameter"]["df"] == 5
    assert r.call("mean", gappy, na_rm=True) == r.call("base::max", gappy, na_rm=True) - 1 == 2
    assert r.call("sapply", {"a": gappy}, "mean", na_rm=True)["a"] == 2
    assert r.call(r.eval("function(...) stats::median(...)"), gappy, na_rm=True) == 2
    assert r.call("seq", from_=2, to=3, length_out=3).tolist() == [2, 2.5, 3]
    (tmp_path / "a.csv").write_text("a\n1\ngap\n")
    assert r.call("read.csv", tmp_path / "a.csv", na_strings="gap")["a"].isna().sum() == 1


def test_names_with_underscores_that_are_meant_stay(r):
    assert list(r.call("list", na_rm=1, my_name="")) == ["na_rm", "my_name"]
    assert list(r.call("data.frame", p_value=[1, 2])) == ["p_value"]
    assert r.call(r.eval("function(a.b = 1, a_b = 2) a.b - a_b"), a_b=5) == -4
    with pytest.raises(rbridge.RError, match="unused argument"):
        r.call("nchar", "a", no_such=1)


@pytest.mark.live_r
@pytest.mark.parametrize("value", [None, "methods,utils,stats"])
def test_rscript_s_default_packages_stay_as_the_user_set_them(value, monkeypatch):
    monkeypatch.delenv("R_SCRIPT_DEFAULT_PACKAGES", raising=False)
    if value:
        monkeypatch.setenv("R_SCRIPT_DEFAULT_PACKAGES", value)
    with rbridge.Session() as r:
        assert r.eval('Sys.getenv("R_SCRIPT_DEFAULT_PACKAGES", "unset")') == (value or "unset")
