"""The files of SPSS, Stata and SAS."""

import codecs
import datetime
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.data.tables.cells import Cells, as_cells
from csdesk.engine.data.tables.formats.grid import Grid, cell_text
from csdesk.engine.data.tables.formats.limits import check_bytes, check_shape
from csdesk.engine.data.tables.formats.source import Format, OpenFile
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import ColumnType

_READERS = {
    Format.SPSS: "read_sav",
    Format.SPSS_PORTABLE: "read_por",
    Format.STATA: "read_dta",
    Format.SAS: "read_sas7bdat",
    Format.SAS_TRANSPORT: "read_xport",
}
# A display format says what a number counts: so many of a numpy unit, since a day. With no day it
# is a duration. The first pattern that fits the format's start holds.
_SPSS_COUNTS = {
    r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": (1, "s", "1582-10-14"),
    r"[DM]?TIME": (1, "s", ""),
}
_STATA_COUNTS = {
    r"%-?T?D": (1, "D", "1960-01-01"),
    r"%-?TCHH?:MM(:SS)?(\.S+)?[_AM.]*$": (1, "ms", ""),
    r"%-?TC": (1, "ms", "1960-01-01"),
    r"%-?TW": (1, "W", "1960-01-01"),
    r"%-?TM": (1, "M", "1960-01"),
    r"%-?TQ": (3, "M", "1960-01"),
    r"%-?TH": (6, "M", "1960-01"),
}
_SAS_COUNTS = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]|NLDATM|[BE]8601D[NTXZ]|IS8601D[NTZ]|[A-Z]{3}DFDT": (
        1,
        "s",
        "1960-01-01",
    ),
    r"TIME|TOD|HHMM|HOUR|MMSS|NLTIM|[BE]8601[TL][MXZ]|IS8601[TL][MZ]": (1, "s", ""),
    r"DATE|DAY|DDMMYY|MMDDYY|MMYY|YY|YEAR|MON(TH|NAME|YY)|WEEK|WORDDAT|QTR|JUL|DOWNAME|NLDATE"
    r"|[BE]8601DA|IS8601DA|[A-Z]{3}DF": (1, "D", "1960-01-01"),
}
_COUNTS = {
    Format.SPSS: _SPSS_COUNTS,
    Format.SPSS_PORTABLE: _SPSS_COUNTS,
    Format.STATA: _STATA_COUNTS,
    Format.SAS: _SAS_COUNTS,
    Format.SAS_TRANSPORT: _SAS_COUNTS,
}
_WEEKS_IN_A_YEAR = 52  # in Stata, whose last week is longer
_MOST_COUNTED = 1e13  # which numpy's calendar holds in every unit
_MOSTLY = 0.9


def read_statistics_file(
    source: OpenFile, encoding: str | None, known: Mapping[str, ColumnType]
) -> Grid:
    """Read a file of SPSS, Stata or SAS into a grid.

    Declared missing values are read as missing, and columns of labelled codes as their labels. The
    labels of columns and of other codes become their names. `known` has the type that each column
    had in training, by the key of its name.
    """
    frame, metadata = _load(source, encoding)
    check_shape(source.name, *frame.shape)
    body = {}
    declared = {}
    codes = {}
    for position, (name, values) in enumerate(frame.items()):
        labels = metadata.variable_value_labels.get(name, {})
        display = (metadata.original_variable_types.get(name) or "").upper()
        time_units = (
            unit for start, unit in _COUNTS[source.format].items() if re.match(start, display)
        )
        if pd.api.types.is_numeric_dtype(values) and (time_unit := next(time_units, None)):
            body[position] = _spell_times(values.to_numpy(np.float64), *time_unit)
            continue
        kind = known.get(label_key(str(name)))
        if labels and (kind is ColumnType.CATEGORY if kind else _are_codes(values, labels)):
            values = pd.Series([labels.get(code, code) for code in values], dtype=object)
            declared[position] = ColumnType.CATEGORY
        elif pd.api.types.is_float_dtype(values):
            declared[position] = ColumnType.NUMBER
        if labels and declared.get(position) is not ColumnType.CATEGORY:
            codes[str(name)] = {cell_text(code): str(label) for code, label in labels.items()}
        body[position] = _spell(values.tolist())
    described = metadata.column_names_to_labels.items()
    titles = {name: " ".join(title.split()) for name, title in described if title}
    names = Names(titles, codes).distinct_among(list(frame.columns))
    return Grid(list(frame.columns), pd.DataFrame(body), declared=declared, names=names)


def _load(source: OpenFile, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """Return the file's values and pyreadstat's metadata about them."""
    import pyreadstat

    check_bytes(source.name, source.stored_bytes)
    # Its own conversion knows few formats, wraps durations at a day, and fails on one far date.
    options: dict[str, object] = {"disable_datetime_conversion": True}
    if encoding and source.format is not Format.SPSS_PORTABLE:
        options["encoding"] = codecs.lookup(encoding).name.replace("mac-roman", "macintosh")
    try:
        frame, metadata = getattr(pyreadstat, _READERS[source.format])(
            source.seekable_file(), **options
        )
    except UnicodeError:
        raise InputError(
            f"{source.name} has text that is not {encoding or 'UTF-8'}. Set the encoding "
            "(--encoding)."
        ) from None
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        kind = source.format.name.replace("_", " ")
        raise InputError(f"{source.name} is a damaged or unusual {kind} file: {error}.") from None
    return frame, metadata


def _are_codes(values: "pd.Series[Any]", labels: Mapping[object, str]) -> bool:
    """Return whether all the values have labels, but for a stray code.

    A scale labels only some of its points, and so stays a number.
    """
    filled = values[values != ""].dropna()
    strays = filled[~filled.isin(labels)]
    are_few = strays.nunique() <= max(1, (1 - _MOSTLY) * len(labels))
    return bool(are_few and len(strays) <= (1 - _MOSTLY) * len(filled))


def _spell(values: Sequence[Any]) -> Cells:
    """Spell values as cells, with empty text for a missing one."""
    return as_cells(["" if pd.isna(value) else cell_text(value) for value in values])


def _spell_times(numbers: Floats, size: int, unit: str, since: str) -> Cells:
    """Spell counts of a unit as dates, or as durations if they count from no day."""
    is_blank = np.isnan(numbers)
    numbers = np.nan_to_num(numbers).clip(-_MOST_COUNTED, _MOST_COUNTED)
    if not since:
        seconds = numbers / (1000 if unit == "ms" else 1)
        texts = _spell([datetime.timedelta(seconds=count) for count in seconds.tolist()])
        return texts.mask(is_blank, "")
    counts = (numbers.round() if unit == "s" else np.floor(numbers)).astype(np.int64) * size
    if unit == "W":
        years, weeks = np.divmod(counts, _WEEKS_IN_A_YEAR)
        moments = (np.datetime64(since, "Y") + years).astype("datetime64[D]") + 7 * weeks
    else:
        moments = np.datetime64(since) + counts.astype(f"timedelta64[{unit}]")
    texts = as_cells(np.datetime_as_string(moments, "s" if "s" in unit else "D").tolist())
    return texts.str.replace("T", " ").str.removesuffix(" 00:00:00").mask(is_blank, "")
