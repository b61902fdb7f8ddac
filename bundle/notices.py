"""Gathers the licence of all that the folder holds: packages, system libraries and example data."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution, packages_distributions
from pathlib import Path

HERE = Path(__file__).resolve().parent
_IS_NOTICE = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)
_QT = (
    "Qt and Qt for Python are copyright The Qt Company Ltd. and other contributors, and are used "
    "under the LGPL 3.0, whose text follows. Their libraries are separate, unchanged files in this "
    "folder, which you may replace. The Qt Project publishes their source code and the notices of "
    "the third-party code within them."
)


def write_notices(folder: Path, modules: Iterable[str], libraries: Iterable[str]) -> None:
    """A text file for each part, given the names of the modules and the paths of the libraries."""
    folder.mkdir(parents=True)
    owners = packages_distributions()
    names = {owner for module in modules for owner in owners.get(module.partition(".")[0], ())}
    notices = dict(
        _of_package(distribution(name)) for name in (names | {"pyinstaller"}) - {"csdesk"}
    )
    notices |= dict(_of_system(libraries))
    homes = sysconfig.get_path("stdlib"), sys.base_prefix
    python = next(file for home in homes for file in Path(home).glob("LICENSE*.txt"))
    notices[f"Python {sys.version.split()[0]}"] = _read(python)
    notices["Example data"] = _read(HERE.parent / "resources" / "examples" / "CREDITS.md")
    for title, text in notices.items():
        (folder / f"{title}.txt").write_text(text, "utf-8")


def _of_package(package: Distribution) -> tuple[str, str]:
    about = package.metadata
    files = [file for file in package.files or () if _IS_NOTICE.search(str(file))]
    texts = [_read(file.locate()) for file in files if file.suffix not in (".py", ".pyc", ".pyi")]
    if package.name.lower().startswith(("pyside6", "shiboken6")):
        texts = [_QT, *map(_read, sorted((HERE / "licences").glob("*GPL*"), reverse=True))]
    stated = about["License-Expression"] or about["License"] or ""
    if not texts and "apache" in stated.lower():
        texts = [_read(HERE / "licences" / "Apache-2.0.txt")]
    if not texts and len(stated) < 200:
        sys.exit(f"{package.name} comes with no licence text. Add one to bundle/licences.")
    return f"{package.name} {package.version}", "\n\n".join(filter(None, [stated, *texts]))


def _of_system(libraries: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Those that came from Debian's or Ubuntu's packages, with the licences that they refer to."""
    patterns = [
        f"*/{Path(library).resolve().name}"
        for library in libraries
        if library.startswith(("/lib", "/usr/lib"))
    ]
    if not (patterns and shutil.which("dpkg")):
        return
    found = subprocess.run(
        ["dpkg", "--search", *patterns], capture_output=True, text=True, check=False
    )
    for name in {line.partition(":")[0] for line in found.stdout.splitlines()}:
        if (file := Path("/usr/share/doc", name, "copyright")).is_file():
            text = _read(file)
            cited = sorted(set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text)))
            yield (
                name,
                "\n\n".join(
                    [text, *(_read(Path(licence)) for licence in cited if Path(licence).is_file())]
                ),
            )


def _read(file: Path) -> str:
    return file.read_text("utf-8", errors="replace")
