"""The `csdesk` command."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from csdesk.cli.arguments import parse_arguments
from csdesk.engine.base.findings import OUT_OF_MEMORY, InputError

_BAD_INPUT = 2
_INTERRUPTED = 130
_CLOSED_PIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a label's letters
    options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
    try:
        # Imported on demand, so that --help is instant and only the window loads Qt.
        import_module(f"csdesk.cli.{options.command}").run(options)
        print(end="", flush=True)  # so that a closed pipe shows here and not at exit
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again
        return _CLOSED_PIPE
    except (InputError, MemoryError) as error:
        cause = error if isinstance(error, InputError) else OUT_OF_MEMORY
        print(f"csdesk: error: {cause}", file=sys.stderr)
        return _BAD_INPUT
    except OSError as error:  # such as a full disk under the temporary files
        print(f"csdesk: error: {error.strerror or error}.", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        print("csdesk: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return 0
