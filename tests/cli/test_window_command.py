import sys

import pytest

from csdesk.ui import system_check

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks the libraries")


@pytest.fixture(autouse=True)
def _x11(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")


def test_the_missing_libraries_are_named(csdesk, monkeypatch):
    missing = {"libEGL.so.1", "libxcb-icccm.so.4"}
    monkeypatch.setattr(system_check, "_can_load", lambda library: library not in missing)
    run = csdesk("")
    assert run.status == 2
    assert run.err.endswith("apt-get install libegl1 libxcb-icccm4\n")


def test_a_missing_display_is_named(csdesk, monkeypatch):
    monkeypatch.setattr(system_check, "_can_load", lambda library: True)
    monkeypatch.delenv("DISPLAY", raising=False)
    assert "no display" in csdesk("table.csv").err


def test_a_mistyped_command_opens_no_window(csdesk):
    assert "invalid choice: 'trian'" in csdesk("trian").err
