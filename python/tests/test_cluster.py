"""Scripts and the command on several ranks."""

import json
import math
import os
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import solvers
from launchers import IS_MPICH
from ranks import COMMAND, mpirun, over_network, run, save_solvers, succeed, traffic_on

PREAMBLE = f"""
import os, sys
sys.path.insert(0, {str(Path(solvers.__file__).parent)!r})
import numpy as np
import solvers
import weft
rank = int(os.environ.get("OMPI_COMM_WORLD_RANK", os.environ.get("PMI_RANK", 0)))
rng = np.random.default_rng(0)
"""


def script(folder, text):
    (folder / "script.py").write_text(PREAMBLE + textwrap.dedent(text))
    return [sys.executable, "script.py"]


@pytest.fixture
def folder(tmp_path):
    save_solvers(tmp_path)
    np.save(tmp_path / "field.npy", np.random.default_rng(0).random((96, 64, 64)))
    return tmp_path


@pytest.mark.parametrize("ranks", [1, 3])
def test_solvers_run_unchanged(tmp_path, ranks):
    words = script(
        tmp_path,
        """
        u = rng.random((90, 80, 70), "f4")
        for solver, fields in [
            (solvers.react_and_diffuse, [u, u / 4]),
            (solvers.conduct_heat, [u]),
            (solvers.conjugate_gradients, [np.pad(rng.random((700, 600)), 1)]),
        ]:
            own, shared = ([field.copy() for field in fields] for _ in range(2))
            np.testing.assert_equal(weft.jit(solver)(*shared, 9), weft.jit(solver, device="cpu")(*own, 9))
            np.testing.assert_equal(shared, own)
        if rank == 0:
            print(weft.jit(solvers.conduct_heat).explain(u, 9))
        """,
    )
    done = succeed(tmp_path, *(mpirun(ranks) if ranks > 1 else []), *words, env=os.environ | {"WEFT_DEVICE": "cluster"})
    assert ("halo exchange" in done.stdout) == (ranks > 1)


def test_a_gradient_has_the_bits_of_one_process(tmp_path):
    words = script(
        tmp_path,
        """
        def misfit(u, v):
            return (solvers.react_and_diffuse(u, v, 9)[1] ** 2).sum()

        u = rng.random((90, 80, 70), "f4")
        shared, own = (weft.grad(weft.jit(misfit, device=each))(u, u / 4) for each in ("cluster", "cpu"))
        np.testing.assert_equal(shared, own)
        """,
    )
    succeed(tmp_path, *mpirun(2), *words)


@pytest.mark.skipif(IS_MPICH, reason="Debian's mpi4py is built for Open MPI")
@pytest.mark.parametrize("first", ["from mpi4py import MPI", "weft.jit(np.cumsum, device='cluster')(np.ones(3))"])
def test_it_lives_beside_mpi4py(tmp_path, first):
    pytest.importorskip("mpi4py", reason="this Python has no mpi4py")
    words = script(
        tmp_path,
        f"""
        {first}
        from mpi4py import MPI
        world = MPI.COMM_WORLD
        waiting = world.irecv()
        x = world.bcast(np.random.default_rng().random(10**6))
        total = weft.jit(lambda x: np.sin(x).sum(), device="cluster")(x)
        world.send(total, 1 - rank)
        assert waiting.wait() == total and np.isclose(total, np.sin(x).sum())
        """,
    )
    succeed(tmp_path, *mpirun(2), *words)


def test_an_error_of_the_program_is_raised_on_all_ranks_and_they_go_on(tmp_path):
    words = script(
        tmp_path,
        """
        import pytest
        look_up = weft.jit(lambda x, k: (2 * x)[k].sum(), device="cluster")
        x, k = np.ones(10**6), np.arange(10**6)
        with pytest.raises(IndexError):
            look_up(x, k + 1)
        assert look_up(x, k) == 2e6
        """,
    )
    succeed(tmp_path, *mpirun(3), *words)


def test_a_rank_that_leaves_early_is_named(tmp_path):
    words = script(
        tmp_path,
        """
        twice = weft.jit(lambda x: 2 * x, device="cluster")
        twice(np.ones(9))
        if rank != 1:
            twice(np.ones(9))
        """,
    )
    done = run(tmp_path, *mpirun(3), *words)
    assert done.returncode != 0
    assert "rank 1 has ended, while rank 2 waits for it; every rank must make the same calls" in done.stderr


