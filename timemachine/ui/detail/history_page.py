"""One file's history: every version, through its renames, to step through or compare."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

from timemachine.model import ChangeKind, Snapshot, name_of
from timemachine.search import queries
from timemachine.search.file_history import FileVersion
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable, size_text
from timemachine.system.language import _, ngettext
from timemachine.ui import times
from timemachine.ui.cached_jobs import Summaries
from timemachine.ui.detail.page import Page
from timemachine.ui.detail.preview import Pair, Side
from timemachine.ui.session import Session
from timemachine.ui.widgets.basic import Button, ElidedLabel, Label, column, frame, row
from timemachine.ui.widgets.item_list import Item, ItemList, pill_for


class HistoryPage(Page):
    """The page that lists one file's versions, with a slider to step through them."""

    def __init__(self, session: Session, summaries: Summaries) -> None:
        super().__init__(session, ItemList(_("Versions")))
        self._summaries = summaries
        self._asked: tuple[ProtectedFolder, str, Snapshot | None] | None = None
        self._versions: list[FileVersion] = []
        self.title = ElidedLabel(role="title")
        self.subtitle = ElidedLabel(role="small")
        self.back_button = Button(_("Done"))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setAccessibleName(_("Version, from the oldest to the newest"))
        self.slider.valueChanged.connect(self._follow_slider)
        heading = row(column(self.title, self.subtitle, spacing=2), self.back_button)
        heading.setStretch(0, 1)
        scale = row(Label(_("Oldest"), "small"), self.slider, Label(_("Newest"), "small"), spacing=10)
        layout = column(column(heading, scale, frame("rule"), margins=(20, 12, 20, 4)), self.body, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setTabOrder(self.slider, self.list)
        self.list.setSelectionMode(ItemList.SelectionMode.ExtendedSelection)
        self.list.chosen.connect(self._move_slider)
        summaries.ready.connect(self.list.repaint_rows)

    def show_file(self, folder: ProtectedFolder, path: str, at: Snapshot | None) -> None:
        self._asked = (folder, path, at)
        self.title.setText(_("History of {name}").format(name=printable(name_of(path))))
        self.subtitle.clear()
        self.say("", _("Looking through the history…"))
        self.reload()

    def reload(self) -> None:
        if self._asked:
            folder, path, at = self._asked
            self.loading.start(
                lambda progress: queries.file_history(folder.history, path, at, progress),
                self._show,
                self.show_failure,
            )

    def present_path(self) -> str | None:
        """Where the file is now, or was last."""
        return self._versions[0].path if self._versions else None

    def pair(self) -> Pair | None:
        chosen = self.list.selected()
        if not chosen:
            return None
        return self._pair(chosen[0], chosen[-1] if len(chosen) > 1 else chosen[0] + 1)

    def _pair(self, newer: int, older: int) -> Pair:
        assert self._asked
        if older >= len(self._versions):
            return Pair(self._asked[0], None, _side(_("Saved"), self._versions[newer]))
        return Pair(
            self._asked[0],
            _side(_("Before"), self._versions[older]),
            _side(_("After"), self._versions[newer]),
        )

    def _show(self, versions: list[FileVersion]) -> None:
        assert self._asked
        kept = [self._versions[number].snapshot.id for number in self.list.selected()]
        self.list.clearSelection()
        self._versions = versions
        self.slider.setEnabled(len(versions) > 1)
        if not versions:
            self.say(
                _("This file has no history yet"),
                _("It is either new or skipped. Settings shows what is not saved."),
            )
            return
        count = sum(version.entry is not None for version in versions)
        counted = ngettext("{n:,} version.", "{n:,} versions.", count).format(n=count)
        self.subtitle.setText(f"{counted} {_('Select two to compare them.')}" if count > 2 else counted)
        at = self._asked[2]
        places = [n for n, each in enumerate(versions) if each.snapshot.id in kept]
        places += [
            n for n, each in enumerate(versions) if at is None or each.snapshot.sequence <= at.sequence
        ]
        self.show_list()
        self.list.show_values(range(len(versions)), self._present, choose=places[0] if places else 0)
        if self.isVisible() and not self.slider.hasFocus() and not kept:
            self.list.setFocus()

    def _present(self, number: int) -> Item:
        version, pair = self._versions[number], self._pair(number, number + 1)
        if version.kind is ChangeKind.MOVED and pair.before:
            note = _("from {path}").format(path=printable(pair.before.path))
        elif version.entry:
            note = self._summaries.of(pair.version(pair.before), pair.version(pair.after)) or size_text(
                version.entry.size
            )
        else:
            note = ""
        name = f"★ {version.snapshot.name}" if version.snapshot.name else ""
        return Item(times.when(version.snapshot.time), name, note, pill_for(version.kind), version.kind)

    def _follow_slider(self, value: int) -> None:
        self.list.go_to(len(self._versions) - 1 - value)

    def _move_slider(self) -> None:
        if chosen := self.list.selected():
            self.slider.blockSignals(True)
            self.slider.setMaximum(len(self._versions) - 1)
            self.slider.setValue(len(self._versions) - 1 - chosen[0])
            self.slider.blockSignals(False)


def _side(label: str, version: FileVersion) -> Side:
    return Side(label, version.snapshot, version.path, version.entry)
