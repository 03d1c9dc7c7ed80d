"""Do experts sort wines as novices do? Simulated sorts, in which only experts spot two faults."""

import numpy as np
import pandas as pd

import pydistatis as pds

rng = np.random.default_rng(0)
wines = [f"{style} {n}" for style in ("red", "white", "rosé") for n in (1, 2, 3, 4)]
level = pd.Series(["expert"] * 14 + ["novice"] * 26, [f"J{n}" for n in range(1, 41)])
piles = pd.DataFrame({judge: np.repeat([0, 1, 2], 4) for judge in level.index}, wines)
piles.loc[["red 1", "white 1"], level == "expert"] = 3
piles = piles.mask(rng.random(piles.shape) < 0.2, rng.integers(4, size=piles.shape))

fit = pds.distatis(pds.Tables.from_sorting(piles))
print(pds.group_test(fit, level, rng=0))
regions = pds.by_group(pds.bootstrap(fit, rng=0), level)
pds.plots.group_map(regions).figure.savefig("experts.png", dpi=120)
pds.plots.table_map(fit, groups=level).figure.savefig("assessors.png", dpi=120)
