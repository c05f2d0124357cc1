"""Sets up .venv for the other scripts, with nothing but Python."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = Path(os.environ.get("DL4J_DATASET_VENV", ROOT / ".venv")).resolve()
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")
# For pytest. tests/conftest.py makes the groups and their order. More workers would need too much memory.
PARALLEL = ("--numprocesses=logical", "--maxprocesses=4", "--dist=loadgroup", "--no-loadscope-reorder")


def prepare(*extras: str) -> None:
    """Install the project with these extras, unless that was done since pyproject.toml last changed."""
    requirement = f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)
    digest = hashlib.sha256(requirement.encode() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed-{digest[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {VENV} ...", flush=True)
    if not any(TOOLS.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "--quiet", "--editable", requirement)
    stamp.touch()


def keeping_bytecode() -> dict[str, str]:
    """The environment for tests and benchmarks, whose many Python processes must not each compile what they import."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def run(tool: str, *arguments: object) -> None:
    """Run a tool of the environment in the project's root, and exit if it fails."""
    if status := subprocess.call([TOOLS / tool, *map(str, arguments)], cwd=ROOT, env=keeping_bytecode()):
        sys.exit(status)
