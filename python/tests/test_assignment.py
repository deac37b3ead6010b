"""Arrays under `jit` share memory and change as NumPy's do."""

import numpy as np
import pytest
from comparing import DEVICES, HAS_NUMPY_2, assert_same, compiles, like_numpy

import weft

CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


@case
def slices(x, a, k):
    x[1:] += x[:-1]
    x[::-2] = x[: (len(x) + 1) // 2]
    a[1:-1, ::2] *= 2
    a[-1] = a[0]
    a[:, 0], a[..., 1] = 7, a[:, 2]
    a[None, 2, :, None] = 3
    a[5:2] = 99
    k[:] = x[0] * 10


@case
def views_of_views(x, a, k):
    inner = a[1:][:, ::-1].T
    row, element = a[3], a[3, 1]
    inner[2][1:4] = x[:3]
    inner += 1
    a.T[1, 3] = 50
    return row, element, inner[1:3].sum()


@case
def reshapes(x, a, k):
    flat, copied = a.reshape(-1), a[:, 1:].ravel()
    flat[::7] = 1
    a[2:].reshape(-1, 1)[3] = 8
    a.ravel()[k] += 1
    a.flat[::6] = x[:2]
    copied[:] = 0
    fresh = a * 2
    fresh.shape = -1
    return fresh, a[:, 2].reshape(-1, 1)


@case
def copies(x, a, k):
    copies = [a.copy(), a.flatten(), +a, a[[0, 1]], a[a > 0], np.array(a), a.astype(float), np.roll(a, 0)]
    copies += [np.round(k)] if HAS_NUMPY_2 else []  # NumPy 1 gives integers back as they are.
    for each in copies:
        each[...] = 0
    for each in (
        np.asarray(a),
        a.astype(float, copy=False),
        a.real,
        np.atleast_2d(a),
        np.ascontiguousarray(a),
        a.squeeze(),
    ):
        each += 1


@case
def masks_and_indices(x, a, k):
    a[a < 0] = 0
    a[a[:, 0] > 0.5] = x[:5]
    x[x > 0] *= x[x > 0]
    x[k] += 1
    a[k, k % 5] = np.arange(len(k))
    a[1:, [0, 2]] = a[:-1, [2, 0]]
    a.T[2][k > 99 if len(k) == len(a) else a[:, 0] > 0] = 4


@case
def steps_from_the_data(x, a, k):
    for step in k[:5] - 3:
        if step:
            x[2::step] += x[::step].sum()


@case
def out_and_where(x, a, k):
    assert np.multiply(x, 2, x) is x
    np.add(a[1:], a[:-1], out=a[1:], where=a[1:] > 0)
    np.sum(a, axis=0, out=x[:5])
    np.clip(k, 1, 3, out=k)
    np.dot(a[:5], a[:5], out=a[5:10])
    np.copyto(x, 9, where=x > 1)


@case
def at(x, a, k):
    np.add.at(x, k, 0.25)
    np.subtract.at(a, (k, k % 5), k)
    np.maximum.at(x[1:], k, k / 2)
    np.multiply.at(a, k, 1.5)
    np.negative.at(k, [0, 0, 1])


@case
def functions_that_write(x, a, k):
    np.fill_diagonal(a, x[:2])
    np.put(x, k, [1, 2])
    np.putmask(a, a > 1, -a)
    np.place(x, x < 0, [5, 6])
    np.put_along_axis(a, a.argmax(1)[:, None], 9, 1)
    np.einsum("ii->i", a[:5])[:] += 1
    k.sort()
    a[0].fill(2)
    np.nan_to_num(x, copy=False)


@case
def complex_parts(x, a, k):
    z = x + 0j
    z.imag[1:] = x[:-1]
    z[::2].real *= 2
    z[3] = 1j
    z.imag += 1
    return z


@case
def types_stay(x, a, k):
    small = x.astype("f4")
    small += x
    k[0] = 2.9
    k //= 2
    total, number = np.zeros(()), x[0]
    alias, same = total, number
    total += 1
    number += 1
    return small, alias, same


@case
def a_swap_in_a_loop(x, a, k):
    old, new = x, np.zeros_like(x)
    for _ in range(k[0] + 3):
        for i in range(1, len(x)):
            new[i] = old[i - 1] + 1
        old, new = new, old
    old[0] = -1
    return old is x


@case
def independent_columns_of_two_arrays(x, a, k):
    norms = np.zeros(a.shape[1])
    for i in range(len(a) - 1):
        for j in range(i + 1, a.shape[1]):
            norms[j] += a[i:, j] @ a[i:, 0] / 100
            a[:, j] -= norms[j] / 8
    return norms


@case
def the_last_step_writes_over_an_argument(x, a, k):
    total = a.sum()
    a *= a + x[0]
    return total


@case
def the_last_step_reads_other_elements_of_its_argument(x, a, k):
    x += x[::-1]


@case
def an_argument_that_may_be_dropped(x, a, k):
    y = x
    for _ in range(k[1] % 2 * 3):
        y[0] += 1
        y = y * 2 + x[0]
    y += 100
    return y


@case
def one_array_or_another(x, a, k):
    target = x if k[0] > 2 else x * 2
    best = target
    for row in a:
        if row[0] > 0.5:
            best = target + row[0]
        best[1] += 1
    return target, best


@case
def a_view_that_moves(x, a, k):
    previous, rest = a[0], x
    for row in a[1:]:
        row += previous / 2
        previous = row
    while len(rest) > 3:
        rest[0] = rest[1:].sum()
        rest = rest[2:]
    state = a[0]
    for i in range(1, len(a)):
        state = state * 0.5
        a[i] += state


@case
def arrays_that_shrink_and_grow(x, a, k):
    kept = np.zeros(0)
    while len(x) > 2:
        kept = np.append(kept, x.mean())
        x = x[x > x.mean()]
    return kept, (x if k[0] > 2 else kept[1:])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", CASES)
def test_like_numpy(name, device):
    rng, compiled = np.random.default_rng(2), None
    for n, m, count in (21, 18, 30), (25, 19, 33), (26, 40, 17), (10, 11, 12):
        arguments = rng.normal(size=n), rng.normal(size=(m, 5)), rng.integers(0, 6, count)
        compiled = like_numpy(CASES[name], *arguments, device=device, compiled=compiled)


def smear(a, b):
    for i in range(len(a)):
        a[i] += b[i]
    b *= 2


@pytest.mark.parametrize(
    "views",
    [
        lambda m: (m[0], m[1]),
        lambda m: (m, m),
        lambda m: (m[0, 1:], m[0, :-1]),
        lambda m: (m[0, ::-1], m[0]),
        lambda m: (m, m.T),
        lambda m: (m[:, ::2], m[:, 1::2]),
        lambda m: (m[1:, 2:], m[:-1, :-2]),
        lambda m: (np.lib.stride_tricks.as_strided(m, [20], [0]), m[3]),
    ],
)
def test_arguments_may_overlap(views):
    compiled = weft.jit(smear)
    for pick in views, lambda m: (m[2], m[3]), views:
        ours, theirs = np.arange(400.0).reshape(20, 20), np.arange(400.0).reshape(20, 20)
        compiled(*pick(ours))
        smear(*pick(theirs))
        if pick(ours)[0].strides != (0,):
            assert_same(ours, theirs)
        assert ours[0, 0] == theirs[0, 0]


def test_any_array_is_changed_where_it_lies():
    def doubled(x):
        x *= 2
        return x

    compiled, big = weft.jit(doubled), np.ones((300, 300))
    for view in big[::2, 1:], big.T, big[0, :5], np.ones(3, ">f8"):
        before = view.copy()
        assert compiled(view) is view
        np.testing.assert_array_equal(view, 2 * before)
    numbers = [1.0, 2.0]
    compiled(numbers)
    assert numbers == [2, 4]
    with pytest.raises(ValueError, match="read-only"):
        compiled(np.broadcast_to(1.0, 3))


def test_arguments_are_as_they_were_after_an_error():
    def overrun(x):
        for i in range(len(x)):
            x[i + 1] = i

    x = np.zeros(30)
    with pytest.raises(
        IndexError, match=rf"test_assignment.py, line {overrun.__code__.co_firstlineno + 2}: .*index 30"
    ):
        weft.jit(overrun)(x)
    assert not x.any()


def test_a_loop_that_swaps_its_arguments_copies_nothing_in_it():
    def relax(u, v, steps):
        for _ in range(steps):
            v[1:-1] = (u[2:] + u[:-2]) / 2
            u, v = v, u

    compiled = weft.jit(relax)
    for steps in 0, 3, 4:
        like_numpy(relax, np.arange(30.0) ** 2, np.zeros(30), steps, compiled=compiled)
    lines = compiled.explain(np.ones(30), np.ones(30), 3).splitlines()
    start = next(k for k, line in enumerate(lines) if line.lstrip().startswith("loop"))
    body = lines[start : next(k for k in range(start, len(lines)) if "yield" in lines[k])]
    assert compiles(compiled) == 1 and not any(line.lstrip().startswith(("copy", "branch")) for line in body)


def test_a_change_reaches_the_caller_after_three_names_were_rotated():
    def rotate(x, y, a):
        u = a[0]
        for i in range(len(x) - 1, 3, -1):
            if i % 3:
                u[y > 0] = 5
                break
            x, u, y = u, y, x
        y += 1

    compiled = weft.jit(rotate)
    for n in 18, 19:
        like_numpy(rotate, np.arange(n * 1.0), np.arange(n) - 4.0, np.ones((n, n)), compiled=compiled)


def unsure(a):
    flat = a.T.reshape(-1)
    flat[0] = 1


def assigns_to_a_broadcast(a):
    np.broadcast_to(a, (2, *a.shape))[0] = 1


def narrows(a):
    a.astype(int).__iadd__(0.5)


def does_not_fit(a):
    a[0] = a[1:]


@pytest.mark.parametrize(
    "function, error, words",
    [
        (unsure, weft.CompileError, "cannot tell how an array shares memory"),
        (assigns_to_a_broadcast, ValueError, "read-only"),
        (narrows, TypeError, "cannot cast float64 to int64"),
        (does_not_fit, ValueError, "19"),
    ],
)
def test_errors(function, error, words):
    with pytest.raises(error, match=words):
        weft.jit(function)(np.ones((20, 30)))


def sweeps(u, v, image):
    v[1:-1, 1:-1] = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:]
    u[1:-1, 1:-1] += v[2:, 1:-1] - v[:-2, 1:-1]
    u[1:-1] = u[2:] + u[:-2]
    v[::-1, ::2] = u[:, ::2] * 2
    v[:, 3] = v[:, 2] + v[:, 3]
    image[1:, :, :2] = u[1:, :, None]
    image[:-1, 1:] = u[1:, 1:, None] + image[:-1, 1:]


