"""The container of models and projects: a zip archive of one JSON document and plain arrays."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from csdesk.engine.base.files import open_to_read, write_atomically
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.memory import require_memory
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.base.wording import quote

Member = bytes | memoryview
Members = dict[str, Member]

_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_MISFITS = (InputError, AttributeError, IndexError, OverflowError, TypeError, ValueError)
_PIECE = 2_000_000  # bytes, between two chances to cancel


@dataclass(frozen=True)
class Format:
    kind: str
    version: int

    @property
    def document(self) -> str:
        return f"{self.kind}.json"

    def pack(self, document: Mapping[str, object]) -> Members:
        whole = {"format": f"csdesk {self.kind}", "version": self.version, **document}
        text = json.dumps(whole, indent=1, ensure_ascii=False, default=sorted)
        return {self.document: text.encode(errors="backslashreplace")}  # a path may be no UTF-8

    @contextmanager
    def unpack(self, members: Members, path: Path) -> Iterator[dict[str, Any]]:
        """The document. Whatever misfit its reader then meets is reported as damage."""
        name = quote(path.name)
        try:
            document = json.loads(bytes(members[self.document]))
            version = document["version"] if document["format"] == f"csdesk {self.kind}" else None
        except (KeyError, TypeError, ValueError, RecursionError):
            version = None
        if not isinstance(version, int):
            raise InputError(f"{name} is not a csdesk {self.kind}, or it is damaged.")
        if version > self.version:
            raise InputError(
                f"{name} was saved by a newer csdesk, in format {version}. "
                "Update csdesk to open it."
            )
        try:
            yield document
        except KeyError as error:
            raise InputError(f"{name} is damaged: it lacks {error}.") from None
        except _MISFITS as error:
            raise InputError(f"{name} is damaged: {error}") from None


def as_member(array: NDArray[Any], dtype: DTypeLike) -> memoryview:
    """Without a copy where none is needed, since a forest can fill much of the memory."""
    return np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data


def as_array(member: Member, dtype: DTypeLike) -> NDArray[Any]:
    """Writable and in native byte order, as the kernels expect."""
    return np.require(np.frombuffer(member, dtype), np.dtype(dtype).type, ["W", "A"])


def write_archive(members: Members, path: Path, runner: Runner | None = None) -> None:
    """It holds no clock time, so the same content gives the same bytes."""
    advance = (runner or Runner()).counter("Saving", sum(map(len, members.values())))
    with (
        write_atomically(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, content in members.items():
            is_large = len(content) > _PIECE
            archive.compresslevel = 1 if is_large else None
            with archive.open(name, "w", force_zip64=is_large) as member:
                for piece in row_blocks(len(content), _PIECE):
                    advance(member.write(memoryview(content)[piece]))


def read_archive(
    path: Path, runner: Runner | None = None, prefixes: tuple[str, ...] = ("",)
) -> Members:
    """Those members whose names start so; none if it is no sound archive."""
    with open_to_read(path) as file:
        if not file.read(1):
            raise InputError(f"{quote(path.name)} is empty.")
        try:
            with zipfile.ZipFile(file) as archive:
                wanted = [each for each in archive.infolist() if each.filename.startswith(prefixes)]
                size = sum(each.file_size for each in wanted)
                require_memory(2 * size, f"Opening {quote(path.name)}", "It may be damaged.")
                advance = (runner or Runner()).counter("Opening", size)
                return {each.filename: _read_member(archive, each, advance) for each in wanted}
        except _UNREADABLE:
            return {}


def _read_member(
    archive: zipfile.ZipFile, entry: zipfile.ZipInfo, advance: Callable[[int], None]
) -> memoryview:
    content = np.empty(entry.file_size, np.uint8).data
    with archive.open(entry) as member:
        for piece in row_blocks(entry.file_size, _PIECE):
            content[piece] = member.read(piece.stop - piece.start)  # ValueError if it is short
            advance(piece.stop - piece.start)
    return content
