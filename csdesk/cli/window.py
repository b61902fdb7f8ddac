"""`csdesk [FILE]`: open the window."""

from argparse import Namespace

from csdesk.ui.system_check import check_system


def run(options: Namespace) -> None:
    """Check that the system can show the window, and open it with the file, if one is given."""
    check_system()
    from csdesk.ui.app import run_app  # without its system libraries, Qt fails on import

    run_app(options.file)
