import os

import matplotlib
from hypothesis import settings

# Each thread holds a block of tables, so the tests of memory need a known number of them.
os.environ["PYDISTATIS_NUM_THREADS"] = "2"
matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
