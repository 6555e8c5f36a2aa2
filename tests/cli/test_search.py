def test_a_files_log_and_its_nth_version(tm, cli, desk):
    second = desk.edit({"plan.txt": "two"})
    other = desk.edit({"sub/deep.txt": "other"})
    (desk / "plan.txt").rename(desk / "final.txt")
    renamed = desk.save().snapshot
    assert [each["id"] for each in tm("log", "--path", "final.txt")["snapshots"]] == [
        renamed.id,
        second.id,
        desk.first.id,
    ]
    assert [each["id"] for each in tm("log", "--path", "sub")["snapshots"]] == [other.id, desk.first.id]
    assert tm("restore", "--path", "final.txt", "--version", "2")["changes"] == [
        {"path": "final.txt", "change": "changed"}
    ]
    assert desk.read("final.txt") == "one"
    wrong = (
        ["log", "--path", "typo"],
        ["restore", "--path", "final.txt", "--version", "9"],
        ["restore", "--version", "1"],
        ["restore"],
    )
    assert [cli("-C", desk.path, *arguments).code for arguments in wrong] == [1, 1, 2, 2]


def test_deleted_files_and_search(tm, cli, desk):
    last = desk.edit({"plan.txt": "The quick brown fox."})
    (desk / "plan.txt").unlink()
    desk.save()
    assert tm("log", "--deleted") == {"files": [{"path": "plan.txt", "snapshot": last.id}]}
    wanted = [{"path": "plan.txt", "snapshot": last.id, "excerpt": "The quick brown fox."}]
    assert (
        tm("search", "fox quick")["matches"] == tm("search", "--rebuild", "fox", "quick")["matches"] == wanted
    )
    assert "plan.txt (until " in cli("-C", desk.path, "search", "fox").out
    assert cli("-C", desk.path, "search", " ").code == 1
