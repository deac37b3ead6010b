"""Random functions under `jit` against the same under NumPy: values, types, shapes and errors.

WEFT_TEST_PROGRAMS is their number, WEFT_TEST_SEED the first seed, and WEFT_TEST_DEVICE the only device to try.
A failure prints the function and its calls as source.
"""

import collections
import os
import re
import warnings

import numpy as np
import pytest
from random_programs import HAS_NUMPY_2, NUMPY_ERRORS, as_source, is_usable, random_case

import weft

FIRST_SEED = int(os.environ.get("WEFT_TEST_SEED", "0"))
PROGRAMS = int(os.environ.get("WEFT_TEST_PROGRAMS", 300 * int(os.environ.get("WEFT_TEST_CASES", "4"))))
DEVICE = os.environ.get("WEFT_TEST_DEVICE")

# What NumPy computes, and the docs say that Weft refuses: the error's words, and a test of a statement and its value.
STATED_REFUSALS = {
    "an operation that complex numbers lack": (r"is not defined on complex|would lose the imaginary", lambda *_: True),
    "a squeeze that depends on the data": (r"squeeze: a length that depends on the data is 1", lambda *_: True),
    "an int that no type holds": (r"is too large for an array", lambda *_: True),
    "an int that NumPy's where wraps": (r"integer -?\d+ is out of range", lambda text, _: "np.where(" in text),
    "a power of a length that depends on the data": (r"has left the range", lambda text, _: ".size **" in text),
    "a traced index into a constant": (r"no values while", lambda text, _: re.match(r"np\.take\(v|v\d\[", text)),
    "an index that NumPy wraps": (rf"index {2**63 - 1} is out of range", lambda *_: True),
    "a bad index or exponent for no elements": (
        r"index -?\d+ is out of range|axis \d has no elements|negative power",
        lambda _, value: np.size(value) == 0,
    ),
}
# What NumPy refuses, and the docs say that Weft computes: the error's words, and the statement's.
STATED_ANSWERS = {
    "too large to convert to C long": "logical_",
    "cannot reshape array of size 0": "median",
    "not enough values to unpack": "roll",
}


class Liberty(Exception):
    """The call has come to a point at which the docs say that Weft differs."""


def finite_bound(value):
    magnitudes = np.abs(np.asarray(value, complex))
    return magnitudes[np.isfinite(magnitudes)].max(initial=0)


def check_liberties(statement, values, result, flags):
    operands = [np.asarray(values[name]) for name in statement.operands]
    text, kind = statement.expression, np.asarray(result).dtype.kind
    if not is_usable(result):
        raise Liberty("float16, objects, or too large to try")
    if any(each.dtype.kind == "c" for each in [*operands, np.asarray(result)]) and statement.rounding != "exact":
        numbers = [each for each in [*operands, np.asarray(result)] if each.dtype.kind in "fc"]
        if flags or "inf" in text or "nan" in text or not all(np.isfinite(each).all() for each in numbers):
            raise Liberty("complex infinities")
    if kind in "iu" and re.search(r"astype|sum\(|dtype=", text):
        limits = np.iinfo(result.dtype)
        for each in (each for each in operands if each.dtype.kind == "f"):
            if not ((each > limits.min - 1.0) & (each < float(limits.max))).all():
                raise Liberty("a cast that saturates")
    if kind in "iu" and "decimals=-1" in text and finite_bound(operands[0]) >= float(np.iinfo(result.dtype).max - 4):
        raise Liberty("a cast that saturates")
    if kind in "iu" and "reciprocal" in text and not operands[0].all():
        raise Liberty("an integer over zero")
    for each in (values[name] for name in statement.operands if "**" in text):
        if isinstance(each, np.ndarray) and each.ndim == 0 and (each.dtype == bool or each in (0, -np.inf)):
            raise Liberty("an array with no axes, whose powers are a scalar's")
    if "copysign" in text and any(each.dtype.kind == "f" and np.isnan(each).any() for each in operands):
        raise Liberty("the sign of NaN")
    if "dot" in text and (len(operands) < 2 or any(each.size == 1 for each in operands)):
        has_nan = any(not np.isfinite(each).all() for each in operands if each.dtype.kind in "fc")
        if has_nan or "inf" in text or "nan" in text:
            raise Liberty("an accident of NumPy's")  # Its BLAS skips a product by a single zero, even of NaN.
    if statement.rounding in ("sum", "sum of products", "product") and flags & {"overflow", "underflow"}:
        raise Liberty("a sum or product that overflows in one order only")


