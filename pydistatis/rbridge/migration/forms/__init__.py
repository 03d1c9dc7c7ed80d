"""How each of R's functions is said in Python."""

from collections.abc import Callable

from pydistatis.rbridge.migration._call import Call, Form
from pydistatis.rbridge.migration.forms import _fits, _plots, _sampling, _tables

FORMS: dict[str, Callable[[Call], Form]] = (
    _tables.FORMS | _fits.FORMS | _plots.FORMS | _sampling.FORMS
)
