"""HTML as PDF. Qt does it, since it has the system's fonts for every script."""

import re
from base64 import b64decode

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF, QUrl
from PySide6.QtGui import QFont, QImage, QPageLayout, QPageSize, QPainter, QPdfWriter, QTextDocument
from PySide6.QtSvg import QSvgRenderer

_PICTURE = re.compile(r'(?<= src=")data:image/svg\+xml;base64,([^"]+)')
_SHARPNESS = 3
_DOTS_PER_INCH = 96


def as_pdf(html: str) -> bytes:
    document, buffer = QTextDocument(), QBuffer()
    font = QFont()
    font.setPixelSize(13)
    document.setDefaultFont(font)

    def draw(picture: re.Match[str]) -> str:
        renderer = QSvgRenderer(b64decode(picture[1]))
        image = QImage(renderer.defaultSize() * _SHARPNESS, QImage.Format.Format_RGB32)
        image.fill("white")
        with QPainter(image) as painter:
            renderer.render(painter)
        pictures[name := f"picture{len(pictures)}"] = image
        return name

    pictures: dict[str, QImage] = {}
    document.setHtml(_PICTURE.sub(draw, html))
    for name, image in pictures.items():
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(18, 16, 18, 16), QPageLayout.Unit.Millimeter)
    writer.setTitle(document.metaInformation(QTextDocument.MetaInformation.DocumentTitle))
    document.documentLayout().setPaintDevice(writer)
    document.setPageSize(QSizeF(writer.width(), writer.height()))
    document.print_(writer)
    return bytes(buffer.data().data())
