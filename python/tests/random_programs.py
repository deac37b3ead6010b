"""Seeded random NumPy functions, as source, each with the arguments of two calls.

A function is a few assignments. Each is drawn from the forms below and tried under NumPy on the first call's
arguments, so that most are valid. In the source, `np` is NumPy, and `xp` is NumPy or Weft, whichever runs it.
"""

import random
import re
import warnings
from dataclasses import dataclass, field

import numpy as np

HAS_NUMPY_2 = np.lib.NumpyVersion(np.__version__) >= "2.0.0"
if not HAS_NUMPY_2:
    np._set_promotion_state("weak")

# What NumPy 1 warns of, NumPy 2 refuses.
DEPRECATIONS = () if HAS_NUMPY_2 else (DeprecationWarning, FutureWarning)
NUMPY_ERRORS = (ArithmeticError, AttributeError, IndexError, TypeError, ValueError, *DEPRECATIONS)
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
REALS = ["bool", *INTEGERS, "int64", *["float32", "float64"] * 3]
TYPES = [*REALS, "complex64", "complex128"]
LENGTHS = [0, 1, 1, 2, 3, 16, 17, 17, 18, 20]
COUNTS = [-17, -2, -1, -1, 0, 1, 1, 2, 2, 3, 5, 16, 17, 19]
WHOLES = [0, 1, -1, 2, 3, -7, 127, 128, 255, 256, -129, 70000, 2**31, 3 * 10**9, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]
WIDE = [2**63, 2**64 - 1, 10**20, -(10**20)]
FLOATS = [0.0, -0.0, 0.1, 0.3, 0.5, 1.0, 2.0, -1.0, -2.5, 1.1, -8.0, 1e-300, 1e30, 1e300, float("inf"), float("nan")]
STEPS = [0.1, 0.3, -0.3, 0.25, 0.9, 1.1, 3.0, -2.5, 0.0, 7.7]

