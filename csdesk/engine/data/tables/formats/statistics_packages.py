"""The files of SPSS, Stata and SAS."""

import pandas as pd

from csdesk.engine.base.findings import InputError
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.data.tables.formats.grid import Grid, cell_text
from csdesk.engine.data.tables.formats.limits import check_bytes, check_shape
from csdesk.engine.data.tables.formats.source import Format, Source
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import ColumnType

_READERS = {
    Format.SPSS: "read_sav",
    Format.STATA: "read_dta",
    Format.SAS: "read_sas7bdat",
    Format.SAS_TRANSPORT: "read_xport",
}


def read_statistics_file(source: Source) -> Grid:
    """Declared missing values are missing, and codes that all have labels are read as those.

    The labels of columns and of other codes become their names.
    """
    import pyreadstat

    check_bytes(source.name, source.stored_bytes)
    try:
        frame, about = getattr(pyreadstat, _READERS[source.format])(source.seekable_file())
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        kind = source.format.name.replace("_", " ")
        raise InputError(f"{source.name} is a damaged or unusual {kind} file: {error}.") from None
    check_shape(source.name, *frame.shape)
    body, declared, codes = {}, {}, {}
    for at, (name, values) in enumerate(frame.items()):
        labels = about.variable_value_labels.get(name, {})
        if labels and values[values != ""].dropna().isin(labels).all():
            values, declared[at] = values.map(labels), ColumnType.CATEGORY
        elif pd.api.types.is_float_dtype(values):
            declared[at] = ColumnType.NUMBER
        if labels and declared.get(at) is not ColumnType.CATEGORY:
            codes[str(name)] = {cell_text(code): str(label) for code, label in labels.items()}
        body[at] = as_cells(["" if pd.isna(each) else cell_text(each) for each in values.tolist()])
    described = about.column_names_to_labels.items()
    titles = {name: " ".join(title.split()) for name, title in described if title}
    names = Names(titles, codes).distinct_among(list(frame.columns))
    return Grid(list(frame.columns), pd.DataFrame(body), declared=declared, names=names)
