import numpy as np
import pytest
from matplotlib.figure import Figure

from pydistatis import RRandom, sampling
from pydistatis.cli import main


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return main(["sample", *line.split()])


def test_prints_every_digit(capsys):
    assert run("weibull --shape 2 --scale 3 --lower 1 -n 70000 --seed 1 --generator r") == 0
    expected = sampling.inverse_transform(sampling.Weibull(2, 3).truncate(1), 70000, RRandom(1))
    assert list(map(float, capsys.readouterr().out.split())) == expected.tolist()


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.csv", lambda path: np.loadtxt(path, skiprows=1)),
        ("a.txt", np.loadtxt),
        ("a.NPY", np.load),
    ],
)
def test_writes_the_draws(name, read):
    assert run(f"logistic -n 50 --seed 1 -o {name}") == 0
    np.testing.assert_array_equal(
        read(name), sampling.inverse_transform(sampling.Logistic(), 50, 1)
    )


def test_files_are_replaced_only_when_asked(tmp_path):
    picture = tmp_path / "a.png"
    picture.write_text("mine")
    assert run("cauchy -o a.csv --plot a.png") == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert run("cauchy -o a.csv --plot a.png --overwrite") == 0
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_failed_picture_leaves_no_draws(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError("disk full")

    monkeypatch.setattr(Figure, "savefig", fail)
    assert run("cauchy -o a.csv --plot a.png") == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("normal", "must be one of 'logistic'"),
        ("pareto", "needs --shape"),
        ("gumbel --shape 2", "takes no --shape"),
        ("gumbel --scale 0", "scale must be finite and above 0"),
        ("gumbel --seed -1", "--seed must be at least 0"),
        ("gumbel -o a.png", "use --plot"),
        ("gumbel --plot a.csv", "'.png'"),
    ],
)
def test_bad_options(line, message, capsys):
    assert run(line) == 2
    assert message in capsys.readouterr().err
