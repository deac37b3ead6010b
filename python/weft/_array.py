"""The stand-in for an array, and the applying of an operation to such arrays.

Under `jit`, Python's numbers and long axes' lengths are left open, as a `Number`, so that one compile serves them all.
Where Python needs the value of one, the trace is given up, and made again with the variables that it came from fixed.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._data import DTYPES, as_plain_array, type_name
from ._storage import Storage
from ._tracing import (
    TRACE,
    NeedsValue,
    Tracing,
    caller,
    cannot_compile,
    current,
    decide,
    guard,
    holds_now,
    is_tracing,
    variables_of,
)

Operand = Union["Array", ArrayLike]
Length = Union[int, "Array"]
Shape = Union["Array", int, Sequence[Length]]
Axis = int | Sequence[int] | None
Limits = tuple[int, int]
LENGTHS = 0, 2**62

# By NumPy's names, such as "sum" and "linalg.norm". _numpy/registry.py fills it.
FUNCTIONS: dict[str, Callable[..., Any]] = {}
PYTHON_NUMBERS = (bool, int, float, complex)
# An array of constants up to this size is worked out without a compile, when Python needs its values.
MOST_INTERPRETED = 4096
UNKNOWN = "Python needs a value here that depends on the data or on a loop's index, and is not known until the run"


def _method(name: str) -> Callable[..., Array]:
    def method(self: Array, *args: Any, **keywords: Any) -> Array:
        result: Array = FUNCTIONS[name](self, *args, **keywords)
        return result

    method.__doc__ = f"As `weft.{name}`."
    return method


def _part(name: str, whole: Any) -> property:
    """An attribute that is a view, and can be assigned."""

    def assign(self: Array, value: Operand) -> None:
        FUNCTIONS[name](self)[whole] = value

    return property(_method(name), assign)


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


def _in_place(name: str) -> Callable[[Array, Any], Array]:
    def method(self: Array, other: Operand) -> Array:
        if self.is_scalar or not is_tracing():
            return NotImplemented
        result: Array = FUNCTIONS["<in place>"](self, FUNCTIONS[name](self, other))
        return result

    return method


class Array:
    """A description of values, which are computed by `jit` or by `eval`. Only under `jit` can it be changed.

    It has NumPy's operators, indexing and methods, and NumPy's functions take it too.
    """

    __slots__ = (
        "_base", "_born", "_held", "_is_row_major", "_is_writable", "_lenses", "_places", "_region", "_storage",
        "_value",
    )  # fmt: skip
    # Above that of NumPy's subclasses, so that their operators leave a Weft array to its own.
    __array_priority__ = 1000

    def __init__(self, node: _core.Node, held: tuple[Any, ...] = ()) -> None:
        tracing = TRACE.get()
        self._value = node  # What it held when it was last read.
        self._held = held  # The NumPy arrays that it reads in place.
        self._born = 0 if tracing is None else tracing.clock
        self._storage: Storage | None = None  # Most arrays are never changed or viewed, and never get one.
        self._base = node  # What the storage held then.
        self._region: object = None  # Where that was.
        self._lenses: tuple[Callable[[Array], Array], ...] = ()  # See _windows.py.
        self._is_writable = True
        self._is_row_major = True  # Whether NumPy surely has the storage contiguous, in that order.
        self._places: tuple[_core.Node, Array] | None = None  # A value, and where it is not zero.

    @staticmethod
    def viewing(storage: Storage, lenses: tuple[Callable[[Array], Array], ...]) -> Array:
        view = Array(storage.value)
        view._storage, view._lenses = storage, lenses
        view._look_at(storage.value)
        return view

    def _look_at(self, base: _core.Node) -> None:
        seen = Array(base)
        for lens in self._lenses:
            seen = lens(seen)
        self._base, self._value = base, seen._value
        self._region = current().regions[-1] if self._lenses else None

    @property
    def _node(self) -> _core.Node:
        """What it holds now."""
        if self._storage is not None:
            base = self._storage.read()
            # A view is read in the region that needs it, since in another it may not be valid.
            if base is not self._base or (self._lenses and self._region is not current().regions[-1]):
                self._look_at(base)
        return self._value

    @property
    def storage(self) -> Storage:
        if self._storage is None:
            self._storage = Storage(self._value, self._born)
        return self._storage

    @property
    def is_scalar(self) -> bool:
        """Whether it is a number, which cannot be changed. An array with no axes has storage from the start."""
        return self._storage is None and self._value.ndim == 0

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._value.dtype]

    @property
    def ndim(self) -> int:
        return self._value.ndim

    @property
    def shape(self) -> tuple[Length, ...]:
        """A length that is not known until the run is an Array, which does for an int in shapes and arithmetic."""
        return tuple(each if isinstance(each, int) else Number(each, self._held, LENGTHS) for each in self._value.shape)

    @shape.setter
    def shape(self, shape: Shape) -> None:
        FUNCTIONS["<set shape>"](self, shape)

    @property
    def size(self) -> Length:
        return product_of(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> Length:
        return self.size * self.itemsize

    T = property(_method("transpose"))
    mT = property(lambda self: self.swapaxes(-1, -2))
    real, imag, flat = _part("real", ...), _part("imag", ...), _part("<flat>", slice(None))

    def is_known(self) -> bool:
        """Whether it is made of constants and open variables alone, so that Python can have its values."""
        return _core.origin_of(self._node) is not None

    def eval(self, device: str = "") -> NDArray[Any]:
        """Computes an array that was made outside `jit`, from what its NumPy arrays hold now."""
        origin = _core.origin_of(self._node)
        if origin is None:
            raise cannot_compile(UNKNOWN)
        if origin[0]:
            raise NeedsValue(origin[0])
        is_small = is_tracing() and origin[1] <= MOST_INTERPRETED
        return _core.evaluate(self._node, "reference" if is_small else device)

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
        return apply("conj", self) if self.dtype.kind == "c" else self

    def conjugate(self) -> Array:
        return self.conj()

    def copy(self, order: str = "C") -> Array:
        result: Array = FUNCTIONS["copy"](self, order) if not self.is_scalar else self
        return result

    def __copy__(self) -> Array:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Array:
        return self.copy("K")

    def flatten(self, order: str = "C") -> Array:
        return self.copy().ravel(order).copy() if order in "CF" else self.ravel(order).copy()

    def fill(self, value: Operand) -> None:
        self[...] = value

    def sort(self, *args: Any, **keywords: Any) -> None:
        self[...] = FUNCTIONS["sort"](self, *args, **keywords)

    def partition(self, *args: Any, **keywords: Any) -> None:
        self[...] = FUNCTIONS["partition"](self, *args, **keywords)

    def compress(self, condition: Operand, axis: int | None = None) -> Array:
        result: Array = FUNCTIONS["compress"](condition, self, axis)
        return result

    def item(self, *index: Length) -> Array:
        """One element, as a Python number."""
        element = self[index] if len(index) > 1 else self.flat[index[0]] if index else apply("reshape", self, [])
        return Number.of(cast(element, {"b": bool, "i": int, "u": int, "f": float, "c": complex}[self.dtype.kind]))

    def tolist(self) -> Any:
        return self.item() if self.ndim == 0 else [each.tolist() for each in self]

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and hasattr(np.ndarray, name):
            raise cannot_compile(f"Weft has no counterpart of ndarray.{name}")
        raise AttributeError(f"an array has no attribute {name!r}")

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
    cumprod, diagonal, ravel, repeat = _method("cumprod"), _method("diagonal"), _method("ravel"), _method("repeat")
    argpartition, put, searchsorted = _method("argpartition"), _method("put"), _method("searchsorted")
    trace = _method("trace")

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
    __iadd__, __isub__, __imul__ = _in_place("add"), _in_place("subtract"), _in_place("multiply")
    __itruediv__, __ifloordiv__, __imod__ = _in_place("divide"), _in_place("floor_divide"), _in_place("remainder")
    __iand__, __ior__, __ixor__ = _in_place("bitwise_and"), _in_place("bitwise_or"), _in_place("bitwise_xor")
    __ilshift__, __irshift__ = _in_place("left_shift"), _in_place("right_shift")
    __ipow__, __imatmul__ = _in_place("**"), _in_place("matmul")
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

    def __setitem__(self, key: Any, value: Any) -> None:
        FUNCTIONS["__setitem__"](self, key, value)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("an array with no axes has no length")
        return operator.index(self.shape[0])

    def __iter__(self) -> Iterator[Array]:
        return (self[k] for k in range(len(self)))

    def _known(self) -> Any:
        return self.eval().item()

    def __bool__(self) -> bool:
        answer = truth(self)
        return answer if isinstance(answer, bool) else bool(answer.eval())

    def __int__(self) -> int:
        return int(self._known())

    def __index__(self) -> int:
        return operator.index(self._known())

    def __float__(self) -> float:
        return float(self._known())

    def __complex__(self) -> complex:
        return complex(self._known())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.eval(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return FUNCTIONS["<call>"](ufunc if method == "__call__" else getattr(ufunc, method), inputs, keywords)

    def __array_function__(self, function: Any, types: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
        return FUNCTIONS["<call>"](function, args, keywords)

    def __repr__(self) -> str:
        shape = ", ".join(str(length) if isinstance(length, int) else "?" for length in self.shape)
        return f"<weft.Array {self.dtype}[{shape}]>"


class Number(Array):
    """What stands for a Python number whose value is left open. Its operators are Python's, not NumPy's."""

    __slots__ = ("limits",)

    def __init__(self, node: _core.Node, held: tuple[Any, ...] = (), limits: Limits | None = None) -> None:
        super().__init__(node, held)
        self.limits = limits  # For an int, the least and the most that it can be, if those are known.

    @staticmethod
    def of(array: Array, limits: Limits | None = None) -> Number:
        weak = apply("weaken", array)
        return Number(weak._node, weak._held, limits)

    def __pos__(self) -> Array:
        return self + 0 if self.dtype == bool else self

    def conjugate(self) -> Array:
        return Number.of(apply("conj", +self))

    def __getattr__(self, name: str) -> Any:
        """The methods of int and float, such as `bit_length` and `is_integer`."""
        if name.startswith("_") or not any(hasattr(each, name) for each in PYTHON_NUMBERS):
            raise AttributeError(f"a number has no attribute {name!r}")
        return getattr(self._known(), name)

    def __str__(self) -> str:
        return str(self._known())

    def __floor__(self) -> int:
        return math.floor(self._known())  # type: ignore[no-any-return]

    def __ceil__(self) -> int:
        return math.ceil(self._known())  # type: ignore[no-any-return]

    def __trunc__(self) -> int:
        return int(self)

    def __hash__(self) -> int:
        return hash(self._known())

    def __format__(self, form: str) -> str:
        return format(self._known(), form)

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._known(), digits)


def as_array(value: Operand) -> Array:
    """A Python number stays weak: it takes the type of the array that it meets."""
    if isinstance(value, Array):
        return value
    if type(value) is int and not -(2**63) <= value < 2**64:
        raise _core.InputError(f"the integer {value} is too large for an array; make it a float")
    if type(value) in PYTHON_NUMBERS:
        return Array(_core.apply("number", [value]))
    if is_stand_in(value):
        made: Array = value.as_array()  # type: ignore[union-attr]
        return made
    if isinstance(value, (list, tuple)) and holds_arrays(value):
        if hasattr(value[0], "is_whole_list"):
            return as_array(value[0])
        stacked: Array = FUNCTIONS["stack"](value)
        return stacked
    data = as_plain_array(value)
    if (tracing := TRACE.get()) is not None:
        data = data.copy()
        tracing.constants.append(data)
    return Array(_core.apply("data", [data]), (data,))


def is_stand_in(value: Any) -> bool:
    """An Array, or one of the evaluator's sequences that can become one."""
    return isinstance(value, Array) or hasattr(type(value), "as_array")


