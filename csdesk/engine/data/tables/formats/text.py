"""From a file's bytes to UTF-8 text."""

import codecs
import locale
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.data.tables.formats.limits import check_bytes, check_cell, check_shape
from csdesk.engine.data.tables.formats.source import BLOCK_BYTES, OpenFile, open_source
from csdesk.engine.data.tables.options import ENCODING_GUESSED

_UNICODE = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"
# The code page in which Excel saves text, with the starts of the locales that have it.
_REGIONS = {
    "cp1250": "bs cs hr hu pl ro sk sl sq",
    "cp1251": "be bg kk ky mk mn ru sr uk",
    "cp1253": "el",
    "cp1254": "az tr",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "cp950": "zh_HK zh_MO zh_TW",
    "gb18030": "zh",
}
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x19]")
_CELL_END = rb'[\r\n\t,;"]'
_MOST_AT_ONCE = 1_000_000_000  # a file in one block need not be copied


def regional_code_page() -> str:
    """Return the code page of the user's own region."""
    if sys.platform == "win32" and locale.getencoding() in _REGIONS:
        return locale.getencoding()
    from babel.core import default_locale

    region = f"{default_locale('LC_CTYPE')}_"
    pages = (
        page
        for page, starts in _REGIONS.items()
        for start in starts.split()
        if region.startswith(f"{start}_")
    )
    return next(pages, "cp1252")


class Decoder:
    """Turns a source's bytes into UTF-8 text, and detects their encoding if none is given.

    The encoding stays undecided for as long as the bytes are valid UTF-8.
    """

    def __init__(
        self, source: OpenFile, encoding: str | None, runner: Runner, code_page: str = ""
    ) -> None:
        """With no encoding, the text is Unicode or in this code page, by default the region's."""
        self._code_page = code_page
        self._source = source
        self._runner = runner
        self._is_settled = encoding is not None
        self.encoding = encoding or "utf-8"
        self.findings: list[Finding] = []

    def read(self) -> bytes:
        """Return the whole text as UTF-8. Raise `InputError` if it is too large."""
        source = self._source
        blocks = []
        size = 0
        lines = 0
        check_bytes(source.name, source.stored_bytes)
        at_once = BLOCK_BYTES if source.is_packed else min(source.stored_bytes + 1, _MOST_AT_ONCE)
        for block in self.blocks(at_once):
            blocks.append(block)
            if source.is_packed:  # its size is known only as it unfolds
                size += len(block)
                lines += block.count(b"\n")
                check_bytes(source.name, size)
                check_shape(source.name, rows=lines - 1)
        return b"".join(blocks)

    def blocks(self, size: int) -> Iterator[bytes]:
        """Yield the text as UTF-8, from about `size` bytes of the source at a time."""
        name = self._source.name
        decoder = None
        try:
            for number, block in enumerate(self._raw_blocks(size)):
                codes = np.frombuffer(block, np.uint8)  # numpy lets the window run meanwhile
                if not self._is_settled and not 0 < codes.min() <= codes.max() < 128:
                    self.encoding = self._detect(block)
                    self._is_settled = self.encoding != "utf-8"
                is_wide = self.encoding.lower().replace("_", "-").startswith(("utf-16", "utf-32"))
                if not is_wide and codes.min() == 0 and _CONTROL_BYTE.search(block):
                    raise InputError(f"{name} is not a text file: it holds binary data.")
                if self._is_settled and decoder is None:
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                text = decoder.decode(block).encode() if decoder else block
                if np.frombuffer(text, np.uint8).min(initial=1) == 0:
                    text = text.replace(b"\0", b"")  # with which some exports pad their cells
                if len(block) >= BLOCK_BYTES and b"\n" not in text and b"\r" not in text:
                    check_cell(name, len(text))
                # Old Windows programs end a file with Ctrl-Z.
                yield (text if number else text.removeprefix(codecs.BOM_UTF8)).rstrip(b"\x1a")
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError:
            raise InputError(
                f"{name} is not {self.encoding} text. Set the encoding (--encoding)."
            ) from None

    def _raw_blocks(self, size: int) -> Iterator[bytes]:
        """Yield the source's bytes in blocks of about this size, and report the progress."""
        file = self._source.file
        while block := file.read(size):
            self._runner.report(f"Reading {self._source.name}", self._source.fraction_read())
            # Up to the next ASCII byte, so that no UTF-8 character is cut in two.
            rest = bytearray(block[-1:])
            while rest[-1] > 127 and len(rest) < size and (byte := file.read(1)):
                rest += byte
            yield block + rest[1:] if len(rest) > 1 else block

    def _detect(self, content: bytes) -> str:
        """Return the encoding of these bytes, and add a finding if it is not Unicode."""
        import chardet  # slow to import

        code_page = self._code_page or regional_code_page()
        found = chardet.detect(
            content,
            max_bytes=len(content),
            prefer_superset=True,
            compat_names=False,
            include_encodings=[*_UNICODE, code_page],
            no_match_encoding=code_page,
        )
        encoding = found["encoding"] or "utf-8-sig"  # it finds none beside a NUL
        if not encoding.startswith("utf"):
            message = (
                f"{self._source.name} is not UTF-8 and was read as {encoding}, which gives "
                f"{quote(_first_foreign_cell(content, encoding))}. If that looks wrong, set the "
                "encoding (--encoding)."
            )
            self.findings.append(Finding(ENCODING_GUESSED, Severity.NOTE, message))
        return encoding


def _first_foreign_cell(content: bytes, encoding: str) -> str:
    """Return the text of the first cell that is not ASCII, to show what an encoding makes of it."""
    offset = found.start() if (found := re.search(rb"[\x80-\xff]", content)) else 0
    before = content[max(offset - 30, 0) : offset]
    after = content[offset : offset + 30]
    cell = re.split(_CELL_END, before)[-1] + re.split(_CELL_END, after)[0]
    return cell.decode(encoding, "ignore")


def read_utf8(path: Path) -> bytes:
    """Return a text file's content as UTF-8, whatever its packing and encoding."""
    with open_source(path) as source:
        return Decoder(source, None, Runner()).read()