def test_large_windows_are_written_in_tiles():
    rng = np.random.default_rng(1)
    like_numpy(sweeps, *rng.integers(0, 99, (2, 403, 1031)), rng.integers(0, 99, (403, 1031, 3)))


def masked(z, c, table):
    inside = abs(z) < 1
    z[inside] = z[inside] ** 2 + c[inside]
    c[c > 0.5] = 1 / c[c > 0.5]
    part = c[1:, ::2].T
    low = part < 0.3
    part[low] = table[(part[low] * 10).astype(int)]  # The other elements would be out of range.
    c[inside] = c[inside][::-1]


@pytest.mark.parametrize("device", DEVICES)
def test_masked_assignments(device):
    rng = np.random.default_rng(2)
    like_numpy(masked, rng.random((20, 30)) + 0.5j, rng.random((20, 30)), np.arange(3.0), device=device)


def test_a_masked_assignment_is_one_kernel():
    @weft.jit
    def invert(x):
        x[x > 0] = 1 / x[x > 0]

    assert invert.explain(np.ones((20, 30))).count("kernel") == 1


def independent_iterations(image, weights, a, b):
    height, width = image.shape[0] - 2, image.shape[1] - 2
    out = np.zeros((height, width, weights.shape[-1]))
    for i in range(height):
        for j in range(width):
            out[i, j] = (image[i : i + 3, j : j + 3, :, None] * weights).sum((0, 1, 2))
    for i in range(len(a) - 1, 0, -2):
        for j in range(2, a.shape[1] - 25):
            a[i, j] += a[i, j] * b[j, i - 1] + i
    for i in range(len(b)):
        b[i] = b[i, ::-1] * i
    for j in range(1, b.shape[1]):
        b[:, j] += b[:, j - 1]
    return out


@pytest.mark.parametrize("device", DEVICES)
def test_independent_iterations(device):
    rng = np.random.default_rng(3)
    for width in 23, 41:
        arrays = (rng.random(shape) for shape in [(19, 21, 4), (3, 3, 4, 5), (20, width), (width, 20)])
        like_numpy(independent_iterations, *arrays, device=device)
