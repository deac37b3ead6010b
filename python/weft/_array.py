"""The lazy array, and the applying of an operation to arrays.

Under `jit`, Python's numbers and long axes' lengths are left open, as a `Number`, so that one compile serves them all.
Where Python needs the value of one, the trace is given up, and made again with the variables that it came from fixed.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._data import as_plain_array, type_name
from ._guards import NeedsValue, guard, holds_now, is_tracing, variables_of

Operand = Union["Array", ArrayLike]
Length = Union[int, "Array"]
Shape = Union["Array", int, Sequence[Length]]
Axis = int | Sequence[int] | None

# By NumPy's names, for its own functions when they are given an Array, and for the methods.
FUNCTIONS: dict[str, Callable[..., Any]] = {}
PYTHON_NUMBERS = (bool, int, float, complex)


def _method(name: str) -> Callable[..., Array]:
    def method(self: Array, *args: Any, **keywords: Any) -> Array:
        result: Array = FUNCTIONS[name](self, *args, **keywords)
        return result

    method.__doc__ = f"As `weft.{name}`."
    return method


def _operate(name: str, *operands: Any) -> Array:
    """One of Python's operators, by its ufunc's name."""
    result: Array
    if all(isinstance(each, Number) or type(each) in PYTHON_NUMBERS for each in operands):
        result = FUNCTIONS["<python operator>"]("power" if name == "**" else name, operands)
    elif not any(isinstance(each, (np.ndarray, np.generic)) or type(each) is Array for each in operands):
        need_values(*operands)  # Python has its own meaning for a number beside a list, a string or a Fraction.
    else:
        result = FUNCTIONS[name](*operands)
    return result


def _operator(name: str, is_reflected: bool = False) -> Callable[[Array, Any], Array]:
    def method(self: Array, other: Operand) -> Array:
        return _operate(name, other, self) if is_reflected else _operate(name, self, other)

    return method


class Array:
    """A description of values, which are computed by `jit` or by `eval`. It cannot be changed.

    It has NumPy's operators, indexing and common methods, and NumPy's functions take it too.
    """

    __slots__ = ("_held", "_node", "_places")
    # Above that of NumPy's subclasses, so that their operators leave a Weft array to its own.
    __array_priority__ = 1000

    def __init__(self, node: _core.Node, held: tuple[Any, ...] = ()) -> None:
        self._node = node
        self._held = held  # The NumPy arrays that it reads in place.
        self._places: Array | None = None  # Of its elements that are not zero, once they have been asked for.

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._node.dtype)

    @property
    def ndim(self) -> int:
        return self._node.ndim

    @property
    def shape(self) -> tuple[Length, ...]:
        """A length that is not known until the run is an Array, which does for an int in shapes and arithmetic."""
        return tuple(each if isinstance(each, int) else Number(each, self._held) for each in self._node.shape)

    @property
    def size(self) -> Length:
        return product_of(self.shape)

    T = property(_method("transpose"))
    real = property(_method("real"))
    imag = property(_method("imag"))

    def eval(self, device: str = "") -> NDArray[Any]:
        """Computes an array that was made outside `jit`, from what its NumPy arrays hold now."""
        try:
            return _core.evaluate(self._node, device)
        except _core.InputError as error:
            if str(error).startswith(("eval cannot give a value", "no input has the extent")):
                raise TypeError("an argument has no values while weft.jit traces; use Weft's functions on it") from None
            raise

    def reshape(self, *shape: Any, **keywords: Any) -> Array:
        result: Array = FUNCTIONS["reshape"](self, shape[0] if len(shape) == 1 else shape, **keywords)
        return result

    def transpose(self, *axes: Any) -> Array:
        result: Array = FUNCTIONS["transpose"](self, axes[0] if len(axes) == 1 else axes or None)
        return result

    def nonzero(self) -> tuple[Array, ...]:
        result: tuple[Array, ...] = FUNCTIONS["nonzero"](self)
        return result

    def conj(self) -> Array:
        # Unlike the ufunc, the method keeps booleans as they are.
        return self if self.dtype == bool else apply("conj", self)

    def conjugate(self) -> Array:
        return self.conj()

    def copy(self, order: str = "C") -> Array:
        return self

    def __deepcopy__(self, memo: Any) -> Array:
        return self

    all, any, argmax, argmin = _method("all"), _method("any"), _method("argmax"), _method("argmin")
    argsort, astype, clip = _method("argsort"), _method("astype"), _method("clip")
    cumsum, dot, max, mean, min = _method("cumsum"), _method("dot"), _method("max"), _method("mean"), _method("min")
    prod, round, squeeze, std, sum = (
        _method("prod"),
        _method("round"),
        _method("squeeze"),
        _method("std"),
        _method("sum"),
    )
    swapaxes, take, var = _method("swapaxes"), _method("take"), _method("var")
    flatten = ravel = _method("ravel")

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", True)
    __pow__, __rpow__ = _operator("**"), _operator("**", True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", True)
    __and__, __rand__ = _operator("bitwise_and"), _operator("bitwise_and", True)
    __or__, __ror__ = _operator("bitwise_or"), _operator("bitwise_or", True)
    __xor__, __rxor__ = _operator("bitwise_xor"), _operator("bitwise_xor", True)
    __lshift__, __rlshift__ = _operator("left_shift"), _operator("left_shift", True)
    __rshift__, __rrshift__ = _operator("right_shift"), _operator("right_shift", True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")

    def __eq__(self, other: object) -> Array:  # type: ignore[override]
        return _operator("equal")(self, other)

    def __ne__(self, other: object) -> Array:  # type: ignore[override]
        return _operator("not_equal")(self, other)

    def __neg__(self) -> Array:
        return _operate("negative", self)

    def __pos__(self) -> Array:
        return _operate("positive", self)

    def __abs__(self) -> Array:
        return _operate("abs", self)

    def __invert__(self) -> Array:
        return _operate("invert", self)

    def __divmod__(self, other: Operand) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Operand) -> tuple[Array, Array]:
        return _operate("floor_divide", other, self), _operate("remainder", other, self)

    def __getitem__(self, key: Any) -> Array:
        result: Array = FUNCTIONS["__getitem__"](self, key)
        return result

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError("a Weft array cannot be changed; make a new one with where, concatenate or scatter_add")

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("an array with no axes has no length")
        return operator.index(self.shape[0])

    def __iter__(self) -> Iterator[Array]:
        return (self[k] for k in range(len(self)))

    def _value(self) -> Any:
        return self.eval().item()

    def __bool__(self) -> bool:
        return bool(self._value())

    def __int__(self) -> int:
        return int(self._value())

    def __index__(self) -> int:
        return operator.index(self._value())

    def __float__(self) -> float:
        return float(self._value())

    def __complex__(self) -> complex:
        return complex(self._value())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.eval(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if method != "__call__" or "out" in keywords:
            if not any(type(each) is Array for each in inputs):
                need_values(*inputs)
            raise TypeError(f"numpy.{ufunc.__name__} takes a Weft array only in a plain call, with no `out` or `+=`")
        return self.__array_function__(ufunc, (), inputs, keywords)

    def __array_function__(self, function: Any, types: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
        is_plain = getattr(function, "__module__", "numpy") in ("numpy", "numpy.fft", "numpy.linalg")
        if not is_plain or function.__name__ not in FUNCTIONS:
            if isinstance(self, Number) and variables_of(self._node):
                need_values(self)
            raise TypeError(f"Weft has no counterpart of numpy.{function.__name__}")
        result = FUNCTIONS[function.__name__](*args, **keywords)
        if function.__name__ in ("shape", "ndim", "size", "real", "imag"):
            return result
        # Of Python's numbers, NumPy makes one of its own, which is not weak.
        return tuple(map(strong, result)) if isinstance(result, tuple) else strong(result)

    def __repr__(self) -> str:
        shape = ", ".join(str(length) if isinstance(length, int) else "?" for length in self.shape)
        return f"<weft.Array {self.dtype}[{shape}]>"


class Number(Array):
    """What stands for a Python number whose value is left open. Its operators are Python's, not NumPy's."""

    __slots__ = ()

    @staticmethod
    def of(array: Array) -> Number:
        weak = apply("weaken", array)
        return Number(weak._node, weak._held)

    def eval(self, device: str = "") -> NDArray[Any]:
        if is_tracing():
            need_values(self)
        return super().eval(device)

    def __pos__(self) -> Array:
        return self + 0 if self.dtype == bool else self

    def conjugate(self) -> Array:
        return Number.of(apply("conj", +self))

    def __getattr__(self, name: str) -> Any:
        """The methods of int and float, such as `bit_length` and `is_integer`."""
        if name.startswith("_") or not any(hasattr(each, name) for each in PYTHON_NUMBERS):
            raise AttributeError(f"a number has no attribute {name!r}")
        return getattr(self._value(), name)

    def __str__(self) -> str:
        return str(self._value())

    def __floor__(self) -> int:
        return math.floor(self._value())  # type: ignore[no-any-return]

    def __ceil__(self) -> int:
        return math.ceil(self._value())  # type: ignore[no-any-return]

    def __trunc__(self) -> int:
        return int(self)

    def __hash__(self) -> int:
        return hash(self._value())

    def __format__(self, form: str) -> str:
        return format(self._value(), form)

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._value(), digits)


def as_array(value: Operand) -> Array:
    """A Python number stays weak: it takes the type of the array that it meets."""
    if isinstance(value, Array):
        return value
    if type(value) is int and not -(2**63) <= value < 2**64:
        raise _core.InputError(f"the integer {value} is too large for an array; make it a float")
    if type(value) in PYTHON_NUMBERS:
        return Array(_core.apply("number", [value]))
    if isinstance(value, (list, tuple)) and holds_arrays(value):
        stacked: Array = FUNCTIONS["stack"](value)
        return stacked
    data = as_plain_array(value)
    return Array(_core.apply("data", [data]), (data,))


def holds_arrays(value: Any) -> bool:
    return any(map(holds_arrays, value)) if isinstance(value, (list, tuple)) else isinstance(value, Array)


def strong(value: Operand) -> Array:
    """As `numpy.asarray`: a Python number gets its default type, and keeps it whatever it meets."""
    array = as_array(value)
    return cast(array, array.dtype) if array._node.is_weak or isinstance(array, Number) else array


def _unwrap(value: Any, held: list[Any]) -> Any:
    if isinstance(value, Array):
        if value._held:
            held.append(value._held)
        return value._node
    if isinstance(value, (list, tuple)):
        return [_unwrap(each, held) for each in value]
    if isinstance(value, np.integer):
        return int(value)
    if not callable(value):
        return value

    def wrap(node: Any) -> Any:
        return [Array(each) for each in node] if isinstance(node, list) else Array(node)

    return lambda *nodes: _unwrap(value(*map(wrap, nodes)), held)


def caller() -> tuple[str, int]:
    """The file and the line of the innermost call that is not Weft's or NumPy's own."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("weft", "numpy"):
        frame = frame.f_back
    return frame.f_code.co_filename.encode(errors="replace").decode(), frame.f_lineno


