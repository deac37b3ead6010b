"""Reading and changing shared libraries, through binutils and patchelf."""

import re
import subprocess
from pathlib import Path


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def binaries_in(folder: Path) -> list[Path]:
    def is_binary(file: Path) -> bool:
        with file.open("rb") as stream:
            return stream.read(4) == b"\x7fELF"

    return sorted(file for file in folder.rglob("*") if file.is_file() and is_binary(file))


def needed_by(binary: Path) -> list[str]:
    return run("patchelf", "--print-needed", binary).split()


def loaded_with(binary: Path) -> dict[str, Path]:
    """The file that the loader takes for each library that the binary needs, at first or second hand."""
    return {name: Path(file) for name, file in re.findall(r"(\S+) => (/.+) \(0x", run("ldd", binary))}


def exports_of(binary: Path) -> set[str]:
    # The absolute symbols are the names of versions.
    rows = (row.split() for row in run("nm", "--dynamic", "--defined-only", "--portability", binary).splitlines())
    return {name.split("@")[0] for name, kind, *_ in rows if kind != "A"}


def imports_of(binary: Path) -> list[str]:
    """Each is NAME, or NAME@VERSION."""
    return run("nm", "--dynamic", "--undefined-only", "--just-symbols", binary).split()
