"""Python under `jit`: statements, functions and objects."""

import collections
import dataclasses
import functools
import itertools
import math
import operator
import os
import time
import typing
import warnings

import numpy as np
import pytest
from comparing import DEVICES, compiles, like_numpy

import weft

CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


@case
def break_continue_and_else(x, k, n):
    total = 0
    for i, value in enumerate(x):
        if value < 0:
            continue
        for j in range(i, 0, -2):
            if x[j] > 1.5:
                break
            total += j
        else:
            total -= 1
        if total > 60:
            break
    else:
        total = -total
    return total, i


@case
def while_with_else(x, k, n):
    i = 0
    while i < len(x) and x[i] < 1.8:
        if k[i % len(k)] == 5 and i > n:
            break
        i += 1
    else:
        i += 1000
    return i


@case
def returns_from_nested_loops(x, k, n):
    for i in range(len(k)):
        j = i
        while True:
            j += 1
            if j >= len(k):
                break
            if k[i] + k[j] == n + 6:
                return i, j, x * i
    return -1, -1, x


@case
def none_or_a_number(x, k, n):
    best = None
    for value in x:
        if value > 1.9 and (best is None or value < best):
            best = value
    return best, "found" if best is not None else "none"


@case
def a_number_that_becomes_an_array(x, k, n):
    total, previous = 0, None
    for i in range(n):
        current = x * k[i]
        if previous is not None:
            total = total + current - previous
        previous = current
    return total


@case
def short_circuits_and_chains(x, k, n):
    count = 0
    for i in range(len(x) + 3):
        count += i < len(x) and -1 < x[i] <= 0.5 or not i % 4 and k[0] in (1, 2, 3)
    return int(count), k[0] or k[1], (y := x[0]) > 0 and y