def apply_many(name: str, *arguments: Any) -> list[Array]:
    held: list[Any] = []
    nodes = _core.apply(name, _unwrap(arguments, held), *caller())
    return [Array(node, tuple(held)) for node in (nodes if isinstance(nodes, list) else [nodes])]


def apply(name: str, *arguments: Any) -> Array:
    return apply_many(name, *arguments)[0]


def need_values(*operands: Any) -> NoReturn:
    """Gives up the trace for one in which the Numbers among these are Python's own."""
    variables = [name for each in operands if isinstance(each, Array) for name in variables_of(each._node)]
    if not variables or not is_tracing():
        raise TypeError("Python needs a length that depends on the data, and is not known until the run")
    raise NeedsValue(variables)


def assume(value: Array, condition: Array, message: str) -> Array:
    """A value that is right only under a condition on open numbers.

    If the condition fails now, their values are needed. If it depends on the data, the run checks it.
    """
    holds = holds_now(condition._node)
    if holds is None:
        return apply("require", value, condition, message, [])
    if not holds:
        variables = variables_of(condition._node)
        raise NeedsValue(variables) if variables else _core.InputError(message)
    guard(condition._node, message)
    return value


def unfused(product: Array) -> Array:
    """The same floats, rounded before any sum that they go into: the operation between them prevents a fused one."""
    return apply("copysign", product, product)


