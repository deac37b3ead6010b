import os
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench/python"))


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["WEFT_BUILD"])


@pytest.fixture
def command(build, tmp_path):
    def run(*words):
        subprocess.run([build / "bin/weft", *map(str, words)], cwd=tmp_path, check=True, timeout=120)

    return run


@pytest.fixture
def mzml(build, tmp_path):
    path = tmp_path / "run.mzML"
    path.write_bytes(subprocess.run([build / "examples/make_spectrum"], capture_output=True, check=True).stdout)
    return path


@pytest.fixture
def server(build, tmp_path, monkeypatch):
    monkeypatch.setenv("WEFT_TOKEN", "token-for-tests")
    words = [build / "bin/weft", "serve", "--port", "0", "--state", tmp_path / "state"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().split()[-1]
        process.terminate()
