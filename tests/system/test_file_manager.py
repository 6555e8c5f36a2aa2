import json
import os
import plistlib
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support import PROGRAM, linux_only, posix_only, windows_only
from timemachine.errors import StorageFailed
from timemachine.system.desktop.file_manager import linux, menu
from timemachine.system.desktop.file_manager.macos import Finder

ECHO = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", "50% $HOME's", "--"]
AWKWARD = "/work/100% Ann's $café.txt"
OWN = "<actions><!-- mine --><action><name>Terminal</name><command>xterm</command></action></actions>"


@pytest.fixture(autouse=True)
def no_system_actions(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path))


def names(path):
    return [each.findtext("name") for each in ElementTree.parse(path).getroot()]


def test_the_command_shows_and_sets_the_entry():
    def run(*setting):
        done = subprocess.run([*PROGRAM, "file-manager", *setting, "--json"], capture_output=True, check=True)
        return json.loads(done.stdout)["file_manager"]

    assert [run(), run("on"), run("on"), run(), run("off"), run("off")] == [
        False,
        True,
        True,
        True,
        False,
        False,
    ]


def test_an_entry_for_another_installation_does_not_count(monkeypatch):
    menu.set_enabled(True)
    monkeypatch.setenv("TIMEMACHINE_HOME", os.environ["TIMEMACHINE_HOME"] + "2")
    assert not menu.is_enabled()
    menu.set_enabled(False)


@linux_only
def test_all_four_file_managers_get_it_once_and_lose_it(private_home):
    for _time in range(2):
        menu.set_enabled(True)
    entries = (linux.Dolphin(), linux.Nautilus(), linux.Nemo(), linux.Thunar())
    assert all(each.runs(menu.command()) for each in entries) and os.access(entries[0].path, os.X_OK)
    assert names(entries[3].path) == os.listdir(entries[1].folder) == ["Show earlier versions"]
    menu.set_enabled(False)
    assert not any(b"timemachine" in each.read_bytes() for each in private_home.rglob("*") if each.is_file())


@linux_only
def test_nautilus_passes_the_path_unharmed_and_keeps_the_users_scripts():
    nautilus = linux.Nautilus()
    nautilus.folder.mkdir(parents=True)
    (nautilus.folder / "Versions").write_text("mine")
    for label in ("Versionen", "Versions"):
        nautilus.write(label, ECHO)
    done = subprocess.run(
        [nautilus.folder / "Versions (Folder Time Machine)", "mangled"],
        env=os.environ | {"NAUTILUS_SCRIPT_SELECTED_FILE_PATHS": f"{AWKWARD}\n/second\n"},
        capture_output=True,
    )
    assert json.loads(done.stdout) == [*ECHO[3:], AWKWARD] and len(os.listdir(nautilus.folder)) == 2
    nautilus.remove()
    assert [each.read_text() for each in nautilus.folder.iterdir()] == ["mine"]


@linux_only
@pytest.mark.parametrize("is_the_systems", [False, True])
def test_thunar_keeps_the_actions_that_it_had(tmp_path, is_the_systems):
    thunar = linux.Thunar()
    source = tmp_path / "Thunar/uca.xml" if is_the_systems else thunar.path
    source.parent.mkdir(parents=True)
    source.write_text(OWN)
    menu.set_enabled(True)
    assert names(thunar.path) == ["Terminal", "Show earlier versions"]
    menu.set_enabled(False)
    assert names(thunar.path) == ["Terminal"] and "<!-- mine -->" in thunar.path.read_text()


@linux_only
def test_a_thunar_file_that_cannot_be_read_is_named_and_left_alone():
    path = linux.Thunar().path
    path.parent.mkdir(parents=True)
    path.write_text(OWN[:-3])
    with pytest.raises(StorageFailed, match=r"uca\.xml cannot be read"):
        menu.set_enabled(True)
    assert path.read_text() == OWN[:-3] and linux.Nemo().runs(menu.command())


@posix_only
def test_the_finders_service_passes_the_path_unharmed(tmp_path):
    finder, heard = Finder(), tmp_path / "heard"
    command = ["/bin/sh", "-c", f'printf %s "$0" > {shlex.quote(str(heard))}']
    finder.write("Versions", command)
    (service,) = plistlib.loads((finder.path / "Contents/Info.plist").read_bytes())["NSServices"]
    (step,) = plistlib.loads((finder.path / "Contents/document.wflow").read_bytes())["actions"]
    script = step["action"]["ActionParameters"]["COMMAND_STRING"]
    subprocess.run(["/bin/sh", "-c", f"{script} wait", "-", AWKWARD], check=True)
    assert heard.read_text() == AWKWARD and service["NSMenuItem"] == {"default": "Versions"}
    assert finder.runs(command) and not finder.runs(ECHO)
    finder.remove()
    assert not finder.path.exists()


@windows_only
def test_explorer_gets_a_verb_for_files_and_for_folders():
    import winreg

    from timemachine.system.desktop.file_manager import windows

    menu.set_enabled(True)
    for kind in ("*", "Directory"):
        key = rf"{windows._CLASSES}\{kind}\shell\FolderTimeMachine\command"
        assert winreg.QueryValue(winreg.HKEY_CURRENT_USER, key).endswith(' -- "%1"')
    menu.set_enabled(False)
