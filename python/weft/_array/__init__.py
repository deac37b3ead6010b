"""The stand-in for an array, and the applying of an operation to such arrays.

Under `jit`, Python's numbers and long axes' lengths are left open, as a `Number`, so that one compile serves them all.
Where Python needs the value of one, the trace is given up, and made again with the variables that it came from fixed.
"""

from .array import *
from .methods import FUNCTIONS as FUNCTIONS
from .shapes import *

# isort: split
# These fill FUNCTIONS, without which an array can do nothing. They are written on the names above.
from .. import _numbers, _numpy  # noqa: F401
