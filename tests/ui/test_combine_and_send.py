"""Combining branches, and sending changes, in the window."""

from PySide6.QtPrintSupport import QPrintDialog

from tests.cli.test_combine import apart
from tests.compare.builders import pdf, unzipped, word
from timemachine.compare import engine
from timemachine.ui.dialogs.combine import CombineDialog
from timemachine.ui.dialogs.send import SendDialog


def choose(app, *path):
    def find():
        action = next(each for each in app.window.menuBar().actions() if each.text() == "&Branch")
        for text in path:
            menu = action.menu()
            menu.aboutToShow.emit()
            action = next((each for each in menu.actions() if each.text().replace("&", "") == text), None)
            if action is None:
                break
        return action

    app.wait(find).trigger()


def test_a_clash_is_a_choice_and_the_lanes_join(app, desk):
    base = {"a.txt": "pay 30\nend\n"}
    apart(
        desk, base, {"a.txt": "pay 14\nend\n"}, {"a.txt": "pay 60\nend\nmore\n", "b.txt": "b", "c.txt": "c"}
    )
    choose(app.start(), "Combine into Main", "Idea…")
    dialog = app.dialog(CombineDialog)
    app.says("1 place needs your choice", dialog)
    assert not dialog.confirm_button.isEnabled()
    app.button("Idea", dialog).click()
    app.click_row(dialog.list, "changes come in", x=-30)
    app.marked("14", "60 more", dialog._comparison)
    app.click_row(dialog.list, "c.txt", x=14)
    app.row(dialog.list, "offered again")
    app.confirm("Combine")
    app.notice("Combined “Idea”")
    assert (
        desk.read("a.txt") == "pay 60\nend\nmore\n"
        and (desk / "b.txt").exists()
        and not (desk / "c.txt").exists()
    )
    app.wait(lambda: any(lane.joins for lane in app.timeline.timeline.lanes.values()))


def test_a_file_comes_along_on_a_switch_and_a_branch_becomes_the_main_one(app, desk):
    apart(desk, {}, {"invoice.txt": "arrived meanwhile"}, {"b.txt": "b"})
    choose(app.start(), "Compare with", "Idea")
    app.row(app.files, "invoice.txt")
    choose(app, "Idea")
    app.click_row(app.dialog().list, "invoice.txt", x=-30)
    app.confirm("Switch")
    app.notice("now shows “Idea”")
    assert desk.read("invoice.txt") == "arrived meanwhile" and desk.read("b.txt") == "b"
    app.wait(lambda: "Idea" in app.space.sidebar.branch_button.text())
    choose(app, "Make this the main one")
    app.confirm("Rename")
    app.wait(lambda: [each.name for each in desk.folder.history.branches()] == ["Main", "Earlier Main"])


def test_changes_are_sent_as_a_word_file(app, desk, tmp_path):
    desk.edit({"Plan.docx": word("We meet on Saturday.")})
    desk.edit({"Plan.docx": word("We meet on Sunday.")})
    app.start().marked("Saturday", "Sunday")
    app.click("Send…")
    app.click("Save…", app.dialog(SendDialog))
    app.choose_path(tmp_path / "For Ann.docx")
    app.notice("Saved the changes as For Ann.docx")
    assert b">Saturday</w:delText>" in unzipped((tmp_path / "For Ann.docx").read_bytes())["word/document.xml"]


def test_changes_are_printed(app, desk, tmp_path, monkeypatch):
    printed, other = tmp_path / "printed.pdf", tmp_path / "other.pdf"
    other.write_bytes(pdf(["Nothing"]))

    def print_to_file(dialog):
        dialog.printer().setOutputFileName(str(printed))
        return True

    monkeypatch.setattr(QPrintDialog, "exec", print_to_file)
    desk.edit({"Plan.docx": word("We meet on Saturday.")})
    desk.edit({"Plan.docx": word("We meet on Sunday.")})
    app.start().marked("Saturday", "Sunday")
    app.click("Send…")
    app.click("Print…", app.dialog(SendDialog))
    app.wait(printed.exists)
    text = " ".join(engine.compare("a.pdf", other, printed).added())
    assert "Saturday" in text and "Sunday" in text
