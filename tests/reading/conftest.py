import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.options import Reading
from csdesk.engine.data.tables.reading import read_table


@pytest.fixture
def read(write):
    def read_content(content, like=(), **reading):
        return read_table(write(content), Runner(), like, Reading(**reading))

    return read_content
