"""The viewer's tables, whose cells are made only as they come into view."""

from collections.abc import Callable, Sequence
from typing import Any

from PyQt5 import QtCore, QtGui, QtWidgets

_Role = QtCore.Qt.ItemDataRole


class _Model(QtCore.QAbstractTableModel):
    def __init__(
        self,
        columns: Sequence[str],
        cells: Callable[[Any], Sequence[str]],
        colour: Callable[[Any], str],
    ) -> None:
        super().__init__()
        self.items: list[Any] = []
        self.rows: dict[int, Sequence[str]] = {}
        self._columns, self._cells, self._colour = columns, cells, colour

    def rowCount(self, parent: object = None) -> int:
        return len(self.items)

    def columnCount(self, parent: object = None) -> int:
        return len(self._columns)

    def headerData(self, section: int, orientation: object, role: int = _Role.DisplayRole) -> Any:
        is_heading = orientation == QtCore.Qt.Orientation.Horizontal and role == _Role.DisplayRole
        return self._columns[section] if is_heading else None

    def data(self, index: QtCore.QModelIndex, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self.row(index.row())[index.column()]
        if role == _Role.DecorationRole and not index.column():
            return QtGui.QColor(self._colour(self.items[index.row()]))
        return None

    def row(self, number: int) -> Sequence[str]:
        if number not in self.rows:
            self.rows[number] = self._cells(self.items[number])
        return self.rows[number]


class Table(QtWidgets.QTableView):
    """A row for each item. `choose` hears of one that is clicked, or reached with the keys."""

    def __init__(
        self,
        columns: Sequence[str],
        cells: Callable[[Any], Sequence[str]],
        colour: Callable[[Any], str],
        choose: Callable[[Any], None],
    ) -> None:
        super().__init__()
        self._model, self._choose = _Model(columns, cells, colour), choose
        self.setModel(self._model)
        self.setSelectionBehavior(self.SelectRows)
        self.setSelectionMode(self.SingleSelection)
        self.setIconSize(QtCore.QSize(9, 9))
        self.setWordWrap(False)
        self.setAutoScroll(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.horizontalHeader().setHighlightSections(False)
        self._widths = [0] * len(columns)
        self._widen(columns)
        self.horizontalHeader().setStretchLastSection(True)
        self.pressed.connect(lambda index: choose(self._model.items[index.row()]))

    def fill(self, items: list[Any]) -> None:
        """The scrolling stays where it is."""
        self._model.beginResetModel()
        self._model.items, self._model.rows = items, {}
        self._model.endResetModel()
        top = max(self.rowAt(0), 0)
        for number in range(
            top, min(top + self.height() // self.rowHeight(0) if items else 0, len(items))
        ):
            self._widen(self._model.row(number))

    def mark(self, is_chosen: Callable[[Any], bool]) -> None:
        """Highlight the row of the chosen item, if it has one."""
        self.clearSelection()
        row = next((n for n, item in enumerate(self._model.items) if is_chosen(item)), None)
        if row is not None:
            self.selectRow(row)

    def keyPressEvent(self, event: QtGui.QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if (index := self.currentIndex()).row() != before:
            self.scrollTo(index)
            self._choose(self._model.items[index.row()])

    def _widen(self, cells: Sequence[str]) -> None:
        """Columns never shrink, or they would twitch."""
        for column, text in enumerate(cells):
            width = self.fontMetrics().horizontalAdvance(text) + 12 + 14 * (not column)
            if width > self._widths[column]:
                self._widths[column] = width
                self.setColumnWidth(column, width)
