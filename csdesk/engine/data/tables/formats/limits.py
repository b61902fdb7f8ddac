"""How large a table may be."""

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.memory import require_memory
from csdesk.engine.base.wording import figure, file_size

MOST_ROWS = 20_000_000
MOST_COLUMNS = 10_000
LONGEST_CELL = 131_072  # which is also the csv module's limit
MOST_BYTES = 10_000_000_000

_MEMORY_PER_BYTE = 3  # the text, its cells and their values
_ADVICE = "Train on fewer rows or columns. A text or Parquet file of any length can be scored."


def check_shape(name: str, rows: int = 0, columns: int = 0) -> None:
    """Raise `InputError` if the table called `name` has too many rows or columns."""
    if rows > MOST_ROWS:
        raise InputError(f"{name} has over {figure(MOST_ROWS)} rows, the limit. {_ADVICE}")
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has {figure(columns)} columns, and the limit is {figure(MOST_COLUMNS)}."
        )


def check_bytes(name: str, size: int) -> None:
    """Raise `InputError` if a table of this unpacked size is over the limit or the free memory."""
    if size > MOST_BYTES:
        raise InputError(f"{name} holds over {file_size(MOST_BYTES)}, the limit. {_ADVICE}")
    require_memory(_MEMORY_PER_BYTE * size, f"Reading {name}", _ADVICE)


def check_cell(name: str, length: int) -> None:
    """Raise `InputError` if a cell of this length is over the limit."""
    if length > LONGEST_CELL:
        raise InputError(f"{name} has a cell of over {figure(LONGEST_CELL)} characters, the limit.")
