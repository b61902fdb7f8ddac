import threading

import pytest

from csdesk.ui.jobs import any_job_running
from csdesk.ui.theme import apply_theme
from csdesk.ui.window import MainWindow
from tests.ui.analyst import Analyst


@pytest.fixture(autouse=True)
def _no_leaked_threads(qtbot):
    """Asking for qtbot also makes an exception in any slot fail the test."""
    before = set(threading.enumerate())
    yield
    assert not any_job_running()
    # Python lists the QThreads that it has met as daemon threads, even after they have ended.
    assert not [each for each in set(threading.enumerate()) - before if not each.daemon]


@pytest.fixture(scope="session", autouse=True)
def _theme(qapp):
    apply_theme(qapp)


@pytest.fixture
def window(qtbot):
    window = MainWindow()
    qtbot.addWidget(window)
    window.show()
    qtbot.waitExposed(window)
    return window


@pytest.fixture
def analyst(window, qtbot):
    return Analyst(window, qtbot)


@pytest.fixture
def with_loans(analyst, loans_file):
    analyst.drop(loans_file)
    analyst.pick(analyst.window.data.target, "status")


@pytest.fixture
def with_forest(analyst, with_loans):
    analyst.train(trees=15)
