"""Where the files that ship with csdesk are."""

from pathlib import Path

# A wheel holds them inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parents[2]
_IS_INSTALLED = (_PACKAGE / "resources" / "manual").is_dir()
RESOURCES = (_PACKAGE if _IS_INSTALLED else _PACKAGE.parent) / "resources"
MANUAL = RESOURCES / "manual" if _IS_INSTALLED else _PACKAGE.parent / "docs"
