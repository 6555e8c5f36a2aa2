"""A new user's first day, through the widgets, with the real store and the real watcher."""

from tests.support import picture, write
from timemachine.service.sample.story import CHECKPOINT


def test_protect_compare_name_restore_undo_branch_switch_and_restart(app, tmp_path):
    folder = tmp_path / "Summer fair"
    write(
        folder,
        {"Plan.txt": "The fair is on Saturday.\n", "Old notes.txt": "notes", "Invoices/Tents.txt": "400"},
    )
    app.start(quiet=0.6)
    app.click("Choose a folder…")
    app.choose_path(folder)
    app.notice("Summer fair is protected: 3 files")
    app.row(app.timeline, "First snapshot, 3 files")
    app.says("Everything is saved")

    write(folder, {"Plan.txt": "The fair is on Sunday.\n", "Guests.txt": "Ann"})
    (folder / "Old notes.txt").unlink()
    planned = picture(folder)
    app.click_row(app.timeline, "Plan.txt and 2 more, 1 changed, 1 added, 1 removed")
    app.row(app.files, "Changed, Plan.txt, 1 word added, 1 removed")
    app.row(app.files, "Removed, Old notes.txt")
    app.marked("Saturday", "Sunday")

    app.menu("Name and note…")
    app.enter(app.dialog().field, "planning v2")
    app.row(app.timeline, "Checkpoint, planning v2")

    write(folder, {"Plan.txt": "The fair is off.\n", "Draft.txt": "draft"})
    (folder / "Invoices/Tents.txt").unlink()
    later = picture(folder)
    app.row(app.timeline, "Plan.txt and 2 more, 1 changed")
    assert app.space.selection.snapshot.name == "planning v2"

    app.click("Restore folder to *…")
    preview = app.dialog()
    for words in ("be replaced, Plan.txt", "be removed, Draft.txt", "be brought back, Tents.txt, Invoices"):
        app.row(preview.list, words)
    assert picture(folder) == later
    app.confirm("Restore 3 files")
    restored = app.notice("Restored to “planning v2”. All 3 files are exactly as they were then.")
    assert picture(folder) == planned

    app.click("Undo", restored)
    app.confirm("Undo changes to 3 files")
    app.button("Redo", app.notice("Undone."))
    assert picture(folder) == later

    app.menu("Branch from here…")
    app.dialog().name.setText("Indoor version")
    app.confirm("Start branch")
    branched = app.notice("The folder now shows “Indoor version”. 2 files are kept on Main.")
    assert picture(folder) == planned
    write(folder, {"Hall.txt": "booked"})
    indoors = picture(folder)

    app.click("Switch back", branched)
    app.confirm("Switch")
    app.notice("The folder now shows “Main”")
    assert picture(folder) == later

    app.quit()
    app.start()
    for words in (
        "Switched to “Main”",
        "Undid a restore",
        "Restored 3 files",
        "Checkpoint, planning v2",
        "First snapshot",
    ):
        app.row(app.timeline, words)
    app.click("Main")
    choices = app.space.sidebar.branch_button.choices
    next(action for action in choices.actions() if action.text() == "Indoor version").trigger()
    choices.close()
    app.confirm("Switch")
    assert picture(folder) == indoors


def test_the_sample_has_days_of_history_a_checkpoint_a_branch_and_every_kind_of_file(app):
    app.start()
    app.click("Try it with a sample folder")
    app.wait(lambda: app.space.selection.snapshot and app.space.selection.snapshot.name == CHECKPOINT)
    app.wait(lambda: app.sides() == ["Sent to committee", CHECKPOINT])
    app.menu("The snapshot before")
    app.marked(
        "Saturday ten Face painting is cancelled.",
        "Sunday eleven Parking is behind the library. Please bring change for the meter.",
    )
    assert len(app.timeline.timeline.headings) >= 4
    app.row(app.timeline, "Branch: Indoor version")
    for words, kind in (
        ("Catering: 1,200 → 1,500", "table"),
        ("Quote.pdf", "pdf"),
        ("Poster.png", "image"),
    ):
        app.click_row(app.timeline, words)
        app.wait(
            lambda kind=kind: (
                (shown := app.detail.preview.pane.comparison()) and (shown.kind, shown.status) == (kind, "ok")
            )
        )
    app.menu("Try a sample folder")
    app.wait(lambda: not app.window.add_folder_actions.is_busy)
    assert len(app.session.states) == 1
