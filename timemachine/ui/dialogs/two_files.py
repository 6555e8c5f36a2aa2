"""Comparing any two files on disk, whether or not a protected folder holds them."""

import os
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from timemachine.compare.values import Comparison, Pairing, PictureComparison
from timemachine.compare.worker.client import Comparer
from timemachine.service.jobs import Queue
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.comparison.pane import ComparisonPane, VersionInfo
from timemachine.ui.dialogs.basic import Dialog, documents_folder
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button

_Loaded = tuple[list[Path], list[VersionInfo], Comparison]


class TwoFilesDialog(Dialog):
    """Shows two files side by side, the one that was changed earlier on the left."""

    def __init__(self, parent: QWidget, session: Session, paths: list[Path]) -> None:
        names = [printable(each.name) for each in paths]
        super().__init__(
            parent, _("{one} and {other}").format(one=names[0], other=names[1]), "", _("Close"), 1100
        )
        self._session, self._paths = session, paths
        self._comparer, self._is_open = Comparer(), True
        self._loading = LatestJob(session)
        self.cancel_button.hide()
        self.pane = ComparisonPane()
        self.pane.setMinimumHeight(min(theme().px(560), parent.height() - theme().px(160)))
        self.pane.pages_requested.connect(self._render_pages)
        self.body.addWidget(self.pane)
        self.pane.add_header_widget(Button(_("Send…"), self._send, "compact"))
        self.pane.show_loading(
            paths[1].name, *(VersionInfo(name, "", 0, "", can_open=False) for name in names)
        )
        self.finished.connect(self._release)
        self._loading.start(
            self._compare,
            self._show,
            lambda error: self.pane.show_message(_("This file cannot be shown"), str(error)),
        )

    def _compare(self, _progress: Progress) -> _Loaded:
        paths = sorted(self._paths, key=lambda path: os.path.getmtime(path) if os.path.exists(path) else 0)
        comparison = self._comparer.compare_files(*paths)
        infos = []
        for path, status in zip(paths, map(os.stat, paths), strict=True):
            when, in_full = times.when(status.st_mtime_ns), times.when_in_full(status.st_mtime_ns)
            infos.append(
                VersionInfo(
                    printable(path.name), when, status.st_size, in_full, can_open=False, can_restore=False
                )
            )
        return paths, infos, comparison

    def _show(self, loaded: _Loaded) -> None:
        self._paths, infos, comparison = loaded
        self.pane.show_versions(*infos)
        self.pane.show_comparison(comparison)

    def _send(self) -> None:
        from timemachine.ui.dialogs.send import SendDialog, Subject

        before, after = self._paths
        labels = printable(before.name), printable(after.name)
        subject = Subject(
            after.name, labels, lambda comparisons, _progress: comparisons.compare_files(before, after)
        )
        SendDialog(self, self._session, subject).open()

    def _render_pages(self, pages: Pairing) -> None:
        def show(pictures: PictureComparison) -> None:
            if self._is_open:
                self.pane.show_pages(pages, pictures)

        self._session.jobs.start(
            Queue.COMPARE,
            lambda progress: self._comparer.render_pages(
                self._paths[0], pages.before, self._paths[1], pages.after
            ),
            show,
            lambda error: show(PictureComparison(None, None, note=str(error))),
        )

    def _release(self) -> None:
        self._is_open = False
        self._loading.abandon()
        self._comparer.close()


def choose_two_files(parent: QWidget, session: Session, chosen: tuple[Path, ...] = ()) -> None:
    """Asks for files until there are two, which may be in different folders."""
    if len(chosen) >= 2:
        TwoFilesDialog(parent, session, list(chosen[:2])).open()
        return
    title = (
        _("Compare {name} with…").format(name=printable(chosen[0].name))
        if chosen
        else _("Choose two files to compare")
    )
    dialog = QFileDialog(parent, title, str(chosen[0].parent if chosen else documents_folder()))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.accepted.connect(
        lambda: choose_two_files(parent, session, (*chosen, *map(Path, dialog.selectedFiles())))
    )
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
