"""How things show in a notebook. The HTML takes its colours from the page, so it suits light and dark themes."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Of a longer table, only the first and the last few rows and columns are shown.
MOST_ROWS, MOST_COLUMNS = 10, 12
MOST_FACTS = 30
MOST_LETTERS = 200
# An array of more elements would take a noticeable time to fetch from a device.
MOST_FETCHED = 1 << 16


def escaped(value: Any) -> str:
    """A file's name may hold bytes that are no text. MathJax would take what stands between dollars for a formula."""
    return html.escape(str(value).encode(errors="replace").decode()).replace("$", "<span>$</span>")


def _short(value: Any) -> str:
    text = f"{value:.8g}" if isinstance(value, (float, np.floating)) else str(value)
    return escaped(text if len(text) <= MOST_LETTERS else text[:MOST_LETTERS] + "…")


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def type_of(dtype: Any, shape: Iterable[Any]) -> str:
    """Such as "float32[3, ?]", where the second length is not known until the run."""
    return f"{dtype}[{', '.join(str(each) if isinstance(each, int) else '?' for each in shape)}]"


def card(kind: str, name: str, facts: Mapping[str, Any], *parts: str) -> str:
    """A heading, those of the facts that are not None or empty, and then the parts, which are HTML already."""
    known = [(key, value) for key, value in facts.items() if value is not None and str(value)]
    known[MOST_FACTS:] = [("and", f"{len(known) - MOST_FACTS} more")] if len(known) > MOST_FACTS else []
    listed = " ".join(
        f'<span style="display:inline-block;margin-right:1.2em"><span style="opacity:.65">{_short(key)}</span> '
        f"{_short(value)}</span>"
        for key, value in known
    )
    return (
        '<div style="border-left:3px solid #4a90d9;padding-left:.8em;line-height:1.6;overflow-wrap:anywhere">'
        f"<div><b>{escaped(kind)}</b> {_short(name)}</div><div>{listed}</div>{''.join(parts)}</div>"
    )


def note(text: str) -> str:
    return f'<div style="opacity:.65">{escaped(text)}</div>'


def preformatted(text: str) -> str:
    style = "margin:.3em 0;line-height:1.35;white-space:pre;max-height:40em;overflow:auto"
    return f'<pre style="{style}">{escaped(text)}</pre>'


def values(array: NDArray[Any]) -> str:
    return preformatted(np.array2string(array, threshold=100))


def _shown(count: int, most: int) -> list[int | None]:
    """None stands for those that are left out."""
    return [*range(count)] if count <= most else [*range(most // 2), None, *range(count - most // 2, count)]


def table(names: Sequence[str], columns: Any) -> str:
    """`columns` has a sequence for each name, and all are of one length."""

    def row(tag: str, cells: Iterable[str]) -> str:
        style = "text-align:right;padding:.1em .7em"
        return "<tr>" + "".join(f'<{tag} style="{style}">{each}</{tag}>' for each in cells) + "</tr>"

    across = _shown(len(names), MOST_COLUMNS)
    head = row("th", ["", *("…" if j is None else _short(names[j]) for j in across)])
    body = [
        row("td", ["…" if k is None else str(k), *("…" if None in (j, k) else _short(columns[j][k]) for j in across)])
        for k in _shown(len(columns[0]), MOST_ROWS)
    ]
    return f'<table style="margin:.3em 0;color:inherit"><thead>{head}</thead><tbody>{"".join(body)}</tbody></table>'


class Listing(str):
    """A string of several lines, which a notebook shows as they are, without quotes."""

    __slots__ = ()

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return preformatted(self)
