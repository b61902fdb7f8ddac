"""Opening a file, through any packing, and telling its format by its content."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path, PurePosixPath
from typing import IO, cast

from csdesk.engine.base.files import open_to_read
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.tables.formats.limits import check_bytes
from csdesk.engine.data.tables.labels import find_label

BLOCK_BYTES = 16_000_000

_ZIP = b"PK\x03\x04"
_PACKINGS: dict[bytes, Callable[[IO[bytes]], object]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_WORKBOOK_PARTS = re.compile(r"(?i)(.*[/\\])?workbook\.(xml|bin)|content\.xml")
_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods", ".parquet", ".arff", ".data"),
    *(".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"),
}
_NO_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:': "JSON",
}
_DAMAGE = (OSError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError)


class Format(Enum):
    TEXT = auto()
    WORKBOOK = auto()
    PARQUET = auto()
    SPSS = auto()
    SPSS_PORTABLE = auto()
    STATA = auto()
    SAS = auto()
    SAS_TRANSPORT = auto()


_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": Format.WORKBOOK,
    rb"PAR1\x15": Format.PARQUET,
    rb"\$FL[23]": Format.SPSS,
    rb"(?s).{0,200}SPSS PORT FILE.{0,500}SPSSPORT": Format.SPSS_PORTABLE,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00\x01]": Format.STATA,
    rb"\x00{12}\xc2\xea\x81\x60": Format.SAS,
    rb"HEADER RECORD\*{7}LIB": Format.SAS_TRANSPORT,
}


@dataclass(frozen=True)
class Pasted:
    """A table that is not in a file."""

    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class OpenFile:
    """An open file, with its format and what is known of its packing."""

    name: str  # quoted, for messages
    file: IO[bytes]  # unpacked
    format: Format
    is_packed: bool
    stored_bytes: int
    fraction_read: Callable[[], float]
    members: tuple[str, ...] = ()  # of an archive; the first is the one that is open

    def seekable_file(self) -> IO[bytes]:
        """Return the content as a file to seek in. A packed one is unpacked into memory."""
        if not self.is_packed:
            return self.file
        content = io.BytesIO()
        while block := self.file.read(BLOCK_BYTES):
            check_bytes(self.name, content.tell() + content.write(block))
        content.seek(0)
        return content


@contextmanager
def open_source(origin: Path | Pasted, member: str | None = None) -> Iterator[OpenFile]:
    """Open a file or pasted text, through any packing, and tell its format.

    `member` names the file to open in a zip archive. By default it is the largest table.
    """
    name = quote(origin.name)
    with ExitStack() as stack:
        stored: IO[bytes]
        if isinstance(origin, Pasted):
            stored = io.BytesIO(origin.content)
        else:
            stored = stack.enter_context(open_to_read(origin))
        if not stored.seekable():  # a pipe
            stored = io.BytesIO(stored.read())
        size = stored.seek(0, io.SEEK_END)
        file: IO[bytes] = stored
        members: tuple[str, ...] = ()
        try:
            head = _head(stored)
            if head.startswith(_ZIP):
                archive = stack.enter_context(zipfile.ZipFile(stored))
                if not any(map(_WORKBOOK_PARTS.fullmatch, archive.namelist())):
                    members = _rank_members(archive, member, name)
                    file = stack.enter_context(_open_member(archive, members[0], name))
            for signature, unpack in _PACKINGS.items():
                if re.match(signature, head):
                    file = cast(IO[bytes], unpack(stored))
            yield OpenFile(
                name,
                file,
                _tell_format(_head(file), name),
                is_packed=file is not stored,
                stored_bytes=size,
                fraction_read=lambda: stored.tell() / max(size, 1),
                members=members,
            )
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.errno:  # the system's, not gzip's or bzip2's
                raise
            packing = "gzip" if head.startswith(b"\x1f") else "compressed"
            raise InputError(f"{name} is a damaged or incomplete {packing} file.") from None


def find_sheet(wanted: str, sheets: Sequence[str], name: str) -> str:
    """Return the sheet that `wanted` spells, or raise `InputError` about the file called `name`."""
    if (found := find_label(wanted, sheets)) is None:
        raise InputError(f"{name} holds no {quote(wanted)}, only {listing(sheets)}.")
    return found


def report_choice(name: str, tables: Sequence[str]) -> Finding:
    """Return a warning that only the first of these tables was read."""
    message = (
        f"{name} holds several tables. {quote(tables[0])} was read, and not {listing(tables[1:])}. "
        "To read another, set the sheet (--sheet)."
    )
    return Finding("several_tables", Severity.WARNING, message)


def _head(file: IO[bytes]) -> bytes:
    """Return a file's first bytes, and go back to its start."""
    file.seek(0)
    head = file.read(1000)
    file.seek(0)
    return head


def _tell_format(head: bytes, name: str) -> Format:
    """Return the format that a file's first bytes show. Refuse PDF, HTML, XML and JSON."""
    for pattern, kind in _NO_TABLES.items():
        if re.match(pattern, head.removeprefix(b"\xef\xbb\xbf"), re.IGNORECASE):
            raise InputError(f"{name} is {kind}. Save the table as CSV or XLSX and open that.")
    return next((kind for sign, kind in _SIGNATURES.items() if re.match(sign, head)), Format.TEXT)


def _rank_members(archive: zipfile.ZipFile, wanted: str | None, name: str) -> tuple[str, ...]:
    """Return the names of an archive's tables, with the wanted one first, or else the largest.

    Other files count only if no table is there.
    """
    files = [
        info
        for info in sorted(archive.infolist(), key=lambda info: -info.file_size)
        if not info.is_dir() and not re.search(r"(^|/)(\.[^/.]|__MACOSX/)", info.filename)
    ]
    names = [info.filename for info in files]
    if not names:
        raise InputError(f"{name} is an archive with no file in it.")
    tables = [path for path in names if PurePosixPath(path).suffix.lower() in _TABLE_SUFFIXES]
    tables = tables or names
    # With one file, the name can only be that of a sheet in it.
    first = find_sheet(wanted, names, name) if wanted and len(names) > 1 else tables[0]
    return tuple(dict.fromkeys([first, *tables]))


def _open_member(archive: zipfile.ZipFile, member: str, name: str) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError:
        raise InputError(f"{name} has a password or an unusual packing. Unpack it first.") from None