def holds_arrays(value: Any) -> bool:
    return any(map(holds_arrays, value)) if isinstance(value, (list, tuple)) else is_stand_in(value)


def strong(value: Operand) -> Array:
    """As `numpy.asarray`: a Python number gets its default type, and keeps it whatever it meets."""
    array = as_array(value)
    return cast(array, array.dtype) if array._value.is_weak or isinstance(array, Number) else array


def unwrapped(value: Any, held: list[Any] | None = None) -> Any:
    """With nodes in place of arrays, as the extension takes it. `held` gets what they read in place."""
    if isinstance(value, Array):
        if value._held and held is not None:
            held.append(value._held)
        return value._node
    if isinstance(value, (list, tuple)):
        return [each if type(each) in (int, str) else unwrapped(each, held) for each in value]
    if isinstance(value, np.integer):
        return int(value)
    if not callable(value):
        return value

    def wrap(node: Any) -> Any:
        return [Array(each) for each in node] if isinstance(node, list) else Array(node)

    def step(*nodes: Any) -> Any:
        tracing = TRACE.get() or Tracing()
        tracing.callback_depth += 1
        try:
            return unwrapped(value(*map(wrap, nodes)), held)
        finally:
            tracing.callback_depth -= 1

    return step


def apply_many(name: str, *arguments: Any) -> list[Array]:
    held: list[Any] = []
    made = _core.apply(name, unwrapped(arguments, held), *caller())
    nodes = made if isinstance(made, list) else [made]
    if (tracing := TRACE.get()) is not None:
        tracing.add_steps(nodes)
        tracing.constants += held
        held = []
    return [Array(node, tuple(held)) for node in nodes]


