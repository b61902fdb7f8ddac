"""Copying and saving what a plot or a diagram shows."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from csdesk.engine.base.files import write_bytes
from csdesk.ui.files.transfers import Transfers
from csdesk.ui.widgets.pictures import Views, as_image, as_png, as_svg


class PictureMenu(QMenu):
    """A menu that copies or saves a picture of the views that `views` returns at that moment."""

    def __init__(self, parent: QWidget, views: Callable[[], Views], transfers: Transfers) -> None:
        super().__init__(parent)
        self._views = views
        self._transfers = transfers
        self.addAction("Copy the picture", self._copy)
        self.addAction("Save as a PNG picture…", partial(self._save_picture, "png", as_png))
        self.addAction("Save as an SVG picture…", partial(self._save_picture, "svg", as_svg))

    def _copy(self) -> None:
        QApplication.clipboard().setImage(as_image(self._views()))

    def _save_picture(self, suffix: str, render: Callable[[Views], bytes]) -> None:
        kind = f"{suffix.upper()} pictures (*.{suffix})"
        content = render(self._views())
        self._transfers.ask_to_write(
            "the picture", kind, f".{suffix}", partial(write_bytes, content)
        )