# The fields of a form:
#   a, b, c  an array                   r  one that is not complex     x, y  an array or a Python number
#   k        an array of integers
#   n, m     a Python number            i, j  a small Python int       s, t  a modest Python float, or a small int
#   T, R     a type, or a real one      axis, axes, order  of `a` or `r`     key  an index into `a`
#   yes      True or False              {p|q}  either text
# A form that ends in "# NumPy 2" is one that NumPy 1 lacks, or has other rules for.
#
# Each group is named by how its floats may differ from NumPy's.
FORMS = {
    "exact": """
        {a}[{key}]
        {a}[{key}]
        {a}[{key}]
        {a}[{:1|-1:|1:|:-1|::-1|:0|::17}]
        {a}[..., {:1|-1:|1:2|16:|None}]
        {a}[{a} {>|!=} {0|1|5}]
        {a}[{|..., |:, }{k}{|, {k}|[:1], {k}}]
        {a}[{a} == {a}.ravel()[:1]]
        {a}{.T|.ravel()|.flatten('F')|.copy()|.squeeze()|.real|.conj()}
        {a}[{:1|16:|:{i}}].squeeze({|0})
        np.squeeze({a}, axis={axes})
        {a}.reshape({-1|{i}, -1|-1, {i}|{a}.shape[::-1]|1, {a}.size|{a}.shape[0], -1, 1|{i}, {j}})
        np.reshape({a}, {a}.shape[::-1], order={'C'|'F'})
        np.transpose({a}, axes={order})
        np.swapaxes({a}, {axis}, {axis})
        np.moveaxis({a}, {{axis}, {axis}|(0, -1), (-1, 0)|{order}, {order}})
        np.expand_dims({a}, {0|-1|1|(0, 2)|(-1, 0)})
        np.flip({a}, {axes})
        np.roll({a}, {{i}|({i}, {j})|{a}.size}, {axes})
        np.broadcast_to({a}, {{b}.shape|({i}, *{a}.shape)|({i}, {j})})  # shapes only: b
        np.stack([{a}, {{a}|{b}|{a}[::-1]|{a}[:1]}]{|, -1|, axis=1})
        np.stack([{x}, {y}])
        np.concatenate([{a}, {{a}|{b}|{a}[:1]}], axis={{axis}|None}{||, dtype='complex128'})
        np.take({a}, {{i}|[0, -1]|[[1], [20]]|{k}}, {{axis}|None}{||, mode='clip'})
        np.take({a}, {{i}|[-40, 40]}, mode='wrap')
        np.diff({a}, {1|1|2}, {axis}{||, prepend={x}|, append={n}})
        np.{flatnonzero({a})|nonzero({a})[-1]|where({a})[0]}
        np.{zeros|ones}_like({a}{|, {T}|, shape=({i}, 2)})  # shapes only: a
        np.full_like({r}, {i}{|, dtype={R}})  # shapes only: r  # NumPy 2
        np.imag({x})  # shapes only: x
        xp.full({{i}|({i}, {j})|{a}.shape}, {{n}|{b}})  # shapes only: a
        xp.{zeros|ones}({{i}|({i}, {j})}{|, {T}})
        xp.arange({{i}|{i}, {j}|{i}, {j}, {i}|{s}|{s}, {t}|{s}, {t}, {s}}{||, dtype='float32'|, dtype='int32'})
        xp.linspace({s}, {t}, {i}{|, endpoint=False}{|, dtype='int64'|, dtype='float32'})
        np.linspace({r}, {t}, {3|1|{i}}, axis={0|-1})  # NumPy 2
        {r}.astype({T})
        {x} {+|-|+|-|==|!=} {y}
        {a} - {a}[{:1|-1:|..., :1|::-1}]
        {r} {<|<=|>|>=|&|^|<<|>>|//|%} {x}
        {x} {<|>=|&|^|<<|>>|//|%} {r}
        np.bitwise_or({x}, {y})
        np.{add|subtract|equal|logical_and|logical_or|logical_xor|fmod|floor_divide|copysign}({x}, {y})
        np.add({x}, {y}, dtype={T})  # NumPy 2
        {-|+|~}{x}
        np.{negative|conj|isnan|isinf|isfinite|logical_not|rint|real}({x})
        np.{sign|abs}({r})
        np.{floor|ceil|trunc}({r})  # NumPy 2
        np.round({a}{|, 1|, decimals=-1|, 3})
        np.where({{a}|{r} > 1}, {b}, {c})  # NumPy 2
        np.where({{a}|{r} > 1}, {x}, {y})  # NumPy 2
        np.{any|all|count_nonzero}({a}, {axes}, keepdims={yes})
        np.{argmin|argmax}({r}, {{axis}|None}, keepdims={yes})
        np.argsort({r}, {{axis}|None}, kind='stable')
        {n} {+|-|*|*|/|//|%|<|==|&|^} {m}
        {n} {**|<<|>>} {i}
        {-|~|abs}({n})
        {n} * {n} * {m} + {m}
        divmod({n}, {m})[{0|1}]
        {a}.size ** {2|3|9|-1}  # shapes only: a
    """,
    "sign of zero": """
        np.{minimum|maximum|fmin|fmax}({r}, {x})
        np.clip({r}, {{x}, {y}|a_min={n}, a_max={m}|None, {n}|min={n}})  # NumPy 2
        {r}.clip({1, 4|max=2.5})  # NumPy 2
        {r}.{min|max}({axes}, keepdims={yes})
        np.{min|max}({r}, {axes}, initial={1|5}{|, where={r} > 2})
        np.sort({r}, {{axis}|None})
        np.median({r}, {axes}, keepdims={yes})
    """,
    "last bits": """
        {x} {*|*|/} {y}
        np.{multiply|divide|hypot|arctan2|power}({x}, {y})
        {a} ** {2|3|4|-1|0|0.5|{i}|{s}}
        {s} ** {{t}|{a}}
        np.{square|abs|sqrt|exp|log|angle}({x})
        np.reciprocal({a})
        np.{cbrt|exp2|expm1|log2|log10|log1p|sin|cos|tan|arcsin|arccos|arctan|sinh|cosh|tanh}({r})
        np.outer({a}, {x})
    """,
    "sum": """
        {a}.{sum|mean}({axes}, keepdims={yes})
        np.{sum|mean}({x})
        np.{sum|mean}({r}, {axes}, where={r} > 1)
        np.sum({r}, {axes}, {T}{|, initial=3})
        np.mean({r}, {axes}, dtype={'float32'|'float64'})
        np.cumsum({a}, {{axis}|None})
        np.cumsum({r}, {axis}, dtype={T})
        np.std({a}, {axes}, ddof={0|1|{i}}, keepdims={yes})
        np.fft.{fft|ifft}({a}, {None|None|{i}}, {axis}{||, 'ortho'|, norm='forward'})  # NumPy 2
    """,
    "sum of products": """
        {a} @ {{b}|{a}.T}
        np.dot({a}, {{b}|{a}.T})
        np.dot({a}, {n})  # NumPy 2
        np.var({a}, {axes}, ddof={0|1}, keepdims={yes})
    """,
    "product": """
        np.prod({r}, {axes}, keepdims={yes}{|, initial=2})
    """,
}
KINDS = {"r": "biuf", "k": "iu"}
CHOICES = [
    (line.strip(), rounding)
    for rounding, text in FORMS.items()
    for line in text.strip().splitlines()
    if HAS_NUMPY_2 or "# NumPy 2" not in line
]


