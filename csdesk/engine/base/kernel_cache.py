"""numba's cache on disk, made so that no fault in it costs more than compiling again.

As it comes, it raises on a damaged file or a full disk, runs damaged machine code, and does not
notice a change to a helper in another file.
"""

import hashlib
import pickle
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

from csdesk.engine.base.resources import RESOURCES

SHIPPED = RESOURCES / "kernels"  # only the self-contained folder has it


class KernelCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel, which goes stale when any file that mentions kernels changes."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        source = Path(function.__code__.co_filename).read_bytes()
        # The stamp is made of contents and not of times, so that copying the files keeps it.
        stamp = hashlib.sha256(source).hexdigest(), _kernel_sources()
        folder = str(SHIPPED) if SHIPPED.is_dir() else self.cache_path
        self._cache_file = _CheckedFiles(folder, self._impl.filename_base, stamp)

    def load_overload(self, *arguments: Any) -> Any:
        """Return the compiled code for a signature, or None if it is absent or damaged."""
        with suppress(Exception):  # unpickling a damaged file can raise anything
            return super().load_overload(*arguments)
        return None

    def save_overload(self, *arguments: Any) -> None:
        """Store the compiled code for a signature, if that is possible."""
        with suppress(Exception):  # a full disk, or any fault in numba's private classes
            super().save_overload(*arguments)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Cache files that hold their key and a checksum, so that wrong code is never loaded."""

    def save(self, key: Any, data: Any) -> None:
        """Store the code together with its key, for `load` to check."""
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        """Return the key's code, or None if there is none.

        That includes a file whose name another process has since given to different code.
        """
        stored_key, data = super().load(key) or (None, None)
        return data if stored_key == key else None

    def _load_index(self) -> Any:
        with suppress(Exception):  # unpickling a damaged file can raise anything
            return super()._load_index()
        return {}

    def _save_data(self, name: str, data: Any) -> None:
        super()._save_data(name, zlib.compress(self._dump(data), 1))  # for its checksum

    def _load_data(self, name: str) -> Any:
        return pickle.loads(zlib.decompress(super()._load_data(name)))


@cache
def _kernel_sources() -> str:
    """Return a hash of all the engine's source files that hold the word "kernel"."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if b"kernel" in source)).hexdigest()
