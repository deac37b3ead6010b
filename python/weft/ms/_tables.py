"""Results as pandas tables. pandas is needed only for these."""

import importlib
from collections.abc import Mapping
from typing import Any


def table_of(columns: Mapping[str, Any]) -> Any:
    return importlib.import_module("pandas").DataFrame(columns)