@pytest.fixture
def stand_in(build):
    return ["env", *(f"WEFT_{name}={build}/tests/lib/libcuda_double.so" for name in ("CUDA_DRIVER", "NVRTC"))]


@pytest.mark.parametrize(
    ("hardware", "asked", "given"),
    [
        ("${OMPI_COMM_WORLD_RANK:-$PMI_RANK}", "cpu,cuda:0", ["cpu,cuda:0", "cpu,cuda:0"]),
        ("one", "cpu,cuda:0", ["cpu,cuda:0", "cpu"]),
        ("one", "cuda", ["cuda:0", "cuda:1"]),
    ],
)
def test_each_gpu_goes_to_one_rank(folder, stand_in, hardware, asked, given):
    """Under --gpus-per-task, ranks see different GPUs under the same numbers."""
    seeing = f'export CUDA_DOUBLE_HARDWARE={hardware} CUDA_VISIBLE_DEVICES=0; exec "$0" "$@"'
    words = [
        COMMAND,
        "cluster",
        "heat.json",
        "field.npy",
        "-o",
        "out.npy",
        "--device",
        asked,
        "--report",
        "report.json",
    ]
    succeed(folder, *mpirun(2), *stand_in, "sh", "-c", seeing, *words)
    workers = json.loads((folder / "report.json").read_text())["workers"]
    assert [worker["device"] for worker in workers] == [f"rank {k}: {own}" for k, own in enumerate(given)]


def test_a_rank_that_fails_is_named_once(folder, stand_in):
    words = [COMMAND, "cluster", "heat.json", "field.npy", "-o", "out.npy", "--device", "cuda"]
    failing = '[ ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} = 1 ] && export CUDA_DOUBLE_FAIL=cuLaunchKernel; exec "$0" "$@"'
    done = run(folder, *mpirun(3), *stand_in, "sh", "-c", failing, *words)
    assert done.returncode == 1
    assert done.stderr.count("weft: ") == done.stderr.count("weft: rank 1: ") == 1, done.stderr
    assert not (folder / "out.npy").exists()


@pytest.mark.parametrize("how", [["--send-files"], ["--device", "cpu,cpu"], ["--device", "opencl"], ["--repeat", 2]])
def test_ways_to_shard(folder, how):
    words = ["heat.json", "field.npy", "--set", "0.steps=5"]
    succeed(folder, COMMAND, "run", *words, "-o", "alone.npy")
    succeed(folder, *mpirun(2), COMMAND, "cluster", *words, "-o", "out.npy", "--report", "report.json", *how)
    assert (folder / "out.npy").read_bytes() == (folder / "alone.npy").read_bytes()
    assert sum(worker["items"] for worker in json.loads((folder / "report.json").read_text())["workers"]) == 94


def test_hosts_with_only_a_slow_network_between_them(folder):
    if (trial := run(folder, *over_network(1, 100), "true")).returncode != 0:
        pytest.skip(f"no network namespaces can be made here: {trial.stderr}")
    steps, plane, field = 100, 64 * 64 * 8, 96 * 64 * 64 * 8
    words = ["heat.json", "field.npy", "--set", f"0.steps={steps}"]
    succeed(folder, COMMAND, "run", *words, "-o", "alone.npy")
    done = succeed(folder, *over_network(3, 100), COMMAND, "cluster", *words, "-o", "out.npy", "--schedule", "static")
    assert (folder / "out.npy").read_bytes() == (folder / "alone.npy").read_bytes()
    first, middle, last = map(int, done.stdout.split())
    assert steps * plane < min(first, last) < max(first, last) < 1.1 * (steps * plane + field)
    assert 2 * steps * plane < middle < 1.1 * (2 * steps * plane + field / 3)


@pytest.mark.skipif(IS_MPICH, reason="the traffic is counted by Open MPI's monitor")
def test_no_ranks_traffic_grows_faster_than_the_logarithm(folder):
    """WEFT_TEST_RANKS is the most ranks. The quarter on top is for heartbeats, which go by the clock."""
    of_two = traffic_on(folder, 2)
    for doublings in range(2, int(math.log2(int(os.environ.get("WEFT_TEST_RANKS", "8")))) + 1):
        for name, sent in traffic_on(folder, 2**doublings).items():
            assert 0 < sent.messages <= 1.25 * doublings * of_two[name].messages, (name, doublings)
            assert 0 < sent.bytes <= 1.25 * doublings * of_two[name].bytes, (name, doublings)
