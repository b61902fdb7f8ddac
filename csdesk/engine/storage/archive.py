"""The container of models and projects: a zip archive of one JSON document and plain arrays."""

import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from csdesk.engine.base.files import kind_of, open_to_read, write_atomically
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.memory import require_memory
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.base.wording import quote
from csdesk.engine.storage.migrations import MIGRATIONS

Member = bytes | memoryview
Members = dict[str, Member]
Kind = TypeVar("Kind")
# The prefixes of the members that are needed to open the model in either kind of file.
MODEL_MEMBERS = "model.json", "forest/", "amounts/", "project.json"

_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_DAMAGE_ERRORS = (InputError, ArithmeticError, AttributeError, IndexError, TypeError, ValueError)
_PIECE = 2_000_000  # bytes, between two chances to cancel
# A project's large members have Zstandard, as inflating them takes as long as reading the table.
_ZSTD = re.compile(r"(.*)\.([0-9]+)\.zst")  # the name and the unpacked size


def convert(value: object, kind: type[Kind]) -> Kind:
    """Convert a working object to its schema class, or the reverse, matching fields by name."""
    return msgspec.convert(value, kind, from_attributes=True)


def pack_document(kind: str, document: msgspec.Struct) -> Members:
    """Return the JSON member of a "model" or a "project", in the current version."""
    header = {"format": f"csdesk {kind}", "version": len(MIGRATIONS[kind]) + 1}
    text = json.dumps(
        header | msgspec.to_builtins(document), separators=(",", ":"), ensure_ascii=False
    )
    return {f"{kind}.json": text.encode(errors="backslashreplace")}  # a path may be no UTF-8


def unpack_document(kind: str, into: type[Kind], members: Members, name: str) -> Kind:
    """Read the JSON member of a "model" or a "project", migrated, as the schema class `into`.

    `name` is the file's, for the message of an InputError.
    """
    try:
        text = bytes(members[f"{kind}.json"])
        document = json.loads(text, parse_float=_finite, parse_constant=_finite)
        version = document["version"] if document["format"] == f"csdesk {kind}" else None
    except (KeyError, TypeError, ValueError, RecursionError):
        version = None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{quote(name)} is not a csdesk {kind}, or it is damaged.")
    if version > len(MIGRATIONS[kind]) + 1:
        raise InputError(
            f"{quote(name)} was saved by a newer csdesk, in format {version}. "
            "Update csdesk to open it."
        )
    with reporting_damage(name):
        for migrate in MIGRATIONS[kind][version - 1 :]:
            document = migrate(document, members)
        return msgspec.convert(document, into)


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Turn the errors that bad content causes into an InputError that names the file."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{quote(name)} is damaged: it lacks {error}.") from None
    except _DAMAGE_ERRORS as error:
        raise InputError(f"{quote(name)} is damaged: {str(error).rstrip('.')}.") from None


def _finite(text: str) -> float | None:
    """Parse a JSON number, and return None in place of one that is not finite."""
    return number if math.isfinite(number := float(text)) else None


def as_member(array: NDArray[Any], dtype: DTypeLike) -> memoryview:
    """Return an array's bytes, uncopied if possible, since a forest can fill much of the memory."""
    return np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data


def as_array(member: Member, dtype: DTypeLike) -> NDArray[Any]:
    """Return a member as an array that is writable and in native byte order, as kernels expect."""
    return np.require(np.frombuffer(member, dtype), np.dtype(dtype).type, ["W", "A"])


def write_archive(members: Members, path: Path, runner: Runner | None = None) -> None:
    """Write the members with no clock time, so that the same content gives the same bytes."""
    advance = (runner or Runner()).counter("Saving", sum(map(len, members.values())))
    with (
        write_atomically(path, kind_of(members)) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, content in members.items():
            is_large = len(content) > _PIECE
            if is_large and not name.startswith(MODEL_MEMBERS):
                entry = zipfile.ZipInfo(f"{name}.{len(content)}.zst")
                archive.writestr(entry, pa.compress(content, "zstd", asbytes=True))
                advance(len(content))
                continue
            archive.compresslevel = 1 if is_large else None
            with archive.open(name, "w", force_zip64=is_large) as member:
                for piece in row_blocks(len(content), _PIECE):
                    advance(member.write(memoryview(content)[piece]))


def read_archive(
    path: Path, runner: Runner | None = None, prefixes: tuple[str, ...] = ("",)
) -> Members:
    """Return the undamaged members whose names start with one of the prefixes.

    There are none if the file is not an archive.
    """
    with open_to_read(path) as file:
        if not file.read(1):
            raise InputError(f"{quote(path.name)} is empty.")
        with suppress(*_UNREADABLE), zipfile.ZipFile(file) as archive:
            wanted = [entry for entry in archive.infolist() if entry.filename.startswith(prefixes)]
            size = sum(_name_and_size(entry)[1] for entry in wanted)
            require_memory(2 * size, f"Opening {quote(path.name)}", "It may be damaged.")
            read = (runner or Runner()).map("Opening", partial(_read_member, archive), wanted)
            return {name: content for name, content in read if content is not None}
    return {}


def _name_and_size(entry: zipfile.ZipInfo) -> tuple[str, int]:
    """Return an entry's name as a member, and its unpacked size in bytes."""
    packed = _ZSTD.fullmatch(entry.filename)
    return (packed[1], int(packed[2])) if packed else (entry.filename, entry.file_size)


def _read_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> tuple[str, Member | None]:
    """Return a member's name and its content, which is None if it is damaged."""
    name, size = _name_and_size(entry)
    content = np.empty(size, np.uint8).data
    with suppress(*_UNREADABLE), archive.open(entry) as member:
        if name != entry.filename:
            member = pa.input_stream(pa.py_buffer(member.read()), "zstd")
        for piece in row_blocks(len(content), _PIECE):
            content[piece] = member.read(piece.stop - piece.start)  # ValueError if it is short
        return name, content
    return name, None
