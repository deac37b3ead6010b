"""The fenced blocks of the manual."""

import re
import textwrap
from dataclasses import dataclass

from manual import PAGES, ROOT

FENCED = re.compile(r"^ *(?P<fence>`{3,}|~{3,}) *(?P<language>.*)\n(?P<text>(?:.*\n)*?) *(?P=fence) *$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str
    line: int  # That of its text's start.
    language: str
    text: str
    introduction: str  # The last line before it.

    @property
    def saved_as(self):
        """The file that the reader is told to put it in, if any."""
        found = re.search(r"[Ss]ave [^.]* as `(\S+)`:$", self.introduction)
        return found and found[1]

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    for found in FENCED.finditer(text):
        line = text.count("\n", 0, found.start("text")) + 1
        introduction = text[: found.start()].rstrip().rpartition("\n")[2]
        name = str(page.relative_to(ROOT)).removeprefix("docs/")
        yield Block(name, line, found["language"].strip(), textwrap.dedent(found["text"]), introduction)


BLOCKS = [block for page in PAGES for block in blocks_of(page)]

# These pages are followed from top to bottom. On the others, a sample assumes the files and names that it needs.
WALKTHROUGHS = sorted({block.page for block in BLOCKS if block.page.startswith(("tutorials/", "debugging.md"))})


def blocks(language, page=None):
    """Those of one page, or else of all that are not walk-throughs."""
    found = [block for block in BLOCKS if block.language == language]
    return [block for block in found if (block.page == page if page else block.page not in WALKTHROUGHS)]


def python_of(page):
    """The page's session, as one script. Each line keeps its number, for tracebacks."""
    source = ""
    for block in blocks("python", page):
        if not block.saved_as:
            source += "\n" * (block.line - 1 - source.count("\n")) + block.text
    return source


def expect_shown_output(page, printed):
    """Each line that the page says is printed must be. `...` matches anything, as does a place in a script."""
    for block in blocks("text", page):
        for line in block.text.splitlines() if block.introduction.endswith("prints:") else []:
            pattern = ".*".join(map(re.escape, re.split(r"\.\.\.|\w+\.py, line \d+", line.strip())))
            assert re.search(f"^ *{pattern}$", printed, re.MULTILINE), f"{block} shows {line!r}, not in:\n{printed}"


def only_block(language, page, words):
    found = [block for block in blocks(language, page) if words in block.text]
    assert len(found) == 1, f"{page} has {len(found)} {language} blocks with {words!r}"
    return found[0]
