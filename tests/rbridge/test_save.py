"""Tables and fits saved for R work in the rest of an R script."""

import pytest

import pydistatis as pds
from pydistatis import rbridge

BEERS = pds.datasets.load_beers()


def test_saved_tables_and_fits_read_back_without_r(tmp_path):
    fit = pds.distatis(BEERS)
    rbridge.save_rds(BEERS, tmp_path / "cube.rds")
    rbridge.save_rds(fit, tmp_path / "fit.rds")
    again = pds.distatis(rbridge.read_r(tmp_path / "cube.rds")["cube"])
    assert rbridge.compare(again, tmp_path / "fit.rds").ok
    assert not rbridge.compare(pds.distatis(BEERS, normalization="sumpca"), tmp_path / "fit.rds").ok


def test_nothing_is_overwritten_or_half_written(tmp_path):
    rbridge.save_rds(1, tmp_path / "x.rds")
    with pytest.raises(pds.InputError, match="exists already"):
        rbridge.save_rds(2, tmp_path / "x.rds")
    with pytest.raises(pds.InputError, match="cannot hold"):
        rbridge.save_rds([2, "\0"], tmp_path / "x.rds", overwrite=True)
    assert rbridge.read_r(tmp_path / "x.rds") == {"x": 1}
    assert len(list(tmp_path.iterdir())) == 1


def test_a_saved_fit_equals_distatisrs_result_and_feeds_its_plots(distatisr, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rbridge.save_rds(BEERS, "cube.rds")
    rbridge.save_rds(pds.distatis(BEERS), "fit.rds")
    (tmp_path / "rest.R").write_text(
        """
        ours <- readRDS("fit.rds")
        theirs <- DistatisR::distatis(readRDS("cube.rds"))
        # The signs are another test's business; this one checks every name, class and size.
        unsigned <- function(x) rapply(x, abs, c("numeric", "matrix", "array"), how = "replace")
        verdict <- all.equal(unsigned(ours), unsigned(theirs), tolerance = 1e-7)
        boot <- DistatisR::BootFactorScores(ours$res4Splus$PartialF, 20)
        G <- ours$res4Cmat$G
        drawn <- with(ours$res4Splus, DistatisR::GraphDistatisAll(F, PartialF, boot, G))
        """
    )
    result = distatisr.source("rest.R")
    assert result["verdict"] is True
    assert len(result.plots) >= 4
