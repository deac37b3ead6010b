"""Launching ranks on this host, and counting what they send."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import solvers

import weft

SUPPORT = Path(__file__).resolve().parents[2] / "tests/support"
COMMAND = Path(os.environ["WEFT_BUILD"]) / "bin/weft"


def mpirun(ranks):
    return [SUPPORT / "mpirun", "-n", ranks]


def over_network(ranks, megabits):
    return [SUPPORT / "network", ranks, megabits]


def run(folder, *words, **options):
    return subprocess.run(list(map(str, words)), cwd=folder, capture_output=True, text=True, timeout=600, **options)


def succeed(folder, *words, **options):
    done = run(folder, *words, **options)
    assert done.returncode == 0, done.stderr
    return done


def save_solvers(folder):
    """Their setting is `0.steps`."""
    field = np.ones((20, 21, 22))
    weft.jit(solvers.conduct_heat).save(folder / "heat.json", field, 1)
    weft.jit(solvers.react_and_diffuse).save(folder / "react.json", field.astype("f4"), field.astype("f4"), 1)
    weft.jit(solvers.conjugate_gradients).save(folder / "cg.json", field[0], 1)


@dataclass
class Traffic:
    messages: float
    bytes: float


def count_traffic(folder, launcher, *words):
    """What each rank of `weft cluster` sends, as Open MPI counts it below its collective operations."""
    for earlier in folder.glob("sent.*.prof"):
        earlier.unlink()
    settings = {"enable": 1, "enable_output": 3, "filename": folder / "sent"}
    counting = [word for name, value in settings.items() for word in ("--mca", f"pml_monitoring_{name}", value)]
    succeed(folder, *launcher, *counting, COMMAND, "cluster", *words, env=os.environ | {"OMPI_MCA_pml": "ob1,monitoring"})
    sent = []
    for path in sorted(folder.glob("sent.*.prof"), key=lambda path: int(path.suffixes[0][1:])):
        rows = [line.split() for line in path.read_text().splitlines() if line.startswith("E\t")]
        sent.append(Traffic(sum(int(row[5]) for row in rows), sum(int(row[3]) for row in rows)))
    return sent


def busiest(more, less, steps):
    """The most that any rank sends in a step, from two runs that differ by so many."""
    return Traffic(
        max(a.messages - b.messages for a, b in zip(more, less, strict=True)) / steps,
        max(a.bytes - b.bytes for a, b in zip(more, less, strict=True)) / steps,
    )


def traffic_of_step(folder, ranks, program, *words, steps=40):
    setting = "0.steps" if program.endswith(".json") else "steps"
    words = [program, *words, "-o", "out.npy", "--schedule", "static", "--threads", 1]
    less, more = (count_traffic(folder, mpirun(ranks), *words, "--set", f"{setting}={n}") for n in (2, 2 + steps))
    return busiest(more, less, steps)
