import shutil

import pytest
from scratch import Scratch


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    made = Scratch(tmp_path_factory.mktemp("inputs"))
    made.make_inputs()
    return made.folder


@pytest.fixture
def scratch(inputs, tmp_path):
    shutil.copytree(inputs, tmp_path, symlinks=True, dirs_exist_ok=True)
    return Scratch(tmp_path)
