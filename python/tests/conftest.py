import os
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench/python"))


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["WEFT_BUILD"])


class Command:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder

    def __call__(self, *words, **options):
        subprocess.run([self.program, *map(str, words)], cwd=self.folder, check=True, timeout=120, **options)

    def refusal(self, *words):
        with pytest.raises(subprocess.CalledProcessError) as caught:
            self(*words, capture_output=True, text=True)
        return caught.value.stderr


@pytest.fixture
def command(build, tmp_path):
    return Command(build / "bin/weft", tmp_path)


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
