"""What the run tells Python: results, printed lines and errors.

Each is a value of the trace with arrays in it, which is made again from what those arrays turn out to hold.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from threading import get_ident
from typing import Any

import numpy as np

from .. import _core
from .._array import Array, Number, apply, cast, product_of
from .._errors import translated, with_location
from .._tracing import Location, caller, cannot_compile, current
from .forms import When, contents_if
from .iteration import Loop
from .sequences import Range, Rows, rows_in
from .state import Absent, Choice, instance_with, is_instance

# Makes a value from the arrays' values, and from what the call has read from outside.
Recipe = Callable[[Sequence[Any], Sequence[Any]], Any]
MARK = "weft report "
PRINTED = "printed: "  # A server sends lines among the warnings, after this.
# NumPy prints only the 3 elements at each end of the axes of a large array.
MOST_PRINTED, EDGE = 1000, 3


class Text:
    """A string with values of the run in it. It is what the function gives for those arguments."""

    def __init__(self, function: Callable[..., str], *arguments: Any) -> None:
        template = Template()
        self.function, self.arguments, self.arrays = function, template.add(arguments), template.arrays

    def with_arrays(self, arrays: list[Array]) -> Text:
        made = object.__new__(Text)
        made.function, made.arguments, made.arrays = self.function, self.arguments, arrays
        return made

    def __str__(self) -> str:
        """For when Python needs it now."""
        return self.function(*self.arguments([each.eval() for each in self.arrays], ()))

    def __hash__(self) -> int:
        return hash(str(self))

    def __eq__(self, other: object) -> bool:
        return str(self) == (str(other) if isinstance(other, Text) else other)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(str(self), name)


class Template:
    """Takes values apart into arrays, as they are now, and recipes."""

    def __init__(self, known: Mapping[int, Recipe] | None = None) -> None:
        self.arrays: list[Array] = []
        self.recipes = dict(known or {})  # By the id of each array or container so far.
        self.places: dict[int, int] = {}  # By the id of each array, its place in `arrays`.
        self._kept: list[Any] = []
        self._when: When = True

    def add(self, value: Any) -> Recipe:
        if id(value) not in self.recipes:
            self._kept.append(value)
            self.recipes[id(value)] = self._recipe_for(value)
        return self.recipes[id(value)]

    def add_array(self, value: Array) -> Recipe:
        k = self.places[id(value)] = len(self.arrays)
        self._kept.append(value)
        self.arrays.append(contents_if(value, self._when))
        if isinstance(value, Number):
            return lambda arrays, _: arrays[k].item()
        return (lambda arrays, _: arrays[k][()]) if value.is_scalar else lambda arrays, _: arrays[k]

    def add_contents(self, container: Any) -> Recipe:
        """That of a new list, dict or instance like it."""
        if (rows := rows_in(container)) is not None:
            return self._rows(rows)
        if isinstance(container, (tuple, list, set)):
            return self._of_parts(list(container), getattr(type(container), "_make", type(container)))
        if isinstance(container, dict):
            keys, empty = list(container), copy.copy(container)
            empty.clear()
            return self._of_parts(list(container.values()), lambda parts: _with_items(empty, keys, parts))
        kind, named = container.__class__, current().evaluator.attributes_of(container)
        return self._of_parts(list(named.values()), lambda parts: instance_with(kind, dict(zip(named, parts))))

    def _of_parts(self, parts: Sequence[Any], make: Callable[[list[Any]], Any]) -> Recipe:
        recipes = [self.add(each) for each in parts]
        return lambda arrays, sources: make([each(arrays, sources) for each in recipes])

    def _recipe_for(self, value: Any) -> Recipe:
        if isinstance(value, Array):
            return self.add_array(value)
        if isinstance(value, Choice):
            tag, options = self.add(value.tag), {k: self._option(value, k) for k in value.options}
            return lambda arrays, sources: options[int(tag(arrays, sources))](arrays, sources)
        if isinstance(value, Text):
            own = [self.add_array(Array.viewing(Array(each._node).storage, ())) for each in value.arrays]
            return lambda arrays, sources: value.function(*value.arguments([k(arrays, sources) for k in own], sources))
        if isinstance(value, (slice, Range)):
            kind = slice if isinstance(value, slice) else range
            return self._of_parts([value.start, value.stop, value.step], lambda parts: kind(*parts))
        if isinstance(value, BaseException):
            return self._of_parts([value.args, vars(value)], lambda parts: _exception_like(value, *parts))
        if isinstance(value, (tuple, list, dict, set)) or is_instance(value) or hasattr(type(value), "is_proxy"):
            return self.add_contents(value)
        if type(value).__module__.startswith(__package__) and not isinstance(value, Absent):
            raise cannot_compile("a function, or an iterator over traced values, cannot leave the compiled function")
        return lambda arrays, sources: value

    def _option(self, choice: Choice, tag: int) -> Recipe:
        """Its arrays may be empty unless it is chosen, so their recipes serve nothing else."""
        when, recipes = self._when, dict(self.recipes)
        self._when = (choice.tag == tag) & when
        recipe = self.add(choice.options[tag])
        self._when, self.recipes = when, recipes
        return recipe

    def _rows(self, rows: Rows) -> Recipe:
        columns = [self.add_array(each[slice(rows.length)]) for each in rows.buffers]
        length = self.add(rows.length)
        parts = [apply("broadcast_to", cast(0, each.dtype), each.shape[1:]) for each in rows.buffers]
        item = Template().add(rows.make(parts))

        def recipe(arrays: Sequence[Any], sources: Sequence[Any]) -> list[Any]:
            values = [np.asarray(each(arrays, sources)) for each in columns]
            return [item([each[k, ...] for each in values], sources) for k in range(length(arrays, sources))]

        return recipe


def _with_items(empty: dict[Any, Any], keys: list[Any], values: list[Any]) -> dict[Any, Any]:
    made = copy.copy(empty)
    for key, value in zip(keys, values):
        made[key] = value
    return made


def _exception_like(model: BaseException, args: tuple[Any, ...], attributes: dict[str, Any]) -> BaseException:
    made = type(model).__new__(type(model), *args)
    made.args = args
    vars(made).update(attributes)
    return made


class Hole:
    """Stands for a value in the words of a saved function's message."""

    def __repr__(self) -> str:
        return "{}"

    def __format__(self, form: str) -> str:
        return "{}"

    def __getitem__(self, key: Any) -> Hole:
        return self

    def item(self) -> Hole:
        return self


