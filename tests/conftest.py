import os
import tempfile

import pytest

# This must be set before Qt is imported.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# So that no test reads or writes the user's own preferences.
_HOME = tempfile.TemporaryDirectory()
os.environ.update(XDG_CONFIG_HOME=_HOME.name, XDG_DATA_HOME=_HOME.name)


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
