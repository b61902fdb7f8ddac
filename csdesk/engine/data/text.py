"""From a file's bytes to UTF-8 text."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

import charset_normalizer

from csdesk.engine.files import open_to_read
from csdesk.engine.findings import Finding, InputError, Severity
from csdesk.engine.memory import require_memory
from csdesk.engine.runner import Runner
from csdesk.engine.wording import quote

_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF document",
}
# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_WESTERN = "cp1252"
_MEMORY_PER_BYTE = 3  # the text, its cells and their values


def read_utf8(path: Path) -> tuple[bytes, list[Finding]]:
    """The file's text as UTF-8, with a note when its encoding had to be guessed."""
    with _open_unpacked(path) as (file, packed):
        _require_room(path, path.stat().st_size)
        content = file.read()
    if file is not packed:
        _require_room(path, len(content))
    findings: list[Finding] = []
    return b"".join(_transcode([content], quote(path.name), findings)), findings


def stream_utf8(path: Path, size: int, findings: list[Finding], runner: Runner) -> Iterator[bytes]:
    """The same in blocks of about this size. Findings are added as they are made."""

    def blocks() -> Iterator[bytes]:
        with _open_unpacked(path) as (file, packed):
            while block := file.read(size):
                runner.report(f"Working through {path.name}", packed.tell() / path.stat().st_size)
                # Up to the next ASCII byte, so that no UTF-8 character is cut in two.
                rest = bytearray(file.read(1))
                while rest and rest[-1] > 127 and (byte := file.read(1)):
                    rest += byte
                yield block + rest

    return _transcode(blocks(), quote(path.name), findings)


def unpacks_to_over(path: Path, size: int) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with _open_unpacked(path) as (file, _):
        file.seek(size)
        return bool(file.read(1))


@contextmanager
def _open_unpacked(path: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The content, and the file itself."""
    with open_to_read(path) as file:
        is_packed = cast(BufferedReader, file).peek(2).startswith(_GZIP)
        try:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if is_packed else file, file
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{quote(path.name)} is a damaged or incomplete gzip file.") from None


def _require_room(path: Path, size: int) -> None:
    advice = "Train on fewer rows or columns. A file of any size can be scored."
    require_memory(_MEMORY_PER_BYTE * size, f"Reading {quote(path.name)}", advice)


def _transcode(blocks: Iterable[bytes], name: str, findings: list[Finding]) -> Iterator[bytes]:
    """The encoding stays open for as long as the text is valid UTF-8."""
    decoder = None
    try:
        for number, block in enumerate(blocks):
            for signature, kind in _OTHER_FORMATS.items():
                if number == 0 and block.startswith(signature):
                    raise InputError(f"{name} is {kind}. Save the table as CSV and open that.")
            if decoder is None and (b"\x00" in block or not block.isascii()):
                encoding = _find_encoding(block, name, findings)
                decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)()
            text = decoder.decode(block).encode() if decoder else block
            if b"\x00" in text:
                raise InputError(f"{name} is not a text file: it holds binary data.")
            yield text.rstrip(b"\x1a")  # old Windows programs end a file with Ctrl-Z
        if decoder:
            decoder.decode(b"", final=True)
    except UnicodeError:
        raise InputError(f"{name} is not text in any known encoding.") from None


def _find_encoding(content: bytes, name: str, findings: list[Finding]) -> str:
    if encoding := _evident_encoding(content):
        return encoding
    encoding = _guess_encoding(content)
    message = f"{name} is not UTF-8 and was read as {encoding}. Check its accented letters."
    findings.append(Finding("encoding_guessed", Severity.NOTE, message))
    return encoding


def _evident_encoding(content: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return encoding
    # In UTF-16, the other byte of every separator and digit is zero.
    even, odd = content[0:400:2].count(0), content[1:400:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + 2:
        return "utf-16-be" if even > odd else "utf-16-le"
    if not content.isascii():
        try:
            content.decode()
        except UnicodeDecodeError:
            return None
    return "utf-8"


def _guess_encoding(content: bytes) -> str:
    """Windows Western if that reads sensibly: on short text, many encodings are as plausible."""
    western = charset_normalizer.from_bytes(content, cp_isolation=[_WESTERN]).best()
    match = western or charset_normalizer.from_bytes(content).best()
    return match.encoding if match else _WESTERN
