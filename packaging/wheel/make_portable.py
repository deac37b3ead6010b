"""Turns a wheel that relies on Debian's libraries into a manylinux one that holds them.

    make_portable.py WHEEL FOLDER

auditwheel alone would not do: it leaves libexpat to the system, and renames libraries but not their symbols, for which
any library in the process's global scope could then stand in.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import slim_llvm
from elf import binaries_in, exports_of, loaded_with, needed_by, run

MOST_BYTES = 100_000_000
OPENBLAS = Path("/usr/lib/x86_64-linux-gnu/openblas-pthread/libopenblas.so.0")
# The run-time libraries of C and C++, zlib, and the loader that comes with every OpenCL driver.
OF_THE_SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|z|OpenCL))\.so.*")
# Weft looks up these libraries' functions by name, each in its own copy, so their names must stay.
CALLED_BY_NAME = re.compile(r"lapack\.so|libweft-sleef\.so.*")
PREFIX = "weft_"


def private_name(library: str) -> str:
    return "libweft-" + library.removeprefix("lib")


def libraries_to_bundle(package: Path, work: Path) -> dict[str, Path]:
    """The file of each library that the package's binaries need, by its name."""
    binaries = binaries_in(package)
    known = {name: file for binary in binaries for name, file in loaded_with(binary).items()}
    clang = next(file for name, file in known.items() if name.startswith("libclang"))
    known[slim_llvm.NAME] = slim_llvm.link([*binaries, clang], work)
    own = {binary.name for binary in binaries}
    found: dict[str, Path] = {}
    while binaries:
        for name in needed_by(binaries.pop()):
            if name not in found and name not in own and not OF_THE_SYSTEM.fullmatch(name):
                found[name] = known[name]
                binaries.append(known[name])
    return found


def bundle(package: Path, libraries: dict[str, Path]) -> None:
    """Copies the libraries in under names of Weft's own, and has every binary ask for those."""
    folder = package / "lib"
    for name, file in libraries.items():
        run("patchelf", "--set-soname", private_name(name), shutil.copyfile(file, folder / private_name(name)))
    for binary in binaries_in(package):
        for name in libraries.keys() & needed_by(binary):
            run("patchelf", "--replace-needed", name, private_name(name), binary)
        way = os.path.relpath(folder, binary.parent)
        run("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{way}", binary)


def rename_symbols(package: Path, libraries: dict[str, Path], work: Path) -> None:
    """Gives a prefix to all that the bundled libraries define, and to Weft's own instances of their templates."""
    binaries = binaries_in(package)
    bundled = {private_name(name) for name in libraries}
    renamed: set[str] = set()
    kept = {"_init", "_fini", "_end", "_edata", "__bss_start"}
    for binary in binaries:
        if CALLED_BY_NAME.fullmatch(binary.name):
            kept |= exports_of(binary)
        elif binary.name in bundled:
            renamed |= exports_of(binary)
        else:
            renamed |= {name for name in exports_of(binary) if "weft" not in name and not name.startswith("PyInit_")}
    loaded = [library for binary in binaries for library in loaded_with(binary).items()]
    for system in {file for name, file in loaded if OF_THE_SYSTEM.fullmatch(name)}:
        kept |= exports_of(system)
    (work / "names").write_text("".join(f"{name} {PREFIX}{name}\n" for name in sorted(renamed - kept)))
    for binary in binaries:
        run("patchelf", "--rename-dynamic-symbols", work / "names", binary)


def add_licences(folder: Path, files: list[Path]) -> None:
    """Copies Debian's copyright file for each bundled file, with the version whose source Debian serves."""
    folder.mkdir(parents=True)
    patterns = ["*" + str(file.resolve()).removeprefix("/usr") for file in files]
    owners = {run("dpkg-query", "--search", pattern).split(":")[0] for pattern in patterns}
    for owner in owners:
        shutil.copyfile(f"/usr/share/doc/{owner}/copyright", folder / f"{owner}.copyright")
    versions = run("dpkg-query", "--show", "-f=${source:Package} ${source:Version}\n", *owners)
    (folder / "sources.txt").write_text(versions)


def pack(tree: Path, work: Path, destination: Path) -> Path:
    """Has auditwheel check the binaries and name the oldest glibc that will do, and adds a tag for each Python."""
    tags = ".".join(sorted("cp" + file.name.split("-")[1] for file in tree.glob("weft/_core.*.so")))
    (work / "packed").mkdir()
    run("wheel", "pack", tree, "--dest-dir", work / "packed")
    run("auditwheel", "repair", "--exclude=libOpenCL.so.1", "-w", work / "audited", *work.glob("packed/*"))
    name = run("wheel", "tags", f"--python-tag={tags}", f"--abi-tag={tags}", *work.glob("audited/*")).strip()
    wheel = work / "audited" / name
    if wheel.stat().st_size > MOST_BYTES:
        sys.exit(f"the wheel takes {wheel.stat().st_size} bytes, which is over the limit of {MOST_BYTES}")
    destination.mkdir(exist_ok=True)
    return Path(shutil.copy(wheel, destination))


def main(wheel: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        run("wheel", "unpack", wheel, "--dest", work / "unpacked")
        [tree] = work.glob("unpacked/*")
        package = tree / "weft"
        run("patchelf", "--set-soname", "libweft-lapack.so", shutil.copyfile(OPENBLAS, package / "lib/weft/lapack.so"))
        libraries = libraries_to_bundle(package, work)
        bundle(package, libraries)
        rename_symbols(package, libraries, work)
        [information] = tree.glob("*.dist-info")
        llvm = Path(run("llvm-config-19", "--libdir").strip()) / slim_llvm.NAME
        add_licences(information / "licenses/bundled", [OPENBLAS, *(libraries | {slim_llvm.NAME: llvm}).values()])
        print(pack(tree, work, destination))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
