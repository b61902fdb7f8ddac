"""Where the self-contained program starts."""

import os
import platform
import sys

from csdesk.cli.main import main

# The kernels come compiled, for any processor of the last fifteen years.
is_x86 = platform.machine().lower() in ("x86_64", "amd64")
os.environ.update(NUMBA_CPU_NAME="x86-64-v2" if is_x86 else "generic", NUMBA_CPU_FEATURES="")
sys.exit(main())
