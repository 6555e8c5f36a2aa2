"""Random sequences of edits and commands, against a model that keeps each snapshot as a plain dictionary."""

import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support import Desk, picture
from timemachine.compare.edit.values import Choice
from timemachine.history.versions.export import copy_out
from timemachine.service.library import Library
from timemachine.system.progress import Progress

FOLDER = None
paths = st.lists(st.sampled_from(["a", "b", "é &"]), min_size=1, max_size=3).map("/".join)
contents = st.sampled_from([b"", b"one", b"two", b"three", bytes(range(256)) * 400])
writes = st.lists(st.tuples(paths, st.sampled_from([b"", b"one", b"two", b"\0three"])), max_size=3)
choice = st.integers(0, 1000)


def above(path):
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]


def is_within(path, top):
    return path == top or path.startswith(top + "/")


def without(state, top):
    return {path: value for path, value in state.items() if not is_within(path, top)}


def with_part(state, source, top):
    """`state`, with the path and all below it as `source` has them."""
    part = {path: value for path, value in source.items() if is_within(path, top)}
    return without(state, top) | part | dict.fromkeys(above(top) if part else (), FOLDER)


def undone(now, after, before, folder=""):
    """Takes back `before` → `after`, leaving each path that has been changed again since."""
    absent = object()
    result = {}
    for path in {path for path in now | before if path.rpartition("/")[0] == folder}:
        present, made, original = (state.get(path, absent) for state in (now, after, before))
        inside = undone(now, after, before, path)
        kept = {each: value for each, value in now.items() if is_within(each, path)}
        if made is not FOLDER and original is not FOLDER:
            result |= with_part({}, before, path) if present == made else kept
        elif present is FOLDER and (original is FOLDER or inside):
            result |= {path: FOLDER} | inside
        elif present is FOLDER or (present is absent and original is not FOLDER):
            result |= with_part({}, before, path)
        elif present is absent or present == made:
            result |= {path: FOLDER} | inside if inside or made is not FOLDER else {}
        else:
            result |= kept
    return {path: value for path, value in result.items() if not folder or path.startswith(folder + "/")}


def read(root):
    return {path: value[2] if value[0] == "file" else FOLDER for path, value in picture(root).items()}


class TimeMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        self.environment = mock.patch.dict(os.environ, TIMEMACHINE_HOME=str(self.scratch / "app"))
        self.environment.start()
        self.library = Library(print)
        self.now = {"a": FOLDER, "a/a": b"one", "b": b"two"}
        self.desk = Desk(self.scratch / "work", self.library, self.now)
        self.saved = [(self.desk.first, self.now)]
        self.edits = []  # snapshot, state before, state after
        self.branch = "Main"
        self.tips = {"Main": self.now}
        self.last = None  # a branch to switch back to, or the two ends of a restore

    def teardown(self):
        try:
            for number, (snapshot, state) in enumerate(self.saved):
                copy = self.scratch / f"copy{number}"
                assert copy_out(self.desk.folder.history, snapshot.root, ("",), copy, Progress()).verified
                assert read(copy) == state
        finally:
            self.library.close()
            self.environment.stop()
            shutil.rmtree(self.scratch)

    def erase(self, path):
        if (self.desk / path).is_dir():
            shutil.rmtree(self.desk / path)
        elif path in self.now:
            (self.desk / path).unlink()
        self.now = without(self.now, path)

    def make_room(self, path):
        for folder in above(path):
            if self.now.get(folder) is not FOLDER:
                self.erase(folder)
        self.erase(path)
        (self.desk / path).parent.mkdir(parents=True, exist_ok=True)
        self.now = self.now | dict.fromkeys(above(path), FOLDER)

    def pick(self, items, number):
        return list(items)[number % len(items)]

    def arrive(self, outcome, state, last):
        assert outcome.verified
        self.saved += [(outcome.safety, self.now), (outcome.result, state)]
        self.now, self.last = state, last
        self.tips[self.branch] = state

    def move_to(self, outcome, name, state):
        self.tips[self.branch], left, self.branch = self.now, self.branch, name
        self.arrive(outcome, state, left)

    @rule(path=paths, content=contents | st.just(FOLDER))
    def put(self, path, content):
        self.make_room(path)
        self.desk.write({path: content})
        self.now = self.now | {path: content}

    @precondition(lambda self: self.now)
    @rule(number=choice, content=contents)
    def edit_or_swap_folder_for_file(self, number, content):
        self.put(self.pick(sorted(self.now), number), content)

    @precondition(lambda self: self.now)
    @rule(number=choice, content=contents)
    def swap_file_for_folder(self, number, content):
        self.put(self.pick(sorted(self.now), number) + "/a", content)

    @precondition(lambda self: self.now)
    @rule(number=choice)
    def delete(self, number):
        self.erase(self.pick(sorted(self.now), number))

    @precondition(lambda self: self.now)
    @rule(number=choice, to=paths)
    def rename(self, number, to):
        source = self.pick(sorted(self.now), number)
        if not is_within(to, source) and not is_within(source, to):
            self.make_room(to)
            (self.desk / source).rename(self.desk / to)
            moved = {
                to + path[len(source) :]: value for path, value in self.now.items() if is_within(path, source)
            }
            self.now = without(self.now, source) | moved

    @rule()
    def snapshot(self):
        saved = self.desk.save()
        assert saved.created == (self.now != self.tips[self.branch])
        if saved.created:
            self.edits.append((saved.snapshot, self.tips[self.branch], self.now))
        self.saved.append((saved.snapshot, self.now))
        self.tips[self.branch] = self.now

    @rule(number=choice)
    def restore_whole(self, number):
        snapshot, state = self.pick(self.saved, number)
        preview = self.desk.preview(self.desk.request(snapshot))
        outcome = self.desk.perform(preview.request, preview)
        assert outcome.exact and outcome.changes == preview.changes
        self.arrive(outcome, state, (state, self.now))

    @rule(number=choice, which=choice)
    def restore_part(self, number, which):
        snapshot, state = self.pick(self.saved, number)
        if known := sorted(state | self.now):
            path = self.pick(known, which)
            after = with_part(self.now, state, path)
            self.arrive(self.desk.restore(snapshot, path), after, (after, self.now))

    @precondition(lambda self: self.last)
    @rule()
    def undo(self):
        if isinstance(self.last, str):
            self.move_to(self.desk.undo(), self.last, self.tips[self.last])
        else:
            after = undone(self.now, *self.last)
            self.arrive(self.desk.undo(), after, (after, self.now))

    @precondition(lambda self: self.edits)
    @rule(number=choice)
    def undo_a_snapshot(self, number):
        snapshot, before, made = self.pick(self.edits, number)
        after = undone(self.now, made, before)
        self.arrive(self.desk.undo(snapshot), after, (after, self.now))

    @rule(number=choice, from_now=st.booleans())
    def start_branch(self, number, from_now):
        snapshot, state = (None, self.now) if from_now else self.pick(self.saved, number)
        name = f"branch {len(self.tips)}"
        self.move_to(self.desk.branch(name, snapshot), name, state)

    @precondition(lambda self: len(self.tips) > 1)
    @rule(number=choice)
    def switch(self, number):
        name = self.pick([name for name in self.tips if name != self.branch], number)
        self.move_to(self.desk.switch(name), name, self.tips[name])

    @precondition(lambda self: len(self.tips) > 1)
    @rule(number=choice)
    def combine_keeping_both(self, number):
        """Whatever the branches have been through, it is done whole, and doing it again brings nothing."""
        name = self.pick([name for name in self.tips if name != self.branch], number)
        outcome = self.desk.combine(name, prefer=Choice.BOTH)
        after = read(self.desk.path)
        self.arrive(outcome, after, (after, self.now))
        assert self.desk.combine(name, prefer=Choice.BOTH).changes == []
        self.last = (after, after)

    @rule(mine=writes, theirs=writes)
    def combine_a_new_branch(self, mine, theirs):
        home, base = self.branch, self.now
        self.start_branch(0, from_now=True)
        name = self.branch
        for path, content in theirs:
            self.put(path, content)
        other = self.now
        self.move_to(self.desk.switch(home), home, base)
        for path, content in mine:
            self.put(path, content)
        own = self.now
        outcome = self.desk.combine(name, prefer=Choice.BOTH)
        after = read(self.desk.path)
        if own == base:
            assert after == other
        for side in (own, other):
            written = {
                value
                for path, value in side.items()
                if value and value != base.get(path) and value not in base.values()
            }
            assert all(any(value in each for each in after.values() if each) for value in written)
        self.arrive(outcome, after, (after, own))

    @invariant()
    def folder_and_model_agree(self):
        assert read(self.desk.path) == self.now
        assert self.desk.folder.history.current_branch().name == self.branch

    @invariant()
    def equal_folders_have_equal_states(self):
        newest, newest_state = self.saved[-1]
        assert all(
            (snapshot.state == newest.state) == (state == newest_state) for snapshot, state in self.saved
        )


@pytest.mark.parametrize("examples", [8, pytest.param(40, marks=pytest.mark.slow)])
def test_any_sequence_agrees_with_the_model(examples):
    run_state_machine_as_test(TimeMachine, settings=settings(max_examples=examples, stateful_step_count=25))
