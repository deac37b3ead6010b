"""Writes the sources of the manual's site into the folder given: the pages, the reference, and the files linked to.

The pages are plain Markdown, for any viewer. All that only Sphinx understands is added here.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from manual import LINK, PAGES, README, ROOT, navigation

PICTURES = {".png", ".svg"}
LANGUAGES = {".cpp": "cpp", ".hpp": "cpp", ".json": "json", ".py": "python", ".xml": "xml"}
MODULES = ["weft", "weft.ms", "weft.random"]


def directive(head: str, lines: Iterable[str]) -> str:
    return "\n".join(["", f"```{head}", *lines, "```", ""])


def place_of(path: Path) -> Path:
    """Where a file or folder of the repository is among the site's sources."""
    if path == README:
        return Path("index.md")
    relative = path.relative_to(ROOT)
    return relative if path in PAGES or path.suffix in PICTURES else Path("listings", f"{relative}.md")


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.added: set[Path] = set()

    def write(self, place: Path | str, text: str) -> None:
        (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / place).open("a", encoding="utf-8") as file:
            file.write(text)

    def link(self, origin: Path, target: Path) -> str:
        """Adds the target to the site, and gives its address from the origin's page."""
        if not target.exists():
            sys.exit(f"{origin} links to {target}, which does not exist")
        self.add(target)
        return os.path.relpath(place_of(target), place_of(origin).parent)

    def add(self, path: Path) -> None:
        if path in self.added:
            return
        self.added.add(path)
        if path.suffix in PICTURES:
            (self.folder / place_of(path)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, self.folder / place_of(path))
        else:
            self.write(place_of(path), self.page(path) if path in PAGES else self.listing(path))

    def page(self, path: Path) -> str:
        def relink(link: re.Match[str]) -> str:
            if not link["target"]:
                return link[0]
            return f"]({self.link(path, (path.parent / link['target']).resolve())}{link['anchor'] or ''})"

        return LINK.sub(relink, path.read_text(encoding="utf-8"))

    def listing(self, path: Path) -> str:
        """A page for a source file or a folder, which a repository's viewer would have shown."""
        head = f"---\norphan: true\nnosearch: true\n---\n# {path.relative_to(ROOT)}\n\n"
        if path.is_dir():
            entries = sorted(each for each in path.iterdir() if not each.name.startswith((".", "__")))
            return head + "".join(f"- [{each.name}]({self.link(path, each)})\n" for each in entries)
        return f"{head}````{LANGUAGES.get(path.suffix, 'text')}\n{path.read_text(encoding='utf-8')}````\n"

    def add_navigation(self) -> None:
        for caption, pages in navigation().items():
            entries = [f"{title} <{place_of(page)}>" for page, title in pages.items()]
            self.write("index.md", directive("{toctree}", [":hidden:", f":caption: {caption}", "", *entries]))

    def add_reference(self) -> None:
        for module in MODULES:
            self.write(f"docs/python/{module}.rst", f"{module}\n{'=' * len(module)}\n\n.. automodule:: {module}\n")
        headers = sorted(ROOT.glob("include/weft/*.hpp"))
        for header in headers:
            # Doxygen does not read the plain comment that opens each header.
            opening = takewhile(lambda line: line.startswith("//"), header.read_text(encoding="utf-8").splitlines())
            about = re.sub(r"docs/([\w-]+\.md)", r"[](../\1)", "\n".join(line[3:] for line in opening))
            members = directive("{eval-rst}", [f".. doxygenfile:: {header.name}"])
            self.write(f"docs/cpp/{header.stem}.md", f"# weft/{header.name}\n\n{about}\n{members}")
        for title, entries in [
            ("Python", [f"python/{module}.rst" for module in MODULES]),
            ("C++", [f"cpp/{header.stem}" for header in headers]),
        ]:
            self.write("docs/reference.md", f"\n## {title}\n" + directive("{toctree}", [":maxdepth: 1", "", *entries]))


def main() -> None:
    site = Site(Path(sys.argv[1]))
    for page in PAGES:
        site.add(page)
    site.add_navigation()
    site.add_reference()


if __name__ == "__main__":
    main()
