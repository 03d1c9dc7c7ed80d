"""Scripts and notebooks: how they run, how they fail, and when their variables are fetched."""

import gc
import pickle

import pytest

from pydistatis import rbridge

NOTEBOOK = """---
title: "A study"
---
Prose, with `r stop("inline")` and a listing:

```r
stop("a listing")
```

```{r set-up, include=FALSE}
ran <- readLines("beside.txt"); wanted <- FALSE
```

```{r, fig.cap="a, eval=TRUE", eval = wanted}
this is not R
```

```{R}
#| label: skipped
#| eval: false
stop("skipped")
```

```{r eval=FALSE}
stop('no label')
```

```{python}
import this
```

1. In a list:

    ```{r tolerant, error=TRUE}
    stop("shown")
    ran <- c(ran, "on")
    ```
"""


@pytest.fixture
def source(r, tmp_path):
    def run(text, name="a.R"):
        (tmp_path / name).write_text(text, "utf-8")
        return r.source(tmp_path / name)

    yield run
    # The session is shared, and these scripts mask some of R's functions.
    r.eval("rm(list = ls())")


@pytest.mark.parametrize("name", ["a.Rmd", "a.qmd"])
def test_a_notebook_runs_its_chunks_in_its_own_folder(r, source, tmp_path, name):
    (tmp_path / "beside.txt").write_text("read\n")
    before = r.eval("getwd()")
    result = source(NOTEBOOK, name)
    assert result["ran"].tolist() == ["read", "on"]
    assert "shown" in result.messages
    assert r.eval("getwd()") == before


@pytest.mark.parametrize(
    ("name", "text", "line", "words"),
    [
        ("a.R", "x <- 1\n\nlibrary(absent)", 3, "no package called"),
        ("a.R", "x <- 1\ny <- )", 2, "unexpected"),
        ("a.Rmd", "Text\n\n```{r}\nx <- 1\nlog('a')\n```", 5, "non-numeric"),
        ("a.Rmd", "Text\n\n```{r}\nx <- 1\ny <- )\n```", 5, "unexpected"),
        ("a.Rmd", "Text\n```{r}\nx <- 1", 2, "never closed"),
        ("a.Rmd", "Text\n```{r, child='b.Rmd'}\n```", 2, "child documents"),
    ],
)
def test_an_error_gives_the_line(r, source, name, text, line, words):
    with pytest.raises(rbridge.RError, match=f"at line {line}.*{words}") as caught:
        source(text, name)
    assert caught.value.line == line
    with pytest.raises(rbridge.RError, match=r"^R error: later$"):
        r.eval("stop('later')")


def test_an_error_gives_rs_calls(source):
    with pytest.raises(rbridge.RError, match="R's calls") as caught:
        source(
            "inner <- function() {\n  stop('deep')\n}\nouter <- function() {\n  inner()\n}\nouter()"
        )
    assert caught.value.line == 7
    assert caught.value.calls == ("outer()", "line 5: inner()", 'line 2: stop("deep")')


def test_a_script_prints_with_its_own_methods(source):
    text = "print.mine <- function(x) cat('mine')\nstructure(1, class = 'mine')"
    assert source(text).output == "mine"


def test_a_variable_is_fetched_only_when_it_is_read(source):
    result = source("deep <- NULL; for (i in 1:200) deep <- list(deep); nothing <- NULL")
    assert "deep" in result
    assert (result["i"], result["nothing"]) == (200, None)
    with pytest.raises(rbridge.RError, match="nested"):
        result["deep"]
    with pytest.raises(KeyError):
        result["absent"]


def test_variables_stay_as_the_script_left_them_whatever_becomes_of_the_session(r, tmp_path):
    (tmp_path / "a.R").write_text(
        "large <- as.numeric(seq_len(1e5)) + 0; other <- -large\n"
        "shared <- local({k <- runif(1e5); environment()})\n"
        "for (i in 1:50) assign(paste0('f', i), local(function() length(k), shared))"
    )
    with rbridge.Session() as session:
        result = session.source(tmp_path / "a.R")
        session.eval("large[1] <- 0")
        assert result["large"][0] == 1
    folder = result._variables.folder
    assert sum(path.stat().st_size for path in folder.iterdir()) < 4e6
    assert result["other"][-1] == -1e5
    assert r.call(result["f7"]) == 1e5
    assert pickle.loads(pickle.dumps(result))["large"].shape == (100_000,)
    del result
    gc.collect()
    assert not folder.exists()
