"""Arrays in the formats of the command, by the file's extension."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _core
from ._data import as_contiguous


def read(path: str | os.PathLike[str]) -> NDArray[Any]:
    """The array in an npy, PNG, JPEG, CSV or PQR file."""
    array, messages = _core.read_array(os.fspath(path))
    for message in messages:
        warnings.warn(message, stacklevel=2)
    return array


def write(path: str | os.PathLike[str], array: ArrayLike, columns: Sequence[str] = ()) -> None:
    """Writes an npy, PNG, JPEG, CSV or SVG file, whole or not at all. `columns` are a table's names."""
    _core.write_array(os.fspath(path), as_contiguous(array), columns)
