"""The C++ samples make one program, and the C samples another."""

import re
from pathlib import Path

from pages import ROOT, blocks, only_block
from scratch import BUILD

APPLICATION = """<application>
  <module id="0" name="./sample-control" type="io"/>
  <module id="1" name="./sample-compute" type="compute"/>
  <group id="0" ofst="0" size="4"><worker module="0"/><worker module="1"/></group>
  <group id="1" ofst="4" size="4"><worker module="0"/><worker module="1"/></group>
</application>"""


def source_of(language):
    template = Path(__file__).with_name(f"samples.{language}.in")
    left = set(blocks(language))

    def fill(marker):
        page, words = marker.groups()
        block = only_block(language, page, words)
        left.discard(block)
        for include in re.findall(r"^#include.*", block.text, re.MULTILINE):
            assert include in template.read_text(), f"{template.name} lacks the {include} of {block}"
        return f'#line {block.line} "{page}"\n' + block.text.replace('"http://127.0.0.1:8080"', "url")

    source = re.sub(r"^@(\S+) (.*)", fill, template.read_text(), flags=re.MULTILINE)
    assert not left, f"{template.name} has no place for {', '.join(map(str, left))}"
    assert "://" not in source, "a sample needs a substitute for its host"
    return source


def test_cpp(scratch):
    (scratch / "samples.cpp").write_text(source_of("cpp"))
    (scratch / "samples.xml").write_text(APPLICATION)
    for module in ("control", "compute"):
        scratch.write_script(f"sample-{module}", f"./samples {module}")
    scratch.run(f"""
        g++ -std=c++20 -O0 -I'{ROOT}/include' samples.cpp -o samples \\
          -Lbuild/lib -Wl,-rpath,'{BUILD}/lib' -lweft-client -lweft
        serve
        ./samples "http://127.0.0.1:$port"
        mpirun -n 2 weft cluster samples.xml""")


def test_c(scratch):
    (scratch / "samples.c").write_text(source_of("c"))
    scratch.run(only_block("sh", "gpus.md", "weft export denoise").text)
    scratch.run("cc -O0 -fopenmp -Iout samples.c out/denoise.c -lm -o samples; ./samples")
