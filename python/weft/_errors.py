"""The errors of checks, as the classes that Python and NumPy raise. A message may begin with the class's name."""

import builtins
import functools
import re
from typing import Any

import numpy as np

from ._core import InputError
from ._tracing import CompileError, Location

# The language's own messages.
BAD_INDEX = r"index -?\d+ is out of range|axis \d has no elements"
CLASSES = {
    BAD_INDEX: "IndexError",
    r"the integer -?\d+ is out of range": "OverflowError",
    r"the matrix is (singular|not positive definite)|did not converge": "LinAlgError",
}


@functools.cache
def _class_named(name: str) -> type[Exception] | None:
    """It is an InputError too."""
    base = np.linalg.LinAlgError if name == "LinAlgError" else getattr(builtins, name, None)
    if base is None or base is ValueError:
        return InputError if base else CompileError if name == "CompileError" else None
    members = {"__module__": "weft", "__reduce__": lambda self: (_make, (name, *self.args), vars(self))}
    return type(name, (base, InputError), members)


def _make(name: str, *args: Any) -> Exception:
    return (_class_named(name) or InputError)(*args)


def translated(error: Exception, location: Location | None) -> Exception:
    if type(error) is not InputError:
        return error
    message = str(error)
    named = re.match(r"(?:[^:]*: )??(\w+Error): (.*)", message, re.DOTALL)
    if named and _class_named(named[1]):
        name, message = named.groups()
    elif not (name := next((name for words, name in CLASSES.items() if re.search(words, message)), "")):
        return error
    # The language names its own operation, such as `gather`, where the user wrote a subscript.
    message = re.sub(rf"\b[a-z_]+: (?={BAD_INDEX})", "", message)
    if location is None or name not in ("IndexError", "FloatingPointError", "CompileError"):
        return _make(name, message)
    made = _make(name, "{}, line {}: {}".format(*location, message))
    vars(made)["_names_its_line"] = True
    return made


def is_located(error: BaseException) -> bool:
    """Whether it names the user's line, in its message or in a note."""
    return isinstance(error, CompileError) or hasattr(error, "_names_its_line") or bool(getattr(error, "__notes__", ()))


def with_location(error: Any, location: Location | None) -> Any:
    """Python prints a note below the message. The innermost place is kept."""
    if location is not None and not is_located(error):
        error.__notes__ = ["in {}, line {}".format(*location)]
    return error
