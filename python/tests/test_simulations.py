"""What a long run of the command needs: snapshots, progress, going on from an output, and checkpoints."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import solvers
from launchers import IS_MPICH
from ranks import COMMAND, mpirun, run, save_solvers, succeed

import weft

SAVED = Path(__file__).resolve().parents[2] / "tests/cluster/saved"
ON_ANY = pytest.mark.parametrize("ranks", [1, 3])


def launch(ranks):
    """Each rank leaves its process id in `rank-N`."""
    noting = ["sh", "-c", 'echo $$ >rank-${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-0}}; exec "$0" "$@"', COMMAND]
    return [*noting, "run"] if ranks == 1 else [*mpirun(ranks), *noting, "cluster"]


@pytest.fixture
def folder(tmp_path):
    save_solvers(tmp_path)
    rng = np.random.default_rng(0)
    np.save(tmp_path / "heat.npy", rng.random((70, 50, 60)))
    np.save(tmp_path / "u.npy", rng.random((70, 50, 60), "f4") / 10 + 0.9)
    np.save(tmp_path / "v.npy", rng.random((70, 50, 60), "f4") / 10 + 0.2)
    return tmp_path


def heat_after(folder, steps):
    u = np.load(folder / "heat.npy")
    weft.jit(solvers.conduct_heat)(u, steps)
    return u


def heat(steps):
    return ["heat.json", "heat.npy", "--set", f"0.steps={steps}", "-o", "out.npy"]


def names(folder, pattern):
    return sorted(path.name for path in folder.glob(pattern))


def eventually(is_true):
    for _ in range(6000):
        if is_true():
            return
        time.sleep(0.01)
    pytest.fail("it has not come true in a minute")


class Job:
    def __init__(self, folder, ranks, *words, **environment):
        self.folder = folder
        line = [*map(str, launch(ranks)), *map(str, words)]
        self.process = subprocess.Popen(
            line, cwd=folder, env=os.environ | environment, stderr=subprocess.PIPE, text=True
        )
        marks = [folder / f"rank-{rank}" for rank in range(ranks)]
        eventually(lambda: all(mark.exists() and mark.read_text() for mark in marks))
        self.ranks = [int(mark.read_text()) for mark in marks]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)

    def hold_when(self, pattern):
        """Rank 0 goes on a little at a time, and is left stopped."""

        def is_time():
            os.kill(self.ranks[0], signal.SIGSTOP)
            time.sleep(0.05)
            return names(self.folder, pattern) or os.kill(self.ranks[0], signal.SIGCONT)

        eventually(is_time)

    def last_words(self):
        errors = self.process.communicate(timeout=120)[1]
        assert self.process.returncode != 0
        return errors


@ON_ANY
def test_snapshots_are_the_results_of_shorter_runs(folder, ranks):
    succeed(folder, *launch(ranks), *heat(10), "--snapshot", "at-{:03}.npy", "--every", 4)
    assert names(folder, "at-*") == ["at-004.npy", "at-008.npy"]
    for name, steps in ("at-004.npy", 4), ("at-008.npy", 8), ("out.npy", 10):
        np.testing.assert_array_equal(np.load(folder / name), heat_after(folder, steps))


@ON_ANY
def test_snapshots_follow_arrays_that_are_swapped(folder, ranks):
    def leapfrog(u, v, steps):
        for _ in range(steps):
            u, v = v + 0.1 * solvers.laplacian(u), u
        return u, v

    u, v = np.load(folder / "u.npy"), np.load(folder / "v.npy")
    compiled = weft.jit(leapfrog)
    compiled.save(folder / "leap.json", u, v, 1)
    words = ["leap.json", "u.npy", "v.npy", "--set", "0.steps=4", "-o", "out.npz"]
    succeed(folder, *launch(ranks), *words, "--snapshot", "u{}.npy", "--snapshot", "v{}.npy", "--every", 1)
    for steps in range(1, 5):
        for name, wanted in zip("uv", compiled(u, v, steps), strict=True):
            np.testing.assert_array_equal(np.load(folder / f"{name}{steps}.npy"), wanted)


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ([*heat(2), "--snapshot", "at.npy", "--every", 1], "the name needs {} for the step"),
        ([*heat(2), "--snapshot", "at{}.npz", "--every", 1], "a snapshot is one array"),
        ([*heat(2), "--snapshot", "absent/{}.npy", "--every", 1], "absent/1.npy"),
        ([*heat(2), "--snapshot", "{}.npy"], "--snapshot requires --every"),
        (["blur", "u.npy", "-o", "out.npy", "--snapshot", "{}.npy", "--every", 1], "that a loop carries"),
        ([*heat(2), "--device", "cluster"], "use 'weft cluster' with the device of each rank"),
    ],
)
def test_refusals(folder, words, saying):
    done = run(folder, COMMAND, "run", *words)
    assert done.returncode == 2
    assert saying in done.stderr
    assert not names(folder, "out*")


@ON_ANY
def test_an_output_is_the_next_runs_input(folder, ranks):
    def solve(steps, *files):
        succeed(folder, *launch(ranks), "react.json", "--set", f"0.steps={steps}", *files)

    solve(3, "u.npy", "v.npy", "-o", "first.npz")
    solve(4, "first.npz", "-o", "second.npz")
    wanted = weft.jit(solvers.react_and_diffuse)(np.load(folder / "u.npy"), np.load(folder / "v.npy"), 7)
    np.testing.assert_array_equal(list(np.load(folder / "second.npz").values()), wanted)


@ON_ANY
def test_progress_counts_steps(folder, ranks):
    with Job(folder, ranks, *heat(10**9), "--progress") as job:
        assert re.fullmatch(r"\[ +\] +0% .* steps, .*/s, \d+:\d\d left\n", job.process.stderr.readline())


def test_explain_shows_what_travels(folder):
    plan = succeed(folder, COMMAND, "explain", "heat.json", "heat.npy", "--ranks", 4).stdout
    assert re.search(r"halo exchange.*4(8|6\.9) ?[kK]i?B", plan), plan


@pytest.mark.parametrize(("before", "killed", "after"), [(1, 0, 3), (3, 2, 2), (2, 0, 1)])
def test_a_killed_run_resumes_to_the_same_bits(folder, before, killed, after):
    steps = 12_000
    with Job(folder, before, *heat(steps), "--checkpoint", "kept") as job:
        job.hold_when("kept/state-1")
        os.kill(job.ranks[killed], signal.SIGKILL)
        job.last_words()
    assert not names(folder, "out.npy")
    done = min(int(re.fullmatch(r"state-1\.(\d+)-0", name)[1]) for name in names(folder, "kept/state-1.*"))
    assert 0 < done < steps
    succeed(folder, *launch(after), *heat(steps), "--checkpoint", "kept", "--snapshot", "at{}.npy", "--every", done)
    assert not names(folder, f"at{done}.npy")
    np.testing.assert_array_equal(np.load(folder / "out.npy"), heat_after(folder, steps))


@ON_ANY
def test_a_damaged_state_is_refused(folder, ranks):
    succeed(folder, *launch(ranks), *heat(3), "--checkpoint", "kept")
    with (folder / "kept/state-1.3-0").open("r+b") as state:
        state.seek(1_000_000)
        state.write(b"damage")
    done = run(folder, *launch(ranks), *heat(3), "--checkpoint", "kept")
    assert done.returncode == 2
    assert done.stderr.count("kept/state-1.3-0 is damaged; remove kept/state-1,") == 1


@ON_ANY
def test_a_checkpoint_of_version_2_resumes(tmp_path, ranks):
    """Its program adds 1 to each element in each step. It was cut off in mid-loop; never make it again."""
    shutil.copytree(SAVED / "version-2", tmp_path, dirs_exist_ok=True)
    np.save(tmp_path / "zeros.npy", np.zeros((600, 500), "i4"))
    words = ["count.json", "zeros.npy", "--set", "0.steps=60000", "-o", "out.npy", "--checkpoint", "kept"]
    succeed(tmp_path, *launch(ranks), *words, "--snapshot", "at{}.npy", "--every", 10_000)
    assert names(tmp_path, "at*") == ["at40000.npy", "at50000.npy", "at60000.npy"]
    assert (np.load(tmp_path / "out.npy") == 60_000).all()


@pytest.mark.parametrize("stalled", [0, 2])
def test_a_rank_that_stalls_is_named(folder, stalled):
    with Job(folder, 3, *heat(10**9), "--checkpoint", "kept", WEFT_STALL="3") as job:
        eventually(lambda: names(folder, "kept/program"))
        os.kill(job.ranks[stalled], signal.SIGSTOP)
        assert re.search(f"weft: rank {stalled} .*has shown no sign of life for 3 s", job.last_words())
    eventually(lambda: not names(folder, "**/*.tmp"))


@pytest.mark.parametrize("killed", [0, 1])
def test_a_rank_that_dies_leaves_no_draft(folder, killed):
    with Job(folder, 2, *heat(10**9), "--snapshot", "at-{}.npy", "--every", 1) as job:
        eventually(lambda: names(folder, "at-3.npy"))
        job.hold_when(".weft-*.tmp")
        os.kill(job.ranks[killed], signal.SIGKILL)
        words = job.last_words()
        assert IS_MPICH or f"rank {killed} " in words  # MPICH's launcher names no rank on standard error.
    eventually(lambda: not names(folder, ".weft-*"))
    last = max(int(name[3:-4]) for name in names(folder, "at-*"))
    np.testing.assert_array_equal(np.load(folder / f"at-{last}.npy"), heat_after(folder, last))
