import json
import os
import shutil
import signal
import subprocess
import sys
from datetime import datetime

import pytest

from tests.support import linux_only, picture, posix_only, wait_until, write

PROGRAM = [sys.executable, "-m", "timemachine"]


def test_protect_snapshot_name_and_log(cli, tmp_path, monkeypatch):
    write(tmp_path / "docs", {"sub/a.txt": "one", ".env": "secret"})
    first = cli("protect", tmp_path / "docs", "--json").json
    assert first["created"] and [(skip["path"], skip["reason"]) for skip in first["skipped"]] == [
        (".env", "credentials")
    ]
    assert first["snapshot"].keys() == {"id", "state", "parent", "time", "name", "kind", "branch"}
    assert datetime.fromisoformat(first["snapshot"]["time"]).tzinfo
    monkeypatch.chdir(tmp_path / "docs/sub")
    assert cli("snapshot", "--json").json == first | {"created": False}
    named = cli("--json", "snapshot", "--name", "planning v2").json["snapshot"]
    assert (named["name"], named["parent"], named["branch"]) == (
        "planning v2",
        first["snapshot"]["id"],
        "Main",
    )
    assert "★ planning v2" in cli("log").out
    assert cli("name", "planning v2", "", "--json").json["snapshot"]["name"] is None
    assert [each["id"] for each in cli("log", "--json").json["snapshots"]] == [
        named["id"],
        first["snapshot"]["id"],
    ]


def test_diff(tm, cli, desk):
    desk.write({"plan.txt": "one more thing", "new.txt": "all of it"})
    (desk / "notes.txt").rename(desk / "sub/notes.txt")
    assert tm("diff")["changes"] == [
        {"path": "new.txt", "change": "added"},
        {"path": "plan.txt", "change": "changed"},
        {"path": "sub/notes.txt", "change": "moved", "from": "notes.txt"},
    ]
    assert len(desk.folder.history.log()) == 1
    content = tm("diff", "--path", "plan.txt")["content"]
    assert (content["kind"], content["status"], content["removed"]) == ("text", "ok", [])
    assert " ".join(content["added"]) == "more thing"
    assert "+ one {+more thing+}" in cli("-C", desk.path, "diff", "--path", "plan.txt").out
    assert "content" not in tm("diff", "--path", "sub")
    desk.save()
    assert (
        " ".join(tm("diff", "latest", desk.first.id, "--path", "new.txt")["content"]["removed"])
        == "all of it"
    )


def test_diff_of_a_table_is_readable(cli, desk):
    desk.edit({"costs.csv": "Item,Cost\nTents,400\nCatering,1200\n"})
    desk.write({"costs.csv": "Item,Cost\nTents,400\nCatering,1500\n"})
    out = cli("-C", desk.path, "diff", "--path", "costs.csv").out
    assert "Catering | [-1200-]" in out and "Catering | {+1500+}" in out and "Tents" not in out


def test_restore_dry_run_copy_and_undo(tm, desk, tmp_path):
    original = desk.picture()
    desk.write({"plan.txt": "two", "notes.txt": "two"})
    edited = desk.picture()
    dry = tm("restore", "latest", "--dry-run")
    assert (dry["safety"], len(dry["changes"]), len(desk.folder.history.log())) == (None, 2, 1)
    assert tm("restore", "latest", "--to", tmp_path / "copy")["safety"] is None
    assert (picture(tmp_path / "copy"), desk.picture()) == (original, edited)
    done = tm("restore", desk.first.id[:8], "--path", "plan.txt", "--path", desk / "notes.txt")
    assert (done["changes"], done["verified"], done["left"]) == (dry["changes"], True, [])
    assert desk.folder.history.resolve(done["safety"]).kind == "safety" and desk.picture() == original
    assert tm("undo")["verified"] and desk.picture() == edited


def test_a_file_that_cannot_be_put_back_gives_exit_3(cli, desk):
    (desk / "plan.txt").unlink()
    desk.write({"plan.txt/.git/HEAD": ""})
    answer = cli("-C", desk.path, "restore", "latest")
    assert answer.code == 3 and "1 file could not be put back" in answer.out


def test_branches(tm, desk):
    desk.write({"plan.txt": "two"})
    assert (
        tm("branch", "Idea", "--from", desk.first.id)["current"] == "Idea" and desk.read("plan.txt") == "one"
    )
    assert tm("switch", "Main")["changes"] == [{"path": "plan.txt", "change": "changed"}]
    listed = tm("branch", "--rename", "Idea", "Plan B")
    assert [branch["name"] for branch in listed["branches"]] == ["Main", "Plan B"]
    assert listed["branches"][0]["tip"] == desk.folder.history.tip().id
    assert {each["branch"] for each in tm("log", "--all")["snapshots"]} == {"Main", "Plan B"}
    assert len(tm("branch", "--delete", "Plan B", "--yes")["branches"]) == 1


