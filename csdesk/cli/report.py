"""`csdesk report`"""

import sys
from argparse import Namespace

from csdesk.engine.base.files import check_output, write_bytes
from csdesk.engine.base.findings import InputError
from csdesk.engine.report.memo import Cover, is_pdf, memo_html
from csdesk.engine.storage.model_file import load_model


def run(options: Namespace) -> None:
    check_output(options.output, [options.model])
    wants_pdf = is_pdf(options.output)
    saved = load_model(options.model)
    cover = Cover(
        options.title, options.author, options.request, options.volume, not options.one_page
    )
    html = memo_html(saved.model, saved.card, options.model, cover)
    write_bytes(_print(html) if wants_pdf else html.encode(), options.output)
    print(f"Wrote {options.output}.")


def _print(html: str) -> bytes:
    try:
        from PySide6.QtGui import QFont, QGuiApplication

        from csdesk.ui.printing import as_pdf
    except ImportError as error:
        raise InputError(f"A PDF needs Qt's system libraries ({error}). HTML does not.") from None
    # Only on Linux may there be no display, and only there does the offscreen platform have fonts.
    platform = ["-platform", "offscreen"] if sys.platform == "linux" else []
    QGuiApplication.setDesktopSettingsAware(False)  # a memo needs none of the desktop's theme
    _ = QGuiApplication.instance() or QGuiApplication(["csdesk", *platform])
    if not platform:
        QGuiApplication.setFont(QFont(["Segoe UI", "Helvetica Neue", "Arial", "DejaVu Sans"]))
    return as_pdf(html)
