"""Plots as SVG, drawn as the command draws them."""

from __future__ import annotations

import base64
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core

MOST_MARKS = 10
MOST_STICKS = 10_000  # Several for each pixel across.


class Line(NamedTuple):
    name: str
    x: ArrayLike
    y: ArrayLike
    has_sticks: bool = False


@dataclass(frozen=True, repr=False)
class Plot:
    """A picture, which a notebook shows. The `plot` methods give one."""

    svg: str
    """The text of an SVG file."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an .svg file."""
        if not os.fspath(path).lower().endswith(".svg"):
            raise _core.InputError(f"{os.fspath(path)}: a plot is written as .svg")
        _core.write_text(os.fspath(path), self.svg)

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_html_(self) -> str:
        """As an image it shrinks to fit the page, and is kept in a notebook that is not trusted."""
        source = "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()
        style = "display:block;width:900px;max-width:100%;margin:.3em 0;border-radius:4px"
        return f'<img alt="plot" style="{style}" src="{source}">'

    def __repr__(self) -> str:
        return f"<Plot, {len(self.svg):,} characters of SVG>"


def draw(
    title: str,
    labels: tuple[str, str],
    lines: Sequence[Line],
    marks: Iterable[tuple[float, float]] = (),
    is_mirror: bool = False,
) -> Plot:
    drawn = [
        (name, np.ascontiguousarray(x, np.float64), np.ascontiguousarray(y, np.float64), has_sticks)
        for name, x, y, has_sticks in lines
    ]
    return Plot(_core.draw_plot(title, *labels, drawn, list(marks), is_mirror))


def sketch(labels: tuple[str, str], line: Line) -> Plot:
    """One line, drawn quickly whatever its length. The highest of its sticks are marked."""
    if not line.has_sticks:
        return draw("", labels, [line])
    is_finite = np.isfinite(line.x) & np.isfinite(line.y)
    x, y = np.asarray(line.x)[is_finite], np.asarray(line.y)[is_finite]
    highest = np.argpartition(y, -MOST_MARKS)[-MOST_MARKS:] if len(y) > MOST_MARKS else np.arange(len(y))
    marks = zip(x[highest], y[highest])
    if len(x) > MOST_STICKS:
        order = np.argsort(x, kind="stable")
        x, y = x[order], y[order]
        starts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], MOST_STICKS)))
        x = np.tile(x[starts], 2)
        y = np.concatenate([np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)])
    return draw("", labels, [line._replace(x=x, y=y)], marks)
