"""Which calls stand alone, and which share a loop."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pydistatis.rbridge.migration._recording import Site

# A place that is called more often than this becomes a loop.
_MOST_UNROLLED = 4


def units(sites: list[Site]) -> list[list[Site]]:
    """Split a statement's calls into single calls and loops, in the order in which they began."""
    singles, loops, end = [], list[list[Site]](), 0
    for site in sites:
        if len(site.calls) <= _MOST_UNROLLED:
            singles += [[replace(site, calls=site.calls.iloc[[k]])] for k in range(len(site.calls))]
            continue
        if site.turn > end:
            loops.append([])
        loops[-1].append(site)
        end = max(end, site.numbers("turn")[-1])
    return sorted(singles + loops, key=lambda unit: unit[0].turn)


def in_turn(sites: list[Site]) -> pd.DataFrame:
    """Return the sites' calls as R made them: each one's `place` among the sites, and its `i`."""
    calls = [
        site.calls[["turn", "follows"]].assign(place=place, i=range(len(site.calls)))
        for place, site in enumerate(sites)
    ]
    return pd.concat(calls).sort_values("turn", ignore_index=True)


def is_regular(sites: list[Site]) -> bool:
    """Say whether each pass of a loop makes each call once, in one order."""
    places = in_turn(sites)["place"]
    return np.array_equal(places, np.tile(range(len(sites)), len(sites[0].calls)))


def is_one_stream(sites: list[Site]) -> bool:
    """Say whether each draw starts where the one before it ended, or at a seed."""
    if not sites:
        return True
    calls = in_turn(sites)
    is_seed = np.array([site.name == "set.seed" for site in sites])[calls["place"]]
    return bool(((calls["follows"] == calls["turn"].shift()) | is_seed)[1:].all())
