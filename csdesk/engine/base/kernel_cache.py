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
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        own_source = Path(function.__code__.co_filename).read_bytes()
        stamp = hashlib.sha256(own_source).hexdigest(), _kernel_sources()  # no copying changes it
        folder = str(SHIPPED) if SHIPPED.is_dir() else self.cache_path
        self._cache_file = _CheckedFiles(folder, self._impl.filename_base, stamp)

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(*arguments)
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        """The key's code, unless another process gave that file's name to different code."""
        stored_key, data = super().load(key) or (None, None)
        return data if stored_key == key else None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}

    def _save_data(self, name: str, data: Any) -> None:
        super()._save_data(name, zlib.compress(self._dump(data), 1))  # for its checksum

    def _load_data(self, name: str) -> Any:
        return pickle.loads(zlib.decompress(super()._load_data(name)))


@cache
def _kernel_sources() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(each for each in sources if b"kernel" in each)).hexdigest()
