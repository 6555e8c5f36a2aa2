"""A tour of the real window on the sample folder. Each name that it yields is a moment to photograph."""

import shutil

import timemachine
from timemachine.system.language import _

# The pictures that the guide and the README show.
PUBLISHED = (
    "welcome",
    "changes",
    "restore",
    "history",
    "deleted",
    "search",
    "put-back",
    "branch",
    "second-copy",
)


def tour(app):
    def menu(text):
        app.menu(text.replace("&", ""))

    def dialog(name, text):
        menu(text)
        opened = app.dialog()
        yield name
        opened.reject()
        app.no_dialog()

    def compare(row, name):
        app.click_row(app.timeline, row) if row == name else app.space.reveal(row)
        app.click_row(app.files, name)
        app.wait(lambda: (pair := app.detail.preview.pair) and pair.after.path.endswith(name))
        app.wait(app.detail.preview.pane.comparison)

    yield "welcome"
    app.click(_("Try it with a sample folder"))
    app.row(app.timeline, "planning v2")
    compare("planning v2", "Plan.docx")
    yield "changes"
    yield from dialog("send", _("Sen&d these changes…"))
    yield from dialog("restore-file", _("&Restore…"))
    yield from dialog("undo", _("&Undo these changes…"))
    yield from dialog("compare-with", _("&Compare with…"))
    yield from dialog("delete-snapshot", _("&Delete this snapshot…"))
    yield from dialog("forget", _("Remove from all histor&y…"))
    menu(_("File &history"))
    app.wait(lambda: app.detail.history.list.values)
    yield "history"
    for row, name in (("Budget.xlsx",) * 2, ("Sent to committee", "Poster.png"), ("Quote.pdf",) * 2):
        compare(row, name)
        yield name.rpartition(".")[2]
    compare("planning v2", "Plan.docx")
    menu(_("&All files"))
    yield "all-files"
    menu(_("&Deleted files"))
    app.row(app.files, "Old notes.txt")
    yield "deleted"
    for name, words in (("search", "face painting"), ("nothing-found", "zeppelin")):
        app.space.timeline.search.setText(words)
        app.wait(lambda: app.detail.search.subtitle.text())
        yield name
        app.space.timeline.search.clear()
    app.space.timeline.search.setText("ice-cream")
    app.click_row(app.detail.search.list, "Plan.docx", x=-30)
    app.wait(app.dialog().pane.comparison)
    yield "put-back"
    app.dialog().reject()
    app.space.timeline.search.clear()
    compare("Sent to committee", "Poster.png")
    for name, text in (
        ("restore", _("&Restore folder…")),
        ("branch", _("&Branch from here…")),
        ("checkpoint", _("&Save checkpoint…")),
        ("jump", _("&Jump to a date…")),
        ("settings", _("&Settings…")),
        ("storage", _("Stor&age…")),
        ("not-saved", _("What is &not saved…")),
        ("stop", _("S&top protecting…")),
        ("about", _("&About")),
    ):
        yield from dialog(name, text)
    app.click(_("No second copy"))
    opened = app.dialog()
    yield "second-copy"
    opened.reject()

    folder = app.space.state.folder.path
    with timemachine.open_folder(folder) as protected, protected.guard("Tidy-up"):
        (folder / "Guests.csv").unlink()
        (folder / "Letter to parents.txt").write_text("Dear parents,\n\nThe fair is on Sunday.\n")
    app.click_row(app.timeline, "Tidy-up")
    app.row(app.files, "Guests.csv")
    yield "run"
    compare("Sent to committee", "Poster.png")
    menu(_("&Restore folder…"))
    app.wait(app.dialog().confirm_button.isEnabled)
    app.dialog().confirm_button.click()
    app.no_dialog()
    yield "restored"
    for file in folder.glob("*.*"):
        file.unlink()
    shutil.rmtree(folder / "Invoices")
    app.wait(lambda: app.space.state.status.alerts)
    yield "emptied"
    folder.rename(folder.with_name("elsewhere"))
    app.wait(lambda: app.space.state.status.health == "unavailable")
    yield "missing"
    menu(_("&Guide"))
    yield "guide"
