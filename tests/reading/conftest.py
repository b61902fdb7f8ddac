import pytest

from csdesk.engine.data.options import Reading
from csdesk.engine.data.reading import read_table
from csdesk.engine.runner import Runner


@pytest.fixture
def read(write):
    def read_content(content, like=(), **reading):
        return read_table(write(content), Runner(), like, Reading(**reading))

    return read_content
