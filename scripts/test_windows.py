"""Run the tests on Windows Python, under Wine, on Linux x86-64. Arguments go to pytest.

It needs micromamba, a JDK, Maven, and Debian's packages wine, wine64 and binutils-mingw-w64-x86-64. The first run sets
up a Windows Python and JDK, in .wine or in the folder that DL4J_DATASET_WINE names, and fetches the Windows jars of the
latest DL4J. Tests that are marked `trains` are left out, because a JVM under Wine crashes when a network is fitted.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import real_dl4j
from environment import PARALLEL, ROOT, keeping_bytecode

HOME = Path(os.environ.get("DL4J_DATASET_WINE", ROOT / ".wine")).resolve()
PYTHON = HOME / "python"
SITE = PYTHON / "Lib" / "site-packages"
PYTHON_VERSION = "3.11"
LINKER = "x86_64-w64-mingw32-ld"
EXTRAS = "excel,hdf5,images,java,plot,remote,sparse,text,vision"
PACKAGES = (
    *("datasets", "hypothesis", "javaobj-py3", "openpyxl", "pandas", "polars", "psutil", "scikit-learn"),
    *("pip", "pytest", "pytest-timeout", "pytest-xdist"),
    *("colorama", "tzdata"),  # pip judges which platform needs what by the one that it runs on
)
NUMPY = "numpy<=2.2.6"  # later ones call functions that Wine 8 lacks
# Wine starts its desktop for the first program that needs one. Were that a JVM, the desktop would keep its pipes open.
PYTEST = "import ctypes, sys, pytest; ctypes.windll.user32.GetDesktopWindow(); sys.exit(pytest.main())"
LEFT_OUT = (
    # pyarrow asks for the 139 TB that the damaged file claims, and Wine ends the process instead of refusing.
    "tests/tables/test_typed_tables.py::test_a_changed_byte_gives_a_result_or_a_format_error[feather]",
    # pipx links to the command, and Wine reports a link as made without making it.
    "tests/test_install.py::test_the_command_alone_is_installed_as_the_readme_says[pipx install .]",
    # These run Maven.
    "tests/bridge/test_command.py::test_fetch_brings_one_platform",
    "tests/bridge/test_command.py::test_a_failure_of_maven",
)


def windows_path(path: str | Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def wine(*words: str) -> int:
    environment = {
        **keeping_bytecode(),
        "WINEPREFIX": str(HOME / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=;ucrtbase,concrt140=n,b",
        "WINEPATH": ";".join(windows_path(PYTHON / name) for name in ("", "Library/bin", "Library/lib/jvm/bin")),
        "JAVA_HOME": windows_path(PYTHON / "Library/lib/jvm"),
        "PYTHONPATH": windows_path(ROOT),
        "PIP_CONSTRAINT": windows_path(HOME / "constraints.txt"),
        "LANG": "C.UTF-8",
    }
    # Python under Wine stops with WinError 6 unless its standard streams are pipes.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["wine", *words], cwd=ROOT, env=environment, bufsize=0, **pipes) as process:
        process.stdin.close()
        for piece in iter(lambda: process.stdout.read(4096), b""):
            sys.stdout.buffer.write(piece)
            sys.stdout.flush()
    return process.returncode


def set_up() -> None:
    wanted = (ROOT / "pyproject.toml").read_bytes() + repr((EXTRAS, PACKAGES, NUMPY)).encode()
    stamp = HOME / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {HOME} ...", flush=True)
    if not (PYTHON / "python.exe").exists():
        shutil.rmtree(PYTHON, ignore_errors=True)
        conda = ["micromamba", "create", "-y", "-q", "-p", PYTHON, "--platform", "win-64", "--override-channels"]
        subprocess.check_call([*conda, "-c", "conda-forge", f"python={PYTHON_VERSION}", "openjdk=17"])
    shutil.rmtree(SITE, ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", SITE, "--only-binary=:all:"]
    platform = ["--platform", "win_amd64", "--python-version", PYTHON_VERSION]
    subprocess.check_call([*pip, *platform, f"{ROOT}[{EXTRAS}]", *PACKAGES, NUMPY])
    shutil.rmtree(SITE / "dl4j_dataset")  # the checkout is what gets tested
    if wine("wineboot", "--init") or wine("winecfg", "-v", "win10"):
        sys.exit("Wine could not be set up")
    (HOME / "constraints.txt").write_text(NUMPY)  # for the tests that install the project
    stamp.touch()


def add_missing_libraries() -> None:
    # DataVec's OpenCV needs more of this one than Wine 8 has.
    shutil.copy(PYTHON / "concrt140.dll", HOME / "prefix/drive_c/windows/system32")
    # Rust programs, such as Polars, ask for their random bytes under a name that Wine 8 lacks.
    exports = HOME / "bcryptprimitives.def"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    subprocess.check_call([LINKER, "--dll", "--entry=0", "-o", PYTHON / "bcryptprimitives.dll", exports])


def fetch_jars() -> None:
    """This machine's Maven does it, since Wine has none."""
    jars = real_dl4j.resolve(real_dl4j.LATEST, "windows-x86_64")
    real_dl4j.keep_listing(real_dl4j.listing_of(real_dl4j.LATEST, "windows-x86_64"), ";".join(map(windows_path, jars)))


if __name__ == "__main__":
    if missing := [tool for tool in ("wine", "micromamba", "mvn", LINKER) if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(missing)} first")
    set_up()
    add_missing_libraries()
    fetch_jars()
    chosen = ["-m", "not trains", *(f"--deselect={test}" for test in LEFT_OUT)]
    sys.exit(wine(str(PYTHON / "python.exe"), "-c", PYTEST, *PARALLEL, *chosen, *sys.argv[1:]))
