"""Reading and writing the user's files, with failures put in plain words."""

import itertools
import os
import secrets
import shutil
import time
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote

_TEMPORARY = ".csdesk-{}.tmp"
_IN_USE = "it is open in another program, such as Excel."
_SECONDS_UNTIL_ABANDONED = 3600


def read_bytes(path: Path) -> bytes:
    """Return a file's content. Raise `InputError` if it cannot be read."""
    with open_to_read(path) as file:
        return file.read()


@contextmanager
def open_to_read(path: Path) -> Iterator[BinaryIO]:
    """Open a file to read its bytes. A failure to open or read it becomes an `InputError`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise InputError(f"The file {path} does not exist.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def check_output(path: Path, inputs: Iterable[Path | None], kind: str | None = None) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written.

    With a `kind`, as for `write_atomically`, that includes a file of another kind.
    """
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    with _temporary_beside(path):  # only trying tells whether the folder takes a file
        pass
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    if not os.access(path, os.W_OK):  # renaming would replace it all the same
        raise InputError(f"Cannot write {path}: it is read-only.")
    if any(source and source.exists() and path.samefile(source) for source in inputs):
        raise InputError(
            f"{quote(path.name)} is an input and would be overwritten. Choose another name."
        )
    if kind is not None:
        _check_kind(path, kind)
    try:
        path.open("r+b").close()
    except PermissionError:
        raise InputError(
            f"Cannot write {path}: {_IN_USE} Close it, or choose another name."
        ) from None


def kind_of(members: Collection[str]) -> str:
    """Return "project" or "model" for an archive with these members, or "" if it is neither."""
    return next((kind for kind in ("project", "model") if f"{kind}.json" in members), "")


def _check_kind(path: Path, kind: str) -> None:
    """Refuse to replace a model or a project by anything else, which is surely a slip."""
    with (
        suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile),
        zipfile.ZipFile(path) as archive,
    ):
        if (earlier := kind_of(archive.namelist())) not in ("", kind):
            raise InputError(
                f"{quote(path.name)} is a csdesk {earlier}, which would be lost. Choose "
                "another name."
            )


def write_bytes(content: bytes, path: Path) -> None:
    """Write a whole file atomically."""
    with write_atomically(path) as file:
        file.write(content)


@contextmanager
def write_atomically(path: Path, kind: str = "") -> Iterator[BinaryIO]:
    """Write under a temporary name and rename, so that a failure leaves any earlier file whole.

    The kind is "model" or "project" for those, which only one of their own kind may replace.
    """
    _check_kind(path, kind)
    real_path = Path(os.path.realpath(path))  # a link stays a link
    _remove_abandoned(real_path.parent)
    with _temporary_beside(path) as temporary:
        with temporary.open("wb") as file:
            with suppress(OSError):  # a private file stays private
                shutil.copymode(real_path, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            temporary.replace(real_path)
        except PermissionError:  # Windows, if the file was opened while the work went on
            names = (
                real_path.with_stem(f"{real_path.stem} ({copy})") for copy in itertools.count(2)
            )
            spare = temporary.rename(next(name for name in names if not name.exists()))
            raise InputError(
                f"Cannot replace {path}: {_IN_USE} The result is in {spare}."
            ) from None


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    """Yield a new, empty file in the folder of `path`, and remove it afterwards.

    An `OSError` in the meantime becomes an `InputError` about `path`.
    """
    temporary = Path(os.path.realpath(path)).with_name(_TEMPORARY.format(secrets.token_hex(6)))
    try:
        temporary.touch(exist_ok=False)
        yield temporary
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def _remove_abandoned(folder: Path) -> None:
    """Delete the temporary files that killed writers left in a folder over an hour ago."""
    with suppress(OSError):
        for path in folder.glob(_TEMPORARY.format("[0-9a-f]" * 12)):
            if time.time() - path.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                path.unlink()
