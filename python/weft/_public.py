"""The public names of `weft`, other than `ms`."""

# ruff: noqa: PLC0414 (`as` marks a name as exported)
import numpy as _np  # noqa: F401

from . import _core  # noqa: F401
from . import random as random
from ._array import Array as Array
from ._data import to_device as to_device
from ._derivatives import *
from ._extension import *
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
from ._progress import show_progress as show_progress
from ._stencils import *
from ._tracing import CompileError as CompileError
from ._vmap import vmap as vmap
