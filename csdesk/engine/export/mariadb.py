"""A MariaDB server that lasts for one query. It listens only on a socket in its own folder."""

import math
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from csdesk.engine.export.samples import ROW, Sample
from csdesk.engine.export.sql_dialects import DIALECTS

_TYPES = {
    "double": "DOUBLE",
    "int": "BIGINT",
    "bool": "BOOLEAN",
    "date": "DATE",
    "timestamp": "DATETIME(6)",
    "text": "TEXT",
}
_SERVER_OPTIONS = (
    "--skip-networking",
    "--skip-grant-tables",
    "--skip-innodb",
    "--default-storage-engine=MyISAM",
    "--max-allowed-packet=1G",
)
_CLIENT_OPTIONS = (
    "--no-defaults",
    "--batch",
    "--default-character-set=utf8mb4",
    "--max-allowed-packet=1G",
)
_ESCAPES = {"n": "\n", "t": "\t", "0": "\0"}
_SECONDS_TO_START = 60


def server() -> str | None:
    """Return the path of the server's program, or None unless it and the client can be used."""
    found = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
    return found if os.name == "posix" and shutil.which("mariadb") else None


def run_query(query: str, table: str, cases: Sample) -> pd.DataFrame:
    """Load the cases as `table` in a new server, and return the query's rows in their order."""
    dialect = DIALECTS["mysql"]

    def literal(cell: object) -> str:
        if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
            return "NULL"
        return dialect.text(cell) if isinstance(cell, str) else repr(cell)

    columns = ", ".join(
        f"{dialect.name(name)} {kind}" for name, kind in cases.column_types(_TYPES).items()
    )
    values = ",".join(f"({','.join(map(literal, row))})" for row in cases.rows())
    script = (
        "CREATE DATABASE csdesk CHARACTER SET utf8mb4; USE csdesk; SET time_zone = '+05:30'; "
        f"CREATE TABLE {table} ({columns}); INSERT INTO {table} VALUES {values};\n{query}"
    )
    with _serving() as socket_option:
        client = ["mariadb", *_CLIENT_OPTIONS, socket_option, "--binary-mode"]
        done = subprocess.run(client, input=script.encode(), capture_output=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace").splitlines()[-1])
    header, *rows = (line.split("\t") for line in done.stdout.decode().split("\n")[:-1])
    frame = pd.DataFrame([list(map(_unescaped, row)) for row in rows], columns=header)
    return frame.astype({ROW: int}).sort_values(ROW)


def _unescaped(cell: str) -> str:
    if cell == "NULL":
        return ""
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell)


@contextmanager
def _serving() -> Iterator[str]:
    """Run a server in a temporary folder, and yield the option that connects a client to it."""
    with tempfile.TemporaryDirectory() as home:
        socket = Path(home, "socket")
        user = ["--user=root"] if os.getuid() == 0 else []
        places = f"--datadir={home}", f"--tmpdir={home}", f"--socket={socket}"
        command = [server() or "", "--no-defaults", *_SERVER_OPTIONS, *places, *user]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            try:
                deadline = time.monotonic() + _SECONDS_TO_START
                while (
                    not socket.exists() and process.poll() is None and time.monotonic() < deadline
                ):
                    time.sleep(0.05)
                yield places[-1]
            finally:
                process.kill()
