"""A plot and its legend as the bytes of a picture file."""

from PySide6.QtCore import QBuffer, QRect, QRectF, QSize
from PySide6.QtGui import QAbstractTextDocumentLayout, QImage, QPainter, QTextDocument
from PySide6.QtSvg import QSvgGenerator

from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.plot import Plot

_PNG_SCALE = 2
_MARGIN = 10


def as_png(plot: Plot) -> bytes:
    legend, buffer = _legend(plot), QBuffer()
    image = QImage(_size(plot, legend) * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    with QPainter(image) as painter:
        _paint(plot, legend, painter)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def as_svg(plot: Plot) -> bytes:
    legend, buffer, generator = _legend(plot), QBuffer(), QSvgGenerator()
    size = _size(plot, legend)
    generator.setOutputDevice(buffer)
    generator.setSize(size)
    generator.setViewBox(QRect(0, 0, size.width(), size.height()))
    generator.setResolution(plot.logicalDpiX())
    generator.setTitle(plot.accessibleName())
    generator.setDescription("")
    with QPainter(generator) as painter:
        _paint(plot, legend, painter)
    return bytes(buffer.data().data())


def _legend(plot: Plot) -> QTextDocument:
    document = QTextDocument(documentMargin=_MARGIN, defaultFont=plot.legend.font())
    document.setHtml(plot.legend.text())
    document.setTextWidth(plot.viewport().width())
    return document


def _size(plot: Plot, legend: QTextDocument) -> QSize:
    return QSize(plot.viewport().width(), plot.viewport().height() + round(legend.size().height()))


def _paint(plot: Plot, legend: QTextDocument, painter: QPainter) -> None:
    size, view = _size(plot, legend), plot.viewport().rect()
    painter.fillRect(0, 0, size.width(), size.height(), current_theme().panel)
    symbols = [item for item in plot.scene().items() if hasattr(item, "setExportMode")]
    for item in symbols:  # else they are drawn from small cached bitmaps
        item.setExportMode(True, {"antialias": True, "painter": painter})
    plot.render(painter, QRectF(view), view)
    for item in symbols:
        item.setExportMode(False)
    painter.translate(0, view.height())
    legend.documentLayout().draw(painter, QAbstractTextDocumentLayout.PaintContext())