@dataclass
class Statement:
    name: str
    expression: str
    rounding: str

    @property
    def operands(self):
        return re.findall(r"\b[a-z]\d+\b", self.expression)

    def evaluate(self, values):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for kind in DEPRECATIONS:
                warnings.simplefilter("error", kind)
            return eval(self.expression, {"np": np, "xp": np, "inf": np.inf, "nan": np.nan, **values})


@dataclass
class Case:
    calls: list = field(default_factory=list)  # Each is a dict of arguments.
    statements: list = field(default_factory=list)
    results: list = field(default_factory=list)

    def source(self):
        lines = [f"{each.name} = {each.expression}" for each in self.statements]
        lines.append(f"return {', '.join(self.results)},")
        return f"def f({', '.join(self.calls[0])}):\n" + "".join(f"    {line}\n" for line in lines)


def as_source(value):
    if isinstance(value, np.ndarray):
        return f"np.array({value.ravel().tolist()}, '{value.dtype}').reshape({value.shape})"
    return f"np.{value.dtype}({value.item()!r})" if isinstance(value, np.generic) else repr(value)


def random_array(rng, dtype, shape):
    dtype, numbers = np.dtype(dtype), np.random.default_rng(rng.getrandbits(32))
    if dtype.kind == "c":
        return np.asarray(numbers.normal(size=shape) + 1j * numbers.normal(size=shape)).astype(dtype)
    if dtype.kind == "f":
        usual, specials = 3 * numbers.normal(size=shape), [np.nan, np.inf, -np.inf, 0.0, -0.0, 0.5, 1.0, 2.5]
    else:
        usual = numbers.integers(-9 if dtype.kind == "i" else 0, 2 if dtype.kind == "b" else 10, shape)
        specials = [0] if dtype.kind == "b" else [np.iinfo(dtype).max, np.iinfo(dtype).min]
    is_special = numbers.random(shape) < rng.choice([0, 0, 0.2])
    array = np.where(is_special, numbers.choice(np.array(specials, dtype), shape), np.asarray(usual).astype(dtype))
    return array if array.ndim > 0 else array[()]


def random_number(rng, kind):
    if kind is int:
        return rng.choice(WIDE if HAS_NUMPY_2 and rng.random() < 0.1 else rng.choice([COUNTS, WHOLES]))
    return rng.choice({float: FLOATS, bool: [True, False], complex: [1j, 2 - 0.5j, 0j]}[kind])


def random_calls(rng):
    """Arguments of the same types and numbers of axes. The arrays' axes take their lengths from a few shared ones."""
    axes = [rng.randrange(3) for _ in range(3)]
    arrays = []
    for _ in range(rng.randint(1, 3)):
        own = axes[rng.choice([0, 1, 1, 1, 2, 2, 2, 2, 3]) :]
        arrays.append((rng.choice(TYPES), [rng.randrange(4) if rng.random() < 0.2 else each for each in own]))
    kinds = [rng.choice([int, int, int, float, float, bool, complex]) for _ in range(2)]
    calls, lengths = [], [None] * 3
    for _ in range(2):
        # A long axis often stays long, so that the second call meets what the first has compiled.
        stays_long = rng.random() < 0.5
        lengths = [
            rng.choice(LENGTHS) if old is None or not stays_long else old + rng.randrange(2) * (old > 16)
            for old in lengths
        ]
        call = {
            f"a{k}": random_array(rng, dtype, [(*lengths, 1)[each] for each in own])
            for k, (dtype, own) in enumerate(arrays)
        }
        call |= {f"n{k}": random_number(rng, kind) for k, kind in enumerate(kinds)}
        calls.append(call | {"i0": rng.choice(COUNTS), "i1": rng.choice(COUNTS), "s0": rng.choice(STEPS)})
    return calls