def apply(name: str, *arguments: Any) -> Array:
    return apply_many(name, *arguments)[0]


def need_values(*operands: Any) -> NoReturn:
    """Gives up the trace for one in which the Numbers among these are Python's own."""
    variables = [name for each in operands if isinstance(each, Array) for name in variables_of(each._node)]
    if not variables or not is_tracing():
        raise cannot_compile(UNKNOWN)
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


def is_constant(length: Length, value: int) -> bool:
    return isinstance(length, int) and length == value


def surely_equal(a: Length, b: Length) -> bool:
    if isinstance(a, int) or isinstance(b, int):
        return isinstance(a, int) and is_constant(b, a)
    return _core.surely_equal(a._node, b._node)


def least_of(a: Length, b: Length) -> Length:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    return a if surely_equal(a, b) else Number.of(apply("minimum", a, b))


def fits_int64(number: int) -> bool:
    return -(2**63) <= number < 2**63


def product_of(lengths: Sequence[Length]) -> Length:
    """The number of elements in a shape. It needs no guard, as that of an array always fits in 64 bits."""
    count: Length = math.prod(each for each in lengths if isinstance(each, int))
    for length in lengths:
        if isinstance(length, Array):
            count = length if is_constant(count, 1) else Number.of(apply("multiply", count, length), LENGTHS)
    return count


