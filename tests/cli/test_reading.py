"""The options of `read`, on the command line."""

from pathlib import Path

import pytest

from pydistatis._shell import word
from pydistatis.cli import main

CASES = Path(__file__).parents[1] / "files" / "cases"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("replicates.csv --kind blocks --replicates Session", "6 blocks"),
        ("replicates.csv --kind blocks --average", "3 blocks"),
        ("abandoned_participant.csv --kind sorting --drop P5,Tea", "4 sorts of 5 items"),
        ("blocks_suffix.csv --kind blocks --widths 2,4", "2 blocks"),
        ("corr_diagonal_zero --kind covariances --diagonal 1", "3 covariance tables"),
        (
            "nilearn_lower_vectors.npy --kind distances "
            "--square --triangle lower --names p,q,r --drop r",
            "2 distance tables",
        ),
        ("misspelt_item.csv --kind sorting --no-check", "7 items"),
    ],
)
def test_options(capsys, arguments, expected):
    name, *options = arguments.split()
    assert not main(["fit", str(CASES / name), *options])
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (
            "covariate_row.csv --kind sorting",
            f"pass --drop {word('Years of training')}. If all is as it should be, pass --no-check.",
        ),
        ("corr_diagonal_inf --kind covariances", "pass --diagonal 1."),
        ("blocks_two_names.csv --kind blocks", f"pass --columns {word('Proever,Graan')}."),
    ],
)
def test_advice_is_spelled_for_the_command_line(capsys, arguments, advice):
    name, *options = arguments.split()
    assert main(["fit", str(CASES / name), *options])
    assert advice in " ".join(capsys.readouterr().err.split())
