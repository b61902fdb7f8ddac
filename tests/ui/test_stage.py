import gc
import threading

import pytest

from csdesk.ui.jobs import any_job_running
from csdesk.ui.stage import Stage


@pytest.fixture
def stage(qapp):
    return Stage(qapp)


def test_work_runs_elsewhere_and_its_result_arrives_here(stage, qtbot):
    seen = []
    stage.start(
        lambda _: (threading.get_ident(), gc.isenabled()),
        then=lambda _: seen.append(threading.get_ident()),
    )
    qtbot.waitUntil(gc.isenabled)
    worker, could_collect = stage.value
    assert seen == [threading.get_ident()] != [worker]
    assert not could_collect


def test_an_overtaken_job_cannot_deliver(stage, qtbot):
    release = threading.Event()
    stage.start(lambda _: release.wait() and "old")
    stage.start(lambda _: "new")
    qtbot.waitUntil(lambda: not stage.running)
    release.set()
    qtbot.waitUntil(gc.isenabled)
    assert stage.value == "new"


def test_a_bug_in_a_job_is_shown_and_not_swallowed(stage, qtbot):
    with qtbot.captureExceptions() as raised:
        stage.start(lambda _: 1 / 0)
        qtbot.waitUntil(lambda: not stage.running and not any_job_running())
    assert [kind for kind, *_ in raised] == [ZeroDivisionError]
    assert "unexpected error" in stage.error
