import gc
import shutil
import threading

import pytest

from csdesk.ui.jobs import any_job_running
from csdesk.ui.preferences import app_data_folder, preferences
from csdesk.ui.theme import apply_theme
from csdesk.ui.window import Window
from tests.ui.analyst import Analyst


@pytest.fixture(autouse=True)
def _no_leaked_threads(qtbot):
    """Asking for qtbot also makes an exception in any slot fail the test."""
    before = set(threading.enumerate())
    yield
    assert not any_job_running()
    # Python lists the QThreads that it has met as daemon threads, even after they have ended.
    assert not [thread for thread in set(threading.enumerate()) - before if not thread.daemon]


@pytest.fixture(autouse=True, scope="module")
def _collect_windows():
    """Else a later test's worker thread might collect them, and deadlock in their destructors."""
    yield
    gc.collect()


@pytest.fixture(autouse=True)
def _first_start(qapp):
    preferences().clear()
    shutil.rmtree(app_data_folder(), ignore_errors=True)
    apply_theme()


@pytest.fixture
def new_analyst(qtbot):
    """Each one has a window to itself."""

    def start():
        window = Window()
        qtbot.addWidget(window)
        workspace = window.set_up_workspace()
        window.show()
        qtbot.waitExposed(window)
        windows.append(window)
        return Analyst(workspace, qtbot)

    windows = []
    return start


@pytest.fixture
def analyst(new_analyst):
    return new_analyst()


@pytest.fixture
def workspace(analyst):
    return analyst.workspace


@pytest.fixture
def with_loans(analyst, loans_file):
    analyst.drop(loans_file)
    analyst.pick(analyst.workspace.data.target, "status")


@pytest.fixture
def with_forest(analyst, with_loans):
    analyst.train(trees=15)
