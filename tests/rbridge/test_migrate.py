"""The recorder, with base R; and the replay, with a stored recording and no R."""

import ast
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

import pydistatis as pds
from pydistatis import rbridge
from pydistatis._r_names import FUNCTIONS
from pydistatis._shipped import shipped
from pydistatis.cli import main
from pydistatis.rbridge.migration import _code, _recording
from pydistatis.rbridge.migration.forms import FORMS

STORED = Path(__file__).parents[1] / "reference" / "study_recording.rds"
R_SCORES = 'recorded.results["napping"]["res4Splus"]["F"]'


def run(migration, old="", new=""):
    """Run the migrated script, perhaps changed; return its variables and its failing tests."""
    text = migration.script.read_text("utf-8")
    assert old in text
    (changed := migration.script.with_name("changed.py")).write_text(
        text.replace(old, new), "utf-8"
    )
    script = SimpleNamespace(**runpy.run_path(str(changed)))
    pyplot.close("all")
    failed = []
    for name, test in runpy.run_path(str(migration.tests)).items():
        try:
            if name.startswith("test_"):
                test(script)
        except AssertionError:
            failed.append(name.removeprefix("test_"))
    return script, failed


@pytest.fixture
def migrate(r, tmp_path):
    def make(text, name="analysis.R", **options):
        (tmp_path / name).write_text(text, "utf-8")
        return rbridge.migrate(tmp_path / name, tmp_path / "out", **options)

    return make


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return rbridge.migrate(STORED, tmp_path_factory.mktemp("study"))


def test_each_function_in_the_table_has_a_form():
    assert set(FORMS) == set(FUNCTIONS) - {"read.df.excel"}


def test_the_stored_study_agrees_in_every_function_of_distatisr(study):
    assert study.ok, study
    wanted = {name for name in FORMS if FUNCTIONS[name].package == "DistatisR"}
    assert wanted <= set(study.table["call"])
    assert "hist(boot)" in study.not_migrated["code"].tolist()
    assert pyplot.get_fignums() == []


def test_the_script_has_the_users_names_and_one_result_feeds_the_next(study):
    text = study.script.read_text("utf-8")
    for line in [
        "cube = pds.Tables.from_sorting(sorts)",
        "my_fit = pds.distatis(cube, n_components=4)",
        "F = my_fit.scores",
        'boot = pds.bootstrap(my_fit, 20, "partial", rng=rng)',
        "napping = pds.distatis(cubes)",
        'pds.plots.bootstrap_map(boot, shape="hull")',
        "rng = pds.RRandom(2007)",
    ]:
        assert f"\n{line}\n" in text
    assert re.search(r"NOT MIGRATED.*# Line \d+: hist\(boot\)", text, re.DOTALL)


def test_the_script_and_its_tests_run_without_r(study):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", study.tests.name],
        cwd=study.tests.parent,
        env={"PYTHONPATH": str(Path(pds.__file__).parents[1]), "R_HOME": "absent"}
        | {"MPLCONFIGDIR": sys.modules["matplotlib"].get_cachedir()},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        ("n_components=4)", 'n_components=4, normalization="sumpca")', "my_fit"),
        ('align_to(recorded.results["napping"])', f"align_to(-{R_SCORES})", "napping"),
        ("pds.RRandom(1)", "pds.RRandom(2)", "boot"),
        ("napping = pds.distatis(cubes)", "napping = pds.distatis(cubes, 2)", "napping"),
    ],
)
def test_its_tests_fail_if_the_script_gives_other_numbers(study, old, new, failing):
    assert failing in run(study, old, new)[1]


def test_distatisr_is_recorded_as_it_was_but_not_its_calls_to_itself(distatisr, study, tmp_path):
    live = rbridge.migrate(shipped("r_reference") / "study.R", tmp_path)
    assert live.ok, live
    assert live.table["call"].tolist() == study.table["call"].tolist()
    assert live.table["call"].tolist().count("Dist2CP") == 1


def test_a_difference_gets_its_cause_and_a_failing_test(distatisr, migrate):
    migration = migrate(
        "fit <- DistatisR::distatis(DistatisR::DistAlgo, Norm = 'mfa')\n"
        "boot <- DistatisR::BootFactorScores(fit$res4Splus$PartialF, 5)"
    )
    assert migration.table["verdict"].tolist() == ["differs", "differs"]
    assert "does not know Norm = 'mfa'" in migration.table["cause"][0]
    assert "fit differs already" in migration.table["cause"][1]
    assert run(migration)[1] == ["fit", "boot"]