@case
def numbers(x, k, n):
    small, wide, steps = np.uint8(250), 0.0, 0
    for value in k:
        small = np.uint8(int(small) + int(value) & 255)
        wide += math.hypot(value, math.floor(wide)) ** 0.5 + round(wide) % 3 + math.log1p(abs(x[0]))
        steps += max(1, min(int(value), 3), n // 4) + divmod(steps, 7)[1] + math.isqrt(steps)
    return small, wide, steps, float(x[0]), complex(x[1], n), x[2].item(), math.factorial(k[0]), math.gamma(n + 0.5)


@case
def the_types_of_things(x, k, n):
    answers = [isinstance(x, np.ndarray), isinstance(x[0], np.floating), isinstance(n, int), np.isscalar(x.sum())]
    return [*answers, type(n / 2) is float, isinstance(k[0], int), hasattr(n, "shape"), np.ndim(n), x.dtype == float]


@case
def builtins_that_loop(x, k, n):
    squares = sum(value**2 for value in x if value > 0)
    nearest = min(range(len(x)), key=lambda i: abs(x[i]))
    first = next((i for i, each in enumerate(k) if each == 5), -1)
    return squares, nearest, first, max(x), any(v > 2 for v in x), all(k), sum(k), math.prod(k[:3] + 1)


@case
def sequences(x, k, n):
    total = 0.0
    for i, (a, b) in enumerate(zip(reversed(x), k), 1):
        total += i * a * b
    for i, j in itertools.product(range(n), range(1, len(k), 3)):
        total += x[i] * k[j]
    for i, j in np.ndindex(n, 2):
        total += (1.5, 2.5)[j] * i
    for i in itertools.count():
        if i * i > k.sum():
            break
    first, *rest, last = k[:5]
    return total, i, first, rest, last, functools.reduce(operator.add, map(abs, x[:4]))


@case
def lists_that_grow(x, k, n):
    history, pairs, rows = [x[0]], [], []
    for i in range(len(x)):
        history.append(history[-1] / 2 + x[i])
        for j in range(k[i % len(k)]):
            pairs.append((i, j * 0.5))
    while len(rows) < n:
        rows.append(x * len(rows))
    return (
        np.array(history),
        pairs,
        len(pairs),
        rows,
        np.mean(history[1:]),
        np.concatenate([x * i for i in range(n + 1)]),
    )


@case
def lists_that_python_needs(x, k, n):
    layers = [x * i for i in range(12)]
    for layer in layers:
        layer += 1
    named = {f"x{i}": layers[i] for i in range(0, 12, 1)}
    return named["x11"] + layers[n][0], [i * i for i in range(50) if i % 7 == 0]


@case
def lists_and_dicts_at_places_from_the_data(x, k, n):
    counts, queue, fields = [0] * 6, [0], [x, x * 2]
    for each in k:
        counts[each] += {0: 2, 1: 3}[each % 2]
    while queue and len(queue) < 9:
        first = queue.pop(0)
        queue += [first + 1, first + k[first]]
    fields[k[0] % 2][0] = ("a", "bc")[k[1] % 2] == "a"
    return counts, queue, fields


@case
def lists_of_lists(x, k, n):
    table = [[0.0] * 3 for _ in range(n + 9)]
    for i in range(1, len(table)):
        table[i][i % 3] = table[i - 1][0] + x[i % len(x)]
    return table


@case
def closures(x, k, n):
    calls = 0

    def step(value, *more, scale=2, **named):
        nonlocal calls
        calls += 1
        return value * scale + sum(more) + named.get("shift", 0)

    def fibonacci(m):
        return m if m < 2 else fibonacci(m - 1) + fibonacci(m - 2)

    for i in range(len(x)):
        if x[i] > 0:
            x[i] = functools.partial(step, scale=i)(x[i], 1, 2, shift=n)
    return calls, fibonacci(7), (np.sin if k[0] > 2 else np.cos)(x)


class Point(typing.NamedTuple):
    x: float
    y: float

    def moved(self, by):
        return Point(self.x + by, self.y) if by > 0 else self


@dataclasses.dataclass
class Walker:
    position: np.ndarray
    visits: dict = dataclasses.field(default_factory=lambda: {"left": 0, "right": 0})

    def __post_init__(self):
        self.__steps = 0

    @property
    def steps(self):
        return self.__steps

    def __iadd__(self, by):
        self.position += by
        self.__steps += 1
        return self


class Counting(Walker):
    def __iadd__(self, by):
        if by < 0:
            self.visits["left"] += 1
        else:
            self.visits["right"] += 1
        return super().__iadd__(by)


@case
def objects(x, k, n):
    walker, point = Counting(x[:3]), Point(0.0, 1.0)
    for value in x[3:]:
        walker += value
        point = point.moved(value)
    return walker, walker.steps, point


@case
def containers_in_loops(x, k, n):
    state, sums = {"u": x, "t": 0.0}, [0, 0]
    for i in range(n):
        state = {"u": state["u"] * 0.9, "t": state["t"] + 0.1}
        sums[0], sums[1] = sums[1] + k[i], sums[0]
    return state, sums, collections.Counter("aba")["a"]


@case
def handled_while_tracing(x, k, n):
    try:
        scale = {"a": 1}["b"]
    except KeyError:
        scale = 3
    finally:
        x *= 2
    match k[0]:
        case 0 | 1:
            scale += 1
        case 2 if n > 3:
            scale += 2
        case other:
            scale = other
    with np.errstate(all="ignore"):
        return x * scale


@case
def generator_expressions_are_lazy(x, k, n):
    for i, value in enumerate(x[j] for j in range(len(x) - 1) if x[j] > 0):
        x[1:] += value / 100
        if i == n:
            break
    return (
        any(x[j + 1] > -9 for j in range(len(x))),
        max((v for v in x if v > 9), default=None),
        sum(2**-j for j in range(n)),
    )


@case
def vectorised_functions(x, k, n):
    folded = np.vectorize(lambda v, by: v * by if v > 0 else math.cos(v))(x[:, None], k[:3])
    return folded, np.piecewise(x, [x < 0, x > 1], [lambda v: -v, 2.0, np.sqrt])


def pairs(x):
    for i in range(3):
        yield x[i], x[i + 1]


@case
def a_generator(x, k, n):
    return sum(a * b for a, b in pairs(x))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", CASES)
def test_like_python(name, device):
    rng, compiled = np.random.default_rng(3), None
    for size, count, n in (21, 30, 4), (25, 33, 0), (60, 19, 9), (40, 41, 2), (10, 12, 3):
        arguments = rng.normal(size=size), rng.integers(0, 6, count), n
        compiled = weft.jit(CASES[name], device=device) if compiled is None else compiled
        ours, theirs = (tuple(np.copy(each) if k < 2 else each for k, each in enumerate(arguments)) for _ in "ab")
        got, want = compiled(*ours), CASES[name](*theirs)
        assert_alike((got, ours), (want, theirs))


def assert_alike(got, want):
    """A number whose type depends on the data has the type that holds all its values."""
    if dataclasses.is_dataclass(want):
        got, want = vars(got), vars(want)
    if isinstance(want, dict):
        assert list(got) == list(want)
        got, want = list(got.values()), list(want.values())
    if isinstance(want, (tuple, list)):
        assert type(got) is type(want) and len(got) == len(want)
        for pair in zip(got, want):
            assert_alike(*pair)
    elif want is None or isinstance(want, str):
        assert got == want
    else:
        assert np.shape(got) == np.shape(want)
        np.testing.assert_allclose(got, want, 1e-12, 1e-12)


def test_a_long_loop_is_compiled_once_as_native_code():
    def smoothed(x, rate):
        for i in range(1, len(x)):
            x[i] = x[i - 1] + rate * (x[i] - x[i - 1])

    compiled = weft.jit(smoothed, device="cpu")
    for size in 100, 5000:
        like_numpy(smoothed, np.arange(float(size)), 0.5, compiled=compiled)
    plan = compiled.explain(np.ones(100), 0.5)
    assert compiles(compiled) == 1 and "as one native function" in plan and "out of range" not in plan
    assert f"from test_statements.py, line {smoothed.__code__.co_firstlineno + 2}" in plan


class Diverged(Exception):
    pass


def checks(x, limit):
    assert limit != 1, "no limit of 1"
    for i, value in enumerate(x):
        assert value >= 0, f"element {i} is {value:.1f}"
        if value > limit:
            raise Diverged("too large", i)
        if value == 2:
            math.sqrt(-value)
        if value == 3:
            x[0] = 1 / (i - 1)
        if value == 4:
            found = i
    return found


@pytest.mark.parametrize(
    "x, limit, error, words",
    [
        ([4, -0.5], 9, AssertionError, "element 1 is -0.5"),
        ([4], 1, AssertionError, "no limit of 1"),
        ([0, 10], 9, Diverged, r"\('too large', 1\)"),
        ([2], 9, ValueError, "math domain error"),
        ([0, 3], 9, ZeroDivisionError, "division by zero"),
        ([0], 9, UnboundLocalError, "found"),
    ],
)
def test_errors_of_the_run_are_pythons(x, limit, error, words):
    padded = np.concatenate([x, np.zeros(20)])
    for function in checks, weft.jit(checks):
        with pytest.raises(error, match=words) as raised:
            function(padded.copy(), limit)
    assert raised.value.__notes__[0].startswith(f"in {__file__}, line")
    assert weft.jit(checks)(np.full(30, 4.0), 9) == 29


def test_print_prints_values_when_they_are_reached(capsys):
    def chatty(x, a):
        print("start", len(x), x[:3], a, sep="; ")
        for i in range(len(x)):
            if i % 10 == 0:
                print(f"step {i:3d}: {x[i]:.2f}", x[i] > 0.5, "%g" % i, {"z": x[i] + 1j})  # noqa: UP031
        print("{} done".format(x.astype("f4").max()), end="!\n")
        raise RuntimeError("after all that")

    printed = []
    for function in chatty, weft.jit(chatty):
        for _ in range(2):
            with pytest.raises(RuntimeError, match="after all that"):
                function(np.linspace(0, 0.9, 25), np.arange(4000).reshape(2, 2000))
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] and printed[0].count("step") == 6


