"""What a function reads from outside is read in each call, and what it changes there is changed in each call."""

import dataclasses
import linecache
import os
import pty
import subprocess
import sys
import types

import numpy as np
import pytest
from comparing import assert_same, compiles, like_numpy

import weft

GAIN, TABLE, CALLS = 2.0, np.arange(30.0), 0
SETTINGS = types.ModuleType("settings")
SETTINGS.offset = 1


def helper(x):
    return x * GAIN + SETTINGS.offset


def test_globals_are_read_in_each_call(monkeypatch):
    def function(x):
        return helper(x) + TABLE[: len(x)]

    compiled = like_numpy(function, np.ones(20))
    for gain in 3.0, 4.0, 5.0:
        monkeypatch.setitem(globals(), "GAIN", gain)
        TABLE[3] += 1
        like_numpy(function, np.ones(20), compiled=compiled)
    assert compiles(compiled) == 2  # A number is left open once it has changed.
    monkeypatch.setattr(SETTINGS, "offset", 7)
    like_numpy(function, np.ones(20), compiled=compiled)
    monkeypatch.setitem(globals(), "helper", lambda x: -x)
    like_numpy(function, np.ones(20), compiled=compiled)


def test_globals_and_closures_are_changed_in_each_call():
    total, log = np.zeros(3), {}
    last = None

    @weft.jit
    def record(x):
        global CALLS
        nonlocal last
        CALLS += 1
        total[:] += x
        last = log["last"] = x.sum()

    before = CALLS
    for k in range(4):
        record(np.full(3, float(k)))
    assert (CALLS - before, total.tolist(), last, log) == (4, [6] * 3, 9, {"last": 9})


def test_python_can_have_the_values_of_a_global_array():
    axes = np.array([0, 1])

    def function(a):
        return a.sum(int(axes[0]))

    compiled = like_numpy(function, np.ones((2, 3)))
    axes[0] = 1
    like_numpy(function, np.ones((2, 3)), compiled=compiled)


def test_closures_of_one_factory_share_a_compile():
    def scaler(gain):
        return lambda x: x * gain

    compiled = weft.jit(lambda f, x: f(x) + 1)
    for k in range(5):
        assert compiled(scaler(np.full(20, k)), np.ones(20))[0] == k + 1
    assert compiles(compiled) == 1


@dataclasses.dataclass
class Grid:
    u: np.ndarray
    dx: float


class Model:
    viscosity = 0.1

    def __init__(self):
        self.grid, self.t, self.energies, self.unused = Grid(np.arange(30.0) ** 2, 1.0), 0.0, [], object()

    def laplacian(self):
        u = self.grid.u
        return (np.roll(u, 1) - 2 * u + np.roll(u, -1)) / self.grid.dx**2

    def advance(self, steps, dt=0.1):
        for _ in range(steps):
            self.grid.u += dt * self.viscosity * self.laplacian()
            self.t += dt
        self.previous = dataclasses.replace(self.grid, u=self.grid.u.copy())
        return self


def test_methods_read_and_change_their_objects(monkeypatch):
    ours, theirs, advance = Model(), Model(), weft.jit(Model.advance)
    memory = ours.grid.u
    for k in range(6):
        monkeypatch.setattr(Model, "viscosity", 0.1 + (k > 3))
        ours.grid.dx = theirs.grid.dx = 1 + k / 4
        assert advance(ours, k) is ours
        theirs.advance(k)
        assert_same([ours.grid, ours.t, ours.previous], [theirs.grid, theirs.t, theirs.previous])
    assert ours.grid.u is memory and compiles(advance) <= 5
    assert weft.jit(ours.laplacian)().shape == (30,)


def test_containers_are_taken_apart_and_written_back():
    def step(state, history, *arrays, **named):
        state["u"] += named["dt"] * arrays[0]
        state["v"] = state.pop("w") * 2
        for k in range(len(arrays[0])):
            history.append(state["u"][k])
        return state["u"], (arrays[1][0] + 1, [named["dt"]])

    for function in step, weft.jit(step):
        state, history = {"u": np.zeros(20), "w": np.ones(2)}, []
        result = function(state, history, np.arange(20), (1, 2), dt=0.5)
        assert result[0] is state["u"] and result[1] == (2, [0.5])
        assert list(state) == ["u", "v"] and history == [k / 2 for k in range(20)]


def test_a_history_that_only_grows_needs_no_further_compile():
    def record(history, x):
        history["sums"].append(x.sum())

    def last_two(history, x):
        record(history, x)
        return history["sums"][-2:]

    for function, count in (record, 2), (last_two, 5):
        compiled, history = weft.jit(function), {"sums": []}
        for k in range(5):
            result = compiled(history, np.full(2, k))
        assert history["sums"] == [0, 2, 4, 6, 8] and result in (None, [6, 8]) and compiles(compiled) == count


