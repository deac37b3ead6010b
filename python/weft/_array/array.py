"""The stand-ins for arrays and numbers, and the applying of an operation to them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _core, _display
from .._data import DTYPES, as_plain_array, type_name
from .._progress import followed
from .._storage import Storage
from .._tracing import (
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
from .methods import FUNCTIONS, Methods

Operand = Union["Array", ArrayLike]
Length = Union[int, "Array"]
Shape = Union["Array", int, Sequence[Length]]
Limits = tuple[int, int]
LENGTHS = 0, 2**62

PYTHON_NUMBERS = (bool, int, float, complex)
# An array of constants up to this size is worked out without a compile, when Python needs its values.
MOST_INTERPRETED = 4096
UNKNOWN = "Python needs a value here that depends on the data or on a loop's index, and is not known until the run"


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


FUNCTIONS["<operator>"] = _operate


class Array(Methods):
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
        self._held = held  # In nested tuples: the NumPy arrays that it reads in place, and the steps of its loops.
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
        """A view of that storage. It is for Weft's own use."""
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
        """The memory that it shares with its views, under `jit`. It is for Weft's own use."""
        if self._storage is None:
            self._storage = Storage(self._value, self._born)
        return self._storage

    @property
    def is_scalar(self) -> bool:
        """Whether it is a number, which cannot be changed. An array with no axes has storage from the start."""
        return self._storage is None and self._value.ndim == 0

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of the elements."""
        return DTYPES[self._value.dtype]

    @property
    def ndim(self) -> int:
        """The number of axes."""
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
        """The number of elements."""
        return product_of(self.shape)

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> Length:
        """The bytes of all the elements."""
        return self.size * self.itemsize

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
        return followed("Computing an array", _core.evaluate)(self._node, "reference" if is_small else device)

    def conj(self) -> Array:
        """The complex conjugate."""
        return apply("conj", self) if self.dtype.kind == "c" else self

    def conjugate(self) -> Array:
        """The same as `conj`."""
        return self.conj()

    def item(self, *index: Length) -> Array:
        """One element, as a Python number."""
        element = self[index] if len(index) > 1 else self.flat[index[0]] if index else apply("reshape", self, [])
        return Number.of(cast(element, {"b": bool, "i": int, "u": int, "f": float, "c": complex}[self.dtype.kind]))

    def tolist(self) -> Any:
        """The elements, as nested lists of Python's numbers."""
        return self.item() if self.ndim == 0 else [each.tolist() for each in self]

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and hasattr(np.ndarray, name):
            raise cannot_compile(f"Weft has no counterpart of ndarray.{name}")
        raise AttributeError(f"an array has no attribute {name!r}")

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
        return f"<weft.Array {_display.type_of(self.dtype, self.shape)}>"

    def _repr_html_(self) -> str:
        """With its values only if they need no compile and no loop."""
        shown = _display.note("It is computed by eval() or numpy.asarray.")
        if is_small_constant(self) and not _has_loops(self._held):
            try:
                shown = _display.values(_core.evaluate(self._node, "reference"))
            except _core.Error as error:
                shown = _display.note(f"It cannot be computed: {error}")
        return _display.card("weft.Array", _display.type_of(self.dtype, self.shape) + ", lazy", {}, shown)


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


def _has_loops(held: tuple[Any, ...]) -> bool:
    pending, seen = [held], set()
    while pending:
        if id(each := pending.pop()) not in seen and isinstance(each, tuple):
            seen.add(id(each))
            pending += each
        elif callable(each):
            return True
    return False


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
    if held is not None:
        held.append(value)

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


def product_of(lengths: Sequence[Length]) -> Length:
    """The number of elements in a shape. It needs no guard, as that of an array always fits in 64 bits."""
    count: Length = math.prod(each for each in lengths if isinstance(each, int))
    for length in lengths:
        if isinstance(length, Array):
            count = length if is_constant(count, 1) else Number.of(apply("multiply", count, length), LENGTHS)
    return count


def is_small_constant(x: Array) -> bool:
    origin = _core.origin_of(x._node)
    return origin is not None and not origin[0] and origin[1] <= MOST_INTERPRETED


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


def cast(x: Operand, dtype: DTypeLike) -> Array:
    return apply("cast", as_array(x), type_name(dtype))
