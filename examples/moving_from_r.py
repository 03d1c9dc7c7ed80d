"""Moving from R: prove that both languages agree, then hand the fit back. It needs R."""

import pydistatis as pds

faces = pds.datasets.load_faces()

# With DistatisR installed, leave out reference= to check against the package itself.
report = pds.rbridge.crosscheck(faces, reference="base", bootstrap=100)
print(report)
assert report.ok

# In R, readRDS("faces.rds") gives what DistatisR's distatis() would.
pds.rbridge.save_rds(pds.distatis(faces), "faces.rds", overwrite=True)
