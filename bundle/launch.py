"""Where the self-contained program starts."""

import ctypes
import os
import platform
import shutil
import sys
from pathlib import Path
from typing import Any

from csdesk.cli.main import main


class PackedLibrary(ctypes.CDLL):
    """A library that build.py has compressed is unpacked into memory when it is first needed."""

    def __init__(self, name: Any, *arguments: Any, **options: Any) -> None:
        if Path(f"{name}.zst").is_file():
            import pyarrow as pa

            descriptor = os.memfd_create(Path(name).name)
            with (
                pa.input_stream(f"{name}.zst") as packed,
                open(descriptor, "wb", closefd=False) as file,
            ):
                shutil.copyfileobj(packed, file)
            name = f"/proc/self/fd/{descriptor}"
        super().__init__(name, *arguments, **options)


if sys.platform == "linux":
    ctypes.CDLL = PackedLibrary
# The kernels come compiled, for any processor of the last fifteen years.
is_x86 = platform.machine().lower() in ("x86_64", "amd64")
os.environ.update(NUMBA_CPU_NAME="x86-64-v2" if is_x86 else "generic", NUMBA_CPU_FEATURES="")
sys.exit(main())
