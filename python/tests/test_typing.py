"""What type checkers, `inspect` and `help` see, and what importing the package loads."""

import functools
import importlib.util
import inspect
import os
import pickle
import pydoc
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import weft

# Each line that ends in a comment must get a message with those words, and no other line may get an error.
SAMPLE = """
import numpy as np
from numpy.typing import NDArray

import weft

Vector = NDArray[np.float64]
x: Vector = np.ones(3)


@weft.jit
def norm(x: Vector, power: int = 2) -> float:
    return float(np.sum(x**power))


@weft.jit(device="cpu")
def halves(x: Vector, *, at: int) -> tuple[Vector, int]:
    return x[:at], at


def cube(x: float) -> float:
    return x * x * x


class Model:
    @weft.jit
    def energy(self, x: Vector) -> float:
        return float(x[0])


reveal_type(norm(x, power=3))  # float"
reveal_type(halves(x, at=1)[1])  # int"
reveal_type(norm(x, out=x))  # float"
reveal_type(norm.explain(x, emit="asm"))  # str"
reveal_type(Model().energy(x))  # float"
reveal_type(Model.energy(Model(), x))  # float"
reveal_type(weft.value_and_grad(norm)(x)[0])  # float"
reveal_type(weft.jvp(cube, (1.0,), (1.0,))[1])  # float"
reveal_type(weft.ms.load("run.mzML")[0].id)  # str"
norm.save("norm.json", x)
Model().energy.explain(x)
weft.grad(norm)(x, 3)
weft.vmap(norm)(x, power=3)
weft.vmap(cube)(x)
norm("x")  # error
norm(x, pover=3)  # error
halves(x)  # error
Model.energy(Model(), x, 1)  # error
weft.grad(norm)(x, "3")  # error
weft.jacobian(cube)(1.0, 2.0)  # error
weft.vmap(norm.__wrapped__)(x, pover=3)  # error
norm.explian(x)  # error
weft.jti  # error
"""


@pytest.mark.skipif(not importlib.util.find_spec("mypy"), reason="mypy is not installed")
def test_mypy_sees_the_signature(tmp_path):
    (tmp_path / "sample.py").write_text(SAMPLE)
    cache = Path(os.environ.get("WEFT_CACHE", tmp_path), "mypy")
    words = [sys.executable, "-m", "mypy", "--cache-dir", cache, "--follow-imports=silent", "sample.py"]
    printed = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    for number, line in enumerate(SAMPLE.splitlines(), 1):
        messages, expected = " ".join(re.findall(rf"sample.py:{number}: .*", printed)), line.partition("  # ")[2]
        assert expected in messages and ("error" in messages) == (expected == "error"), f"{line}\n{printed}"


def scaled(x: np.ndarray, factor: float = 2.0, *, offset=0.0):
    """The sum, scaled."""
    return x.sum() * factor + offset


class Model:
    @weft.jit
    def energy(self, x, power=2):
        """The sum of powers."""
        return (x**power).sum()


@pytest.mark.parametrize("transform", [weft.jit, weft.grad, weft.value_and_grad, weft.jacobian, weft.vmap])
def test_inspect_and_help_show_the_original(transform):
    made = transform(scaled)
    for function in made, weft.jit(made), pickle.loads(pickle.dumps(made)):
        assert inspect.signature(function) == inspect.signature(scaled)
        page = pydoc.plain(pydoc.render_doc(function))
        assert f"{function.__name__}{inspect.signature(scaled)}" in page and "The sum, scaled." in page
    assert made.__name__ == ("scaled" if transform is weft.jit else f"{transform.__name__}(scaled)")


def test_a_default_that_is_shown_is_not_mapped():
    mapped, x = weft.vmap(scaled), np.ones((3, 2))
    assert weft.jit(mapped)(x).tolist() == weft.jit(functools.partial(mapped, x))().tolist() == [4, 4, 4]
    assert mapped(x, factor=3.0).tolist() == [6, 6, 6]


def test_a_bound_method_has_what_a_function_has(tmp_path):
    method, x = Model().energy, np.ones(3)
    assert (str(inspect.signature(method)), method.__name__) == ("(x, power=2)", "energy")
    assert "The sum of powers." in pydoc.render_doc(method)
    assert "kernel" in method.explain(x)
    method.save(tmp_path / "energy.json", x)
    assert weft.load(tmp_path / "energy.json")(x) == pickle.loads(pickle.dumps(method))(x) == 3
    assert weft.jit(lambda x: method(x) + 1)(x) == 4


def loaded_by(statements):
    words = [sys.executable, "-c", f"import sys; {statements}; print(*sys.modules)"]
    return set(subprocess.run(words, capture_output=True, text=True, check=True).stdout.split())


def test_only_what_is_used_is_imported():
    assert not {"numpy", "weft._core"} & loaded_by("import weft.__main__")
    assert "weft.ms" not in loaded_by("import weft; weft.jit")
    everything = loaded_by("from weft import *; jit(lambda x: x)([1.0]); ms.Run")
    assert not {"IPython", "matplotlib", "pandas", "xarray"} & everything


@pytest.mark.parametrize("start", ["from weft.random import uniform", "import weft.ms; uniform = weft.random.uniform"])
def test_a_submodule_can_be_the_first_import(start):
    loaded_by(f"{start}; assert (uniform(3, 0) + 1).sum().shape == ()")


def test_a_patched_name_stays_patched(monkeypatch):
    monkeypatch.setattr(weft, "blur", "patched")
    assert not hasattr(weft, "no_such_name") and "blur" in dir(weft)
    assert weft.blur == "patched"


def test_every_public_name_is_documented():
    assert set(weft.__all__) <= set(dir(weft))
    named = {f"{each.__name__}.{name}": getattr(each, name) for each in (weft, weft.ms) for name in each.__all__}
    members = {
        f"{name}.{own}": member
        for name, kind in named.items()
        if isinstance(kind, type)
        for base in kind.__mro__
        if base.__module__.startswith("weft")
        for own, member in vars(base).items()
        if own[0] != "_" and (inspect.isfunction(member) or isinstance(member, property))
    }
    assert [name for name, value in (named | members).items() if not value.__doc__] == []
