import timemachine


def test_a_note_is_saved_changed_kept_through_a_rename_and_goes_with_the_name(tm, desk):
    saved = tm("snapshot", "--name", "v1", "--note", " Sent to Ann.\r\nAwaiting <b>her</b> reply ")[
        "snapshot"
    ]
    assert saved["note"] == "Sent to Ann.\nAwaiting <b>her</b> reply"
    assert tm("name", "v1", "v2")["snapshot"]["note"] == saved["note"]
    assert tm("name", "v2", "v2", "--note", "Approved")["snapshot"]["note"] == "Approved"
    assert [each.get("note") for each in tm("log")["snapshots"]] == ["Approved", None]
    assert tm("name", "v2", "v2", "--note", "")["snapshot"]["note"] is None
    tm("name", "v2", "v2", "--note", "Again")
    assert (
        "note" not in tm("name", "v2", "")["snapshot"]
        and tm("name", "latest", "v3")["snapshot"]["note"] is None
    )


def test_a_note_that_cannot_be_kept_is_refused_and_nothing_is_saved(cli, desk):
    desk.write({"plan.txt": "two"})
    for arguments, cause in (
        (("snapshot", "--note", "why"), "Give it a name too"),
        (("name", "latest", "", "--note", "why"), "Give it a name too"),
        (("snapshot", "--name", "v1", "--note", "x" * 2001), "too long"),
        (("snapshot", "--name", "v1", "--note", "a\x1b[2Jb"), "cannot be shown"),
    ):
        answer = cli("-C", desk.path, *arguments)
        assert answer.code == 1 and cause in answer.err
    assert desk.folder.history.log() == [desk.first]


def test_the_api_saves_a_note(desk):
    with timemachine.open_folder(desk.path) as folder:
        assert folder.snapshot("v1", note="Sent").note == folder.snapshots()[0].note == "Sent"


def test_the_log_counts_a_checkpoints_changes_from_the_one_before_on_its_own_branch(cli, desk):
    desk.edit({"plan.txt": "two"})
    desk.save("first draft")
    desk.branch("Other")
    desk.edit({"other.txt": "x"}, "elsewhere")
    desk.switch("Main")
    desk.edit({"plan.txt": "three"})
    desk.edit({"notes.txt": "more"})
    cli("-C", desk.path, "snapshot", "--name", "sent", "--note", "To the\ncommittee")
    lines = cli("-C", desk.path, "log", "--all").out
    assert "sent — 2 files changed since “first draft”. To the committee\n" in lines
    assert "elsewhere — 1 file changed since “first draft”" in lines
    assert "first draft — 1 file changed since the start" in lines


def test_a_files_history_names_the_checkpoints_that_hold_each_version(tm, desk):
    desk.edit({"sub/deep.txt": "two"})
    desk.save("just after")
    desk.edit({"notes.txt": "more"}, "later")
    desk.branch("Other")
    desk.save("elsewhere")
    desk.switch("Main")
    desk.edit({"sub/deep.txt": "three"})
    for path in ("sub/deep.txt", "sub"):
        found = [each["checkpoints"] for each in tm("log", "--path", path)["snapshots"]]
        assert found == [[], ["just after", "later"], []]
    found = [each["checkpoints"] for each in tm("log", "--all", "--path", "sub/deep.txt")["snapshots"]]
    assert found == [[], ["just after", "later", "elsewhere"], []]
