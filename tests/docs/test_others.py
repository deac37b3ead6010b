"""The samples in Python, JSON, XML and CMake, and that no block is in a language without a test."""

import re
import sys

import pytest
from pages import BLOCKS, PAGES, ROOT, blocks, expect_shown_output, python_of
from scratch import BUILD

TESTED = {"sh", "c", "cpp", "python", "json", "xml", "cmake"}
NOT_CODE = {"", "text"}  # Diagrams, formulas and output.


def test_every_block_is_accounted_for():
    assert [str(block) for block in BLOCKS if block.language not in TESTED | NOT_CODE] == []
    code = re.compile(r"^(\$ |weft |scripts/|build/|mpirun |cmake |pip |npm |import |#include)", re.MULTILINE)
    assert [str(block) for block in BLOCKS if block.language in NOT_CODE and code.search(block.text)] == []
    fences = sum(len(re.findall("```+|~~~+", page.read_text(encoding="utf-8"))) for page in PAGES)
    assert fences == 2 * len(BLOCKS)


@pytest.mark.parametrize("page", sorted({block.page for block in blocks("python")}))
def test_python(page, scratch):
    (scratch / "page.py").write_text(python_of(page), encoding="utf-8")
    expect_shown_output(page, scratch.run(f"'{sys.executable}' page.py"))


def test_the_table_of_numpys_functions_is_current(scratch):
    assert scratch.run(f"'{sys.executable}' '{ROOT}/tools/numpy_table.py'") in (ROOT / "docs/numpy.md").read_text()


@pytest.mark.parametrize("block", blocks("json"), ids=str)
def test_json(block, scratch):
    (scratch / "sample.json").write_text(block.text)
    scratch.run("weft run sample.json signal.npy -o out.npy")


@pytest.mark.parametrize("block", blocks("xml"), ids=str)
def test_xml(block, scratch):
    (scratch / "sample.xml").write_text(block.text)
    printed = scratch.run(f"mpirun -n {block.text.count('<group')} weft cluster sample.xml bodies.csv -o moved.csv")
    assert "warning" not in printed, "a worker was lost"
    assert len((scratch / "moved.csv").read_text().splitlines()) == 4096


@pytest.mark.parametrize("block", blocks("cmake"), ids=str)
def test_cmake(block, scratch):
    project = "cmake_minimum_required(VERSION 3.25)\nproject(App LANGUAGES CXX)\nadd_executable(app app.cpp)\n"
    (scratch / "CMakeLists.txt").write_text(project + block.text)
    (scratch / "app.cpp").write_text("#include <weft/buffer.hpp>\nint main() { weft::Buffer().clone(); }\n")
    if "FetchContent" in block.text:
        # It takes the working tree, and is only configured. scripts/test-packages clones and builds such a project.
        scratch.run(f"cmake -B made -G Ninja -DWEFT_URL=unused -DWEFT_TAG=HEAD -DFETCHCONTENT_SOURCE_DIR_WEFT='{ROOT}'")
    else:
        scratch.run(f"cmake -B made -G Ninja -DCMAKE_PREFIX_PATH='{BUILD}'; cmake --build made; made/app")
