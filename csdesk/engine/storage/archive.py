"""The container of models and projects: a zip archive of one JSON document and plain arrays."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csdesk.engine.files import open_to_read, write_atomically
from csdesk.engine.findings import InputError
from csdesk.engine.memory import require_memory
from csdesk.engine.wording import quote

Members = dict[str, bytes]

_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_LARGE = 10_000_000


@dataclass(frozen=True)
class Format:
    kind: str
    version: int

    @property
    def document(self) -> str:
        return f"{self.kind}.json"

    def pack(self, document: Mapping[str, object]) -> Members:
        whole = {"format": f"csdesk {self.kind}", "version": self.version, **document}
        return {
            self.document: json.dumps(whole, indent=1, ensure_ascii=False, default=sorted).encode()
        }

    @contextmanager
    def unpack(self, members: Members, path: Path) -> Iterator[dict[str, Any]]:
        """The document. Whatever misfit its reader then meets is reported as damage."""
        name = quote(path.name)
        try:
            document = json.loads(members[self.document])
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
        except (
            InputError,
            AttributeError,
            IndexError,
            OverflowError,
            TypeError,
            ValueError,
        ) as error:
            raise InputError(f"{name} is damaged: {error}") from None


def write_archive(members: Members, path: Path) -> None:
    with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            # A ZipInfo carries no clock time, so the same content gives the same bytes.
            level = 1 if len(content) > _LARGE else None
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, level)


def read_archive(path: Path, prefixes: tuple[str, ...] = ("",)) -> Members:
    """Those members whose names start so; none if it is no sound archive."""
    with open_to_read(path) as file:
        if not file.read(1):
            raise InputError(f"{quote(path.name)} is empty.")
        try:
            with zipfile.ZipFile(file) as archive:
                wanted = [each for each in archive.infolist() if each.filename.startswith(prefixes)]
                size = sum(each.file_size for each in wanted)
                require_memory(2 * size, f"Opening {quote(path.name)}", "It may be damaged.")
                return {each.filename: archive.read(each) for each in wanted}
        except _UNREADABLE:
            return {}
