import sys
from pathlib import Path

import numba
import pytest

from csdesk.engine.base.kernels import kernel


def double(number):
    return 2 * number


def run_afresh():
    """Whether the machine code came from the cache."""
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", [lambda content: content[:40], lambda _: b"", flip_a_bit])
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, monkeypatch, files, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [run_afresh(), run_afresh()] == [False, True]
    (path,) = tmp_path.rglob(files)
    path.write_bytes(damage(path.read_bytes()))
    run_afresh()
    assert run_afresh()


def test_with_nowhere_to_write_kernels_still_run(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # which is how numba tries a folder
    assert [run_afresh(), run_afresh()] == [False, False]


def test_without_numbas_private_classes_kernels_still_run(monkeypatch):
    monkeypatch.delattr("numba.core.caching.IndexDataCacheFile")
    monkeypatch.delitem(sys.modules, "csdesk.engine.base.kernel_cache", raising=False)
    assert [run_afresh(), run_afresh()] == [False, False]


def test_the_cache_is_stamped_with_the_kernels_of_every_package(monkeypatch):
    from csdesk.engine.base import kernel_cache

    read, stamp = Path.read_bytes, kernel_cache._kernel_sources.__wrapped__
    before = stamp()
    monkeypatch.setattr(
        Path, "read_bytes", lambda path: read(path) + b"#" * (path.name == "routing.py")
    )
    assert stamp() != before
