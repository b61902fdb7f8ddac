"""`csdesk [FILE]`"""

from argparse import Namespace

from csdesk.ui.system_check import check_system


def run(options: Namespace) -> None:
    check_system()
    from csdesk.ui.app import run_app  # without its system libraries, Qt fails on import

    run_app(options.file)