def listed(value: Any) -> list[Any]:
    """For an argument that is one number or a sequence of them."""
    return list(value) if isinstance(value, Sequence) or getattr(value, "ndim", 0) == 1 else [value]


def is_small_constant(x: Array) -> bool:
    origin = _core.origin_of(x._node)
    return origin is not None and not origin[0] and origin[1] <= MOST_INTERPRETED


def settled(number: Any) -> Any:
    """The int that an array of constants holds, such as an element of `np.array([2, 3])`. Others stay as they are."""
    is_whole = type(number) is Array and number.dtype.kind in "iu" and number.ndim == 0
    return int(number) if is_whole and is_small_constant(number) else number


def truth(x: Array) -> bool | Array:
    """As `bool`, but gives a condition without axes where only the run can tell."""
    if x.ndim > 0:
        message = "ValueError: the truth value of an array with {} elements is ambiguous; use any() or all()"
        x = apply(
            "take", apply("ravel", apply("require", x, apply("equal", x.size, 1), message, [x.size])), 0, 0, "zero"
        )
    condition = cast(x, bool)
    answer = decide(condition._node, "a condition holds")
    if answer is None and is_small_constant(condition):
        return bool(condition.eval())
    return condition if answer is None else answer


def lengths_in(shape: Shape) -> list[Length]:
    lengths: list[Length] = [
        settled(each) if isinstance(each, Array) else operator.index(each) for each in listed(shape)
    ]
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
