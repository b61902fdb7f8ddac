"""HTML as PDF. Qt does it, since it has the system's fonts for every script."""

import re
from base64 import b64decode

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF, QUrl
from PySide6.QtGui import QFont, QImage, QPageLayout, QPageSize, QPainter, QPdfWriter, QTextDocument
from PySide6.QtSvg import QSvgRenderer

_PICTURE = re.compile(r'(?<= src=")data:image/svg\+xml;base64,([^"]+)')
_TYPE_SIZES = 10.0, 9.5, 9.0, 8.5, 8.0, 7.5  # points
_SHARPNESS = 3
_DOTS_PER_INCH = 96


def as_pdf(html: str) -> bytes:
    """On A4. The type shrinks a little if the part before the first page break then fits a page."""
    document, buffer = QTextDocument(), QBuffer()

    def draw(picture: re.Match[str]) -> str:
        renderer = QSvgRenderer(b64decode(picture[1]))
        image = QImage(renderer.defaultSize() * _SHARPNESS, QImage.Format.Format_RGB32)
        image.fill("white")
        with QPainter(image) as painter:
            renderer.render(painter)
        pictures[name := f"picture{len(pictures)}"] = image
        return name

    pictures: dict[str, QImage] = {}
    html = _PICTURE.sub(draw, html)
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(18, 16, 18, 16), QPageLayout.Unit.Millimeter)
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
    writer.setTitle(document.metaInformation(QTextDocument.MetaInformation.DocumentTitle))
    document.print_(writer)
    return bytes(buffer.data().data())


def _end_of_first_part(document: QTextDocument) -> float:
    block = document.firstBlock()
    while block.next().isValid() and not block.next().blockFormat().pageBreakPolicy():
        block = block.next()
    # Qt keeps a margin at the foot of each page as well.
    return document.documentLayout().blockBoundingRect(block).bottom() + document.documentMargin()
