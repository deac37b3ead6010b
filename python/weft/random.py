"""Random numbers. An element depends only on the seed and its place, never on the device or the threads."""

import numpy as np
from numpy.typing import DTypeLike

from ._array import Array, Operand, Shape, apply, as_array, lengths_in
from ._data import type_name

__all__ = ["normal", "uniform"]


def uniform(shape: Shape, seed: Operand, dtype: DTypeLike = np.float64) -> Array:
    """Uniform in [0, 1)."""
    return apply("random_uniform", lengths_in(shape), as_array(seed), type_name(dtype))


def normal(shape: Shape, seed: Operand, dtype: DTypeLike = np.float64) -> Array:
    """Normal, with mean 0 and variance 1. It uses the same bits as `uniform`, so give the two different seeds."""
    return apply("random_normal", lengths_in(shape), as_array(seed), type_name(dtype))
