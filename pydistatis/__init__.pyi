from . import datasets as datasets
from . import files as files
from . import rbridge as rbridge
from . import sampling as sampling
from ._errors import DistatisError as DistatisError
from ._errors import DistatisWarning as DistatisWarning
from ._errors import InputError as InputError
from .files import read as read
from .fit import DistatisResult as DistatisResult
from .fit import distatis as distatis
from .sampling import RRandom as RRandom
from .tables import Tables as Tables

__version__: str
