import pytest

from tests.cleanup.support import diary_at
from timemachine.folder import stable_read


@pytest.fixture
def diary(tmp_path, monkeypatch):
    monkeypatch.setattr(stable_read, "_FINE_TICK", 0)
    desk = diary_at(tmp_path / "work")
    yield desk
    desk.library.close()
