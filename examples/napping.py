"""Napping: each taster lays the wines out on a sheet, and describes them. The data are made up."""

from pathlib import Path

import pydistatis as pds

Path("napping.csv").write_text("""wine,X1,Y1,X2,Y2,X3,Y3,X4,Y4
Muscat,5,30,50,8,10,5,52,35
Riesling,12,26,44,12,14,14,45,30
Chablis,28,34,35,5,8,30,30,36
Gamay,40,12,15,25,45,28,18,14
Syrah,52,6,6,34,54,20,8,5
""")
fit = pds.distatis(pds.read("napping.csv", kind="napping"))
print(fit)

comments = {
    "J1": {"Muscat": "sweet floral", "Riesling": "floral", "Chablis": "dry", "Syrah": "tannic"},
    "J2": {"Muscat": "Sweet", "Chablis": "dry, mineral", "Gamay": "fruity", "Syrah": "dry tannic"},
}
ax = pds.plots.vocabulary(fit, pds.count_words(comments))
ax.figure.savefig("wines.png", dpi=120)
