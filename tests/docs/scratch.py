"""A folder with the files that the samples name, and a shell to run them in."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from pages import ROOT

BUILD = Path(os.environ["WEFT_BUILD"])
PAIRS = np.arange(8, dtype="float32").reshape(4, 2)

# `serve` starts a server on loopback, waits until it listens, and sets `port`.
# The ranks of `mpirun` speak over loopback and shared memory alone, as in tests/services/cluster/launch.hpp.
PRELUDE = """
set -euo pipefail
serve() {
  exec {printed}< <(exec weft serve --port 0 "$@")
  read -r -t 60 -u "$printed" line
  [[ $line =~ ://127.0.0.1:([0-9]+) ]]
  port=${BASH_REMATCH[1]}
}
mpirun() {
  command mpirun --allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo \\
    --mca btl self,vader --mca pml ob1 --mca odls_base_sigkill_timeout 0 "$@"
}
"""


def stop(leader):
    """Ends a process and all that it has started. SIGTERM comes first, so that mpirun ends its ranks."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(leader.pid, number)
            leader.wait(10)


class Scratch:
    def __init__(self, folder):
        self.folder = folder
        kept = {k: v for k, v in os.environ.items() if not k.startswith("WEFT_") and not k.lower().endswith("_proxy")}
        cuda_stand_in = str(BUILD / "tests/lib/libcuda_double.so")
        self.environment = kept | {
            "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}",
            "PYTHONPATH": str(BUILD / "python"),
            "WEFT_CACHE": str(BUILD / "tests/cache"),
            "WEFT_CUDA_DRIVER": cuda_stand_in,
            "WEFT_NVRTC": cuda_stand_in,
            "WEFT_TOKEN": "token-for-tests",
            "XDG_STATE_HOME": str(folder / "state"),
        }

    def __truediv__(self, name):
        return self.folder / name

    def run(self, script):
        """Gives what the script prints. Nothing that it starts outlives it."""
        words = ["bash", "-c", PRELUDE + script]
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            shell = subprocess.Popen(words, cwd=self.folder, env=self.environment, start_new_session=True, **streams)
            with contextlib.suppress(subprocess.TimeoutExpired):
                shell.wait(200)
            status = shell.returncode
            stop(shell)
            log.seek(0)
            printed = log.read()
        if status != 0:
            ending = "took too long" if status is None else f"ended with status {status}"
            pytest.fail(f"{script}\n{ending}:\n{printed[-5000:]}", pytrace=False)
        return printed

    def write_script(self, name, line):
        (self / name).write_text(f"#!/bin/sh\nexec {line}\n")
        (self / name).chmod(0o755)

    def make_inputs(self):
        (self / "build").symlink_to(BUILD)
        (self / "examples").symlink_to(ROOT / "examples")
        shutil.copy(BUILD / "examples/cluster/price.xml", self.folder)
        shutil.copytree(BUILD / "examples/cluster/nbody", self.folder, dirs_exist_ok=True)

        random = np.random.default_rng(0)
        np.save(self / "pixels.npy", random.integers(256, size=(48, 64, 3), dtype="uint8"))
        np.save(self / "big.npy", random.random((512, 512), dtype="float32"))
        np.save(self / "signal.npy", random.random(1024, dtype="float32"))
        np.save(self / "bodies.npy", random.random((16, 7), dtype="float32"))
        np.savetxt(self / "bodies.csv", random.random((4096, 7)), fmt="%.4f", delimiter=",")
        np.savetxt(self / "pairs.csv", PAIRS, fmt="%g", delimiter=",")
        PAIRS.tofile(self / "pairs.bin")
        (self / "protein.pqr").write_text("ATOM 1 N ALA 1 0.1 0.1 0.1 -0.3 1.8\nATOM 2 CA ALA 1 1.4 0.2 0.3 0.3 1.9\n")
        shutil.copy(ROOT / "examples/graphs/fan-scale-add.json", self / "filter.json")
        self.run("build/examples/make_spectrum >spectrum.mzML && weft run copy pixels.npy -o photo.png")
        self.run(f"'{sys.executable}' examples/make_run.py")

        # An application that takes no files.
        self.write_script("own-control", "./control bodies.csv -o moved.csv")
        (self / "app.xml").write_text((self / "nbody.xml").read_text().replace("./control", "./own-control"))