def tolerance_of(statement, values, want):
    operands = [np.asarray(values[name]) for name in statement.operands if np.ndim(values[name]) > 0]
    eps, magnitude = np.finfo(want.dtype).eps, np.abs(want.astype(complex))
    bound, count = max(map(finite_bound, operands), default=0), max((each.size for each in operands), default=1)
    own = np.where(np.isfinite(magnitude), magnitude, 0)
    if want.dtype.kind == "c" and re.search(r"\*\*|power|log", statement.expression):
        # A complex power is exp(b log a), so its error grows with that product.
        exponent = max([20, *(finite_bound(values[name]) for name in statement.operands)])
        growth = exponent + np.abs(np.log(own + np.finfo(float).tiny))
        return 8 * eps * (own * growth + ("log" in statement.expression))
    return (
        eps
        * {
            "exact": 0,
            "sign of zero": 0,
            "last bits": 8 * (own + np.finfo(want.dtype).tiny),
            # NumPy's cumsum rounds after each element, so its own error grows with their number.
            "sum": 8 * (own + bound * count) + own * count * ("cumsum" in statement.expression),
            "sum of products": 8 * (own + bound * bound * count),
            "product": own * (8 + count),
        }[statement.rounding]
    )


def compare(statement, values, got, want):
    got, want = np.asarray(got), np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), (
        f"{statement.name} is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    )
    agrees = got == want
    if want.dtype.kind in "fc":
        agrees |= np.abs(got - want) <= tolerance_of(statement, values, want)
        if want.dtype.kind == "f" and statement.rounding in ("exact", "last bits"):
            agrees &= (want != 0) | (got != 0) | (np.signbit(got) == np.signbit(want))
        agrees |= np.isnan(got) & np.isnan(want)
    assert agrees.all(), f"{statement.name} has {got[~agrees][:4].tolist()} for {want[~agrees][:4].tolist()}"


def run_numpy(case, arguments, results):
    """One statement at a time. Each of Weft's results is compared, and then takes the place of NumPy's.

    So no error of rounding is passed on, and each operation is held to its own bound.
    """
    values = dict(arguments)
    for statement in case.statements:
        flags = set()
        with np.errstate(all="call", call=lambda name, _, flags=flags: flags.add(name)):
            try:
                want = statement.evaluate(values)
            except NUMPY_ERRORS as error:
                if any(words in str(error) and name in statement.expression for words, name in STATED_ANSWERS.items()):
                    raise Liberty("an accident of NumPy's") from None
                if not HAS_NUMPY_2 and isinstance(error, OverflowError):
                    raise Liberty("an int beside a narrow type, for which NumPy 1 has other rules") from None
                raise
        check_liberties(statement, values, want, flags)
        if statement.name in results:
            got = results[statement.name]
            compare(statement, values, got, want)
            want = np.asarray(got) if isinstance(want, np.ndarray) else type(want)(got)
        values[statement.name] = want
    return values


def check_call(case, function, arguments):
    """Gives the way in which the two agree."""
    expected = None
    try:
        values = run_numpy(case, arguments, {})
    except NUMPY_ERRORS as error:
        expected = error
    try:
        results = function(*arguments.values())
    except NUMPY_ERRORS as error:
        # An AttributeError is no way to refuse, unless NumPy itself has raised it for a constant.
        if expected is not None and (not isinstance(error, AttributeError) or str(error) == str(expected)):
            return "both fail"
        for name, (words, applies) in STATED_REFUSALS.items():
            if re.search(words, str(error)) and any(applies(s.expression, values[s.name]) for s in case.statements):
                raise Liberty(name) from None
        raise
    assert expected is None, f"NumPy raises {expected!r}"
    run_numpy(case, arguments, dict(zip(case.results, results)))
    return "same results"


def check_case(seed, device, outcomes):
    case = random_case(seed)
    names = {"np": np, "xp": weft, "inf": np.inf, "nan": np.nan}
    exec(case.source(), names)  # noqa: S102
    function = weft.jit(names["f"], device=device)
    for number, arguments in enumerate(case.calls, 1):
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                outcomes[check_call(case, function, arguments)] += 1
        except Liberty as liberty:
            outcomes[str(liberty)] += 1
        except Exception as error:  # noqa: BLE001 (the test reports it)
            calls = [f"f({', '.join(map(as_source, each.values()))})\n" for each in case.calls[:number]]
            return f"# Seed {seed} on {device}: {error!r}\n@weft.jit\n{case.source()}{''.join(calls)}"
    return None


def test_random_functions_mean_what_they_mean_in_numpy():
    outcomes = collections.Counter()
    seeds = range(FIRST_SEED, FIRST_SEED + PROGRAMS)
    # The reference device needs no compile, so it takes most of them.
    devices = (DEVICE or ("cpu" if seed % 40 == 0 else "reference") for seed in seeds)
    failures = [text for seed, device in zip(seeds, devices) if (text := check_case(seed, device, outcomes))]
    print(f"The calls of {PROGRAMS} functions under NumPy {np.__version__}:", dict(outcomes.most_common()))
    if failures:
        pytest.fail(f"{len(failures)} differ:\n" + "\n".join(failures[:20]), pytrace=False)
    assert PROGRAMS < 100 or outcomes["same results"] > PROGRAMS, "too few calls are compared"
