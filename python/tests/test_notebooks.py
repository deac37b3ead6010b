"""How things show in a notebook, and its progress bars."""

import base64
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import weft
from weft.ms import Features, Hits, Run, Spectrum

MARKUP = "<b>&'\"$x$"
ESCAPED = "&lt;b&gt;&amp;&#x27;&quot;<span>$</span>x"


def picture_in(html):
    return base64.b64decode(re.search('base64,([^"]*)', html)[1]).decode()


def test_a_lazy_array_shows_its_values_only_if_they_are_cheap():
    x = weft.asarray(np.arange(3.0))
    assert "float64[3]" in (x + 1)._repr_html_() and "[1. 2. 3.]" in (x + 1)._repr_html_()
    endless = weft.while_loop(lambda v: v >= 0, lambda v: v + 1, x)
    for costly in weft.zeros((10**6, 10**6)), endless * 2, weft.iterate(lambda v: v + 1, x, 10**12):
        assert "It is computed by eval()" in costly._repr_html_()
    assert "It cannot be computed: too small" in weft.require(x, x > 1, "too small")._repr_html_()


def test_a_device_array_shows_its_place(monkeypatch):
    for name in "WEFT_CUDA_DRIVER", "WEFT_NVRTC":
        monkeypatch.setenv(name, str(Path(os.environ["WEFT_BUILD"], "tests/lib/libcuda_double.so")))
    html = weft.to_device(np.arange(3), "cuda:0")._repr_html_()
    assert "int64[3]" in html and "cuda:0" in html and "[0 1 2]" in html
    assert "copies it to the host" in weft.to_device(np.zeros(10**5), "cuda:0")._repr_html_()


def test_a_function_shows_its_variants_and_its_plan(tmp_path):
    @weft.jit
    def scale(x, by=2.0, mode="<"):
        return x * by

    x = np.ones((100, 3), "f4")
    assert repr(scale) == "<weft.jit scale(x, by=2.0, mode='<'), 0 variants compiled>"
    plan = scale.explain(x)
    assert "scale(x: float32[?, 3], by: float, mode=&#x27;&lt;&#x27;)" in scale._repr_html_()
    for text in plan, scale.profile(x):
        assert isinstance(text, str) and text._repr_html_().startswith("<pre") and "\n" in text._repr_html_()
    scale.save(tmp_path / f"{MARKUP}.json", x)
    graph = weft.load(tmp_path / f"{MARKUP}.json")
    assert repr(graph).endswith(".json: (x) -> result>") and ESCAPED in graph._repr_html_()


def test_a_spectrum_shows_its_metadata_as_text():
    spectrum = Spectrum([1.0, 2], [3, 4], True, MARKUP, source=f"/{MARKUP}\udcff", ms_level=2, fields={MARKUP: MARKUP})
    html = spectrum._repr_html_()
    assert html.count(ESCAPED) == 4 and MARKUP not in html and "retention time (min)" not in picture_in(html)
    assert repr(spectrum) == f"<Spectrum {MARKUP!r} of 2 peaks, MS level 2>"
    assert ESCAPED in Run([spectrum])._repr_html_()


def test_what_is_empty_or_broken_still_shows():
    assert "cannot be drawn: the spectrum has 1 intensities" in Spectrum([1.0, 2], [3.0])._repr_html_()
    assert "0 points" in Spectrum([], [])._repr_html_() and "0 spectra" in Run([])._repr_html_()
    assert "<img" in Spectrum([1.0, np.nan], [np.nan, np.inf], True)._repr_html_()
    assert "0 hits" in Hits(*np.empty((4, 0)))._repr_html_()


def test_a_run_shows_the_current_of_its_lowest_level():
    run = Run(Spectrum([1.0], [k], ms_level=1 + k % 2, retention_time=60.0 * k) for k in range(5))
    html = run._repr_html_()
    assert "3 spectra" in html and "0 to 4 min" in html and "total ion current of MS1" in picture_in(html)


def test_what_is_big_shows_in_a_bounded_size():
    x = np.arange(300_000.0)
    features = Features(x[:1000], [MARKUP, *map(str, range(99))], np.zeros((1000, 100)))
    for shown in Spectrum(x, np.sin(x)), Spectrum(x, np.sin(x), True), Hits(x, x, x, x), features:
        assert len(shown._repr_html_()) < 250_000
    assert "299999" in Hits(x, x, x, x)._repr_html_() and ESCAPED in features._repr_html_()
    assert ">area<" in Spectrum([1.0], [2.0], True).peaks()._repr_html_()