def test_a_warning_is_given_in_each_call_that_reaches_it():
    @weft.jit
    def wary(x):
        if x.min() < 0:
            warnings.warn(f"{(x < 0).sum()} are negative", RuntimeWarning, stacklevel=1)

    wary(np.ones(20))
    with pytest.warns(RuntimeWarning, match="20 are negative"):
        wary(-np.ones(20))


def unstable(x, power):
    y = np.log(x)
    return np.exp(x * power) + y


@pytest.mark.parametrize(
    "kind, x, power, words, line",
    [
        ("invalid", -1, 1, "invalid value encountered in log", 1),
        ("divide", 0, 1, "divide by zero encountered in log", 1),
        ("over", 1, 1000, "overflow encountered in exp", 2),
        ("under", 1, -1000, "underflow encountered in exp", 2),
    ],
)
def test_errstate_names_the_line(kind, x, power, words, line):
    compiled, values = weft.jit(unstable), np.array([np.nan, x, 1.0])
    compiled(values, power)
    with np.errstate(**{kind: "raise"}):
        compiled(np.array([np.nan, 2, 1.0]), 1)
        with pytest.raises(FloatingPointError, match=f"line {unstable.__code__.co_firstlineno + line}: {words}"):
            compiled(values, power)
    compiled(values, power)

    def within(x):
        with np.errstate(**{kind: "raise"}):
            return unstable(x, power)

    with pytest.raises(FloatingPointError, match=words):
        weft.jit(within)(values)


def reads_the_clock(x):
    return x * time.time()


def draws(x):
    return x + np.random.normal(size=3)


def formats_for_the_system(x):
    for value in x:
        os.getenv(str(value))


def sorts_by_python(x):
    return sorted(x)


def catches(x):
    try:
        assert x[0] > 0
    except AssertionError:
        return 0


def recurses(x):
    return x if x[0] < 1 else recurses(x / 2)


def lists_a_changing_array(x):
    frames = []
    while x[0] < 50:
        x += 1
        frames.append(x)
    return frames


def iterates_twice(x):
    both = zip(x, x)
    return len(list(both)), len(list(both))


def keys_from_data(x):
    return {int(x[0]): 1}


@pytest.mark.parametrize(
    "function, line, words",
    [
        (reads_the_clock, 1, "time.time may give another result in each call"),
        (draws, 1, "numpy.random.normal gives other numbers in each call"),
        (formats_for_the_system, 2, "os.getenv"),
        (sorts_by_python, 1, "depends on the data"),
        (catches, 2, "`except` cannot catch a AssertionError that depends on the data"),
        (recurses, 1, "nested too deeply|go over 30 deep"),
        (lists_a_changing_array, 3, "changed after it was put in a list"),
        (iterates_twice, 2, "can be used only once"),
        (keys_from_data, 1, "cannot be a key|depends on the data"),
    ],
)
def test_what_cannot_be_compiled_is_named(function, line, words):
    with pytest.raises(
        weft.CompileError, match=rf"test_statements.py, line {function.__code__.co_firstlineno + line}: .*({words})"
    ):
        weft.jit(function)(np.ones(30))


def test_a_seeded_generator_within_the_function_is_a_constant():
    like_numpy(lambda x: x + np.random.default_rng(4).normal(size=len(x)), np.ones(30))
