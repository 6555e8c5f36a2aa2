"""A tour of the real window on the sample folder. Each name that it yields is a moment to photograph."""

import io
import random
import shutil

from PIL import Image, ImageDraw
from PySide6.QtCore import Qt

import timemachine
from tests.support import write
from timemachine.service.describe import count_files
from timemachine.system.language import _
from timemachine.ui.dialogs.second_copy.add_place import AddPlaceDialog

# The pictures that the guide and the README show.
PUBLISHED = (
    "welcome",
    "changes",
    "restore",
    "history",
    "deleted",
    "pictures",
    "search",
    "put-back",
    "branch",
    "second-copy",
)


def landscape(number):
    """A picture that is easy to tell from its neighbours."""
    chance = random.Random(number)
    sky, land = (
        f"hsl({chance.randint(*hues)}, 50%, {light}%)" for hues, light in (((190, 225), 78), ((25, 120), 50))
    )
    image = Image.new("RGB", (900, 600), sky)
    draw, sun = ImageDraw.Draw(image), (chance.randint(80, 820), chance.randint(60, 180))
    draw.circle(sun, 45, "#fff3b0")
    draw.polygon([*((x, chance.randint(230, 420)) for x in range(0, 901, 300)), (900, 600), (0, 600)], land)
    data = io.BytesIO()
    image.save(data, "JPEG")
    return data.getvalue()


def photos(app, folder):
    names = [f"Last year/DSC_{4000 + number}.jpg" for number in range(48)]
    with timemachine.open_folder(folder) as protected:
        write(folder, {name: landscape(number) for number, name in enumerate(names)})
        added = protected.snapshot()
        for name in names[1:3]:
            (folder / name).unlink()
        write(
            folder,
            {f"{place}/Form {n}.txt": f"Form {n}" for place in ("Invoices", "Stalls") for n in range(6)},
        )
        many = protected.snapshot()
    app.space.reveal(many.id)
    app.row(app.files, "Form 5")
    yield "many-files"
    app.space.reveal(added.id)
    app.row(app.files, "DSC_4040")
    yield "pictures-added"
    app.menu(_("&All files").replace("&", ""))
    app.click_row(app.files, f"Last year, {count_files(48)}", x=25)
    app.click_row(app.files, "DSC_4001")
    app.click_row(app.files, "DSC_4002", modifier=Qt.KeyboardModifier.ControlModifier)
    yield "pictures"
    app.space.show_history_of(app.space.state.folder, "Invoices")
    app.row(app.detail.history.browser.list, "Form 5")
    yield "subfolder"
    app.menu(_("&Changes").replace("&", ""))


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
    app.wait(lambda: app.detail.preview.pane.view).go_to_change(1)  # the deleted paragraph
    yield "changes"
    yield from dialog("send", _("Sen&d these changes…"))
    yield from dialog("restore-file", _("&Restore…"))
    yield from dialog("undo", _("&Undo these changes…"))
    yield from dialog("compare-with", _("&Compare with…"))
    yield from dialog("delete-snapshot", _("&Delete this snapshot…"))
    yield from dialog("forget", _("Remove from all histor&y…"))
    menu(_("Use the &whole window"))
    yield "whole-window"
    menu(_("Use the &whole window"))
    app.space.sidebar.open_folders()
    yield "folders"
    app.space.sidebar.popup.hide()
    menu(_("Its &history"))
    app.wait(lambda: app.detail.history.list.values)
    yield "history"
    app.click(_("List"))
    yield "history-list"
    app.click(_("List"))
    for row, name in (("Budget.xlsx",) * 2, ("Sent to committee", "Poster.png"), ("Quote.pdf",) * 2):
        compare(row, name)
        yield name.rpartition(".")[2]
    compare("planning v2", "Plan.docx")
    menu(_("&All files"))
    yield "all-files"
    menu(_("&Deleted files"))
    app.row(app.files, "Old notes.txt")
    yield "deleted"
    menu(_("&Changes"))
    for name, words in (("search", "face painting"), ("nothing-found", "zeppelin")):
        app.space.timeline.search.setText(words)
        app.wait(lambda: app.detail.search.subtitle.accessibleName())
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
    app.click(_("Set up…"))
    opened = app.dialog()
    app.click(_("Choose a place…"), opened)
    adding = app.dialog(AddPlaceDialog)
    yield "second-copy"
    adding.reject()
    opened.reject()

    folder = app.space.state.folder.path
    yield from photos(app, folder)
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
