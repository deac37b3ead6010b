"""The manual's links and navigation, as a repository's viewer sees them. scripts/docs checks them in the site."""

import re

import pytest
from chart import chart
from manual import PAGES, README, ROOT, links_of, navigation
from pages import FENCED


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ]
    assert broken == []


def test_every_page_is_in_the_navigation_once():
    assert sorted([README, *(page for pages in navigation().values() for page in pages)]) == sorted(PAGES)


def test_the_chart_is_current():
    assert (ROOT / "docs/speed.svg").read_text(encoding="utf-8") == chart() + "\n"