class Filler:
    """Fills in one form from the values so far."""

    def __init__(self, rng, values):
        self.rng, self.values, self.fields = rng, values, {}
        self.subject = None  # The array that axes and keys are drawn for.

    def fill(self, text):
        result = ""
        while "{" in text:
            before, _, text = text.partition("{")
            options, depth = [""], 1
            for k, letter in enumerate(text):
                depth += (letter == "{") - (letter == "}")
                if depth == 0:
                    text = text[k + 1 :]
                    break
                options = [*options, ""] if (letter, depth) == ("|", 1) else [*options[:-1], options[-1] + letter]
            result += before + (self.fill(self.rng.choice(options)) if len(options) > 1 else self.field(options[0]))
        return result + text

    def field(self, name):
        if name in ("axis", "axes", "order", "key"):
            return getattr(self, name)(np.shape(self.values[self.subject]))
        if name in ("T", "R", "yes"):
            return repr(self.rng.choice({"T": TYPES, "R": REALS, "yes": [True, False]}[name]))
        if name in "ijst":
            return self.count() if name in "ij" or self.rng.random() < 0.3 else self.step()
        if name not in self.fields:
            is_number = name in "nm" or (name in "xy" and self.rng.random() < 0.35)
            self.fields[name] = self.number() if is_number else self.array(KINDS.get(name, "biufc"))
            self.subject = self.subject or (None if is_number else self.fields[name])
        return self.fields[name]

    def latest(self, names):
        return self.rng.choice(names[-2:] if self.rng.random() < 0.6 else names)

    def array(self, kinds):
        arrays = {name: each for name, each in self.values.items() if isinstance(each, (np.ndarray, np.generic))}
        return self.latest([name for name, each in arrays.items() if each.dtype.kind in kinds])

    def number(self):
        if self.rng.random() < 0.3:
            return f"({random_number(self.rng, self.rng.choice([int, int, float, float, bool, complex]))!r})"
        if self.rng.random() < 0.15:
            return self.count()
        numbers = [name for name, each in self.values.items() if type(each) in (bool, int, float, complex)]
        return self.latest(sorted(numbers, key=lambda name: name[0] in "nv"))

    def count(self):
        length = f"a0.shape[{self.rng.choice([0, -1])}]" if self.values["a0"].ndim > 0 else "2"
        literal = f"({self.rng.choice(COUNTS)})"
        return self.rng.choice(["i0", "i1", "i0", "(i1 + 1)", length, f"({length} - 16)", literal, literal])

    def step(self):
        return self.rng.choice(["s0", "(s0 * 3)", f"({self.rng.choice(STEPS)})"])

    def axis(self, shape):
        return str(self.rng.randrange(-len(shape), len(shape)) if shape and self.rng.random() < 0.97 else len(shape))

    def axes(self, shape):
        several = tuple(self.rng.sample(range(-len(shape), 0), self.rng.randint(0, len(shape))))
        return self.rng.choice(["None", self.axis(shape), self.axis(shape), str(several)])

    def order(self, shape):
        return str(self.rng.sample(range(len(shape)), len(shape)))

    def key(self, shape):
        def bound():
            far = "n0" if type(self.values["n0"]) is int else str(self.rng.choice(WHOLES + WIDE))
            return self.rng.choice(["", "", self.count(), self.count(), far])

        entries = []
        for axis in range(len(shape)):
            mask = f"{self.subject}.any({tuple(k for k in range(len(shape)) if k != axis)})"
            step = self.rng.choice(["", "", "", 2, -1, -3, "i1", 2**40])
            options = [*[f"{bound()}:{bound()}:{step}"] * 4, ":", self.count(), "0", "[0, -1]", "[[0], [0]]", mask]
            entries += ["None"] * (self.rng.random() < 0.15) + [self.rng.choice(options)]
        start = self.rng.randint(0, len(entries))
        return ", ".join(self.rng.choice([entries, entries[:start], ["...", *entries[start:]]])) or "()"


def is_usable(value):
    """Small, and of a type that Weft has."""
    if not isinstance(value, (np.ndarray, np.generic)):
        return type(value) is not int or value.bit_length() < 500
    return value.size <= 8000 and value.ndim <= 5 and value.dtype.name in TYPES


def random_case(seed):
    rng = random.Random(seed)
    case = Case(random_calls(rng))
    values, unused, count = dict(case.calls[0]), set(), rng.randint(1, 6)
    while len(case.statements) < count:
        line, rounding = rng.choice(CHOICES)
        filler = Filler(rng, values)
        try:
            statement = Statement(f"v{len(case.statements)}", filler.fill(line.partition("  #")[0]), rounding)
        except IndexError:
            continue  # There is no array of the kind that the form wants.
        try:
            with np.errstate(all="ignore"):
                value = statement.evaluate(values)
            if not is_usable(value):
                continue
            values[statement.name] = value
        except NUMPY_ERRORS:
            if rng.random() > 0.08:
                continue
            count = 0  # The function ends in an error.
        measured = {filler.fields.get(name) for name in re.findall(r"shapes only: (\w)", line)}
        unused = unused - (set(statement.operands) - measured) | {statement.name}
        case.statements.append(statement)
    # A value that may be rounded otherwise is returned, so that the test can follow Weft's from there on.
    # The type of a dot depends on the size of a Python int, so it may be a float in the second call alone.
    floats = {name for name, value in values.items() if np.asarray(value).dtype.kind in "fc"}
    case.results = [
        each.name
        for each in case.statements
        if each.name in unused or "dot" in each.expression or (each.rounding != "exact" and each.name in floats)
    ]
    return case
