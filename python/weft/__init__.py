"""Array programs with NumPy's spelling, fused and compiled for a processor's vector units or a GPU.

    @weft.jit
    def normalised(x):
        return (x - x.mean()) / x.std()

A function under `jit` may use this module's functions or NumPy's own. `weft.ms` is for mass spectra.
"""

from . import _core, ms, random
from ._array import Array
from ._core import Error, InputError, RunError, devices
from ._creation import *  # noqa: F403
from ._elementwise import *  # noqa: F403
from ._files import read, write
from ._jit import Jitted, ProgramWarning, jit
from ._loops import *  # noqa: F403
from ._programs import *  # noqa: F403
from ._reductions import *  # noqa: F403
from ._stencils import *  # noqa: F403
from ._views import *  # noqa: F403

__version__: str = _core.version
