import os
import tempfile

import pytest

# Both must be set before Qt and numba are imported. numba's cache does not notice a change to a
# helper in another file, so the tests compile afresh.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
_kernel_cache = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = _kernel_cache.name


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
