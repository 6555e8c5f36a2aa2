"""What an adapter is given, how it refuses a whole file, and where it notes what it could not do."""

from dataclasses import dataclass, field
from pathlib import Path

from timemachine.compare.content import Content
from timemachine.compare.edit.values import Choice, Clash, Merged, Refusal, Selection
from timemachine.compare.formats import Format
from timemachine.compare.values import Edit
from timemachine.system.language import _


@dataclass
class Readings:
    """Today's file and the edited one as their format's reader gives them, if the adapter has them so."""

    today: Content | None = None
    written: Content | None = None


@dataclass(frozen=True)
class Job:
    """Three versions of one file, all in one format, and what to take from the other one."""

    name: str
    format: Format
    base: Path
    today: Path
    other: Path
    selection: Selection
    readings: Readings = field(default_factory=Readings)  # spare the preview reading both again


class Refused(Exception):
    """Nothing can be changed safely. The message is a whole sentence for the user."""


class CheckFailed(Refused):
    """The edited file is not what was intended. `detail` is for the log."""

    def __init__(self, detail: str) -> None:
        super().__init__(_("The edited file did not pass the safety check, so nothing was changed."))
        self.detail = detail
        self.add_note(detail)


class Findings:
    """The clashes and refusals of one merge. Raises Refused if an edit was chosen that does not exist."""

    def __init__(self, selection: Selection, edits: list[Edit]) -> None:
        self.selection = selection
        self._clashes: list[Clash] = []
        self._refusals: list[Refusal] = []
        if unknown := sorted(set(selection.edits or ()) - {edit.id for edit in edits}):
            raise Refused(_("These two versions have no change “{id}”.").format(id=unknown[0]))

    def clash(self, where: str, mine: str, theirs: str, *, both: bool = False, label: str = "") -> Choice:
        """Notes a clash, and returns how it is settled. Today's side stays until it is."""
        id = f"c{len(self._clashes) + 1}"
        choice = self.selection.choice(id)
        if choice is Choice.BOTH and not both and mine and theirs:
            choice = None  # one of the two would be lost
        self._clashes.append(Clash(id, where, mine, theirs, choice, both, label))
        return choice or Choice.MINE

    def refuse(self, reason: str, where: str = "", edit: str = "") -> None:
        self._refusals.append(Refusal(reason, edit, where))

    def note_details(self, base: Content, written: Content, other: Content) -> None:
        """When every change is asked for, refuses those that have no place in the text and did not come along."""
        if self.selection.edits is None:
            missing = other.changed_details(written)
            for sentence in other.changed_details(base):
                if sentence in missing:
                    self.refuse_detail(sentence)

    def refuse_detail(self, sentence: str) -> None:
        self.refuse(_("{change} That cannot be carried over by itself.").format(change=sentence))

    def declined_since(self, mark: tuple[int, int]) -> list[str]:
        """The other version's side of each clash in which today's stays."""
        return [clash.theirs for clash in self._clashes[mark[0] :] if clash.choice in (None, Choice.MINE)]

    def mark(self) -> tuple[int, int]:
        return len(self._clashes), len(self._refusals)

    def forget_since(self, mark: tuple[int, int]) -> None:
        del self._clashes[mark[0] :], self._refusals[mark[1] :]

    def merged(self, data: bytes | None) -> Merged:
        return Merged(data, self._clashes, list(dict.fromkeys(self._refusals)))
