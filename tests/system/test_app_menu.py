import plistlib
import subprocess
import sys

import pytest

from tests.support import linux_only, posix_only
from timemachine.errors import StorageFailed
from timemachine.system.desktop.app_menu import menu
from timemachine.system.desktop.app_menu.macos import Launcher


def test_it_is_added_and_removed(monkeypatch, tmp_path):
    monkeypatch.setenv("TIMEMACHINE_HOME", str(tmp_path / "Thèse & 100% 日本"))
    found = []
    for enabled in (False, True, True, False):
        menu.set_enabled(enabled)
        found.append(menu.is_enabled())
    assert found == [False, True, True, False]


def test_an_entry_for_an_app_that_has_moved_does_not_count(monkeypatch, tmp_path):
    menu.set_enabled(True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert not menu.is_enabled()


@linux_only
def test_a_menu_that_cannot_be_written_is_named(private_home):
    (private_home / ".local").write_text("in the way")
    with pytest.raises(StorageFailed, match="Not a directory"):
        menu.set_enabled(True)


@posix_only
def test_the_launcher_for_macos_runs_its_command_and_leaves_an_installed_app_alone(private_home):
    installed = private_home / "Applications/Folder Time Machine.app"
    installed.mkdir(parents=True)
    launcher, command = Launcher(menu.FILE_NAME), ["/bin/echo", "it's $HOME"]
    launcher.write(command)
    info = plistlib.loads((launcher.path / "Contents/Info.plist").read_bytes())
    program = launcher.path / "Contents/MacOS" / info["CFBundleExecutable"]
    assert subprocess.check_output([program]) == b"it's $HOME\n" and launcher.starts(command)
    assert (launcher.path / "Contents/Resources" / info["CFBundleIconFile"]).read_bytes()[:4] == b"icns"
    launcher.remove()
    assert list(installed.parent.iterdir()) == [installed]
