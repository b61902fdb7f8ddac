"""A PostgreSQL server that lasts for one query. It listens only on a socket in its own folder."""

import io
import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from csdesk.engine.export.samples import ROW, Sample
from csdesk.engine.export.sql_dialects import DIALECTS

_TYPES = {
    "double": "float8",
    "int": "bigint",
    "bool": "boolean",
    "zoned": "timestamptz",
    "date": "date",
    "timestamp": "timestamp",
    "text": "text",
}
_INITDB_OPTIONS = "--no-locale", "--no-sync", "--auth=trust"
_PSQL = "psql", "postgres", "--quiet", "--no-psqlrc", "--csv", "--set=ON_ERROR_STOP=1"


def programs() -> Path | None:
    """Return the folder of PostgreSQL's programs, or None if they cannot be used here."""
    if os.name != "posix":
        return None
    # Debian keeps them off the path.
    debian_initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    initdb = shutil.which("initdb") or debian_initdb
    return Path(initdb).resolve().parent if initdb else None


def run_query(query: str, table: str, cases: Sample, zone: str) -> pd.DataFrame:
    """Load the cases as `table` in a new server, and return the query's rows in their order.

    `zone` is the time zone of the query's session.
    """
    quoted = DIALECTS["postgresql"].name
    types = cases.column_types(_TYPES)
    columns = ", ".join(f"{quoted(title)} {kind}" for title, kind in types.items())
    load = (
        f"--command=CREATE TABLE {table} ({columns}); COPY {table} FROM STDIN (FORMAT csv, HEADER)"
    )
    user = "nobody" if os.getuid() == 0 else None  # the server will not run as root
    with tempfile.TemporaryDirectory() as home:
        if user:
            shutil.chown(home, user)
        run = partial(_run, home, user)
        run("initdb", "--username=csdesk", "--encoding=UTF8", *_INITDB_OPTIONS)
        run("pg_ctl", "start", "--wait", "--log=log", f"--options=-k {home} -h '' -c jit=off")
        try:
            run(*_PSQL, load, text=cases.csv.read_bytes().decode())
            result = run(*_PSQL, text=f"SET TimeZone = '{zone}'; {query}")
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
    frame = pd.read_csv(io.StringIO(result), dtype="str", keep_default_na=False)
    return frame.astype({ROW: int}).sort_values(ROW)


def _run(home: str, user: str | None, program: str, *arguments: str, text: str = "") -> str:
    """Run one of PostgreSQL's programs with `text` as its input, and return its output."""
    environment = {
        "PGDATA": f"{home}/data",
        "PGHOST": home,
        "PGUSER": "csdesk",
        "PGCLIENTENCODING": "UTF8",
    }
    done = subprocess.run(
        [f"{programs()}/{program}", *arguments],
        input=text.encode(),
        capture_output=True,
        user=user,
        cwd=home,
        env=environment,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    return done.stdout.decode()