def test_assessors_who_share_a_name_and_a_tibble(distatisr, migrate):
    migration = migrate(
        "library(DistatisR); data(SortingBeer)\n"
        "sorts <- as.matrix(Sort); colnames(sorts) <- substr(colnames(sorts), 1, 1)\n"
        "cube <- DistanceFromSort(sorts); fit <- distatis(cube[, , -1])\n"
        "wrong <- DistanceFromSort(tibble::as_tibble(Sort))"
    )
    assert migration.table["verdict"].tolist() == ["agrees", "agrees", "differs"]
    assert "misreads a tibble" in migration.table["cause"][2]


def test_other_files_and_later_versions_are_refused(tmp_path):
    rbridge.save_rds({"a": 1}, tmp_path / "other.rds")
    with pytest.raises(pds.InputError, match="not a recording"):
        rbridge.read_recording(tmp_path / "other.rds")
    rbridge.save_rds({"format": _recording.FORMAT, "version": 2}, tmp_path / "later.rds")
    with pytest.raises(pds.InputError, match="version 2"):
        rbridge.migrate(tmp_path / "later.rds", tmp_path)


def test_every_sampler_and_quantile_function(migrate):
    migration = migrate(
        """
        set.seed(1); n <- 3
        runif(n, 2, 5); rnorm(1:2, c(0, 9)); rlnorm(2); rexp(2, 3); rlogis(2); rcauchy(2, scale = 2)
        rweibull(2, 3); sample(9); sample("a"); sample(letters, 1); sample(cars)
        sample(list(1, "a")); sample(factor(c("u", "v")), 5, TRUE); sample.int(5, 2, prob = 1:5)
        qunif(0.2, 1, 3); qnorm(0.975); qlnorm(0.3); qexp(c(a = 0.1, b = 0.5), 2, FALSE)
        qlogis(-1, log.p = TRUE); qcauchy(0:2 / 2); qweibull(0.5, 1:2)
        suppressWarnings(set.seed(2, sample.kind = "Rounding")); sample(9)
        flat <- cmdscale(eurodist); whole <- cmdscale(UScitiesD, 3, eig = TRUE)
        """
    )
    assert migration.ok, migration
    wanted = {name for name in FORMS if FUNCTIONS[name].package != "DistatisR"}
    assert set(migration.table["call"]) == wanted - {"set.seed"}
    assert "from_random_seed" not in migration.script.read_text("utf-8")
    assert run(migration)[1] == []


def test_the_users_calls_are_recorded_however_they_are_made_and_no_others(migrate):
    migration = migrate(
        "draw <- function(n, ...) {\n  inner <- stats::rnorm(n, ...)\n  inner\n}\n"
        "a <- draw(5)\n"
        "b <- sum(draw(6, sd = 2))\n"
        "invisible(kmeans(iris[1:4], 3)); rgamma(1, 2)\n"
        "u <- lapply(7, base::sample); v <- do.call('runif', list(8))\n"
        "w <- qlogis(v); try(runif('a'))\n"
        "runif <- function(n) 1; runif(1)"
    )
    assert migration.ok, migration
    assert migration.table[["line", "call", "variable"]].to_numpy().tolist() == [
        [2, "rnorm", "a"],
        [2, "rnorm", "inner"],
        [8, "sample", "drawn"],
        [8, "runif", "v"],
        [9, "qlogis", "w"],
    ]
    assert "ppf(v)" in migration.script.read_text("utf-8")
    assert 6 in migration.not_migrated["line"].tolist()
    assert run(migration)[1] == []


def test_recording_changes_no_number(migrate, r):
    code = "set.seed(5); x <- c(sample(50, 3), rnorm(2), rgamma(1, 2)); y <- qlogis(pnorm(x[4:6]))"
    expected = r.eval(f"local({{{code}}})")
    np.testing.assert_array_equal(
        rbridge.read_recording(migrate(code).recording).results["y"], expected
    )


