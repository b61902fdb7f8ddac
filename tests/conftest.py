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
# These run only with `pytest -m slow`: other programs' engines, long random searches, and the
# finer points of the commands and the window.
_SLOW = (
    "tests/analysis/test_campaign_coverage",
    "tests/analysis/test_limits",
    "tests/analysis/test_verdicts",
    "tests/cli/test_check_inputs",
    "tests/cli/test_directions",
    "tests/cli/test_evaluate",
    "tests/cli/test_like",
    "tests/cli/test_recipes",
    "tests/costs/test_properties",
    "tests/export/test_engines",
    "tests/export/test_formulas",
    "tests/export/test_spellings",
    "tests/formats/test_damaged_files",
    "tests/reading/test_pieces",
    "tests/reading/test_properties",
    "tests/ui",
)
_QUICK_ALL_THE_SAME = (
    "tests/ui/test_business_case.py::test_questions_lead",
    "tests/ui/test_data_step",
    "tests/ui/test_journey.py::test_from_the_start_page",
    "tests/ui/test_stage",
    "tests/ui/test_steps",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(_SLOW) and not item.nodeid.startswith(_QUICK_ALL_THE_SAME):
            item.add_marker("slow")
    items.sort(key=lambda item: [item.nodeid.startswith(prefix) for prefix in _FIRST].index(True))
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
    """Make up fewer rows for three classes or more, where that takes most of a small training.

    Two classes always train with the shipped defaults, and so does all of tests/selection.
    """
    if not request.node.nodeid.startswith("tests/selection"):
        monkeypatch.setattr("csdesk.engine.selection.distillation._MADE_UP_PER_ROW", (2, 2))
