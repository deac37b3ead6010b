"""Results as tables: for pandas, which is needed only here, and for a notebook."""

import importlib
from collections.abc import Iterable, Sequence
from typing import Any

from .. import _display


def table_of(columns: Any, names: Sequence[str] | None = None) -> Any:
    """Of a dict of columns, or of a matrix and its columns' names, which need not differ."""
    return importlib.import_module("pandas").DataFrame(columns, columns=names)


def table_card(kind: str, size: str, names: Iterable[str], columns: Iterable[Any]) -> str:
    return _display.card(f"weft.ms.{kind}", size, {}, _display.table(list(names), list(columns)))
