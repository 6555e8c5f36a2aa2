"""Putting changes back in the window."""

from PySide6.QtWidgets import QApplication

from tests.compare.builders import unzipped, word
from tests.compare.edit.test_word import FIRST, LAST, rich, texts, with_footnote
from tests.compare.edit.test_workbooks import ITEMS, budget
from tests.ui.driver import LEFT
from timemachine.compare.readers.sheets.xlsx import read_xlsx
from timemachine.ui.dialogs.passage_history import PassageHistoryDialog
from timemachine.ui.dialogs.put_back import PutBackDialog


def click_put_back(app):
    def link():
        view = app.detail.preview.pane.view
        links = view.column_layout.links() if view and app.detail.preview.pane.comparison() else ()
        return next((each for each in links if each.text == "Put back"), None)

    place = app.wait(link).area.center().toPoint()
    app.qtbot.mouseClick(app.detail.preview.pane.view, LEFT, pos=place)
    return app.dialog(PutBackDialog)


def test_a_paragraph_lost_ten_saves_ago_is_found_by_search_and_comes_back(app, desk):
    desk.edit({"Plan.docx": with_footnote(word(FIRST, "", LAST, finish=rich), "Agreed in May.")})
    for n in range(10):
        desk.edit({"Plan.docx": word(FIRST, LAST, f"Draft {n}")})
    app.start()
    app.enter(app.space.timeline.search, "water costs")
    app.click_row(app.detail.search.list, "Plan.docx", x=-40)
    dialog = app.dialog(PutBackDialog)
    assert "Water costs twelve pounds a year." in app.wait(dialog.pane.comparison).added()
    app.confirm("Put back")
    notice = app.notice("The passage is back in Plan.docx")
    data = (desk / "Plan.docx").read_bytes()
    assert texts(data) == [FIRST, "Water costs twelve pounds a year.", LAST, "Draft 9"]
    assert b"Agreed in May." in unzipped(data)["word/footnotes.xml"]
    app.click("Undo", notice)
    app.confirm("Undo changes to 1 file")
    assert texts((desk / "Plan.docx").read_bytes()) == [FIRST, LAST, "Draft 9"]


def test_words_that_were_changed_again_are_a_question(app, desk):
    desk.edit({"a.txt": "Pay within 30 days.\n"})
    slip = desk.edit({"a.txt": "Pay within 14 days.\n"})
    desk.edit({"a.txt": "Pay within 60 days.\nThanks.\n"})
    app.start().space.reveal(slip.id)
    app.marked("30", "14")
    dialog = click_put_back(app)
    app.says("Pay within 60 days.", dialog)
    assert not dialog.confirm_button.isEnabled()
    app.button("As it was", dialog).click()
    app.confirm("Put back")
    assert desk.read("a.txt") == "Pay within 30 days.\nThanks.\n"


def test_what_cannot_be_done_says_why_and_offers_the_next_best(app, desk):
    page = "<html><body><p>First words here.</p>{}</body></html>"
    desk.edit({"a.html": page.format("<p>Some <b>bold</b> words.</p>")})
    slip = desk.edit({"a.html": page.format("")})
    app.start().space.reveal(slip.id)
    dialog = click_put_back(app)
    app.says("this kind of file", dialog)
    app.click("Copy the old passage", dialog)
    assert (
        QApplication.clipboard().text() == "Some bold words."
        and QApplication.clipboard().mimeData().hasHtml()
    )
    app.click("Keep both files", dialog)
    app.click("Restore 1 file")
    app.notice("Restored")
    assert len(list(desk.path.glob("a*.html"))) == 2


def test_a_cells_history_says_when_the_formula_was_typed_over_and_puts_it_back(app, desk):
    desk.edit({"a.xlsx": budget(ITEMS)})
    slip = desk.edit({"a.xlsx": budget(ITEMS, typed="Hose")})
    desk.edit({"a.xlsx": budget([("Soil", 5, 2), *ITEMS], typed="Hose")})
    app.start().space.reveal(slip.id)
    app.marked("£30.00", "£30.00")
    app.click("History of this cell")
    dialog = app.dialog(PassageHistoryDialog)
    app.says("It changed in 2 of 3 versions", dialog)
    assert dialog.title.text() == "Hose (D4)" and "typed over the formula" in app.rows(dialog.list)[0]
    app.click_row(dialog.list, "=B4*C4", x=-40)
    app.click("Put back", app.dialog(PutBackDialog))
    app.notice("back in a.xlsx")
    assert read_xlsx(desk / "a.xlsx").sheets[0].formula(4, 3) == "=B5*C5"


def test_undo_keeps_later_work_in_the_same_file(app, desk):
    desk.edit({"a.txt": "one\ntwo\nthree\n"})
    slip = desk.edit({"a.txt": "one\nthree\n"})
    desk.edit({"a.txt": "one\nthree\nfour\n"})
    app.start().space.reveal(slip.id)
    app.marked("two", "")
    app.menu("Undo these changes…")
    dialog = app.dialog()
    app.click_row(dialog.list, "later changes in it stay", x=-30)
    app.confirm("Undo changes to 1 file")
    assert desk.read("a.txt") == "one\ntwo\nthree\nfour\n"
