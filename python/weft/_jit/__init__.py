"""`jit`: a function's traces, how a call finds the one that suits it, and how arguments and results pass."""

from .jitted import Jitted as Jitted
from .jitted import jit as jit
from .variant import ProgramWarning as ProgramWarning
