import pytest

from tests.support import posix_only
from timemachine.system.desktop.programs import is_program
from timemachine.ui import opening


@pytest.mark.parametrize(
    "name", ["old.bat", "Setup.EXE", "a.pdf.js", "run.cmd. ", ".vbs", "go.command", "Tool.app"]
)
def test_programs_and_scripts_are_known_by_their_ending(tmp_path, name):
    assert is_program(tmp_path / name)


@posix_only
def test_documents_and_folders_are_not_programs_even_where_every_file_may_be_run(tmp_path):
    (tmp_path / "next.js").mkdir()
    for name in ("plan.docx", "tool"):
        (tmp_path / name).touch(0o755)
    (tmp_path / "README").touch(0o644)
    assert [each.name for each in tmp_path.iterdir() if is_program(each)] == ["tool"]


def test_a_script_is_never_handed_to_the_desktop(app, desk, monkeypatch):
    opened = []
    monkeypatch.setattr(
        opening.QDesktopServices, "openUrl", lambda url: opened.append(url.fileName()) or True
    )
    app.start()
    for name in ("tidy.bat", "plan.txt"):
        opening.show_on_desktop(app.session, desk / name)
    app.notice("tidy.bat is a program or a script")
    assert opened == ["plan.txt"]