def fits_int64(number: int) -> bool:
    return -(2**63) <= number < 2**63


def product_of(lengths: Sequence[Length]) -> Length:
    """The number of elements in a shape. It needs no guard, as that of an array always fits in 64 bits."""
    count: Length = math.prod(each for each in lengths if isinstance(each, int))
    for length in lengths:
        if isinstance(length, Array):
            count = length if isinstance(count, int) and count == 1 else Number.of(apply("multiply", count, length))
    return count


def listed(value: Any) -> list[Any]:
    """For an argument that is one number or a sequence of them."""
    return list(value) if isinstance(value, Sequence) or getattr(value, "ndim", 0) == 1 else [value]


def lengths_in(shape: Shape) -> list[Length]:
    lengths: list[Length] = [each if isinstance(each, Array) else operator.index(each) for each in listed(shape)]
    if not all(isinstance(each, Array) or fits_int64(each) for each in lengths):
        raise _core.InputError(f"the shape {lengths} is too large")
    return lengths


def axis_in(x: Array, axis: Any, added: int = 0) -> int:
    """Counted from 0, where the result has `added` axes more."""
    number = operator.index(axis)
    if not -(x.ndim + added) <= number < x.ndim + added:
        raise _core.InputError(f"there is no axis {number} in an array of {x.ndim + added} axes")
    return number % (x.ndim + added)


def axes_in(x: Array, axis: Axis, added: int = 0) -> list[int]:
    """As `axis_in`, for one axis or several different ones. None stands for all."""
    if axis is None:
        return list(range(x.ndim))
    axes = [axis_in(x, each, added) for each in listed(axis)]
    if len(set(axes)) < len(axes):
        raise _core.InputError(f"an axis is named twice in {axes}")
    return axes


def cast(x: Operand, dtype: DTypeLike) -> Array:
    return apply("cast", as_array(x), type_name(dtype))


def like_numpy(namespace: dict[str, Any], names: Sequence[str]) -> None:
    """Has NumPy's functions of those names call the namespace's."""
    FUNCTIONS.update({name: namespace[name] for name in names})
