"""The choices that a desktop build makes. Building one takes minutes, and tries its own result."""

import importlib
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from PIL import Image, features

from timemachine.system.desktop import app_icon


@pytest.fixture
def recipe(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "packaging")
    return lambda name: importlib.import_module(f"desktop.{name}")


def test_only_the_qt_parts_in_use_are_kept(recipe):
    kept = [
        "PySide6/Qt/lib/libQt6WaylandClient.so.6",
        "PySide6/Qt/lib/QtSvg.framework/Versions/A/QtSvg",
        "PySide6/Qt/plugins/platforminputcontexts/libibusplatforminputcontextplugin.so",
        "PySide6/Qt/plugins/platforms/libqcocoa.dylib",
        "PySide6/plugins/platforms/qwindows.dll",
        "PySide6/translations/qtbase_es.qm",
        "timemachine/resources/guide/plugins/QtQuick.qm",
        "timemachine-1.0.dist-info/METADATA",
    ]
    dropped = [
        "PySide6/Qt/lib/libQt6WaylandCompositor.so.6",
        "PySide6/Qt/lib/QtVirtualKeyboard.framework/Resources/Info.plist",
        "PySide6/Qt/plugins/platforminputcontexts/libqtvirtualkeyboardplugin.so",
        "PySide6/plugins/tls/qopensslbackend.dll",
        "PySide6/translations/qtbase_fr.qm",
        "Qt6Quick.dll",
        "timemachine-1.0.dist-info/direct_url.json",
    ]
    assert list(filter(recipe("contents").is_used, kept + dropped)) == kept


def test_every_qt_module_that_the_app_imports_is_kept(recipe):
    contents = recipe("contents")
    lines = [
        line.split()
        for file in (contents.PROJECT / "timemachine").rglob("*.py")
        for line in file.read_text(encoding="utf-8").splitlines()
        if line.strip().startswith(("from PySide6.", "import PySide6."))
    ]
    imported = {words[1].removeprefix("PySide6.Qt") for words in lines}
    assert "Widgets" in imported and imported <= contents.QT_LIBRARIES


def test_a_library_of_the_build_machine_is_left_out(recipe, tmp_path):
    packaged = sys.modules["PIL._imaging"].__file__
    entries = [
        ("libreadline.so.8", str(tmp_path / "libreadline.so.8"), "BINARY"),
        ("PIL/_imaging.so", packaged, "EXTENSION"),
        ("MSVCP140.dll", str(tmp_path / "MSVCP140.dll"), "BINARY"),
    ]
    assert recipe("contents").trim(entries) == entries[1:]
    assert recipe("contents").owner(*entries[1]) == "pillow"


@pytest.mark.parametrize("library", ["libreadline.so.8", "lib/readline.cpython-311.so", "libx265-1a.dll"])
def test_a_gpl_library_stops_the_build(recipe, library):
    with pytest.raises(SystemExit, match="GPL libraries may not be bundled"):
        recipe("licences").refuse_gpl_libraries(["libheif.so.1", library])


@pytest.mark.parametrize(
    "terms",
    [
        "License-Expression: GPL-3.0-or-later",
        "License: AGPLv3",
        "License: BSD\nClassifier: License :: OSI Approved :: GNU General Public License v2 (GPLv2)",
        "Summary: no licence",
    ],
)
def test_a_gpl_package_stops_the_build(recipe, tmp_path, terms):
    (tmp_path / "METADATA").write_text(f"Name: reader\nVersion: 1\n{terms}\n")
    with pytest.raises(SystemExit, match="reader may not be bundled"):
        recipe("licences").copy_licence(metadata.Distribution.at(tmp_path), tmp_path)


def test_every_pinned_package_may_be_bundled_and_has_its_licence(recipe, tmp_path):
    licences = recipe("licences")
    pins = (licences.PROJECT / "packaging/requirements.txt").read_text().splitlines()
    for pin in pins:
        wanted = Requirement(pin)
        if wanted.marker is None or wanted.marker.evaluate():
            licences.copy_licence(metadata.distribution(wanted.name), tmp_path)
    if sys.version_info < (3, 15):
        assert "libde265" in (tmp_path / "pi-heif/LICENSES_bundled.txt").read_text()
    assert not features.check("libimagequant")  # GPL, and Pillow can be built with it


@pytest.mark.parametrize("name", ["app.ico", "app.icns"])
def test_the_icon_is_drawn_for_each_system(tmp_path, name):
    with Image.open(app_icon.write(tmp_path / name)) as icon:
        picture = icon.convert("RGBA")
    assert picture.width >= 256 and picture.getpixel((0, 0))[3] == 0
    assert picture.getpixel((picture.width // 8, picture.height * 5 // 8)) == (0x3B, 0x6D, 0xE6, 255)


def test_on_windows_the_environments_programs_have_their_ending(recipe, monkeypatch, tmp_path):
    program = importlib.import_module("run").program
    monkeypatch.setitem(program.__globals__, "sys", SimpleNamespace(platform="win32"))
    assert Path(program("python", tmp_path)) == tmp_path / "Scripts/python.exe"
