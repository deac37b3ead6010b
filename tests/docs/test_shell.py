"""Each sh block runs by itself, with the functions that its page has defined before it. A walk-through runs whole."""

import ctypes.util
import os
import re
import sys

import numpy as np
import pytest
from pages import BLOCKS, ROOT, WALKTHROUGHS, blocks, expect_shown_output, python_of
from scratch import PAIRS, Scratch

LINES = [line for block in blocks("sh") for line in block.text.splitlines()]

# The lines that are not run here: how one starts, why, and a script with the words by which it does the same.
# `scripts/test --full` runs all those scripts. No test runs the lines that have none.
EXCEPTIONS = [
    ("scripts/test ", "it runs these tests", "test", "ctest --preset"),
    ("scripts/demo", "it installs packages and builds", None, None),
    ("scripts/docs", "it installs packages", None, None),
    ("scripts/wheel", "it builds Weft again", "test-packages", "scripts/wheel"),
    ("WEFT_TEST_PROGRAMS=100000", "it takes an hour", "test", "scripts/python-peers -m pytest"),
    ("scripts/fpga-clock", "it installs packages and takes minutes", None, None),
    ("scripts/fuzz", "it builds with Clang and takes minutes", "test", "scripts/fuzz 30"),
    ("scripts/test-packages", "it builds Weft again", "test", "scripts/test-packages"),
    ("scripts/slurm ctest", "it needs root", "test", "scripts/slurm ctest --preset release --tests-regex Slurm"),
    ("scripts/slurm srun", "it needs root", None, None),
    ("scripts/install-packages", "it needs root", "test-packages", "scripts/install-packages build package"),
    ("cmake --preset package", "it builds Weft again", "test-packages", "--preset package"),
    ("cmake --build build-package", "it builds Weft again", "test-packages", 'cmake --build "$work/source/build-pack'),
    ("cmake --install build-package", "it needs that build", "test-packages", "cmake --install"),
    ("cpack ", "it needs that build", "test-packages", "cpack --config"),
    ("sudo apt install", "it changes the system", None, None),
]

# Nor are the lines that run package managers and other projects' programs.
OTHER_TOOLS = ("pip ", "conda ", "rattler-build ", "apbs ", "pdb2pqr ")

# The stand-in for NVRTC makes no PTX, so these lines have a test of their own.
PTX = "--emit ptx"

SUBSTITUTIONS = [
    (r"^weft serve\b(.*?)( &)?( +#.*)?$", r"serve\1"),
    (r":8080\b", ":$port"),
    (r"\b0\.0\.0\.0\b", "127.0.0.1"),
    (r"\blab\b", "localhost"),
    (r" /shared/", " shared/"),
    (r"^srun --mpi=pmix -N \d+", "mpirun -n 2"),
    (r"^python3 ", f"'{sys.executable}' "),
    (r"^instrument \|", "cat pairs.bin |"),
    (r"\| plotter$", "| cat >sums.bin"),
]


def is_excepted(line):
    return line.startswith((*OTHER_TOOLS, *(start for start, *_ in EXCEPTIONS)))


def on_this_machine(script):
    for pattern, replacement in SUBSTITUTIONS:
        script = re.sub(pattern, replacement, script, flags=re.MULTILINE)
    hosts = set(re.findall(r"://([^/\s]+)", script))
    assert hosts <= {"127.0.0.1:$port", "localhost:$port"}, f"this needs a substitute for its host:\n{script}"
    # `set -e` passes over a failure on the left of `&&`.
    return script.replace(" && ", "; ")


def script_of(block):
    script = "\n".join(line for line in block.text.splitlines() if not is_excepted(line) and PTX not in line)
    if not script.strip():
        pytest.skip(f"all of {block} is among the exceptions")
    earlier = "".join(each.text for each in blocks("sh", block.page) if each.line < block.line)
    script = "\n".join([*re.findall(r"^\w+\(\) \{.*\}$", earlier, re.MULTILINE), script])
    if ":8080" in script and "weft serve" not in script:
        script = "weft serve\n" + script
    return on_this_machine(script)


@pytest.mark.parametrize("block", blocks("sh"), ids=str)
def test_a_block_runs_and_writes_its_outputs(block, scratch):
    script = script_of(block)
    scratch.run(script)

    # curl succeeds whatever the reply is, so the files must show that all went well.
    for name in re.findall(r" -o (?:\w+=)?(\w[^\s:]*)", script):
        assert (scratch / name).stat().st_size > 0
        if name.endswith(".png"):
            assert (scratch / name).read_bytes().startswith(b"\x89PNG")
    if "sums.bin" in script:
        factor = 3 if "factor=3" in script else 16
        np.testing.assert_array_equal(np.fromfile(scratch / "sums.bin", "float32"), PAIRS @ [1, factor])


@pytest.mark.parametrize("page", WALKTHROUGHS)
def test_a_walkthrough_works_in_an_empty_folder(page, tmp_path):
    scratch = Scratch(tmp_path)
    script = ""
    for block in (each for each in BLOCKS if each.page == page):
        if block.saved_as:
            (scratch / block.saved_as).write_text(block.text, encoding="utf-8")
        elif block.language == "sh":
            script += block.text
        else:
            assert block.language in ("python", "text"), f"{block} is neither saved nor run"
    (scratch / "page.py").write_text(python_of(page), encoding="utf-8")
    expect_shown_output(page, scratch.run(on_this_machine(script + "python3 page.py")))


@pytest.mark.skipif(not ctypes.util.find_library("nvrtc") and "CUDA_HOME" not in os.environ, reason="it needs NVRTC")
@pytest.mark.parametrize("line", [line for line in LINES if PTX in line])
def test_ptx(line, scratch):
    del scratch.environment["WEFT_NVRTC"]
    assert ".entry" in scratch.run(line)


@pytest.mark.parametrize(("start", "reason", "script", "words"), EXCEPTIONS, ids=[each[0] for each in EXCEPTIONS])
def test_an_exception_still_holds(start, reason, script, words):
    assert any(line.startswith(start) for line in LINES)
    if start.startswith("scripts/"):
        assert (ROOT / start.split()[0]).is_file()
    if script is None:
        pytest.skip(f"no test runs `{start}`: {reason}")
    assert words in (ROOT / "scripts" / script).read_text()
