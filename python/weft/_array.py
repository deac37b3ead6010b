"""The lazy array, and the applying of an operation to arrays.

Under `jit`, Python's numbers and long axes' lengths are left open, as a `Number`, so that one compile serves them all.
Where Python needs the value of one, the trace is given up, and made again with the arguments that it came from fixed.
"""

from __future__ import annotations

import contextvars
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._data import as_contiguous, type_name

Operand = Union["Array", ArrayLike]
Length = Union[int, "Array"]
Shape = Union["Array", int, Sequence[Length]]
Axis = int | Sequence[int] | None

# The origin of the lengths of arguments.
SHAPES = "<shapes>"
# By NumPy's names, for its own functions when they are given an Array, and for the methods.
FUNCTIONS: dict[str, Callable[..., Any]] = {}
# The names that the present trace has given out.
TRACE: contextvars.ContextVar[list[str] | None] = contextvars.ContextVar("trace", default=None)


def is_tracing() -> bool:
    return TRACE.get() is not None


class NeedsValue(BaseException):
    """It is no Exception, so that a traced function's own handlers leave it alone."""

    def __init__(self, origins: frozenset[str]) -> None:
        super().__init__("the value of a number that a function under weft.jit has left open is needed outside it")
        self.origins = origins


def _method(name: str) -> Callable[..., Array]:
    def method(self: Array, *args: Any, **keywords: Any) -> Array:
        result: Array = FUNCTIONS[name](self, *args, **keywords)
        return result

    method.__doc__ = f"As `weft.{name}`."
    return method


def _operator(name: str, is_reflected: bool = False) -> Callable[[Array, Any], Array]:
    def method(self: Array, other: Operand) -> Array:
        operands = (other, self) if is_reflected else (self, other)
        return _as_python_number(FUNCTIONS[name](*operands), operands)

    return method


def _as_python_number(result: Array, operands: Sequence[Any]) -> Array:
    if not all(isinstance(each, Number) or type(each) in (bool, int, float) for each in operands):
        return result
    origins = frozenset(origin for each in operands if isinstance(each, Number) for origin in each.origins)
    if any(isinstance(each, Number) and each.dtype == bool for each in operands):
        raise NeedsValue(origins)  # Python adds booleans as integers.
    return Number(result._node, origins, result._held)


