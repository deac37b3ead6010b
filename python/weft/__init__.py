"""Array programs with NumPy's spelling, fused and compiled for a processor's vector units or a GPU.

    @weft.jit
    def normalised(x):
        return (x - x.mean()) / x.std()

A function under `jit` may use this module's functions or NumPy's own. `weft.ms` is for mass spectra.
"""

# An interpreter that brings its own OpenSSL and C++ library, as conda's does, must load them before the extension loads
# the system's older ones.
import ssl as _ssl  # noqa: F401

import numpy as _numpy  # noqa: F401

from . import _core, _numbers  # noqa: F401
from . import ms as ms
from . import random as random
from ._array import Array as Array
from ._core import Error as Error
from ._core import InputError as InputError
from ._core import RunError as RunError
from ._core import devices as devices
from ._creation import *
from ._elementwise import *
from ._files import read as read
from ._files import write as write
from ._indexing import *
from ._jit import Jitted as Jitted
from ._jit import ProgramWarning as ProgramWarning
from ._jit import jit as jit
from ._linear import *
from ._loops import *
from ._programs import *
from ._reductions import *
from ._stencils import *
from ._ufuncs import *
from ._views import *

__version__: str = _core.version
