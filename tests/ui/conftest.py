import gc

import pytest
from PySide6.QtCore import QEvent, QStandardPaths
from PySide6.QtWidgets import QApplication

from tests.ui.driver import Driver
from timemachine.ui.style.theme import theme


@pytest.fixture(autouse=True)
def collect_on_this_thread_only(qapp):
    """As the app does: the collector must not destroy a Qt object on a worker's thread."""
    gc.disable()
    yield
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    gc.enable()


@pytest.fixture(autouse=True)
def private_documents(private_home, monkeypatch):
    """Windows and macOS name the real Documents folder, whatever the environment says."""
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda kind: str(private_home / "Documents"))


@pytest.fixture
def app(qtbot):
    """The real window. It opens on `app.start()`, so that a test can prepare folders first."""
    driver = Driver(qtbot)
    yield driver
    driver.quit()
    if (theme().appearance, theme().zoom) != ("system", 1.0):
        theme().configure(appearance="system", zoom=1.0)
