import pytest

from tests.compare.edit.support import Editing


@pytest.fixture
def editing(tmp_path):
    return Editing(tmp_path)