def test_config(tm, cli, desk):
    assert tm("config", "skip", "private/, *.iso")["settings"] == {"skip": ["private/", "*.iso"]}
    assert cli("-C", desk.path, "config", "skip").out == "private/,*.iso\n"
    tm("config", "max_file_mb", "5")
    assert tm("config")["settings"].items() >= {"max_file_mb": 5, "keep": 20}.items()
    assert tm("config", "skip", "")["settings"] == {"skip": []}


def test_status_relocate_and_unprotect(tm, cli, desk, tmp_path):
    (status,) = cli("status", "--json").json["folders"]
    assert (status["path"], status["health"], status["watching"]) == (str(desk.path), "not-watching", False)
    desk.path.rename(tmp_path / "moved")
    assert tm("status")["folders"][0]["health"] == "unavailable"
    assert cli("-C", desk.path, "snapshot").code == 1
    tm("relocate", tmp_path / "moved")
    desk.library.close()
    assert cli("-C", tmp_path / "moved", "unprotect").code == 0 and os.path.isdir(status["history_path"])
    assert cli("status", "--json").json == {"folders": []}
    assert cli("-C", tmp_path / "moved", "unprotect", "--delete-history", "--yes").code == 0
    assert not os.path.exists(status["history_path"])


@pytest.mark.parametrize(
    ("arguments", "code", "kind"),
    [
        (["protect", "no such folder"], 1, "bad-input"),
        (["protect", "plan.txt"], 1, "bad-input"),
        (["protect", "sub"], 1, "already-protected"),
        (["-C", "..", "log"], 1, "not-protected"),
        (["restore", "no such name"], 1, "not-found"),
        (["restore", "latest", "--path", "../elsewhere"], 1, "bad-input"),
        (["restore", "latest", "--path", "typo.txt"], 1, "not-found"),
        (["restore", "latest", "--to", "sub"], 1, "bad-input"),
        (["diff", "--path", "typo.txt"], 1, "not-found"),
        (["snapshot", "--name", "latest"], 1, "name-taken"),
        (["branch", "Main"], 1, "name-taken"),
        (["switch", "Nowhere"], 1, "not-found"),
        (["undo"], 1, "nothing-to-undo"),
        (["config", "colour"], 1, "bad-input"),
        (["config", "keep", "many"], 1, "bad-input"),
        (["config", "skip_system", "perhaps"], 1, "bad-input"),
        (["unprotect", "--delete-history"], 2, "usage"),
        (["branch", "--delete", "Main"], 2, "usage"),
        (["branch", "--from", "latest"], 2, "usage"),
        (["frobnicate"], 2, "usage"),
    ],
)
def test_bad_input_gets_a_cause_and_a_next_step_and_changes_nothing(
    cli, desk, monkeypatch, arguments, code, kind
):
    desk.write({"plan.txt": "unsaved"})
    before = desk.picture()
    monkeypatch.chdir(desk.path)
    answer = cli(*arguments, "--json")
    assert (answer.code, answer.json) == (code, {"error": {"kind": kind, "message": answer.err.strip()}})
    assert ". " in answer.err and answer.err.count("\n") == 1
    assert (desk.picture(), desk.folder.history.log_all()) == (before, [desk.first])


@linux_only
def test_undecodable_names_are_escaped_in_json_and_harmless_in_text(cli, desk):
    desk.write({os.fsdecode(b"caf\xe9\x1b[2J"): "x"})
    assert "caf\\udce9" in cli("-C", desk.path, "diff", "--json").out
    assert cli("-C", desk.path, "diff").out == "added    caf��[2J\n"


@posix_only
def test_a_folder_is_brought_back_from_inside_its_deleted_self(cli, desk, monkeypatch):
    wanted = desk.picture()
    monkeypatch.chdir(desk.path)
    monkeypatch.setenv("PWD", str(desk.path))
    shutil.rmtree(desk.path)
    assert cli("restore", "latest").code == 0 and desk.picture() == wanted


def test_only_the_window_loads_qt(desk):
    loaded = subprocess.run(
        [
            sys.executable,
            "-X",
            "importtime",
            "-m",
            "timemachine",
            "-C",
            desk.path,
            "diff",
            "--path",
            "plan.txt",
        ],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    assert "timemachine.cli" in loaded and "PySide6" not in loaded


@posix_only
def test_watch_saves_beside_other_commands_until_interrupted(tm, desk):
    with subprocess.Popen(
        [*PROGRAM, "watch", "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as watcher:
        try:
            wait_until(lambda: tm("status")["folders"][0]["health"] == "protected")
            desk.write({"plan.txt": "two"})
            wait_until(lambda: tm("log")["snapshots"][0]["kind"] == "auto")
            assert tm("restore", desk.first.id)["verified"]
        finally:
            watcher.send_signal(signal.SIGINT)
        out, _ = watcher.communicate()
    assert (watcher.returncode, json.loads(out)) == (0, {"stopped": True})
    assert tm("status")["folders"][0]["watching"] is False
