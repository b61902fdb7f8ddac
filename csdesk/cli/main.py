"""The `csdesk` command."""

import errno
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module

from csdesk.cli.arguments import parse_arguments
from csdesk.engine.base.findings import OUT_OF_MEMORY, InputError

_BAD_INPUT = 2
_BY_SIGNAL = 128
_INTERRUPTED = 130
_CLOSED_PIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default the process's own, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal may lack a label's letters, and so would a file in Windows' code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
    if options.command != "window" and threading.current_thread() is threading.main_thread():
        # An exception removes the half-written files, which hold the customers' rows.
        for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(stop) is signal.SIG_DFL:
                signal.signal(stop, lambda number, _: sys.exit(_BY_SIGNAL + number))
    try:
        # Imported on demand, so that --help is instant and only the window loads Qt.
        import_module(f"csdesk.cli.{options.command}").run(options)
        print(end="", flush=True)  # so that a closed pipe shows here and not at exit
    except (InputError, MemoryError) as error:
        cause = error if isinstance(error, InputError) else OUT_OF_MEMORY
        print(f"csdesk: error: {cause}", file=sys.stderr)
        return _BAD_INPUT
    except OSError as error:  # such as a full disk under the temporary files
        if _is_closed_pipe(error):  # as under `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again
            return _CLOSED_PIPE
        print(f"csdesk: error: {error.strerror or error}.", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        print("csdesk: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _is_closed_pipe(error: OSError) -> bool:
    as_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or as_on_windows
