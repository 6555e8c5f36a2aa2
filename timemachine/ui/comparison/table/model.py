"""One side of a sheet for Qt's table view, and for screen readers."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from timemachine.compare.values import Op, Pairing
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
        self.shows_both = False  # on one page: what was removed or replaced is shown here too

    def side_at(self, row: int, column: int) -> int:
        """The version whose cell is shown at a place in the sheet."""
        return BEFORE if self.shows_both and self.sheet.cell(self.side, row, column) is None else self.side

    def side_of(self, line: Pairing) -> int:
        """The same for a whole row or column."""
        return BEFORE if self.shows_both and own_index(line, self.side) is None else self.side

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
        side = self.side_at(row, column)
        shown = self.sheet.shown(side, row, column)
        if role == Role.DisplayRole:
            return shown
        cell = self.sheet.cell(side, row, column)
        if role == Role.ToolTipRole:
            pending = _("This is worked out when the file is opened.") if cell and cell.pending else ""
            parts = [cell.value[:_LONGEST_TOOLTIP], cell.formula, pending, cell.comment] if cell else []
            whole = "\n".join(filter(None, parts))
            return plain_tooltip(whole) or None
        if cell is None:
            return _("Not in this version")
        if self.shows_both and self.sheet.was_replaced(row, column):
            return _("“{old}” became “{new}”").format(old=self.sheet.shown(BEFORE, row, column), new=shown)
        if cell.marked:
            return (_("Removed: {text}") if side == BEFORE else _("Added: {text}")).format(text=shown)
        return _("Moved: {text}").format(text=shown) if self.sheet.rows[row].op is Op.MOVED else shown

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> str | None:
        if role not in (Role.DisplayRole, Role.AccessibleTextRole):
            return None
        if orientation == Qt.Orientation.Vertical:
            line = self.sheet.rows[self.rows[section]] if section < len(self.rows) else None
            own = own_index(line, self.side_of(line)) if line else None
            return "" if own is None else str(own + 1)
        line = self.sheet.columns[section] if section < self.columnCount() else None
        own = own_index(line, self.side_of(line)) if line else None
        if own is None:
            return ""
        heading = self.sheet.heading(self.side, section) if role == Role.AccessibleTextRole else ""
        return f"{column_letters(own)} {heading}".strip()
