"""A sensory profile: which attributes tell six chocolates apart, and why? The data are made up."""

import numpy as np
import pandas as pd

import pydistatis as pds

rng = np.random.default_rng(0)
recipes = pd.DataFrame(
    {"cocoa": [30, 35, 50, 55, 70, 85], "nuts": [0, 20, 5, 25, 0, 15]}, index=list("ABCDEF")
)
cocoa, nuts = recipes["cocoa"] / 12, recipes["nuts"] / 6
truth = pd.DataFrame(
    {"bitter": cocoa, "sweet": 9 - cocoa, "crunchy": 2 + nuts, "smooth": 7 - nuts, "salty": 3}
)
sheets = {
    (f"P{person}", session): (truth + rng.normal(size=truth.shape)).round().clip(0, 10)
    for person in range(1, 13)
    for session in (1, 2)
}
pd.concat(sheets, names=["panelist", "session", "product"]).to_csv("profile.csv")

fit = pds.distatis(pds.read("profile.csv", kind="blocks", replicates="session"))
print(pds.attribute_test(fit, rng=0))
attributes = pds.project_variables(fit, rng=0)
print(attributes)
print(pds.project_variables(fit, recipes, rng=0))
pds.plots.correlation_circle(attributes).figure.savefig("attributes.png", dpi=120)
