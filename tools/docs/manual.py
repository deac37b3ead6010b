"""The manual's pages, their links, and the navigation that the README's tables give."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]

# Code comes first, so that what looks like a link within it is passed over, with no `target`.
LINK = re.compile(r"```.*?```|`[^`\n]*`|\]\((?!\w+:)(?P<target>[^)#\s]*)(?P<anchor>#[^)\s]*)?\)", re.DOTALL)


def links_of(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each link into the repository."""
    links = [each for each in LINK.finditer(page.read_text(encoding="utf-8")) if each["target"] is not None]
    return [((page.parent / (each["target"] or page.name)).resolve(), (each["anchor"] or "#")[1:]) for each in links]


def navigation() -> dict[str, dict[Path, str]]:
    """For each heading under the README's "Manual", the page and the title that each row of its table begins with."""
    manual = README.read_text(encoding="utf-8").partition("\n## Manual\n")[2]
    return {
        section.partition("\n")[0]: {
            ROOT / path: title for title, path in re.findall(r"^\| \[(.+?)\]\((\S+\.md)\)", section, re.MULTILINE)
        }
        for section in manual.split("\n### ")[1:]
    }
