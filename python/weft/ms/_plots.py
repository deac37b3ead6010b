"""Plots as SVG, drawn as the command draws them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core


class Line(NamedTuple):
    name: str
    x: ArrayLike
    y: ArrayLike
    has_sticks: bool = False


@dataclass(frozen=True, repr=False)
class Plot:
    """A picture, which a notebook shows."""

    svg: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an .svg file."""
        if not os.fspath(path).lower().endswith(".svg"):
            raise _core.InputError(f"{os.fspath(path)}: a plot is written as .svg")
        _core.write_text(os.fspath(path), self.svg)

    def _repr_svg_(self) -> str:
        return self.svg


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
