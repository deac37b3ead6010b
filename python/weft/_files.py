"""Arrays in the formats of the command, by the file's extension."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _core
from ._data import as_contiguous


def read(path: str | os.PathLike[str]) -> NDArray[Any]:
    """The array in a file of any format that the command reads, such as npy, CSV, PNG, TIFF, HDF5 or PQR."""
    array, messages = _core.read_array(os.fspath(path))
    for message in messages:
        warnings.warn(message, stacklevel=2)
    return array


def write(path: str | os.PathLike[str], array: ArrayLike, columns: Sequence[str] = ()) -> None:
    """Writes an npy, npz, CSV, PNG, JPEG, TIFF, HDF5, OpenDX, SVG or .bin file, whole or not at all.

    `columns` are the names in a table's header.
    """
    _core.write_array(os.fspath(path), as_contiguous(array), columns)