def test_loops_stay_loops(migrate):
    migration = migrate(
        "set.seed(1); x <- 0\n"
        "for (i in 1:500) {\n u <- runif(1)\n x[i] <- qlogis(u)\n}\n"
        "for (j in 1:9) { set.seed(j); z <- rnorm(j) }\n"
        "for (j in 1:9) { rgamma(1, 2); if (rexp(1) > 0.1) kept <- sample(4) }\n"
        "set.seed(77); n <- 0; while (n < 20) { y <- rexp(1); if (y > 1) n <- n + sample(2, 1) }"
    )
    assert migration.ok, migration
    assert migration.table["times"].tolist()[:3] == [500, 500, 9]
    text = migration.script.read_text("utf-8")
    assert "x.append(pds.sampling.Logistic(0, 1).ppf(u[i]))" in text
    assert len(text.splitlines()) < 80
    assert "y" in run(migration, "RRandom(77)", "RRandom(78)")[1]
    assert run(migration, "rng.runif(1)", "rng.runif(1, max=0.5)")[1] == ["u", "x"]


def test_what_has_no_form_is_listed_and_later_steps_use_rs_result(migrate):
    migration = migrate(
        "set.seed(1)\nmap <- cmdscale(eurodist, add = TRUE)$points\n"
        "bad <- suppressWarnings(rnorm(2, sd = c(1, -1)))\nnext.one <- sample(map[, 1])"
    )
    assert not migration.ok
    assert migration.table["verdict"].tolist() == ["not migrated", "not migrated", "agrees"]
    assert "Line 2: cmdscale. pydistatis has no additive" in migration.script.read_text("utf-8")
    script, failed = run(migration)
    assert (hasattr(script, "bad"), failed) == (False, [])


def test_what_ran_is_migrated_when_a_notebook_stops(r, tmp_path, capsys):
    (tmp_path / "random.Rmd").write_text("```{r}\nx <- runif(2)\nlibrary(absent)\nrnorm(1)\n```")
    arguments = ["migrate", str(tmp_path / "random.Rmd"), "--out", str(tmp_path)]
    assert main(arguments) == 2
    assert re.search(r"runif +agrees.*at line 3.*absent", capsys.readouterr().out, re.DOTALL)
    # A script called random.py would hide Python's own module.
    assert "x = rng.runif(2)" in (tmp_path / "from_random_r.py").read_text("utf-8")
    again = ["migrate", str(tmp_path / "from_random_r_recording.rds"), "--out", str(tmp_path)]
    assert main([*again, "--overwrite"]) == 2
    assert "which this run read" in capsys.readouterr().err


def test_quitting_keeps_the_recording_and_nothing_is_overwritten(migrate):
    assert migrate("x <- runif(2); q('no'); stop('never')").ok
    with pytest.raises(pds.InputError, match="exists already"):
        migrate("x <- runif(3)")


def test_too_many_calls_are_said_to_be(migrate, monkeypatch):
    monkeypatch.setattr(_recording, "MOST_CALLS", 10)
    migration = migrate("for (i in 1:20) runif(1)")
    assert (migration.table["times"].tolist(), migration.ok) == ([10], False)
    assert "first 10 calls" in migration.error


def test_the_users_text_stays_text(migrate):
    migration = migrate(
        r'''
        `x\nraise SystemExit` <- sample(c("a'\"\n); raise SystemExit; (", "{}", "\\"))
        lambda <- runif(1); np <- runif(2); `1 é` <- runif(3); rng <- runif(4); recorded <- runif(5)
        s <- '"""
        raise SystemExit'
        stop("\nraise SystemExit")
        ''',
        name="coding=rot13 '.R",
    )
    assert migration.table["ok"].all()
    assert migration.table["variable"].tolist()[1:] == [
        "lambda_",
        "np_",
        "x1_é",
        "rng_",
        "recorded_",
    ]
    assert run(migration)[1] == []


@given(st.text(st.characters(exclude_categories=()), max_size=150))
def test_any_text_makes_one_name_one_literal_and_one_comment(text):
    name = _code.identifier(text)
    lines = [_code.comment(text), f"{name} = print({_code.literal(text)}, 1)"]
    (statement,) = ast.parse("\n".join(x for line in lines for x in _code.wrapped(line))).body
    assert statement.targets[0].id == name
    assert statement.value.args[0].value == text
