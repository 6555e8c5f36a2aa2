import os
import shutil
import subprocess

import pytest

from tests.agents.stand_in import FILES, Agent, make_changes, undo_run
from tests.support import ODD_BYTE, Desk, picture, posix_only, write

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder, *arguments):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "core.quotePath=false")
    return subprocess.run(
        ["git", *identity, "-C", folder, *arguments], check=True, capture_output=True
    ).stdout


def commit_all(folder):
    for command in (("init", "-q"), ("add", "."), ("commit", "-qm", "first")):
        git(folder, *command)


def gits_own(folder):
    """All of .git but stored objects and our refs."""
    ours = ("objects", "refs/timemachine")
    return {path: value for path, value in picture(folder / ".git").items() if not path.startswith(ours)}


def test_a_run_its_undo_and_to_git_leave_head_index_branches_and_stash_alone(project, cli):
    commit_all(project.path)
    project.write({"plan.txt": "stashed"})
    git(project.path, "stash", "-q")
    project.write({"plan.txt": "staged"})
    git(project.path, "add", ".")
    before = gits_own(project.path)
    agent = Agent(project.path).about_to_write()
    make_changes(project)
    agent.stop()
    answers = [cli("-C", project.path, "to-git", "--json").json for _ in range(2)]
    undo_run(project)
    assert gits_own(project.path) == before
    assert [(each["ref"], each["created"]) for each in answers] == [
        ("refs/timemachine/Main", x) for x in (True, False)
    ]

    assert cli("-C", project.path, "to-git").code == 0
    changes = git(project.path, "diff", "--name-status", "timemachine/Main", "timemachine/Main~")
    assert changes == b"A\tnew.txt\nD\tnotes.txt\nM\tsrc/app.js\n"
    git(project.path, "fsck", "--strict")


def test_a_commit_by_the_agent_outlives_the_undo_also_in_a_linked_work_tree(project, tmp_path, library):
    commit_all(project.path)
    git(project.path, "worktree", "add", "-q", tmp_path / "linked")
    linked = Desk(tmp_path / "linked", library, {})
    agent = Agent(linked.path).about_to_write()
    make_changes(linked)
    git(linked.path, "commit", "-qam", "by the agent")
    agent.stop()
    before = gits_own(project.path)
    undo_run(linked)
    assert (gits_own(project.path), linked.read("notes.txt")) == (before, FILES["notes.txt"])
    assert git(linked.path, "log", "-1", "--format=%s") == b"by the agent\n"


@posix_only
def test_odd_names_links_and_modes_arrive_exactly_and_no_git_hook_runs(project, cli, tmp_path):
    git(project.path, "init", "-q")
    project.write({".git/hooks/reference-transaction": "#!/bin/sh\nexit 1\n", "large": os.urandom(700_000)})
    project.write({f'a "b"\\\n{ODD_BYTE} é': "odd", "empty": "", "run.sh": "#!"})
    for script in ("run.sh", ".git/hooks/reference-transaction"):
        (project / script).chmod(0o755)
    (project / "link").symlink_to("plan.txt")
    project.branch(".an idea: v2..lock")
    ref = cli("-C", project.path, "to-git", "--json").json["ref"]
    write(tmp_path, {"out": None})
    subprocess.run(["tar", "-xC", tmp_path / "out"], input=git(project.path, "archive", ref), check=True)

    def essence(found):
        files = {path: value for path, value in found.items() if value[0] != "folder" and path[:4] != ".git"}
        return {path: (v[1] & 0o100, v[2]) if v[0] == "file" else v for path, v in files.items()}

    assert essence(picture(tmp_path / "out")) == essence(project.picture())


def test_a_folder_inside_a_larger_repository_keeps_its_place(tmp_path, library, cli):
    part = Desk(tmp_path / "whole/the part", library, FILES)
    write(tmp_path / "whole", {"outside.txt": "x"})
    commit_all(tmp_path / "whole")
    (part / "notes.txt").unlink()
    part.save()
    assert cli("-C", part.path, "to-git").code == 0
    assert (
        git(tmp_path / "whole", "diff", "--name-status", "HEAD", "timemachine/Main")
        == b"D\tthe part/notes.txt\n"
    )


def test_with_no_repository_no_git_or_a_damaged_version_it_says_why_and_writes_nothing(
    project, cli, monkeypatch
):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.path.parent))
    assert "git init" in cli("-C", project.path, "to-git").err
    git(project.path, "init", "-q")
    before = gits_own(project.path)
    project.damage(project.folder.history.view(project.first).entry("notes.txt"))
    assert cli("-C", project.path, "to-git", "--json").json["error"]["kind"] == "damaged"
    assert (gits_own(project.path), git(project.path, "for-each-ref")) == (before, b"")
    monkeypatch.setenv("PATH", "")
    assert "Install it" in cli("-C", project.path, "to-git").err
