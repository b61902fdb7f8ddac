# What PyInstaller puts in the folder. build.py runs it.

import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from csdesk.engine.analysis.card import SOFTWARE  # the memo states their versions

program = Analysis(
    [str(Path(SPECPATH, "launch.py"))],
    hiddenimports=collect_submodules("csdesk"),  # commands are imported by name
    datas=[
        *collect_data_files("csdesk"),
        *(part for name in SOFTWARE for part in copy_metadata(name)),
    ],
    # numba's cache and the Python export read csdesk's source.
    module_collection_mode={"csdesk": "py"},
    excludes=["tkinter", "pytest", "pypmml", "pyspark"],
)
modules = PYZ(program.pure)
starters = [EXE(modules, program.scripts, exclude_binaries=True, name="csdesk")]
if sys.platform == "win32":  # there, a program either has a console or has none
    starters.append(
        EXE(modules, program.scripts, exclude_binaries=True, name="csdesk window", console=False)
    )
COLLECT(*starters, program.binaries, program.datas, name="csdesk")
