"""The `csdesk` command."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from csdesk.cli.arguments import parse_arguments
from csdesk.engine.findings import OUT_OF_MEMORY, InputError

_BAD_INPUT = 2
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a label's letters
    options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
    try:
        # Imported on demand, so that --help is instant and only the window loads Qt.
        import_module(f"csdesk.cli.{options.command}").run(options)
    except (InputError, MemoryError) as error:
        cause = error if isinstance(error, InputError) else OUT_OF_MEMORY
        print(f"csdesk: error: {cause}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        print("csdesk: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return 0
