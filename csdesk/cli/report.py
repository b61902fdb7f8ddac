"""`csdesk report`"""

from argparse import Namespace

from csdesk.engine.base.files import check_output, write_bytes
from csdesk.engine.base.findings import InputError
from csdesk.engine.pipeline import workflow
from csdesk.engine.report.memo import is_pdf, memo_html


def run(options: Namespace) -> None:
    check_output(options.output, [options.model])
    wants_pdf = is_pdf(options.output)
    html = memo_html(workflow.load_model(options.model))
    write_bytes(_print(html) if wants_pdf else html.encode(), options.output)
    print(f"Wrote {options.output}.")


def _print(html: str) -> bytes:
    try:
        from PySide6.QtGui import QGuiApplication

        from csdesk.ui.printing import as_pdf
    except ImportError as error:
        raise InputError(f"A PDF needs Qt's system libraries ({error}). HTML does not.") from None
    _ = QGuiApplication.instance() or QGuiApplication(["csdesk", "-platform", "offscreen"])
    return as_pdf(html)