class Array:
    """A description of values, which are computed by `jit` or by `eval`. It cannot be changed.

    It has NumPy's operators, indexing and common methods, and NumPy's functions take it too.
    """

    __slots__ = ("_held", "_node")

    def __init__(self, node: _core.Node, held: tuple[Any, ...] = ()) -> None:
        self._node = node
        self._held = held  # The NumPy arrays that it reads in place.

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._node.dtype)

    @property
    def ndim(self) -> int:
        return self._node.ndim

    @property
    def shape(self) -> tuple[Length, ...]:
        """A length that is not known until the run is an Array, which does for an int in shapes and arithmetic."""
        origins = frozenset([SHAPES])
        return tuple(each if isinstance(each, int) else Number(each, origins, self._held) for each in self._node.shape)

    @property
    def size(self) -> Length:
        count: Length = 1
        for length in self.shape:
            count = count * length
        return count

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

    def reshape(self, *shape: Any) -> Array:
        result: Array = FUNCTIONS["reshape"](self, shape[0] if len(shape) == 1 else shape)
        return result

    def transpose(self, *axes: Any) -> Array:
        result: Array = FUNCTIONS["transpose"](self, axes[0] if len(axes) == 1 else axes or None)
        return result

    def copy(self) -> Array:
        return self

    all, any, argmax, argmin = _method("all"), _method("any"), _method("argmax"), _method("argmin")
    argsort, astype, clip, conj = _method("argsort"), _method("astype"), _method("clip"), _method("conj")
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
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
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
        return _as_python_number(apply("negative", self), [self])

    def __pos__(self) -> Array:
        return self

    def __abs__(self) -> Array:
        return _as_python_number(apply("abs", self), [self])

    def __invert__(self) -> Array:
        return _as_python_number(apply("invert", self), [self])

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

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.eval(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if method != "__call__" or keywords:
            raise TypeError(f"numpy.{ufunc.__name__} takes a Weft array only in a plain call, with no `out` or `+=`")
        result = self.__array_function__(ufunc, (), inputs, {})
        return cast(result, result.dtype)  # Of Python's numbers, NumPy makes one of its own, which is not weak.

    def __array_function__(self, function: Any, types: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
        is_plain = getattr(function, "__module__", "numpy") in ("numpy", "numpy.fft", "numpy.linalg")
        if is_plain and function.__name__ in FUNCTIONS:
            return FUNCTIONS[function.__name__](*args, **keywords)
        for each in args:
            if isinstance(each, Number):
                raise NeedsValue(each.origins)
        raise TypeError(f"Weft has no counterpart of numpy.{function.__name__}")

    def __repr__(self) -> str:
        shape = ", ".join(str(length) if isinstance(length, int) else "?" for length in self.shape)
        return f"<weft.Array {self.dtype}[{shape}]>"


class Number(Array):
    """What stands for a Python number whose value is left open. `origins` are the arguments that it comes from."""

    __slots__ = ("origins",)

    def __init__(self, node: _core.Node, origins: frozenset[str], held: tuple[Any, ...] = ()) -> None:
        super().__init__(node, held)
        self.origins = origins

    def eval(self, device: str = "") -> NDArray[Any]:
        if is_tracing():
            raise NeedsValue(self.origins)
        return super().eval(device)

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
    if type(value) in (bool, int, float, complex):
        return Array(_core.apply("number", [value]))
    if isinstance(value, (list, tuple)) and any(isinstance(each, Array) for each in value):
        stacked: Array = FUNCTIONS["stack"](value)
        return stacked
    data = as_contiguous(value)
    return Array(_core.apply("data", [data]), (data,))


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


def apply_many(name: str, *arguments: Any) -> list[Array]:
    held: list[Any] = []
    nodes = _core.apply(name, _unwrap(arguments, held))
    return [Array(node, tuple(held)) for node in (nodes if isinstance(nodes, list) else [nodes])]


def apply(name: str, *arguments: Any) -> Array:
    return apply_many(name, *arguments)[0]


def combine(name: str, *operands: Operand) -> Array:
    """For an operation whose operands meet in one type."""
    arrays = [as_array(each) for each in operands]
    # An int takes the type of a narrower integer array only if it fits, which takes its value to tell.
    if any(not isinstance(each, Number) and each.dtype.kind in "iu" and each.dtype != np.int64 for each in arrays):
        for each in arrays:
            if isinstance(each, Number) and each.dtype.kind == "i" and is_tracing():
                raise NeedsValue(each.origins)
    return apply(name, *arrays)


def lengths_in(shape: Shape) -> list[Length]:
    lengths = list(shape) if isinstance(shape, Sequence) or np.ndim(shape) == 1 else [shape]  # type: ignore[arg-type]
    return [each if isinstance(each, Array) else operator.index(each) for each in lengths]


def axis_in(x: Array, axis: Any, added: int = 0) -> int:
    """Counted from 0, where the result has `added` axes more."""
    number = operator.index(axis)
    if not -(x.ndim + added) <= number < x.ndim + added:
        raise _core.InputError(f"there is no axis {number} in an array of {x.ndim + added} axes")
    return number % (x.ndim + added)


def cast(x: Operand, dtype: DTypeLike) -> Array:
    return apply("cast", as_array(x), type_name(dtype))


def like_numpy(namespace: dict[str, Any], names: Sequence[str]) -> None:
    """Has NumPy's functions of those names call the namespace's."""
    FUNCTIONS.update({name: namespace[name] for name in names})
