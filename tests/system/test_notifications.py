import json
import sys

import pytest

from tests.support import linux_only
from timemachine.system import places
from timemachine.system.desktop import notifications

pytestmark = linux_only


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """Installs a program that notes its arguments, as the only one on the path."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(name, code=0):
        script = (
            f"import json, sys\njson.dump(sys.argv[1:], open(sys.argv[0] + '.json', 'w'))\nsys.exit({code})"
        )
        (tmp_path / name).write_text(f"#!{sys.executable}\n{script}")
        (tmp_path / name).chmod(0o700)
        return lambda: json.loads((tmp_path / f"{name}.json").read_text())

    return install


def test_names_are_neither_options_nor_markup(desktop):
    heard = desktop("gdbus")
    assert notifications.notify("-Bob's <b>", "R&D <b>")
    assert heard()[-5:-3] == ["'-Bob\\'s <b>'", "'R&amp;D &lt;b&gt;'"]
    heard = desktop("notify-send")
    assert notifications.notify("-Bob's <b>", "R&D <b>")
    assert heard()[-3:] == ["--", "-Bob's <b>", "R&amp;D &lt;b&gt;"]


def test_a_desktop_that_cannot_show_it_is_told_apart(desktop):
    assert not notifications.notify("title", "text")
    desktop("notify-send", code=1)
    assert not notifications.notify("title", "text")
    assert "could not be shown" in places.log_file().read_text()
