import json
from typing import NamedTuple

import pytest

from csdesk.cli.main import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def csdesk(capsys, tmp_path, monkeypatch):
    """Runs a command line in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        """Arguments with spaces come after the line."""
        try:
            status = main([*line.split(), *more])
        except SystemExit as stop:
            status = stop.code
        return Run(status, *capsys.readouterr())

    return run
