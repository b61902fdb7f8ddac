"""Saving in a process of its own, which can be killed or kept from writing."""

import itertools
import multiprocessing
import os
import random
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from csdesk.engine.base.files import check_output, write_bytes
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import CancelledError, Runner
from csdesk.engine.storage.project_file import load_project, save_project
from tests.formats.stored import RELEASED

resource = pytest.importorskip("resource", reason="it needs a POSIX system")
NOBODY = 65534


@pytest.fixture(scope="module")
def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    return context


@pytest.fixture(scope="module")
def projects():
    return [load_project(RELEASED / f"{name}-1.csdesk", Runner())[0] for name in ("forest", "tree")]


@pytest.fixture
def earlier():
    """In a folder that another user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(shutil.copy(RELEASED / "tree-1.csdesk", folder))


def save(project, path, runner=None):
    check_output(path, [])
    save_project(project, None, path, runner or Runner())


def keep_saving(versions, path, started):
    started.set()
    for version in itertools.cycle(versions):
        save(version, path)


def save_hindered(hindrance, version, path, errors):
    if hindrance == "full disk":
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
    else:
        path.chmod(0o444 if hindrance == "read-only file" else 0o666)
        path.parent.chmod(0o777 if hindrance == "read-only file" else 0o555)
        if os.getuid() == 0:  # whom nothing hinders
            os.setuid(NOBODY)
    with pytest.raises(InputError) as raised:
        save(version, path)
    errors.put(str(raised.value))


def test_a_project_is_stored_whole(projects, tmp_path):
    for project in projects:
        save(project, tmp_path / "again")
        opened = load_project(tmp_path / "again", Runner())[0]
        for part in ("costs", "scenarios", "options", "curves"):
            assert getattr(opened, part) == getattr(project, part)
        np.testing.assert_array_equal(
            opened.results.grown.judge.counts, project.results.grown.judge.counts
        )
        for before, after in zip(
            project.data.table.columns, opened.data.table.columns, strict=True
        ):
            assert (before.spec, list(before.cells)) == (after.spec, list(after.cells))


def test_fifty_kills_in_mid_save_leave_a_whole_file(processes, projects, tmp_path):
    path, versions, whole = tmp_path / "work.csdesk", projects, set()
    for version in versions:
        save(version, path)
        whole.add(path.read_bytes())
    pick = random.Random(0)
    for _ in range(50):
        started = processes.Event()
        saver = processes.Process(target=keep_saving, args=(versions, path, started))
        saver.start()
        assert started.wait(120)
        time.sleep(pick.uniform(0, 0.06))
        saver.kill()
        saver.join()
        assert path.read_bytes() in whole
    assert list(tmp_path.glob(".csdesk-*.tmp")), "no kill fell within a write"


@pytest.mark.parametrize("hindrance", ["full disk", "read-only folder", "read-only file"])
def test_a_hindered_save_says_so_and_changes_nothing(processes, projects, earlier, hindrance):
    before, errors = earlier.read_bytes(), processes.SimpleQueue()
    arguments = hindrance, projects[0], earlier, errors
    saver = processes.Process(target=save_hindered, args=arguments)
    saver.start()
    saver.join()
    assert saver.exitcode == 0
    assert errors.get().startswith(f"Cannot write {earlier}: ")
    assert (earlier.read_bytes(), list(earlier.parent.iterdir())) == (before, [earlier])


def test_a_cancelled_save_changes_nothing(projects, earlier):
    before, runner = earlier.read_bytes(), Runner(lambda _, done: done > 0.5 and runner.cancel())
    with pytest.raises(CancelledError):
        save(projects[0], earlier, runner)
    assert (earlier.read_bytes(), list(earlier.parent.iterdir())) == (before, [earlier])


def test_a_link_stays_a_link_and_a_private_file_private(write, tmp_path):
    private, link = write("old"), tmp_path / "link"
    private.chmod(0o600)
    link.symlink_to(private)
    write_bytes(b"new", link)
    assert (link.is_symlink(), private.read_text()) == (True, "new")
    assert private.stat().st_mode & 0o777 == 0o600


def test_only_what_killed_writers_left_long_ago_is_swept_up(write, tmp_path):
    old, recent = (write("", f".csdesk-{digit * 12}.tmp") for digit in "01")
    for path in (old, other := write("", ".csdesk-notes.tmp")):
        os.utime(path, (0, 0))
    write_bytes(b"", tmp_path / "new")
    assert [file.exists() for file in (old, recent, other)] == [False, True, True]
