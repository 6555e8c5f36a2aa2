"""One side of a sheet for Qt's table view, and for screen readers."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from timemachine.compare.values import Op
from timemachine.system.language import _
from timemachine.ui.comparison.table.sheet import Sheet, column_letters, own_index
from timemachine.ui.comparison.versions import BEFORE
from timemachine.ui.widgets.basic import plain_tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_LONGEST_TOOLTIP = 1500


class GridModel(QAbstractTableModel):
    """The Qt model of one side of a `Sheet`."""

    def __init__(self, sheet: Sheet, side: int, parent: QObject) -> None:
        super().__init__(parent)
        self.sheet = sheet
        self.side = side
        self.rows: Sequence[int] = ()  # the sheet's rows that are listed

    def load(self, sheet: Sheet, rows: Sequence[int]) -> None:
        self.beginResetModel()
        self.sheet, self.rows = sheet, rows
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.sheet.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> str | None:
        if role not in (Role.DisplayRole, Role.AccessibleTextRole, Role.ToolTipRole) or not index.isValid():
            return None
        row, column = self.rows[index.row()], index.column()
        shown = self.sheet.shown(self.side, row, column)
        if role == Role.DisplayRole:
            return shown
        cell = self.sheet.cell(self.side, row, column)
        if role == Role.ToolTipRole:
            pending = _("This is worked out when the file is opened.") if cell and cell.pending else ""
            parts = [cell.value[:_LONGEST_TOOLTIP], cell.formula, pending, cell.comment] if cell else []
            whole = "\n".join(filter(None, parts))
            return plain_tooltip(whole) or None
        if cell is None:
            return _("Not in this version")
        if cell.marked:
            return (_("Removed: {text}") if self.side == BEFORE else _("Added: {text}")).format(text=shown)
        return _("Moved: {text}").format(text=shown) if self.sheet.rows[row].op is Op.MOVED else shown

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> str | None:
        if role not in (Role.DisplayRole, Role.AccessibleTextRole):
            return None
        if orientation == Qt.Orientation.Vertical:
            own = (
                own_index(self.sheet.rows[self.rows[section]], self.side)
                if section < len(self.rows)
                else None
            )
            return "" if own is None else str(own + 1)
        own = own_index(self.sheet.columns[section], self.side) if section < self.columnCount() else None
        if own is None:
            return ""
        heading = self.sheet.heading(self.side, section) if role == Role.AccessibleTextRole else ""
        return f"{column_letters(own)} {heading}".strip()
