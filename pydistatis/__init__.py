"""DISTATIS in Python: one map from many distance matrices.

Examples
--------
>>> import pydistatis as pds
>>> fit = pds.distatis(pds.datasets.load_beers())
>>> fit.eigenvalues.round(2).tolist()
[0.66, 0.49, 0.4]
"""

import lazy_loader

from pydistatis._r_names import naming_r_functions as _naming_r_functions

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that the command line starts without NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = _naming_r_functions(__getattr__)
