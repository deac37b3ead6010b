"""An array's methods and operators, each of which passes its work to one of NumPy's functions on stand-ins."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._tracing import is_tracing

if TYPE_CHECKING:
    from .array import Array, Operand

# By NumPy's names, such as "sum" and "linalg.norm". _numpy/registry.py fills it.
FUNCTIONS: dict[str, Callable[..., Any]] = {}


def _method(name: str) -> Callable[..., Array]:
    def method(self: Array, *args: Any, **keywords: Any) -> Array:
        result: Array = FUNCTIONS[name](self, *args, **keywords)
        return result

    method.__doc__ = f"As `numpy.ndarray.{name.strip('<>')}`."
    return method


def _part(name: str, whole: Any) -> property:
    """An attribute that is a view, and can be assigned."""

    def assign(self: Array, value: Operand) -> None:
        FUNCTIONS[name](self)[whole] = value

    return property(_method(name), assign)


def _operate(name: str, *operands: Any) -> Array:
    result: Array = FUNCTIONS["<operator>"](name, *operands)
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


class Methods:
    __slots__ = ()

    T = property(_method("transpose"))
    mT = property(lambda self: self.swapaxes(-1, -2), doc="With the last two axes exchanged.")
    real, imag, flat = _part("real", ...), _part("imag", ...), _part("<flat>", slice(None))

    def reshape(self, *shape: Any, **keywords: Any) -> Array:
        """The same elements in another shape, which is given as a tuple or as several lengths."""
        result: Array = FUNCTIONS["reshape"](self, shape[0] if len(shape) == 1 else shape, **keywords)
        return result

    def transpose(self, *axes: Any) -> Array:
        """With the axes in that order, or reversed."""
        result: Array = FUNCTIONS["transpose"](self, axes[0] if len(axes) == 1 else axes or None)
        return result

    def nonzero(self) -> tuple[Array, ...]:
        """For each axis, the indices of the elements that are not zero."""
        result: tuple[Array, ...] = FUNCTIONS["nonzero"](self)
        return result

    def copy(self: Any, order: str = "C") -> Array:
        """The same values, which a change of this array does not reach."""
        result: Array = FUNCTIONS["copy"](self, order) if not self.is_scalar else self
        return result

    def __copy__(self) -> Array:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Array:
        return self.copy("K")

    def flatten(self, order: str = "C") -> Array:
        """A copy with one axis."""
        return (self.copy() if order in "CF" else self).ravel(order).copy()

    def fill(self, value: Operand) -> None:
        """Sets every element to the value."""
        self[...] = value

    def sort(self, *args: Any, **keywords: Any) -> None:
        """Sorts it in place."""
        self[...] = FUNCTIONS["sort"](self, *args, **keywords)

    def partition(self, *args: Any, **keywords: Any) -> None:
        """As `numpy.partition`, in place."""
        self[...] = FUNCTIONS["partition"](self, *args, **keywords)

    def compress(self, condition: Operand, axis: int | None = None) -> Array:
        """The slices along the axis for which the condition is true."""
        result: Array = FUNCTIONS["compress"](condition, self, axis)
        return result

    all, any, argmax, argmin = _method("all"), _method("any"), _method("argmax"), _method("argmin")
    argsort, astype, clip = _method("argsort"), _method("astype"), _method("clip")
    cumsum, dot, max, mean, min = _method("cumsum"), _method("dot"), _method("max"), _method("mean"), _method("min")
    prod, round, squeeze = _method("prod"), _method("round"), _method("squeeze")
    std, sum = _method("std"), _method("sum")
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

    def __eq__(self: Any, other: object) -> Array:  # type: ignore[override]
        return _operator("equal")(self, other)

    def __ne__(self: Any, other: object) -> Array:  # type: ignore[override]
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
        return _operate("floor_divide", self, other), _operate("remainder", self, other)

    def __rdivmod__(self, other: Operand) -> tuple[Array, Array]:
        return _operate("floor_divide", other, self), _operate("remainder", other, self)

    def __getitem__(self, key: Any) -> Array:
        result: Array = FUNCTIONS["__getitem__"](self, key)
        return result

    def __setitem__(self, key: Any, value: Any) -> None:
        FUNCTIONS["__setitem__"](self, key, value)
