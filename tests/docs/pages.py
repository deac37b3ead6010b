"""The fenced blocks of the README and the docs."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^ *(?P<fence>`{3,}|~{3,}) *(?P<language>.*)\n(?P<text>(?:.*\n)*?) *(?P=fence) *$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str
    line: int  # That of its text's start.
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    for found in FENCED.finditer(text):
        line = text.count("\n", 0, found.start("text")) + 1
        yield Block(page.name, line, found["language"].strip(), textwrap.dedent(found["text"]))


BLOCKS = [block for page in PAGES for block in blocks_of(page)]


def blocks(language, page=None):
    return [block for block in BLOCKS if block.language == language and page in (None, block.page)]


def only_block(language, page, words):
    found = [block for block in blocks(language, page) if words in block.text]
    assert len(found) == 1, f"{page} has {len(found)} {language} blocks with {words!r}"
    return found[0]
