"""Random functions of statements under `jit` against the same under NumPy: results, types, arguments and errors.

WEFT_TEST_PROGRAMS is their number, WEFT_TEST_SEED the first seed, and WEFT_TEST_DEVICE the only device to try.
"""

import collections
import linecache
import os

import numpy as np
import pytest
from comparing import assert_same
from random_statements import random_arguments, random_function

import weft

FIRST_SEED = int(os.environ.get("WEFT_TEST_SEED", "0"))
PROGRAMS = int(os.environ.get("WEFT_TEST_PROGRAMS", 60 * int(os.environ.get("WEFT_TEST_CASES", "4"))))
DEVICE = os.environ.get("WEFT_TEST_DEVICE")


def outcome_of(function, arguments):
    try:
        return function(*arguments), arguments
    except ValueError as error:
        if type(error) is not ValueError:
            raise
        return error.args


def check_call(plain, compiled, seed, call):
    """Gives the way in which the two agree."""
    want = outcome_of(plain, random_arguments(seed, call))
    if len(want) == 2 and max(np.abs(each).max(initial=0) for each in (*want[0], *want[1])) > 2**20:
        return "too large to be exact"
    try:
        got = outcome_of(compiled, random_arguments(seed, call))
    except weft.CompileError as error:
        if "cannot tell how an array shares memory" not in str(error):
            raise
        return "refused, as the docs say, for a view from a branch or a loop"
    assert_same(got, want)
    return "same results" if len(want) == 2 else "same error"


def check_case(seed, device, outcomes):
    source, names = random_function(seed), {"np": np}
    linecache.cache["<random>"] = 0, None, source.splitlines(keepends=True), "<random>"
    exec(compile(source, "<random>", "exec"), names)  # noqa: S102
    compiled = weft.jit(names["f"], device=device)
    for call in range(2):
        try:
            outcomes[check_call(names["f"], compiled, seed, call)] += 1
        except Exception as error:  # noqa: BLE001 (the test reports it)
            return (
                f"# Seed {seed}, call {call}, on {device}: {error!r:.400} {getattr(error, '__notes__', '')}\n{source}"
            )
    return None


def test_random_statements_mean_what_they_mean_in_numpy():
    outcomes = collections.Counter()
    seeds = range(FIRST_SEED, FIRST_SEED + PROGRAMS)
    # The reference device needs no compile, so it takes most of them.
    devices = (DEVICE or ("cpu" if seed % 8 == 0 else "reference") for seed in seeds)
    failures = [text for seed, device in zip(seeds, devices) if (text := check_case(seed, device, outcomes))]
    print(f"The calls of {PROGRAMS} functions under NumPy {np.__version__}:", dict(outcomes.most_common()))
    if failures:
        pytest.fail(f"{len(failures)} differ:\n" + "\n".join(sorted(failures, key=len)[:10]), pytrace=False)
    assert PROGRAMS < 100 or outcomes["same results"] > 1.5 * PROGRAMS, "too few calls are compared"
