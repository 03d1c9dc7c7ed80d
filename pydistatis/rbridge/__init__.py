"""Run R from Python, and check that the two agree.

R runs through rpy2 in a worker process, so nothing that happens in R can end Python.
"""

import lazy_loader

# The names in __init__.pyi load on first use, so that the command line can start R first.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
