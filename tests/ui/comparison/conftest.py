import pytest
from PySide6.QtGui import QGuiApplication

from tests.ui.comparison.builders import NEW, OLD
from timemachine.ui.comparison.pane import ComparisonPane
from timemachine.ui.style.theme import theme


@pytest.fixture
def pane(qtbot):
    theme()
    QGuiApplication.clipboard().clear()
    result = ComparisonPane()
    qtbot.addWidget(result)
    result.resize(770, 560)
    with qtbot.waitActive(result):
        result.show()
        result.activateWindow()
    yield result
    if (theme().appearance, theme().zoom) != ("system", 1.0):
        theme().configure(appearance="system", zoom=1.0)


@pytest.fixture
def show(pane, qapp):
    """Puts a comparison in the pane, and returns its view once that is laid out."""

    def show(comparison, before=OLD, after=NEW, name="Plan.docx"):
        pane.show_loading(name, before, after)
        pane.show_comparison(comparison)
        qapp.processEvents()
        qapp.processEvents()
        return pane.view

    return show


@pytest.fixture
def find(pane, qtbot):
    """Types in the find bar, and waits for it to give this result."""

    def find(query, result):
        pane.open_find()
        qtbot.keyClicks(pane.find_bar.field, query)
        qtbot.waitUntil(lambda: pane.find_bar.result.text() == result)

    return find


@pytest.fixture
def clipboard(qapp):
    return qapp.clipboard()
