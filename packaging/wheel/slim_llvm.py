"""A libLLVM with only what Weft and libclang call.

Debian's has twenty back ends and needs Z3, libxml2 and ICU, which together would fill most of the wheel's 100 MB.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from elf import imports_of, run

NAME = "libLLVM.so.19.1"
VERSION = "LLVM_19.1"
# libclang registers every back end, though reading OpenCL C takes none. Registering one twice does nothing.
REGISTRATION = re.compile(r"LLVMInitialize(\w+?)(TargetInfo|TargetMC|Target|AsmPrinter|AsmParser|Disassembler)")


def link(users: Iterable[Path], folder: Path) -> Path:
    """Links Debian's static libraries into a shared one in the folder."""
    symbols = [symbol.partition("@") for user in users for symbol in imports_of(user)]
    wanted = sorted({name for name, _, version in symbols if version == VERSION})
    options = []
    for name in wanted:
        if (match := REGISTRATION.fullmatch(name)) and match[1] != "X86":
            options.append(f"--defsym={name}=LLVMInitializeX86{match[2]}")
        else:
            options.append(f"--undefined={name}")
    (folder / "llvm.options").write_text("\n".join(options))
    (folder / "llvm.map").write_text(f"{VERSION} {{ global: {'; '.join(wanted)}; local: *; }};")
    archives = sorted(Path(run("llvm-config-19", "--libdir").strip()).glob("libLLVM*.a"))
    linker = f"-soname={NAME},--gc-sections,--no-undefined,-z,nodelete,--version-script={folder}/llvm.map"
    inputs = [f"-Wl,@{folder}/llvm.options", "-Wl,--start-group", *map(str, archives), "-Wl,--end-group"]
    run("g++", "-shared", "-s", "-o", folder / NAME, f"-Wl,{linker}", *inputs, "-lz", "-lzstd")
    return folder / NAME
