"""A PostgreSQL server that lasts for one query. It listens only on a socket in its own folder."""

import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from csdesk.engine.export.sql_dialects import DIALECTS

_TYPES = {"f": "float8", "i": "bigint", "M": "timestamp"}


def programs() -> Path | None:
    """Their folder, if they are installed."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next(
        (Path(each).resolve().parent for each in reversed(found) if each and os.name == "posix"),
        None,
    )


def run_query(query: str, table: str, rows: pd.DataFrame) -> pd.DataFrame:
    folder, name = programs(), DIALECTS["postgresql"].name
    assert folder
    user = "nobody" if os.getuid() == 0 else None  # the server will not run as root
    with tempfile.TemporaryDirectory() as home:

        def run(program: str, *arguments: str, text: str = "") -> str:
            command, environment = (
                [f"{folder}/{program}", *arguments],
                {
                    "PGDATA": f"{home}/data",
                    "PGHOST": home,
                    "PGUSER": "csdesk",
                    "PGCLIENTENCODING": "UTF8",
                },
            )
            done = subprocess.run(
                command,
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

        if user:
            shutil.chown(home, user)
        run(
            "initdb",
            "--username=csdesk",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
            "--auth=trust",
        )
        run("pg_ctl", "start", "--wait", "--log=log", f"--options=-k {home} -h '' -c jit=off")
        try:
            psql = "psql", "postgres", "--quiet", "--no-psqlrc", "--csv", "--set=ON_ERROR_STOP=1"
            columns = ", ".join(
                f"{name(str(title))} {_TYPES.get(kind.kind, 'text')}"
                for title, kind in rows.dtypes.items()
            )
            load = (
                f"--command=CREATE TABLE {table} ({columns}); COPY {table} FROM STDIN (FORMAT csv)"
            )
            run(*psql, load, text=rows.to_csv(index=False, header=False))
            result = io.StringIO(run(*psql, text=query))
            return pd.read_csv(
                result,
                dtype={"decision": "str"},
                keep_default_na=False,
            )
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
