#!/usr/bin/env bash
# Tries the Windows build under Wine, on Debian 12. Usage: scripts/try_windows.sh FOLDER
# It needs the packages wine, wine64, binutils, xvfb and xauth, and micromamba.
# The first run fills FOLDER with a Windows Python, and later runs only install csdesk again.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
folder=$(realpath -m "$1")
windows=$folder/python

export LANG=C.UTF-8 WINEPREFIX=$folder/wine WINEDEBUG=-all
export WINEPATH="Z:$windows;Z:$windows/Library/bin"
# The wheels crash on Wine's C runtime, so Microsoft's, which comes with this Python, goes first.
runtime=ucrtbase,concrt140,vcomp140,vcruntime140,vcruntime140_1
runtime+=,msvcp140,msvcp140_1,msvcp140_2,msvcp140_atomic_wait
export WINEDLLOVERRIDES="$runtime=n,b;winedbg.exe=d;mscoree,mshtml="

install_for_windows() {
    "$folder/tools/bin/uv" pip install --quiet --python "$folder/tools/bin/python" \
        --python-platform x86_64-pc-windows-msvc --target "$windows/Lib/site-packages" "$@"
}

set_up() {
    mkdir -p "$folder"
    python3 -m venv "$folder/tools"
    "$folder/tools/bin/pip" install --quiet uv
    micromamba create --yes --quiet --root-prefix "$folder/packages" --prefix "$windows" \
        --platform win-64 --channel conda-forge python=3.11
    rm -rf "${windows:?}/lib" # Wine would take this empty folder for Lib
    wineboot --init 2>/dev/null
    wine winecfg -v win10
    # Code in Rust draws random numbers from a library that Wine 8 lacks. This one passes the call on.
    printf '%s\n' "LIBRARY bcryptprimitives.dll" EXPORTS "ProcessPrng = advapi32.SystemFunction036" \
        >"$folder/random.def"
    ld -m i386pep --shared --entry 0 "$folder/random.def" \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    touch "$folder/ready"
}

[ -e "$folder/ready" ] || set_up
"$folder/tools/bin/uv" build --quiet --wheel "$checkout" --out-dir "$folder/wheel"
# Later releases of Qt need a library of Windows that Wine 8 lacks.
install_for_windows --only-binary :all: --reinstall-package csdesk "$folder"/wheel/csdesk-*.whl \
    PySide6-Essentials==6.8.3 duckdb onnxruntime pypdf
rm -rf "$folder/results"
mkdir "$folder/results"
cd "$folder/results"
# Under Wine, Python cannot start with a file or a terminal as its standard streams.
xvfb-run --auto-servernum --server-args="-screen 0 1400x900x24" \
    wine "$windows/python.exe" "Z:$checkout/scripts/try_windows.py" </dev/null 2>&1 | cat
echo "The memo and the pictures of the window are in $folder/results."
