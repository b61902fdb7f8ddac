# What PyInstaller puts in the folder. build.py runs it.

import re
import sys
from pathlib import Path

from babel.core import get_global
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from csdesk.engine.analysis.card import SOFTWARE  # the memo states their versions
from csdesk.engine.data.tables.calendars import LANGUAGES

sys.path.insert(0, SPECPATH)
from notices import write_notices

# What csdesk never loads, but PyInstaller would take along.
PARENTS = get_global("parent_exceptions")  # as Norwegian's nb inherits from no
LOCALES = "|".join(
    ["root", *(f"{name}|{PARENTS.get(name, name.split('_')[0])}" for name in LANGUAGES.split())]
)
UNUSED = re.compile(
    r"pyarrow/(include|includes|src|tests)/|pyarrow/.*\.p[xy][dix]$"
    r"|arrow_(flight|s3|gcs|azure|python_flight)|pyarrow/_(flight|s3fs|gcsfs|azurefs)"
    r"|onnx/backend/|sklearn/datasets/(data|images|descr)/"
    rf"|babel/locale-data/(?!({LOCALES})\.dat|LICENSE)"
    r"|Qt/translations/|Qt6(Quick|Qml|Pdf|VirtualKeyboard)|qtvirtualkeyboard|libq(pdf|gtk3)"
    r"|^lib(gtk|gdk|atk|atspi|cairo|pango|pixman|epoxy|harfbuzz|gio)"
)

program = Analysis(
    [str(Path(SPECPATH, "launch.py"))],
    # Commands, and the models that tell encodings, are imported by name.
    hiddenimports=[
        module
        for package in ("csdesk", "chardet", "pyreadstat")
        for module in collect_submodules(package)
    ],
    datas=[
        *collect_data_files("csdesk"),
        *collect_data_files("chardet"),
        *collect_data_files("docx"),
        *(part for name in SOFTWARE for part in copy_metadata(name)),
    ],
    # numba's cache and the Python export read csdesk's source.
    module_collection_mode={"csdesk": "py"},
    # The engines that only check exports would add 100 MB, and readline is under the GPL.
    excludes=["duckdb", "onnxruntime", "pypmml", "pyspark", "pytest", "readline", "tkinter"],
)
for files in (program.binaries, program.datas):
    files[:] = [entry for entry in files if not UNUSED.search(entry[0].replace("\\", "/"))]
modules = PYZ(program.pure)
starters = [EXE(modules, program.scripts, exclude_binaries=True, name="csdesk")]
if sys.platform == "win32":  # there, a program either has a console or has none
    starters.append(
        EXE(modules, program.scripts, exclude_binaries=True, name="csdesk window", console=False)
    )
COLLECT(*starters, program.binaries, program.datas, name="csdesk")
write_notices(
    Path(DISTPATH, "csdesk", "licences"),
    (Path(entry[0]).parts[0] for entry in (*program.pure, *program.binaries)),
    (entry[1] for entry in program.binaries),
)
