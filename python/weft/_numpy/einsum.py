"""Sums of products over named axes. Operands are contracted two at a time."""

import operator
import string
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import FUNCTIONS, Array, Length, Operand, apply, axis_in, cast, listed, strong
from .._broadcasting import common_shape, stretch_to
from .._windows import through
from .products import can_contract
from .registry import Out, like_numpy

Term = tuple[str, Array]  # A letter for each axis.


def _as_text(arguments: Sequence[Any]) -> tuple[str, Sequence[Operand]]:
    """einsum also takes each operand followed by a list of numbers."""
    if isinstance(arguments[0], str):
        return arguments[0].replace(" ", ""), arguments[1:]
    letters = string.ascii_uppercase + string.ascii_lowercase
    lists = [*arguments[1::2], *arguments[len(arguments) // 2 * 2 :]]
    words = ["".join("..." if each is ... else letters[each] for each in labels) for labels in lists]
    count = len(arguments) // 2
    return "->".join([",".join(words[:count]), *words[count:]]), arguments[: 2 * count : 2]


def _parse(arguments: Sequence[Any]) -> tuple[list[Term], str]:
    text, operands = _as_text(arguments)
    given, arrow, wanted = text.partition("->")
    words, arrays = given.split(","), [strong(each) for each in operands]
    if len(words) != len(arrays):
        raise ValueError(f"einsum: {text!r} does not suit {len(arrays)} operands")
    # Digits stand for the axes of an ellipsis.
    counts = [each.ndim - len(word.replace("...", "")) for word, each in zip(words, arrays)]
    unnamed = string.digits[: max(counts)]
    terms = [(word.replace("...", unnamed[len(unnamed) - n :]), each) for word, n, each in zip(words, counts, arrays)]
    if not arrow:
        wanted = "..." + "".join(sorted(each for each in given if each.isalpha() and given.count(each) == 1))
    result = wanted.replace("...", unnamed)
    known = "".join(letters for letters, _ in terms)
    if any(len(letters) != each.ndim for letters, each in terms) or len(set(result) & set(known)) != len(result):
        raise ValueError(f"einsum: {text!r} does not suit the operands' axes")
    return terms, result


def _arranged(term: Term, order: str) -> Array:
    """With an axis for each letter of the order: a diagonal where it has that twice, and of length 1 where never."""
    letters, array = term
    shape = [array.shape[letters.index(each)] if each in letters else 1 for each in order]
    for axis, letter in enumerate(letters):
        lengths = [array.shape[axis], shape[order.index(letter)]]
        if letters.index(letter) != axis:
            array = apply("require", array, apply("equal", *lengths), "einsum: a diagonal of {} by {}", lengths)
    return apply("read_window", array, shape, [0] * array.ndim, [1] * array.ndim, [order.index(k) for k in letters])


def _distinct(letters: str) -> str:
    return "".join(dict.fromkeys(letters))


def _summed(term: Term, needed: str) -> Term:
    letters = _distinct(term[0])
    array, axes = _arranged(term, letters), [axis for axis, each in enumerate(letters) if each not in needed]
    return "".join(each for each in letters if each in needed), array.sum(axes, array.dtype) if axes else array


def _product(left: Term, right: Term, needed: str) -> Term:
    left, right = _summed(left, needed + right[0]), _summed(right, needed + left[0])
    letters = _distinct(left[0] + right[0])
    kept = "".join(each for each in letters if each in needed)
    spread = [_arranged(each, letters) for each in (left, right)]
    if kept == letters or len(letters) in (len(left[0]), len(right[0])) or not can_contract(left[1], right[1]):
        return _summed((letters, spread[0] * spread[1]), needed)
    lengths: dict[str, Length] = dict(zip(letters, common_shape(spread)))
    operands = [stretch_to(array, [lengths[each] for each in own]) for own, array in (left, right)]
    return kept, apply("contract", f"{left[0]},{right[0]}->{kept}", *operands)


def _contracted(terms: list[Term], result: str) -> Array:
    while len(terms) > 1:
        # The pair whose product has the fewest axes goes first.
        choices = []
        for j in range(len(terms)):
            for i in range(j):
                rest = [each for k, each in enumerate(terms) if k not in (i, j)]
                needed = result + "".join(letters for letters, _ in rest)
                choices.append((len(set(terms[i][0] + terms[j][0]) & set(needed)), i, j, rest, needed))
        _, i, j, rest, needed = min(choices, key=operator.itemgetter(0))
        terms = [_product(terms[i], terms[j], needed), *rest]
    return _arranged(_summed(terms[0], result), result)


def einsum(*operands: Any, out: Out = None, dtype: DTypeLike = None, optimize: Any = False, **layout: Any) -> Array:
    terms, result = _parse(operands)
    kind = np.result_type(*(each.dtype for _, each in terms)) if dtype is None else dtype
    return _contracted([(letters, cast(each, kind)) for letters, each in terms], result)


def _einsum_or_view(*operands: Any, **keywords: Any) -> Array:
    """Of one operand with nothing to sum, NumPy gives a view that can be written to."""
    ((letters, array), *others), result = _parse(operands)
    if others or keywords or not result or set(letters) != set(result):
        return einsum(*operands, **keywords)
    return through(array, lambda x: _arranged((letters, x), result))


def tensordot(a: Operand, b: Operand, axes: Any = 2) -> Array:
    left, right = strong(a), strong(b)
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, (int, np.integer)) else map(listed, axes)
    labels = list(range(left.ndim, left.ndim + right.ndim))
    for own, other in zip(*pairs, strict=True):
        lengths = [left.shape[own], right.shape[other]]
        left = apply("require", left, apply("equal", *lengths), "tensordot: the lengths {} and {} differ", lengths)
        labels[other] = axis_in(left, own)
    return einsum(left, range(left.ndim), right, labels)


like_numpy(globals(), ["tensordot"])
like_numpy(globals(), ["einsum"])
FUNCTIONS["einsum"] = _einsum_or_view
