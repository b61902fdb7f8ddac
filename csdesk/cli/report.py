"""`csdesk report`: write the decision memo."""

import sys
from argparse import Namespace
from pathlib import Path

from csdesk.engine.base.files import check_output, write_bytes
from csdesk.engine.base.findings import InputError
from csdesk.engine.report.memo import Cover, check_memo_suffix, memo_html
from csdesk.engine.storage.model_file import load_model


def run(options: Namespace) -> None:
    """Write the memo of a saved model as a PDF, Word or HTML file."""
    check_output(options.output, [options.model])
    check_memo_suffix(options.output)
    saved = load_model(options.model)
    cover = Cover(
        options.title, options.author, options.request, options.volume, not options.one_page
    )
    write_page(memo_html(saved.model, saved.card, options.model, cover), options.output)
    print(f"Wrote {options.output}.")


def write_page(html: str, path: Path) -> None:
    """Write a page in the format that its name asks for."""
    if path.suffix.lower() in (".html", ".htm"):
        write_bytes(html.encode(), path)
        return
    try:
        from PySide6.QtGui import QFont, QGuiApplication

        from csdesk.ui.printing import page_as_file
    except ImportError as error:
        raise InputError(
            f"PDF and Word files need Qt's system libraries ({error}). HTML does not."
        ) from None
    # Only on Linux may there be no display, and only there does the offscreen platform have fonts.
    platform = ["-platform", "offscreen"] if sys.platform == "linux" else []
    QGuiApplication.setDesktopSettingsAware(False)  # a memo needs none of the desktop's theme
    _ = QGuiApplication.instance() or QGuiApplication(["csdesk", *platform])
    if not platform:
        QGuiApplication.setFont(QFont(["Segoe UI", "Helvetica Neue", "Arial", "DejaVu Sans"]))
    write_bytes(page_as_file(html, path), path)
