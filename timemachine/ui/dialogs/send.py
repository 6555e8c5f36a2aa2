"""Saving a comparison as a file to send, or printing it."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Self

from msgspec import Struct
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QProgressBar, QRadioButton, QWidget

from timemachine.compare.formats import Format, format_by_name
from timemachine.compare.values import Comparison
from timemachine.errors import TimeMachineError
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import free_name
from timemachine.model import name_of
from timemachine.service import send
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui.dialogs.basic import Dialog, ListDialog, choose_new_name
from timemachine.ui.files.listings import ChangeListing
from timemachine.ui.notices.bar import Choice, Notice, Tone
from timemachine.ui.opening import show_on_desktop
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.sides import Pair
from timemachine.ui.widgets.basic import Button
from timemachine.ui.widgets.item_list import Item


class Subject(Struct, frozen=True):
    """The comparison of one file, and what its two sides are called."""

    name: str
    labels: send.Labels
    compare: Callable[[Comparisons, Progress], Comparison]


class SendDialog(Dialog):
    """Asks in which form, and then where. With a `listing`, it also offers a report on all its files."""

    def __init__(
        self, parent: QWidget, session: Session, subject: Subject, listing: ChangeListing | None = None
    ) -> None:
        lead = _("It holds these two versions, and nothing else from the history.")
        super().__init__(
            parent,
            _("Send what changed in {name}").format(name=printable(subject.name)),
            lead,
            _("Save…"),
            520,
        )
        self._session, self._subject, self._listing = session, subject, listing
        self._working = LatestJob(session)
        own = {
            Format.DOCX: {".docx": _("A Word file with tracked changes")},
            Format.XLSX: {".xlsx": _("A workbook with the changed cells marked")},
        }.get(format_by_name(subject.name) or Format.BINARY, {})
        self.forms = {
            ending: QRadioButton(words)
            for ending, words in (own | {".pdf": _("A PDF"), ".html": _("A web page")}).items()
        }
        self._group = QButtonGroup(self)
        for button in self.forms.values():
            self._group.addButton(button)
            self.body.addWidget(button)
        next(iter(self.forms.values())).setChecked(True)
        count = len(listing.rows) if listing else 0
        self.everything = QCheckBox(
            ngettext("Report on {n:,} file", "Report on all {n:,} files that changed", count).format(n=count)
        )
        self.everything.toggled.connect(self._offer_forms)
        self.activity = QProgressBar(maximum=0, textVisible=False)
        self.body.addSpacing(4)
        self.body.addWidget(self.everything)
        self.body.addWidget(self.activity)
        self.everything.setVisible(count > 1)
        self.activity.hide()
        self.buttons.insertWidget(0, Button(_("Print…"), self._print))
        self.finished.connect(self._working.abandon)

    @classmethod
    def for_pair(cls, parent: QWidget, session: Session, pair: Pair, listing: ChangeListing | None) -> Self:
        before, after = pair.version(pair.before), pair.version(pair.after)
        labels = (
            send.label_of(pair.before.snapshot if pair.before else None),
            send.label_of(pair.after.snapshot),
        )

        def compare(comparisons: Comparisons, progress: Progress) -> Comparison:
            return (
                comparisons.compare(before, after, progress)
                if before or after
                else Comparison(Format.BINARY.kind)
            )

        return cls(parent, session, Subject(name_of(pair.after.path), labels, compare), listing)

    def reject(self) -> None:
        self.set_working(False)
        super().reject()

    def confirm(self) -> None:
        ending = next(ending for ending, button in self.forms.items() if button.isChecked())
        listing = self._report()
        stem = listing.folder.name if listing else printable(Path(self._subject.name).stem)
        choose_new_name(
            self,
            _("Save the changes"),
            _("{name} (changes)").format(name=stem) + ending,
            lambda chosen: self._save(chosen, ending),
        )

    def _report(self) -> ChangeListing | None:
        return self._listing if self.everything.isChecked() else None

    def _offer_forms(self, is_report: bool) -> None:
        for ending, button in self.forms.items():
            button.setEnabled(not is_report or ending in (".pdf", ".html"))
            if button.isChecked() and not button.isEnabled():
                self.forms[".pdf"].setChecked(True)

    def _save(self, chosen: Path, ending: str) -> None:
        subject, listing = self._subject, self._report()

        def work(progress: Progress) -> tuple[Path, list[str]]:
            place = free_name(
                chosen if chosen.suffix.lower() == ending else chosen.with_name(chosen.name + ending)
            )
            if listing:
                return place, send.send_report(
                    listing.folder,
                    list(listing.rows),
                    subject.labels,
                    place,
                    progress,
                    is_live=not listing.after,
                    load=listing.load,
                )
            with closing(Comparisons()) as comparisons:
                return place, send.send_file(
                    comparisons, subject.compare(comparisons, progress), subject.name, subject.labels, place
                )

        self._start()
        self._working.start(work, lambda result: self._announce(*result), self._fail)

    def _print(self) -> None:
        subject, listing = self._subject, self._report()

        def work(progress: Progress) -> str:
            if listing:
                return send.report_page(
                    listing.folder,
                    list(listing.rows),
                    subject.labels,
                    progress,
                    is_live=not listing.after,
                    load=listing.load,
                )[0]
            with closing(Comparisons()) as comparisons:
                return send.file_page(
                    comparisons, subject.compare(comparisons, progress), subject.name, subject.labels
                )[0]

        self._start()
        self._working.start(work, self._choose_printer, self._fail)

    def _choose_printer(self, html: str) -> None:
        from timemachine.ui.paper import print_page

        self.activity.hide()
        self.set_working(False)
        if print_page(html, self):
            self.accept()

    def _start(self) -> None:
        self.show_problem(None)
        self.confirm_button.setEnabled(False)
        self.activity.show()

    def _fail(self, error: TimeMachineError) -> None:
        self.activity.hide()
        self.show_problem(error)

    def _announce(self, place: Path, unmarked: list[str]) -> None:
        session, window = self._session, self.parentWidget()
        assert window
        buttons: list[Choice] = [
            (_("Open"), lambda: show_on_desktop(session, place)),
            (_("Show in folder"), lambda: show_on_desktop(session, place.parent)),
        ]
        text = _("It is in {place}.").format(place=printable(str(place.parent)))
        if unmarked:
            text = ngettext(
                "{n:,} thing is not marked in it.", "{n:,} things are not marked in it.", len(unmarked)
            ).format(n=len(unmarked))
            buttons.insert(
                0,
                (
                    _("Details"),
                    lambda: ListDialog(
                        window.window(), _("What it does not mark:"), "", unmarked, Item
                    ).open(),
                ),
            )
        title = _("Saved the changes as {name}.").format(name=printable(place.name))
        self.accept()
        session.post(Notice("copy", Tone.INFO if unmarked else Tone.GOOD, title, text, tuple(buttons)))
