import gc
import os
import tempfile

import pytest

# This must be set before Qt is imported.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# So that no test reads or writes the user's own preferences, or those of Qt's dialogs.
_HOME = tempfile.TemporaryDirectory()
os.environ.update(CSDESK_HOME=_HOME.name, XDG_CONFIG_HOME=_HOME.name)
# One worker compiles the kernels while the others run tests that need none. Slow files come next.
_FIRST = "tests/test_api", "tests/costs", "tests/reading", "tests/export", "tests/ui", ""


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [item.nodeid.startswith(each) for each in _FIRST].index(True))
    gc.freeze()  # else each collection after a window's job would walk all the imported modules


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file and returns its path."""

    def write_file(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def loans_file(write):
    from tests.support import loans

    return write(loans().to_csv(index=False), "loans.csv")


@pytest.fixture(autouse=True)
def _few_made_up_rows(request, monkeypatch):
    """Distilling takes most of a small training's time. Only tests/selection judges its gain."""
    if not request.node.nodeid.startswith("tests/selection"):
        monkeypatch.setattr("csdesk.engine.selection.distillation._MADE_UP_PER_ROW", (2, 2))
