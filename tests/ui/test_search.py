import shutil
import zipfile
from datetime import date, datetime, timedelta

from PySide6.QtCore import QDate, Qt

from tests.support import Desk
from timemachine.service.library import Library
from timemachine.service.sample.documents import word_file


def test_a_sentence_cut_long_ago_from_a_file_since_renamed_and_deleted_is_three_clicks_away(app, desk, qtbot):
    sentence = "The lighthouse keeper rowed ashore at dawn."
    desk.edit({"Chapter.docx": word_file(f"# One\nIt began.\n{sentence}\nIt ended.")})
    for number in range(50):
        desk.edit({"Chapter.docx": word_file(f"# One\nIt began.\nIt ended, take {number}.")})
    (desk / "Chapter.docx").rename(desk / "Final.docx")
    desk.save()
    (desk / "Final.docx").unlink()
    desk.save()
    app.start()
    qtbot.keyClicks(app.space.timeline.search, "dawn Lighthouse rowed")
    app.click_row(app.detail.search.list, f"Chapter.docx, {sentence}, until today")
    app.wait(lambda: app.detail.preview.pane.find_bar.result.text() == "1 of 1")
    app.click("Bring back")
    app.confirm("Restore 1 file")
    assert sentence.encode() in zipfile.ZipFile(desk / "Chapter.docx").read("word/document.xml")


def test_search_finds_checkpoints_and_says_when_there_is_nothing(app, desk):
    desk.save("Résumé sent")
    desk.edit({"plan.txt": "two"})
    app.start()
    app.space.timeline.search.setText('no "such* thing')
    app.says("Nothing found")
    app.space.timeline.search.setText("resume")
    app.click_row(app.detail.search.list, "Résumé sent", x=-25)
    app.wait(lambda: app.space.selection.snapshot.name == "Résumé sent")
    assert app.detail.page() is app.detail.snapshot


def test_a_dropped_files_history_follows_its_rename_and_restores_under_its_present_name(app, desk, qtbot):
    desk.edit({"plan.txt": "two"})
    (desk / "plan.txt").rename(desk / "sub/final.txt")
    desk.save()
    desk.edit({"sub/final.txt": "three"})
    app.start()
    app.drop(desk / "sub/final.txt")
    page = app.detail.history
    app.row(page.list, "from plan.txt")
    app.marked("two", "three")
    page.bars.setValue(1)
    app.marked("one", "two")
    app.click("List")
    app.click_row(page.list, "Added")
    qtbot.keyClick(page.list, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    app.marked("one", "three")
    app.click("Restore this version")
    app.confirm("Restore 1 file")
    assert desk.read("sub/final.txt") == "one" and not (desk / "plan.txt").exists()


def test_deleted_files_and_folders_come_back_one_or_many(app, desk):
    desk.edit({"sub/more.txt": "more"})
    wanted = desk.picture()
    for name in ("plan.txt", "notes.txt"):
        (desk / name).unlink()
        desk.save()
    shutil.rmtree(desk / "sub")
    desk.save()
    app.start()
    app.menu("Deleted files")
    app.click_row(app.files, "sub, 2 files, deleted today")
    app.click("Bring back")
    app.confirm("Restore 2 files")
    app.wait(lambda: app.files.row_count() == 2)
    app.files.selectAll()
    app.click("Bring back 2 files…")
    app.confirm("Restore 2 files")
    app.says("Nothing has been deleted")
    assert desk.picture() == wanted


def test_jumping_to_a_date(app, tmp_path):
    age = [30]
    library = Library(print, clock=lambda: int((datetime.now() - timedelta(days=age[0])).timestamp()) * 10**9)
    desk = Desk(tmp_path / "work", library, {"a.txt": "30"})
    for age[0] in (20, 10):
        desk.edit({"a.txt": str(age[0])}, f"{age[0]} days ago")
    library.close()
    app.start()
    app.menu("Jump to a date…")
    marked = {day.toPython() for day in app.dialog().calendar.dateTextFormat()}
    assert marked == {date.today() - timedelta(days=days) for days in (10, 20, 30)}
    app.dialog().calendar.setSelectedDate(QDate(date.today() - timedelta(days=15)))
    app.confirm("Jump")
    assert app.space.selection.snapshot.name == "20 days ago"


def test_a_search_of_all_folders_acts_in_the_folder_of_its_result(app, desk, library, tmp_path):
    other = Desk(tmp_path / "wedding", library, {"Speech.txt": "Raise a glass.\nThe lighthouse story.\n"})
    other.edit({"Speech.txt": "Raise a glass.\n"})
    app.start().space.show_folder(desk.folder.id)
    app.space.timeline.search.setText("lighthouse")
    app.says("Nothing found")
    app.click("All folders")
    app.click_row(app.detail.search.list, "Speech.txt, wedding, The lighthouse story.")
    app.click("Restore this version")
    app.confirm("Restore 1 file")
    app.notice("Restored Speech.txt")
    assert "lighthouse" in other.read("Speech.txt") and not (desk / "Speech.txt").exists()
    assert app.space.state.name == "wedding" and app.detail.page() is app.detail.search
