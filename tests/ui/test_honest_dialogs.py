"""Dialogs say what will be lost before it is."""

from timemachine.ui.dialogs.restore import RestoreDialog


def test_ticking_a_file_that_was_edited_since_withdraws_the_promise_to_keep_later_work(app, desk):
    desk.edit({"plan.txt": "two", "notes.txt": "more"}, "edits")
    desk.edit({"plan.txt": "later work"})
    app.start()
    app.click_row(app.timeline, "edits")
    app.row(app.files, "notes.txt")
    app.space.restore_actions.undo(app.space.state, app.space.selection)
    dialog = app.dialog(RestoreDialog)
    app.says("Later work is kept.", dialog)
    app.click_row(dialog.list, "plan.txt", x=16)
    app.says("Later work in plan.txt is taken back too.", dialog)
    assert "kept" not in dialog.lead.text() and app.row(dialog.list, "loses its later changes")
    app.confirm("Undo changes to 2 files")
    assert desk.read("plan.txt") == "one"


def test_deleting_a_branch_names_the_work_that_is_nowhere_else(app, desk):
    desk.branch("Idea")
    desk.edit({"named.txt": "in a checkpoint"}, "kept")
    (desk / "sub/deep.txt").rename(desk / "deep.txt")
    desk.write({"poem.txt": "only here", "plan.txt": "other plan", "notes.txt": "on both"})
    desk.switch("Main")
    desk.edit({"notes.txt": "on both"})
    app.start()
    app.space.snapshot_actions.delete_branch(app.space.state, desk.folder.history.branch_named("Idea"))
    poem, plan = app.rows(app.dialog().list)
    assert poem.startswith("poem.txt") and "exists only on this branch" in poem
    assert plan.startswith("plan.txt") and "has changes" in plan
    app.confirm("Delete branch")
    app.wait(lambda: len(desk.folder.history.branches()) == 1)
