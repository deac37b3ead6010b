"""Launching ranks on this host, and counting what they send. The tests of the cluster use it too."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import solvers

import weft

SUPPORT = Path(__file__).resolve().parents[2] / "tests/support"
COMMAND = Path(os.environ["WEFT_BUILD"]) / "bin/weft"

# The sizes at which `traffic_on` counts.
PLANE = (48, 48)
ROW = 256
BODIES = 8192


def mpirun(ranks: int) -> list[object]:
    return [SUPPORT / "mpirun", "-n", ranks]


def over_network(ranks: int, megabits: int) -> list[object]:
    return [SUPPORT / "network", ranks, megabits]


def run(folder: Path, *words: object, **options: Any) -> subprocess.CompletedProcess[str]:
    line = list(map(str, words))
    return subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=600, check=False, **options)


def succeed(folder: Path, *words: object, **options: Any) -> subprocess.CompletedProcess[str]:
    done = run(folder, *words, **options)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done


def save_solvers(folder: Path) -> None:
    field = np.ones((20, 21, 22))
    weft.jit(solvers.conduct_heat).save(folder / "heat.json", field, 1)
    weft.jit(solvers.react_and_diffuse).save(folder / "react.json", field.astype("f4"), field.astype("f4"), 1)
    weft.jit(solvers.conjugate_gradients).save(folder / "cg.json", field[0], 1)


def with_steps(words: list[str], steps: int) -> list[str]:
    return [*words, "--set", f"{'0.' if words[0].endswith('.json') else ''}steps={steps}"]


class Traffic(NamedTuple):
    messages: float
    bytes: float


def most_of(sent: Iterable[Traffic]) -> Traffic:
    return Traffic(*np.max(list(sent), axis=0))


def count_traffic(folder: Path, ranks: int, words: list[str]) -> list[Traffic]:
    """What each rank of `weft cluster` sends, as Open MPI counts it beneath its collective operations."""
    settings = {"": "ob1,monitoring", "_monitoring_enable": 1, "_monitoring_enable_output": 3}
    counting = {f"OMPI_MCA_pml{name}": str(value) for name, value in settings.items()}
    counting["OMPI_MCA_pml_monitoring_filename"] = str(folder / "sent")
    succeed(folder, *mpirun(ranks), COMMAND, "cluster", *words, "-o", "out.npy", env=os.environ | counting)

    def sent_by(rank: int) -> Traffic:
        lines = (folder / f"sent.{rank}.prof").read_text().splitlines()
        rows = [line.split() for line in lines if line.startswith("E\t")]
        return Traffic(sum(int(row[5]) for row in rows), sum(int(row[3]) for row in rows))

    return [sent_by(rank) for rank in range(ranks)]


def traffic_of_step(folder: Path, ranks: int, words: list[str], steps: int = 40) -> Traffic:
    """The most that any rank sends in a step, from two runs of different lengths."""
    less, more = (count_traffic(folder, ranks, [*with_steps(words, n), "--schedule", "static"]) for n in (2, 2 + steps))
    pairs = zip(more, less, strict=True)
    return most_of(Traffic((a.messages - b.messages) / steps, (a.bytes - b.bytes) / steps) for a, b in pairs)


def traffic_on(folder: Path, ranks: int) -> dict[str, Traffic]:
    """Of a step, or of a whole run of `price`. All but the bodies, which each rank needs, grow with the ranks."""
    rng = np.random.default_rng(0)
    np.save(folder / "field.npy", rng.random((64 * ranks, *PLANE)))
    np.save(folder / "grid.npy", rng.random((512 * ranks, ROW)))
    np.save(folder / "bodies.npy", rng.random((BODIES, 7), np.float32))
    return {
        "heat": traffic_of_step(folder, ranks, ["heat.json", "field.npy"]),
        "cg": traffic_of_step(folder, ranks, ["cg.json", "grid.npy"]),
        "nbody": traffic_of_step(folder, ranks, ["nbody", "bodies.npy"]),
        "price": most_of(count_traffic(folder, ranks, ["price", "--set", f"paths={ranks << 18}"])),
    }
