"""Plots with their legends, or a whole diagram, as a picture."""

from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QAbstractTextDocumentLayout, QImage, QPainter, QTextDocument
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView

from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.plot import Plot

_PNG_SCALE = 2
_MARGIN = 10

Views = Sequence[QGraphicsView]  # drawn one below the other


def as_image(views: Views) -> QImage:
    """Draw the views one below the other, at twice their size on the screen."""
    image = QImage(_total_size(views) * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    with QPainter(image) as painter:
        _paint(views, painter)
    return image


def as_png(views: Views) -> bytes:
    """Return a picture of the views as a PNG file."""
    buffer = QBuffer()
    as_image(views).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def as_svg(views: Views) -> bytes:
    """Return a picture of the views as an SVG file, titled after the first of them."""
    buffer = QBuffer()
    generator = QSvgGenerator()
    size = _total_size(views)
    generator.setOutputDevice(buffer)
    generator.setSize(size)
    generator.setViewBox(QRect(0, 0, size.width(), size.height()))
    generator.setResolution(views[0].logicalDpiX())
    generator.setTitle(views[0].accessibleName())
    generator.setDescription("")
    with QPainter(generator) as painter:
        _paint(views, painter)
    return bytes(buffer.data().data())


def _legend(plot: Plot) -> QTextDocument:
    """Return the plot's legend as a document that is as wide as the plot."""
    document = QTextDocument(documentMargin=_MARGIN, defaultFont=plot.legend.font())
    document.setHtml(plot.legend.text())
    document.setTextWidth(plot.viewport().width())
    return document


def _size_of(view: QGraphicsView) -> QSize:
    """Return the size of one view's picture: a plot with its legend, or a diagram's whole scene."""
    if not isinstance(view, Plot):
        return view.sceneRect().size().toSize()
    legend_height = round(_legend(view).size().height()) if view.legend.text() else 0
    return QSize(view.viewport().width(), view.viewport().height() + legend_height)


def _total_size(views: Views) -> QSize:
    sizes = list(map(_size_of, views))
    return QSize(max(size.width() for size in sizes), sum(size.height() for size in sizes))


def _paint(views: Views, painter: QPainter) -> None:
    painter.fillRect(QRectF(QPointF(), _total_size(views)), current_theme().panel)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for view in views:
        if isinstance(view, Plot):
            _paint_plot(view, painter)
        else:
            view.scene().render(painter, QRectF(QPointF(), _size_of(view)), view.sceneRect())
        painter.translate(0, _size_of(view).height())


def _paint_plot(plot: Plot, painter: QPainter) -> None:
    """Paint a plot with its legend below, and leave the painter where it was."""
    area = plot.viewport().rect()
    symbols = [item for item in plot.scene().items() if hasattr(item, "setExportMode")]
    for item in symbols:  # else they are drawn from small cached bitmaps
        item.setExportMode(True, {"antialias": True, "painter": painter})
    plot.render(painter, QRectF(area), area)
    for item in symbols:
        item.setExportMode(False)
    painter.translate(0, area.height())
    legend = _legend(plot)  # named, as its layout dies with it
    legend.documentLayout().draw(painter, QAbstractTextDocumentLayout.PaintContext())
    painter.translate(0, -area.height())
