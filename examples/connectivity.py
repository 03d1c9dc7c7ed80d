"""covSTATIS: one map from simulated correlation matrices of 20 people, at rest and in a task."""

import numpy as np

import pydistatis as pds

rng = np.random.default_rng(0)
network = np.repeat([0, 1, 2], 6)
people, states = np.repeat(range(20), 2), ["rest", "task"] * 20

matrices = []
for state in states:
    sources = rng.normal(size=(3, 200))
    if state == "task":
        sources[1] += sources[0]  # the task couples two networks
    matrices.append(np.corrcoef(sources[network] + 1.5 * rng.normal(size=(18, 200))))

regions = [f"{'ABC'[n]}{i % 6 + 1}" for i, n in enumerate(network)]
fit = pds.distatis(pds.Tables.from_covariances(matrices, items=regions), n_components=2)
print(fit)

# A person's two scans are not independent, so they are resampled together.
print(pds.bootstrap(fit, rng=0, clusters=people).ratios.round(1).head())
pds.plots.partial_scores(fit, groups=states).figure.savefig("states.png", dpi=120)
