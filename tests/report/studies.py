"""Studies with a known truth, and ways to read what a report says about them."""

import numpy as np
import pandas as pd

import pydistatis as pds
from pydistatis.report import Findings, Options
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import Chart, Grid, Text

ITEMS = list("abcdefghij")


def views(points, noise=0.3, count=20, seed=0, first=0):
    """Return each assessor's noisy view of some points."""
    seen = points + noise * np.random.default_rng(seed).normal(size=(count, *np.shape(points)))
    return {f"J{k}": pd.DataFrame(view, ITEMS) for k, view in enumerate(seen, first)}


def nappings(spreads, noise=0.3, count=20, seed=0, first=0):
    """Return views of items that vary along one axis for each spread. Items a and b are twins."""
    rng = np.random.default_rng(seed)
    points = np.linalg.qr(rng.normal(size=(10, 4)))[0] * 3 * np.pad(spreads, (0, 4 - len(spreads)))
    points[1] = points[0]
    return views(points, noise, count, rng, first)


def along(*columns, **options):
    """Return a fit of views of these coordinates, in four dimensions."""
    points = np.pad(np.transpose(columns), [(0, 0), (0, 4 - len(columns))])
    return fitted(views(points, **{"noise": 0.1} | options))


def fitted(blocks):
    return pds.distatis(pds.Tables.from_blocks(blocks))


def sorts(*piles, count=16):
    """Return sorts into these piles, in which each assessor misplaces one item."""
    truth = np.array([next(k for k, pile in enumerate(piles) if item in pile) for item in ITEMS])
    frame = pd.DataFrame({f"J{k}": truth for k in range(count)}, ITEMS)
    for k in range(count):
        frame.iloc[k % 10, k] = (truth[k % 10] + 1 + k // 10) % len(piles)
    return frame


def sorted_fit(frame):
    return pds.distatis(pds.Tables.from_sorting(frame))


def build(section, fit, **options):
    return section(Analysis(fit, Options(**options)))


def answer(section, fit, **options):
    return str(build(section, fit, **options).summary)


def findings(fit, **options):
    return Findings(fit, Options(**options))


def prose(section):
    return " ".join(str(block) for block in section.blocks if isinstance(block, Text))


def grids(section):
    return {x.caption: pd.DataFrame(x.columns) for x in section.blocks if isinstance(x, Grid)}


def charts(section):
    return {x.name: x for x in section.blocks if isinstance(x, Chart)}


BEERS = pds.distatis(pds.datasets.load_beers())
PLANE, LINE, NOISE = (fitted(nappings(spreads)) for spreads in ([2, 1.5], [2], []))
TWO_VIEWS = fitted(nappings([2, 1.5], count=14) | nappings([2, 1.5], count=10, seed=5, first=14))
