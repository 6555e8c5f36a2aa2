import os
import sys
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Desk
from timemachine.service.library import Library
from timemachine.system import language, power

_ask_battery = power._is_low.__wrapped__  # without its cache

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # off screen, Qt does not find the system's fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.join(os.environ["WINDIR"], "Fonts"))
os.environ["LANGUAGE"] = "en"
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # never the user's own
os.environ["NO_PROXY"] = os.environ["no_proxy"] = "*"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps every test, and every process that it starts, away from the real home directory."""
    home = tmp_path_factory.mktemp("home")
    for variable in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(home))
    for variable in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(variable, raising=False)
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "TIMEMACHINE_RUN"):
        monkeypatch.delenv(variable, raising=False)
    for variable in ("PASSPHRASE", "RECOVERY_KEY", "STORAGE_USER", "STORAGE_SECRET"):
        monkeypatch.delenv(f"TIMEMACHINE_{variable}", raising=False)
    monkeypatch.setenv("TIMEMACHINE_HOME", str(home / "app"))
    # On Windows, start at login is in the registry, which no variable redirects.
    monkeypatch.setattr(
        "timemachine.system.desktop.autostart._RUN_KEY", r"Software\Folder Time Machine tests"
    )
    if sys.platform == "win32":
        classes = r"Software\Folder Time Machine tests\Classes"
        monkeypatch.setattr("timemachine.system.desktop.file_manager.windows._CLASSES", classes)
    yield home
    language.reload()  # a test may have chosen another


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def library(warnings):
    library = Library(warnings.append)
    yield library
    library.close()


@pytest.fixture
def desk(tmp_path, library):
    """A protected folder with three files and one snapshot, `desk.first`."""
    return Desk(tmp_path / "work", library, {"plan.txt": "one", "notes.txt": "notes", "sub/deep.txt": "deep"})


@pytest.fixture(autouse=True)
def battery(monkeypatch):
    """A charged one, whatever the machine that runs the tests has."""
    state = SimpleNamespace(percent=100, power_plugged=False)
    monkeypatch.setattr("psutil.sensors_battery", lambda: state)
    monkeypatch.setattr(power, "_is_low", _ask_battery)
    return state
