"""Free sorting: which beers go together, how surely, and who disagrees."""

import pydistatis as pds

fit = pds.distatis(pds.datasets.load_beers())
print(fit)
print(pds.consensus_test(fit, rng=0))
print("Agrees least:", fit.rv_with_compromise.idxmin())

ax = pds.plots.bootstrap_map(pds.bootstrap(fit, rng=0))
ax.figure.savefig("beers.png", dpi=120)