def test_a_samples_name_hides_no_other_column():
    features = Features(np.array([104.5]), ["mz", "a", "a"], np.array([[1.5, 2.5, 3.5]]))
    assert re.findall(r">(\d+\.5)<", features._repr_html_()) == ["104.5", "1.5", "2.5", "3.5"]
    table = features.to_pandas()
    assert list(table.columns) == ["mz", "mz", "a", "a"] and table.to_numpy().tolist() == [[104.5, 1.5, 2.5, 3.5]]


@pytest.mark.parametrize("module", ["os", "ipykernel", "ipykernel.zmqshell"])
def test_outside_a_notebook_there_is_no_bar_and_no_thread(module):
    pytest.importorskip(module, reason="ipykernel is not installed")
    source = f"import {module}, threading, weft; weft.jit(lambda x: x + 1)([1.0]); print(threading.active_count())"
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("1\n", "")


class Notebook:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, source, interrupt_at=None):
        """The type and the content of each output. The cell is interrupted once it has shown those words."""
        outputs = []

        def take(message):
            nonlocal interrupt_at
            if message["msg_type"] not in ("status", "execute_input"):
                outputs.append((message["msg_type"], message["content"]))
            if interrupt_at and interrupt_at in message["content"].get("data", {}).get("text/plain", ""):
                interrupt_at = None
                self.manager.interrupt_kernel()

        self.client.execute_interactive(textwrap.dedent(source), output_hook=take, timeout=120, stop_on_error=False)
        return outputs


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    pytest.importorskip("ipykernel", reason="ipykernel is not installed")
    from jupyter_client.manager import start_new_kernel

    folder = tmp_path_factory.mktemp("kernel")
    with pytest.MonkeyPatch.context() as patch:
        for name in "IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR":
            patch.setenv(name, str(folder))
        manager, client = start_new_kernel()
    made = Notebook(manager, client)
    setup = """
        import time, numpy as np, weft, weft._progress
        weft.show_progress(False)

        @weft.jit
        def spin(x, steps):
            for _ in range(steps):
                x = np.sin(x) + x.mean()
            return x

        x = spin(np.ones(100), 1000)
        weft._progress.DELAY = weft._progress.INTERVAL = 0.01
    """
    assert made.run(setup) == []
    yield made
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_kernel_shows_a_plan_without_quotes(notebook):
    ((_, content),) = notebook.run("weft.show_progress(False); spin.explain(x, 1000)")
    assert content["data"]["text/html"].startswith("<pre") and "\\n" not in content["data"]["text/plain"]


def test_a_long_run_has_one_bar_that_goes_when_it_ends(notebook):
    *bars, (_, error) = notebook.run("weft.show_progress(); spin(x, 10**15)", interrupt_at="0:01 so far")
    assert error["ename"] == "KeyboardInterrupt"
    assert [kind for kind, _ in bars] == ["display_data"] + ["update_display_data"] * (len(bars) - 1)
    assert len({content["transient"]["display_id"] for _, content in bars}) == 1
    assert "<progress" in bars[0][1]["data"]["text/html"] and bars[-1][1]["data"]["text/html"] == ""


def test_a_bar_counts_the_steps_of_a_solver(notebook):
    source = """
        @weft.jit
        def diffuse(u, steps):
            for _ in range(steps):
                u[1:-1] += 0.25 * (u[:-2] - 2 * u[1:-1] + u[2:])

        weft.show_progress()
        diffuse(np.ones(10**6), 10**12)
    """
    outputs = notebook.run(source, interrupt_at=" of 1,000,000,000,000 steps")
    assert any(" left" in content.get("data", {}).get("text/plain", "") for _, content in outputs)


def test_a_bar_counts_spectra(notebook, tmp_path):
    source = f"""
        class Slow(list):
            def __iter__(self):
                yield self[0]
                while True:
                    time.sleep(0.01)

        weft.show_progress()
        weft.ms.save({str(tmp_path / "run.mgf")!r}, Slow([weft.ms.Spectrum([1.0], [1.0], True)] * 4))
    """
    outputs = notebook.run(source, interrupt_at="Saving spectra: 1 of 4 spectra")
    assert any('value="1" max="4"' in content.get("data", {}).get("text/html", "") for _, content in outputs)


def test_there_is_no_bar_before_the_delay_or_when_it_is_turned_off(notebook):
    pause = "weft._progress.followed('pause', time.sleep)(0.3)"
    assert notebook.run(f"weft.show_progress(False); {pause}") == []
    assert notebook.run(f"weft.show_progress(); weft._progress.DELAY = 1e9; {pause}; weft._progress.DELAY = 0.01") == []
