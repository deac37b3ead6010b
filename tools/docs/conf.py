"""Sphinx's settings for the manual. scripts/docs runs it on what gather.py and Doxygen have written."""

import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

project = "Weft"
release = re.findall(r"project\(Weft VERSION ([0-9.]+)", (ROOT / "CMakeLists.txt").read_text())[0]
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc"]

myst_heading_anchors = 4
highlight_language = "text"
default_role = "code"
smartquotes = False  # They would turn the -- of an option into a dash.

html_theme = "furo"
html_title = "Weft"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False

autodoc_default_options = {
    "members": True,
    "imported-members": True,
    "undoc-members": True,
    # These are for the package's own modules.
    "exclude-members": "is_jitted, is_known, is_scalar, overlaps, storage, viewing, with_function",
}
autodoc_preserve_defaults = True
toc_object_entries_show_parents = "hide"

breathe_projects = {"weft": str(ROOT / "build-docs/xml")}
breathe_default_project = "weft"
breathe_show_include = False
breathe_default_members = ("members", "undoc-members")


def stand_in_for_extension() -> ModuleType:
    """The extension's type stubs, run as a module. With them the package can be imported before it is built."""
    module = ModuleType("weft._core")
    stubs = ROOT / "python/weft/_core.pyi"
    exec("from __future__ import annotations\n" + stubs.read_text(), vars(module))  # noqa: S102
    vars(module)["version"] = release
    for name in module.DeviceArray.__annotations__:
        setattr(module.DeviceArray, name, property())
    return module


def mark_code(_app: Any, _what: str, _name: str, _object: Any, _options: Any, lines: list[str]) -> None:
    """The docstrings are plain text, in which an indented paragraph is code."""
    lines[:] = re.sub(r"^(\S.*\n\n)(?= )", r"\1::\n\n", "\n".join(lines), flags=re.MULTILINE).split("\n")


def setup(app: Any) -> None:
    app.connect("autodoc-process-docstring", mark_code)


sys.path.insert(0, str(ROOT / "python"))
sys.modules["weft._core"] = stand_in_for_extension()
