"""From a file's bytes to UTF-8 text."""

import codecs
import gzip
import zlib
from pathlib import Path

import charset_normalizer

from csdesk.engine.files import read_bytes
from csdesk.engine.findings import Finding, InputError, Severity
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


def read_utf8(path: Path) -> tuple[bytes, list[Finding]]:
    """The file's text as UTF-8, with a note when its encoding had to be guessed."""
    name = quote(path.name)
    content = _unpack(read_bytes(path), name)
    for signature, kind in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise InputError(f"{name} is {kind}. Save the table as CSV and open that.")

    findings = []
    encoding = _evident_encoding(content)
    if encoding is None:
        encoding = _guess_encoding(content)
        message = f"{name} is not UTF-8 and was read as {encoding}. Check its accented letters."
        findings.append(Finding("encoding_guessed", Severity.NOTE, message))
    try:
        text = content if encoding == "utf-8" else content.decode(encoding).encode()
    except UnicodeError:
        raise InputError(f"{name} is not text in any known encoding.") from None
    if b"\x00" in text:
        raise InputError(f"{name} is not a text file: it holds binary data.")
    return text.rstrip(b"\x1a"), findings  # old Windows programs end a file with Ctrl-Z


def _unpack(content: bytes, name: str) -> bytes:
    if not content.startswith(_GZIP):
        return content
    try:
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{name} is a damaged or incomplete gzip file.") from None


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
