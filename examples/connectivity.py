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
# A person's two scans are not independent, so they are resampled and compared together.
tables = pds.Tables.from_covariances(matrices, items=regions).with_clusters(people)
fit = pds.distatis(tables, n_components=2)
print(fit)
print(pds.group_test(fit, states, rng=0))
by_state = pds.by_group(pds.bootstrap(fit, rng=0), states)
networks = [f"network {region[0]}" for region in regions]
print(pds.by_item_group(by_state, networks).ellipses())
ax = pds.plots.group_map(by_state, item_groups=networks, show="means")
ax.figure.savefig("states.png", dpi=120)
