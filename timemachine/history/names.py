"""Naming checkpoints and branches."""

import unicodedata
from itertools import count

from msgspec.structs import replace

from timemachine.errors import BadInput, NameTaken
from timemachine.history.history import History
from timemachine.model import LATEST, MAIN_BRANCH_NAME, Branch, Snapshot
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.path_case import are_alike

LONGEST_NAME = 200
LONGEST_NOTE = 2000


def tidy(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    if not name:
        raise BadInput(_("A name cannot be empty. Type a few words, such as “planning v2”."))
    if len(name) > LONGEST_NAME:
        raise BadInput(_("That name is too long. Use at most {n} characters.").format(n=LONGEST_NAME))
    if printable(name) != name:
        raise BadInput(
            _("That name has a line break or a character that cannot be shown. Type it on one line.")
        )
    return name


def tidy_note(note: str) -> str | None:
    """A note as it is stored, which may have several lines. An empty one is None."""
    lines = unicodedata.normalize("NFC", note.strip()).expandtabs(1).splitlines()
    if len("\n".join(lines)) > LONGEST_NOTE:
        raise BadInput(_("That note is too long. Use at most {n:,} characters.").format(n=LONGEST_NOTE))
    if any(printable(line) != line for line in lines):
        raise BadInput(_("That note has a character that cannot be shown. Remove it, and try again."))
    return "\n".join(lines) or None


def require_no_note(note: str | None) -> None:
    if note and note.strip():
        raise BadInput(_("Only a checkpoint can have a note. Give it a name too."))


def free_checkpoint_name(history: History, name: str, owner: str | None = None) -> str:
    name = tidy(name)
    if name.casefold() == LATEST:
        raise NameTaken(_("“latest” always means the newest snapshot. Choose another name."))
    if any(checkpoint.name == name and checkpoint.id != owner for checkpoint in history.store.checkpoints()):
        raise NameTaken(
            _("A checkpoint named “{name}” already exists. Choose another name.").format(name=name)
        )
    return name


def free_branch_name(history: History, name: str, owner: str | None = None) -> str:
    name = tidy(name)
    if any(are_alike(branch.name, name) and branch.id != owner for branch in history.branches()):
        raise NameTaken(_("A branch named “{name}” already exists. Choose another name.").format(name=name))
    return name


def name_snapshot(history: History, snapshot_id: str, name: str, note: str | None = None) -> Snapshot:
    """Make a snapshot a checkpoint, or rename one. With no `note`, it keeps the one that it has.

    An empty name makes it a plain snapshot again, without a note.
    """

    def renamed() -> Snapshot:
        snapshot = history.snapshot(snapshot_id)
        if not name.strip():
            require_no_note(note)
            return replace(snapshot, name=None, note=None)
        new_note = snapshot.note if note is None else tidy_note(note)
        return replace(snapshot, name=free_checkpoint_name(history, name, snapshot_id), note=new_note)

    history.update(renamed)
    return history.snapshot(snapshot_id)


def rename_branch(history: History, branch_id: str, name: str) -> None:
    history.update(
        lambda: replace(history.branch(branch_id), name=free_branch_name(history, name, branch_id))
    )


def make_main(history: History, branch_id: str) -> str | None:
    """Gives a branch the main one's name. Returns the new name of the branch that had it, if one did."""
    names = (_("Earlier {name}").format(name=MAIN_BRANCH_NAME) + f" {n}" * (n > 1) for n in count(1))
    free = next(name for name in names if not any(are_alike(each.name, name) for each in history.branches()))
    former = next(
        (
            each
            for each in history.branches()
            if are_alike(each.name, MAIN_BRANCH_NAME) and each.id != branch_id
        ),
        None,
    )
    if former:
        rename_branch(history, former.id, free)
    rename_branch(history, branch_id, MAIN_BRANCH_NAME)
    return free if former else None


def delete_branch(history: History, branch_id: str) -> None:
    """Mark a branch as deleted. Its snapshots stay stored, and its checkpoints stay in view."""

    def deleted() -> Branch:
        branch, head = history.branch(branch_id), history.head()
        arriving = head.intent.to_branch if head.intent else None
        if branch.id == head.branch or (arriving and arriving.id == branch.id):
            raise BadInput(
                _("The folder is on “{name}”. Switch to another branch before deleting this one.").format(
                    name=branch.name
                )
            )
        return replace(branch, deleted=True)

    history.update(deleted)
