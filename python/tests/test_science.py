"""Whole programs, unchanged, on each device, saved, exported and on a server."""

import subprocess

import numpy as np
import pytest
from comparing import DEVICES, assert_same, like_numpy
from science import PROGRAMS

import weft


def arguments_of(name):
    return PROGRAMS[name][1](np.random.default_rng(1))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_means_what_it_means_in_numpy(name, device):
    like_numpy(PROGRAMS[name][0], *arguments_of(name), device=device)


# Between them they have nests, arrays that change their length, lists that grow, and LAPACK.
VARIED = ["gaussian_elimination", "sigma_clipping", "kalman_filter"]


@pytest.mark.parametrize("device", ["opencl", "cpu,reference"])
@pytest.mark.parametrize("name", VARIED)
def test_on_other_devices(name, device):
    like_numpy(PROGRAMS[name][0], *arguments_of(name), device=device)


@pytest.mark.parametrize("name", VARIED)
def test_on_a_server(name, server):
    like_numpy(PROGRAMS[name][0], *arguments_of(name), compiled=weft.jit(PROGRAMS[name][0], server=server))


def halved(x, most):
    steps = 0
    while x.max() > most:
        x /= 2
        steps += 1
        print(f"now {x.max():.1f}")
    if steps == 0:
        raise ValueError(f"{x.max()} is small already")
    return steps


def test_a_server_prints_and_raises(server, capsys):
    remote = weft.jit(halved, server=server)
    assert remote(np.full(20, 5.0), 2) == 2 and capsys.readouterr().out == "now 2.5\nnow 1.2\n"
    with pytest.raises(ValueError, match="1.0 is small already"):
        remote(np.ones(20), 2)


def test_saved_a_changed_argument_is_a_further_output(tmp_path, command, capsys):
    weft.jit(halved).save(tmp_path / "f.json", np.full(20, 5.0), 2)
    results = weft.load(tmp_path / "f.json", {"0.most": 1})(np.full(30, 5.0))
    assert capsys.readouterr().out.endswith("now 0.625\n")
    assert_same(results, {"result": np.int64(3), "x_out": np.full(30, 0.625)})
    with pytest.raises(ValueError, match="1 is small already"):
        weft.load(tmp_path / "f.json")(np.ones(30))
    np.save(tmp_path / "x.npy", np.full(30, 5.0))
    command("run", "f.json", "x.npy", "-o", "steps.npy")
    assert np.load(tmp_path / "steps.npy") == 2


MAIN = """
#include <stdio.h>
#include "clip.h"
int main(void) {
  double x[40] = {500, -90};
  for (int k = 2; k < 40; ++k) x[k] = k % 5;
  clip_inputs in = clip_defaults();
  clip_outputs out;
  in.n0_x.data = x;
  in.n0_x.shape[0] = 40;
  if (clip_run(&in, &out) != 0) return puts(out.message);
  printf("%.3f %lld", *out.n0_result0.data, (long long)*out.n0_result1.data);
}
"""


def test_exported_as_c(tmp_path, command):
    function = PROGRAMS["sigma_clipping"][0]
    weft.jit(function).save(tmp_path / "clip.json", np.arange(30.0))
    command("export", "clip.json", "--target", "cpu", "-o", ".")
    (tmp_path / "main.c").write_text(MAIN)
    subprocess.run(["cc", "main.c", "clip.c", "-lm", "-o", "main"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "main"], capture_output=True, text=True, check=True).stdout
    assert printed == "{:.3f} {}".format(*function(np.r_[500.0, -90, np.arange(2, 40) % 5]))
