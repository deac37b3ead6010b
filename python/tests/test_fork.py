"""A forked child can go on using what its parent has compiled."""

import os
import subprocess
import sys

import pytest

PRELUDE = """
import os, signal, threading, time, numpy as np, weft

def in_child(action):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(0 if action() else 1)
    assert os.waitpid(child, 0)[1] == 0
"""


def run(script):
    subprocess.run([sys.executable, "-c", PRELUDE + script], check=True, timeout=300)


def test_while_other_threads_run_and_compile():
    run("""
f, x = weft.jit(lambda x: np.sin(x).sum() + abs(np.fft.fft(x)[1])), np.ones(1 << 20)
wanted, done = f(x), False

def running():
    while not done:
        f(x)

def compiling():
    while not done:
        weft.jit(lambda x: x.max() * 2)(x)

threads = [threading.Thread(target=each) for each in (running, compiling)]
for thread in threads:
    thread.start()
try:
    for _ in range(8):
        time.sleep(0.02)
        in_child(lambda: f(x) == wanted and weft.jit(lambda x: x.sum() * 3)(x) == 3 << 20)
finally:
    done = True
""")


def test_opencl_refuses_where_it_would_hang():
    run("""
f = weft.jit(lambda x: x + 1, device="opencl")
f(np.ones(3))

def is_refused():
    try:
        f(np.ones(3))
    except weft.RunError as error:
        return "forked after its first use" in str(error)

in_child(is_refused)
""")


def test_a_child_makes_its_own_connection(server):
    run(f"""
f = weft.jit(lambda x: x + 1, server={server!r})
f(np.ones(3))
in_child(lambda: f(np.zeros(3)).sum() == 3)
assert f(np.ones(3)).sum() == 6
""")


@pytest.mark.parametrize("device", ["cuda", "opencl"])
def test_workers_can_use_a_gpu_after_the_devices_were_listed(build, device):
    script = f"""
import os, numpy as np, weft
assert "cuda:1" in weft.devices()
if os.fork() == 0:
    os._exit(int(weft.jit(lambda x: x + 1, device={device!r})(np.ones(9)).sum()))
assert os.waitstatus_to_exitcode(os.wait()[1]) == 18
weft.jit(lambda x: x + 1, device={device!r})(np.ones(9))
assert "cuda:1" in weft.devices()
"""
    stand_in = dict.fromkeys(["WEFT_CUDA_DRIVER", "WEFT_NVRTC"], str(build / "tests/lib/libcuda_double.so"))
    subprocess.run([sys.executable, "-c", script], env=os.environ | stand_in, check=True, timeout=120)
