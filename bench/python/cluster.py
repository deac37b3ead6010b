"""Two ranks beside two threads, what ranks send, and a model for many nodes. scripts/cluster-bench starts it."""

import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import ranks
from ranks import COMMAND, Traffic, with_steps

ROUNDS = 5
COUNTED = [2, 4, 8, 16, 32, 64]
NODES = 1024
# The model's network.
SECONDS_PER_MESSAGE = 50e-6
MEGABITS = 10_000


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        ranks.save_solvers(folder)

    def random(self, *shape: int, dtype: str = "f8", scale: float = 1, least: float = 0) -> str:
        name = f"{'-'.join(map(str, shape))}-{least}.npy"
        np.save(self.folder / name, (least + scale * np.random.default_rng(0).random(shape)).astype(dtype))
        return name

    def heat(self, *shape: int) -> list[str]:
        return ["heat.json", self.random(*shape)]

    def react(self, side: int) -> list[str]:
        return ["react.json", *(self.random(side, side, side, dtype="f4", scale=0.1, least=x) for x in (0.9, 0.2))]

    def cg(self, *shape: int) -> list[str]:
        np.save(self.folder / f"cg-{shape[0]}.npy", np.pad(np.random.default_rng(0).random(np.subtract(shape, 2)), 1))
        return ["cg.json", f"cg-{shape[0]}.npy"]

    def nbody(self, bodies: int) -> list[str]:
        return ["nbody", self.random(bodies, 7, dtype="f4")]

    @staticmethod
    def price(paths: int) -> list[str]:
        return ["price", "--set", "style=asian", "--set", f"paths={paths}"]

    def seconds(self, launcher: list[object], words: list[str], threads: int = 1) -> float:
        """From memory to memory, after a run to warm up."""
        timing = ["--threads", threads, "--repeat", 1, "--report", "report.json", "-o", "out.npz"]
        ranks.succeed(self.folder, *launcher, COMMAND, "cluster", *words, *timing)
        return float(json.loads((self.folder / "report.json").read_text())["run_seconds"])

    def seconds_of_step(self, launcher: list[object], words: list[str], steps: int) -> float:
        def typical(count: int) -> float:
            return statistics.median(
                self.seconds(launcher, [*with_steps(words, count), "--schedule", "static"]) for _ in range(3)
            )

        return (typical(1 + steps) - typical(1)) / steps


def print_head(*cells: object) -> None:
    print()
    print_row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_speeds(bench: Bench) -> None:
    print_head("Workload (ms)", "Two threads", "Two ranks of one", "Speed of the ranks")
    for name, words in {
        "reaction and diffusion, 96³, 1,000 steps": with_steps(bench.react(96), 1000),
        "reaction and diffusion, 192³, 120 steps": with_steps(bench.react(192), 120),
        "heat, 96³, 2,500 steps": with_steps(bench.heat(96, 96, 96), 2500),
        "heat, 192³, 500 steps": with_steps(bench.heat(192, 192, 192), 500),
        "conjugate gradients, 1,000², 600 steps": with_steps(bench.cg(1000, 1000), 600),
        "conjugate gradients, 3,000², 60 steps": with_steps(bench.cg(3000, 3000), 60),
        "`nbody`, 32,768 bodies, 10 steps": with_steps(bench.nbody(1 << 15), 10),
        "`price`, Asian, 2²⁴ paths of 64 steps": bench.price(1 << 24),
    }.items():
        turns = [(bench.seconds([], words, 2), bench.seconds(ranks.mpirun(2), words)) for _ in range(ROUNDS)]
        threads, shards = np.median(turns, axis=0)
        print_row(name, f"{1e3 * threads:.0f}", f"{1e3 * shards:.0f}", f"{threads / shards:.0%}")


def seconds_of(sent: Traffic, megabits: int) -> float:
    return sent.messages * SECONDS_PER_MESSAGE + 8 * sent.bytes / (1e6 * megabits)


def print_link(bench: Bench) -> None:
    print_head("A step on two hosts (ms)", "Mbit/s", "W", "Model", "Measured")
    for name, words, steps in [
        ("heat, 256 × 128 × 128", bench.heat(256, 128, 128), 100),
        ("conjugate gradients, 1,000²", bench.cg(1000, 1000), 500),
        ("`nbody`, 32,768 bodies", bench.nbody(1 << 15), 10),
    ]:
        sent = ranks.traffic_of_step(bench.folder, 2, words, steps)
        work = bench.seconds_of_step(ranks.mpirun(2), words, steps)
        for megabits in 100, 1000:
            measured = bench.seconds_of_step(ranks.over_network(2, megabits), words, steps)
            print_row(name, megabits, *(f"{1e3 * x:.3g}" for x in (work, work + seconds_of(sent, megabits), measured)))


def print_model(bench: Bench) -> None:
    counts = [ranks.traffic_on(bench.folder, count) for count in COUNTED]
    print_head("Messages; kB", *(f"{count} ranks" for count in COUNTED))
    for name in counts[0]:
        print_row(name, *(f"{each[name].messages:.0f}; {each[name].bytes / 1e3:.0f}" for each in counts))

    print_head(f"Model, at {NODES:,} nodes", "W (ms)", "Messages", "MB", "Efficiency")
    for name, title, work, growth in [
        (
            "heat",
            "heat, 256³ a node",
            bench.seconds_of_step([], bench.heat(256, 256, 256), 50),
            256**2 / math.prod(ranks.PLANE),
        ),
        (
            "cg",
            "conjugate gradients, 3,000² a node",
            bench.seconds_of_step([], bench.cg(3000, 3000), 20),
            3000 / ranks.ROW,
        ),
        (
            "nbody",
            "`nbody`, 2²¹ bodies, or 2³² pairs a node",
            bench.seconds_of_step([], bench.nbody(1 << 16), 2),
            2**21 / ranks.BODIES,
        ),
        ("price", "`price`, Asian, 2²² paths a node", bench.seconds([], bench.price(1 << 22)), 1),
    ]:
        # Two ranks have one neighbour each, and so are left out of the fit.
        fit = np.polyfit(np.log2(COUNTED[1:]), [each[name] for each in counts[1:]], 1)
        messages, size = fit[0] * math.log2(NODES) + fit[1]
        sent = Traffic(messages, growth * size)
        efficiency = work / (work + seconds_of(sent, MEGABITS))
        print_row(title, f"{1e3 * work:.0f}", f"{sent.messages:.0f}", f"{sent.bytes / 1e6:.2g}", f"{efficiency:.0%}")


if __name__ == "__main__":
    tables = {"speed": print_speeds, "link": print_link, "model": print_model}
    if unknown := set(sys.argv[1:]) - set(tables):
        sys.exit(f"there is no table '{unknown.pop()}'; there are {', '.join(tables)}")
    with tempfile.TemporaryDirectory() as scratch:
        for table in sys.argv[1:] or tables:
            tables[table](Bench(Path(scratch)))
