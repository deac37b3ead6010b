"""The keywords that many of NumPy's functions share."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._core import InputError


def check_layout(order: str | None = None, device: str | None = None) -> None:
    """For the functions in which these choose only where the elements lie in memory, which is the compiler's choice."""
    if order is not None and order.upper() not in ("C", "F", "A", "K"):
        raise InputError(f"`order` must be 'C', 'F', 'A' or 'K', not {order!r}")
    if device not in (None, "cpu"):
        raise InputError(f"`device` must be 'cpu' here, not {device!r}; give weft.jit the device of the whole function")


def check_casting(given: DTypeLike, wanted: DTypeLike, casting: Any) -> None:
    if not np.can_cast(np.dtype(given), np.dtype(wanted), casting):
        raise TypeError(f"cannot cast {np.dtype(given)} to {np.dtype(wanted)} by the rule {casting!r}")
