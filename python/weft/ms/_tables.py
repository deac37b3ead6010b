"""Results as tables: for pandas, which is needed only here, and for a notebook."""

import importlib
from collections.abc import Mapping
from typing import Any

from .. import _display


def table_of(columns: Mapping[str, Any]) -> Any:
    return importlib.import_module("pandas").DataFrame(columns)


def table_card(kind: str, size: str, columns: Mapping[str, Any]) -> str:
    return _display.card(f"weft.ms.{kind}", size, {}, _display.table(list(columns), list(columns.values())))
