"""A memo's HTML as pages. Qt lays them out, since it has the system's fonts for every script."""

import re
from base64 import b64decode
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, QUrl
from PySide6.QtGui import QFont, QImage, QPageLayout, QPageSize, QPainter, QPdfWriter, QTextDocument
from PySide6.QtSvg import QSvgRenderer

from csdesk.engine.report.memo import check_memo_suffix

_PICTURE = re.compile(r'(?<= src=")data:image/svg\+xml;base64,([^"]+)')
_TYPE_SIZES = 10.0, 9.5, 9.0, 8.5, 8.0, 7.5, 7.0  # points
_SHARPNESS = 3
_DOTS_PER_INCH = 96
_MARGINS = QMarginsF(18, 13, 18, 13)  # millimetres


def page_as_file(html: str, path: Path) -> bytes:
    """Return a page in the format that a file's name asks for."""
    check_memo_suffix(path)
    if path.suffix.lower() == ".docx":
        from csdesk.engine.report.word import as_docx  # slow to import

        return as_docx(html, _as_png)
    return as_pdf(html) if path.suffix.lower() == ".pdf" else html.encode()


def as_pdf(html: str) -> bytes:
    """Return the HTML as a PDF file with A4 pages."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = _new_writer(buffer)
    document = _lay_out(html, writer)
    writer.setTitle(document.metaInformation(QTextDocument.MetaInformation.DocumentTitle))
    document.print_(writer)
    return bytes(buffer.data().data())


def as_images(html: str, scale: float) -> list[QImage]:
    """Draw each page as the PDF has it, with `scale` pixels for each of its dots."""
    buffer = QBuffer()
    writer = _new_writer(buffer)
    document = _lay_out(html, writer)
    margins = writer.pageLayout().marginsPixels(_DOTS_PER_INCH)
    paper = writer.pageLayout().fullRectPixels(_DOTS_PER_INCH).size()
    pages = []
    for page in range(document.pageCount()):
        image = QImage(paper * scale, QImage.Format.Format_RGB32)
        image.fill("white")
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.scale(scale, scale)
            painter.translate(margins.left(), margins.top() - page * writer.height())
            area = QRectF(0, page * writer.height(), writer.width(), writer.height())
            document.drawContents(painter, area)
        pages.append(image)
    return pages


def _new_writer(buffer: QBuffer) -> QPdfWriter:
    writer = QPdfWriter(buffer)
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(_MARGINS, QPageLayout.Unit.Millimeter)
    return writer


def _lay_out(html: str, writer: QPdfWriter) -> QTextDocument:
    """Lay the HTML out on the writer's pages.

    The type is the largest at which the part before the first page break fits on one page, or else
    the smallest.
    """
    pictures: dict[str, QImage] = {}

    def draw(picture: re.Match[str]) -> str:
        """Draw an embedded SVG picture, and return the name that stands for it in the HTML."""
        name = f"picture{len(pictures)}"
        pictures[name] = _rasterise(b64decode(picture[1]))
        return name

    html = _PICTURE.sub(draw, html)
    document = QTextDocument()
    document.documentLayout().setPaintDevice(writer)
    for size in _TYPE_SIZES:
        font = QFont()
        font.setPointSizeF(size)
        document.setDefaultFont(font)
        document.setHtml(html)
        for name, image in pictures.items():
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
        document.setPageSize(QSizeF(writer.width(), writer.height()))
        if _end_of_first_part(document) <= writer.height():
            break
    return document


def _rasterise(svg: bytes) -> QImage:
    renderer = QSvgRenderer(svg)
    image = QImage(renderer.defaultSize() * _SHARPNESS, QImage.Format.Format_RGB32)
    image.fill("white")
    with QPainter(image) as painter:
        renderer.render(painter)
    return image


def _as_png(svg: bytes) -> bytes:
    buffer = QBuffer()
    _rasterise(svg).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _end_of_first_part(document: QTextDocument) -> float:
    """Return how far down the text before the first page break reaches, in dots."""
    block = document.firstBlock()
    while block.next().isValid() and not block.next().blockFormat().pageBreakPolicy():
        block = block.next()
    # Qt keeps a margin at the foot of each page as well.
    return document.documentLayout().blockBoundingRect(block).bottom() + document.documentMargin()
