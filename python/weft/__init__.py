"""Plain NumPy, fused and compiled for a processor's vector units or a GPU.

    @weft.jit
    def diffuse(u, steps):
        for _ in range(steps):
            u[1:-1] += 0.25 * (u[:-2] - 2 * u[1:-1] + u[2:])

A function under `jit` may also use this module's functions. `weft.ms` is for mass spectra.
"""

# An interpreter that brings its own OpenSSL and C++ library, as conda's does, must load them before the extension loads
# the system's older ones.
import ssl as _ssl  # noqa: F401

import numpy as _np  # noqa: F401

from . import _core, _numbers  # noqa: F401
from . import ms as ms
from . import random as random
from ._array import Array as Array
from ._core import DeviceArray as DeviceArray
from ._core import Error as Error
from ._core import InputError as InputError
from ._core import RunError as RunError
from ._core import devices as devices
from ._data import to_device as to_device
from ._derivatives import *
from ._files import read as read
from ._files import write as write
from ._jit import Jitted as Jitted
from ._jit import ProgramWarning as ProgramWarning
from ._jit import jit as jit
from ._loops import *
from ._numpy.creation import *
from ._numpy.elementwise import *
from ._numpy.indexing import *
from ._numpy.joins import *
from ._numpy.products import *
from ._numpy.reductions import *
from ._numpy.ufuncs import *
from ._numpy.views import *
from ._programs import *
from ._stencils import *
from ._tracing import CompileError as CompileError
from ._vmap import vmap as vmap

__version__: str = _core.version