class Abridged:
    """The ends of a large array, which print as NumPy prints the whole."""

    def __init__(self, ends: Any) -> None:
        self._ends = ends

    def __repr__(self) -> str:
        with np.printoptions(threshold=0, edgeitems=EDGE):
            return f"array({np.array2string(self._ends, separator=', ', prefix='array(')})"

    def __str__(self) -> str:
        return np.array2string(self._ends, threshold=0, edgeitems=EDGE)

    def __format__(self, form: str) -> str:
        return str(self)


def _parse(word: str, dtype: np.dtype[Any]) -> Any:
    return word == "true" if dtype.kind == "b" else int(word) if dtype.kind in "iu" else float(word)


def _as_array(words: Sequence[str], dtype: np.dtype[Any]) -> Any:
    part = np.zeros(0, dtype).real.dtype
    return np.array([_parse(each, part) for each in words], part).view(dtype)


def _real_parts(number: Array) -> list[Array]:
    return [apply("real", number), apply("imag", number)] if number.dtype.kind == "c" else [number]


class Reports:
    """The program sends lines of text: the number of a report here, and then its values."""

    def __init__(self) -> None:
        self._receivers: list[Callable[[list[str], Sequence[Any]], Any]] = []
        self._pending: dict[int, list[Any]] = {}  # By thread, the arrays of a line that is not complete yet.
        self.has_prints = False

    def _send(self, receive: Callable[[list[str], Sequence[Any]], Any], values: list[Array], stops: bool) -> None:
        details = [part for each in values for part in _real_parts(each)]
        self._receivers.append(receive)
        _emit(f"{MARK}{len(self._receivers) - 1}{' {}' * len(details)};", details, stops)

    def _send_elements(self, array: Array) -> None:
        """Ahead of the line that they are for."""
        is_large = apply("greater", array.size, MOST_PRINTED)
        for axis, length in enumerate(array.shape):
            kept = apply("where", is_large, apply("minimum", length, 2 * EDGE + 1), length)
            places = apply("coordinate", [kept], 0, "int64")
            array = apply("take", array, apply("where", places < EDGE, places, places + length - kept), axis, "zero")
        pending, dtype, vector = self._pending, array.dtype, apply("ravel", array)

        def begin(words: list[str], _: Sequence[Any]) -> None:
            pending.setdefault(get_ident(), []).append((words[0] == "true", [int(k) for k in words[1:]], dtype, []))

        def body(k: Number) -> bool:
            self._send(lambda words, _: pending[get_ident()][-1][-1].extend(words), [vector[k]], stops=False)
            return False

        self._send(begin, [is_large, *(cast(each, np.int64) for each in array.shape)], stops=False)
        Loop(product_of(array.shape), body).run(defers_errors=False)

    def _report(self, value: Any, act: Callable[[Any], Any], stops: bool) -> None:
        template = Template()
        recipe = template.add(value)
        models = [(each.dtype, repr(each) if each.ndim else None) for each in template.arrays]
        for each in template.arrays:
            if each.ndim > 0 and not stops:
                self._send_elements(each)
        pending = self._pending

        def receive(words: list[str], sources: Sequence[Any]) -> Any:
            sent, arrays = pending.pop(get_ident(), []), []
            for dtype, description in models:
                if description is None:
                    arrays.append(_as_array([words.pop(0) for _ in range(1 + (dtype.kind == "c"))], dtype).reshape(()))
                elif stops:
                    arrays.append(description)
                else:
                    is_large, shape, _, elements = sent.pop(0)
                    whole = _as_array(elements, dtype).reshape(shape)
                    arrays.append(Abridged(whole) if is_large else whole)
            return act(recipe(arrays, sources))

        self._send(receive, [each for each in template.arrays if each.ndim == 0], stops)

    def call_in_run(self, function: Callable[..., Any], args: Sequence[Any], keywords: Mapping[str, Any]) -> None:
        """For `print`, and `warnings.warn`."""
        if current().callback_depth > 0:
            raise cannot_compile("the step of weft.fold, while_loop or iterate cannot print; use a plain loop")
        self.has_prints = True
        if current().is_saved:
            return _emit(*_as_words(args, str(keywords.get("sep", " "))), stops=False)
        self._report((args, keywords), lambda given: function(*given[0], **given[1]), stops=False)

    def raise_in_run(self, error: BaseException) -> None:
        if current().is_saved:
            words, details = _as_words(error.args, ", ")
            return _emit(f"{type(error).__name__}: {words}", details, stops=True)
        self._report(error, lambda made: made, stops=True)

    def receive(self, line: str, sources: Sequence[Any] = ()) -> Any:
        if MARK not in line:  # It is from a saved function.
            return print(line.removeprefix(PRINTED))
        number, *words = line[line.index(MARK) + len(MARK) :].partition(";")[0].split()
        return self._receivers[int(number)](words, sources)

    def error_for(self, error: _core.InputError) -> BaseException:
        """What Python would have raised, for an error of the run."""
        if MARK in str(error):
            made: BaseException = self.receive(str(error))
            return made
        place = re.fullmatch(r"in (.*), line (\d+)", getattr(error, "__notes__", [""])[0])
        location: Location | None = (place[1], int(place[2])) if place else None
        made = with_location(translated(error, location), location)
        return made


def _as_words(values: Sequence[Any], separator: str) -> tuple[str, list[Array]]:
    """A saved function has no Python to format its values, so they are printed plainly, and arrays not at all."""
    template = Template()
    recipe = template.add(tuple(values))
    holes = [Hole() if each.ndim == 0 and each.dtype.kind != "c" else _Named(repr(each)) for each in template.arrays]
    details = [array for array, hole in zip(template.arrays, holes) if type(hole) is Hole]
    try:
        return separator.join(map(str, recipe(holes, ()))), details
    except TypeError:  # Formatting by % takes only numbers.
        return separator.join(["{}"] * len(details)), details


class _Named(Hole):
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name

    def __format__(self, form: str) -> str:
        return self._name


def _emit(message: str, details: list[Array], stops: bool) -> None:
    tracing = current()
    anchors = [each.index for each in tracing.regions if each.index is not None]
    tracing.add_steps([_core.report(stops, message, [each._node for each in details], anchors, *caller())])
