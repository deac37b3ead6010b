"""Prints docs/speed.svg, the README's chart, from the table of everyday functions in docs/performance.md."""

import math
import re

from manual import ROOT

WIDTH, ROW, TOP = 840, 19, 78
COLUMN = WIDTH // 2
ONE = 170  # Where NumPy's own speed lies in a column.
DECADE = 88  # The pixels of a factor of 10.
BLUE, ORANGE, GREY = "#3b5bdb", "#e8590c", "#666"


def speed_ups() -> list[tuple[str, float, float]]:
    """Each function's name, and NumPy's time over Weft's and over JAX's. The greatest gain is first."""
    page = (ROOT / "docs/performance.md").read_text(encoding="utf-8")
    section = page.partition("\n## Everyday functions\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (\w+) \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|", section, re.MULTILINE)
    ratios = [(name, float(numpy) / float(weft), float(numpy) / float(jax)) for name, weft, numpy, jax in rows]
    return sorted(ratios, key=lambda row: -row[1])


def x_of(ratio: float) -> int:
    """A ratio that is off the scale is drawn at its end."""
    return round(ONE + DECADE * math.log10(max(ratio, 0.5)))


def text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{words}</text>'


def column(rows: list[tuple[str, float, float]]) -> list[str]:
    bottom = TOP + ROW * len(rows)
    shapes = []
    for tick in (1, 10, 100):
        shapes.append(f'<path d="M{x_of(tick)} {TOP - 4}V{bottom}" stroke="{GREY if tick == 1 else "#ddd"}"/>')
        label = "NumPy" if tick == 1 else f"{tick}×"
        shapes.append(text(x_of(tick), bottom + 15, label, f'text-anchor="middle" fill="{GREY}"'))
    for place, (name, weft, jax) in enumerate(rows):
        y = TOP + ROW * place
        left, right = sorted([ONE, x_of(weft)])
        shapes += [
            text(x_of(0.5) - 8, y + 11, name.replace("_", " "), 'text-anchor="end"'),
            f'<rect x="{left}" y="{y}" width="{right - left}" height="13" fill="{BLUE}"/>',
            f'<circle cx="{x_of(jax)}" cy="{y + 6.5}" r="3.5" fill="{ORANGE}" stroke="#fff"/>',
            text(max(right, x_of(jax)) + 7, y + 11, f"{weft:.{1 if weft < 9.95 else 0}f}×", f'fill="{BLUE}"'),
        ]
    return shapes


def chart() -> str:
    rows = speed_ups()
    half = (len(rows) + 1) // 2
    height = TOP + ROW * half + 28
    legend = f'<tspan fill="{BLUE}">■ weft.jit</tspan>&#8195;<tspan fill="{ORANGE}">● jax.jit</tspan>&#8195;'
    legend += "The same source on two cores. The scale is logarithmic, and starts at 0.5×."
    title = f"Times faster than NumPy, on {len(rows)} everyday functions"
    shapes = [
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        text(20, 30, title, 'font-size="17" font-weight="bold"'),
        text(20, 52, legend, f'fill="{GREY}"'),
        *column(rows[:half]),
        f'<g transform="translate({COLUMN + 40})">',
        *column(rows[half:]),
        "</g>",
    ]
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222">'
    return "\n".join([opening, *shapes, "</svg>"])


if __name__ == "__main__":
    print(chart())