def test_the_same_dict_twice_is_not_two_dicts():
    def function(a, b):
        a["x"] = a["x"] + 1
        return b["x"]

    compiled, shared = weft.jit(function), {"x": np.zeros(2)}
    assert compiled({"x": np.zeros(2)}, {"x": np.zeros(2)})[0] == 0
    assert compiled(shared, shared)[0] == 1


def test_a_list_of_numbers_is_an_array_unless_it_is_used_as_a_list():
    assert weft.jit(lambda x: x * 2)([1, 2]).tolist() == [2, 4]
    numbers = [1.0]
    weft.jit(lambda items, x: items.append(x.sum()))(numbers, np.ones(3))
    assert numbers == [1, 3]
    arrays = [np.zeros(2), np.zeros(3)]
    weft.jit(lambda items: items[1].fill(4))(arrays)
    assert arrays[1].tolist() == [4] * 3


def test_numpys_numbers_are_left_open_too():
    compiled = weft.jit(lambda n, gain: np.arange(n).reshape(-1, 2) * gain)
    for n in 4, 6:
        assert_same(compiled(np.int32(n), np.float32(n)), np.arange(n).reshape(-1, 2) * np.float32(n))
    assert compiles(compiled) == 1


def test_a_constant_that_keeps_changing_is_reported():
    compiled = weft.jit(lambda x, word: x + len(word), device="reference")
    for k in range(64):
        compiled(np.ones(1), str(k))
    with pytest.warns(RuntimeWarning, match="^<lambda> has been compiled 64 times, .* keeps changing") as caught:
        compiled(np.ones(1), "one more")
    calls = "<lambda>(x: float64[1], word='63') and <lambda>(x: float64[1], word='one more')."
    assert str(caught[0].message).endswith(calls) and caught[0].filename == __file__


def test_a_constant_that_is_no_argument_is_reported_too():
    compiled = weft.jit(lambda x: x + len(word), device="reference")
    for k in range(64):
        word = str(k)
        compiled(np.ones(1))
    word = "one more"
    with pytest.warns(RuntimeWarning, match=r"were both <lambda>\(x: float64\[1\]\), so look at its globals"):
        compiled(np.ones(1))


def test_a_constant_may_be_an_int_too_long_to_print():
    assert weft.jit(lambda x, n: x + n % 7)(np.zeros(1), 10**5000) == 10**5000 % 7


DAMPED = """def f(x):
    y = np.zeros(len(x))
    y[::2] += gain * x[::2]
    x *= isinstance(x, np.ndarray) + 1
    return y
"""
SOURCE = """def f(x):
    while x.sum() > 1:
        x /= 2
    return x.sum()
"""


def test_a_function_with_no_source_runs_on_the_same_stand_ins():
    names = {"np": np, "gain": 2}
    exec(DAMPED, names)  # noqa: S102
    compiled = like_numpy(names["f"], np.ones(30))
    names["gain"] = 3
    like_numpy(names["f"], np.ones(30), compiled=compiled)
    exec(SOURCE, names)  # noqa: S102
    with pytest.raises(weft.CompileError, match="line 2: .*the source of f is not to be had"):
        weft.jit(names["f"])(np.ones(3))


def test_a_notebooks_cell_is_found_and_an_edited_file_is_not_trusted(tmp_path, monkeypatch):
    names, path = {}, tmp_path / "edited.py"
    monkeypatch.setitem(linecache.cache, "<cell 1>", (0, None, SOURCE.splitlines(keepends=True), "<cell 1>"))
    exec(compile(SOURCE, "<cell 1>", "exec"), names)  # noqa: S102
    like_numpy(names["f"], np.ones(3))
    path.write_text("def g(x):\n    return x + 2\n")
    exec(compile("def g(x):\n    return x + 1\n", path, "exec"), names)  # noqa: S102
    like_numpy(names["g"], np.ones(3))


def test_at_the_prompt_and_on_the_command_line(tmp_path):
    script = f"import numpy as np, weft\n@weft.jit\n{SOURCE}\nprint('sum', f(np.ones(3)))\n"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        == "sum 0.75\n"
    )
    ours, theirs = pty.openpty()
    environment = {**os.environ, "HOME": str(tmp_path), "TERM": "dumb"}
    with subprocess.Popen(
        [sys.executable, "-q"], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as prompt:
        os.close(theirs)
        os.write(ours, f"{script}print('the', 'end')\n".encode())
        seen = b""
        while b"the end" not in seen:
            seen += os.read(ours, 4096)
        prompt.kill()
    os.close(ours)
    assert b"sum 0.75" in seen, seen.decode()
