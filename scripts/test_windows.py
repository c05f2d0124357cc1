"""Run the tests on Windows Python, under Wine, on Linux x86-64. Arguments go to pytest.

It needs micromamba, and Debian's packages wine, wine64 and binutils-mingw-w64-x86-64. The first run sets up a Windows
Python, in .wine or in the folder that DL4J_DATASET_WINE names. The tests that need Java are left out, because a JVM
under Wine can hang, and crashes when a network is fitted.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from environment import ROOT

HOME = Path(os.environ.get("DL4J_DATASET_WINE", ROOT / ".wine")).resolve()
PYTHON = HOME / "python"
SITE = HOME / "site-packages"  # by this name dill, which Hugging Face uses, tells libraries from a user's code
PYTHON_VERSION = "3.11"
LINKER = "x86_64-w64-mingw32-ld"
EXTRAS = "excel,hdf5,images,java,plot,remote,sparse,text,vision"
PACKAGES = (
    *("datasets", "hypothesis", "javaobj-py3", "openpyxl", "pandas", "polars", "psutil", "scikit-learn"),
    *("pytest", "pytest-timeout", "pytest-xdist"),
    *("colorama", "tzdata"),  # pip judges which platform needs what by the one that it runs on
    "numpy==2.2.6",  # later ones call functions that Wine 8 lacks
)


def windows_path(path: str | Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def wine(*words: str) -> int:
    environment = {
        **os.environ,
        "WINEPREFIX": str(HOME / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=;ucrtbase=n,b",
        "WINEPATH": ";".join(windows_path(PYTHON / name) for name in ("", "Library/bin")),
        "PYTHONPATH": ";".join(map(windows_path, (ROOT, SITE))),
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
    wanted = (ROOT / "pyproject.toml").read_bytes() + repr((EXTRAS, PACKAGES)).encode()
    stamp = HOME / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {HOME} ...", flush=True)
    if not (PYTHON / "python.exe").exists():
        shutil.rmtree(PYTHON, ignore_errors=True)
        conda = ["micromamba", "create", "-y", "-q", "-p", PYTHON, "--platform", "win-64", "--override-channels"]
        subprocess.check_call([*conda, "-c", "conda-forge", f"python={PYTHON_VERSION}"])
    shutil.rmtree(SITE, ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", SITE, "--only-binary=:all:"]
    platform = ["--platform", "win_amd64", "--python-version", PYTHON_VERSION]
    subprocess.check_call([*pip, *platform, f"{ROOT}[{EXTRAS}]", *PACKAGES])
    shutil.rmtree(SITE / "dl4j_dataset")  # the checkout is what gets tested
    if wine("wineboot", "--init") or wine("winecfg", "-v", "win10"):
        sys.exit("Wine could not be set up")
    stamp.touch()


def add_missing_library() -> None:
    """Rust programs, such as Polars, ask for their random bytes under a name that Wine 8 lacks."""
    exports = HOME / "bcryptprimitives.def"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    subprocess.check_call([LINKER, "--dll", "--entry=0", "-o", PYTHON / "bcryptprimitives.dll", exports])


if __name__ == "__main__":
    if missing := [tool for tool in ("wine", "micromamba", LINKER) if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(missing)} first")
    set_up()
    add_missing_library()
    sys.exit(wine(str(PYTHON / "python.exe"), "-m", "pytest", "-m", "not java", *sys.argv[1:]))
