"""The project as strangers get it: built, and installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import dl4j_dataset as dl

ROOT = Path(__file__).parent.parent


def run(*words, cwd):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(source):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ".", cwd=source)
    return next((source / "dist").glob("*.whl"))


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "-m."],
    ):
        run("git", *words, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("packed", [wheel, git_url])
def test_a_plain_install_does_the_main_job(packed, tmp_path):
    source, home = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(ROOT / "dl4j_dataset", source / "dl4j_dataset", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    venv.create(home, with_pip=True, symlinks=os.name != "nt")
    tools = home / ("Scripts" if os.name == "nt" else "bin")
    run(tools / "python", "-m", "pip", "install", "--no-compile", packed(source), cwd=tmp_path)
    source.rename(tmp_path / "gone")

    options = ["--label", "species", "--batch-size", "32", "--shuffle", "--seed", "1"]
    run(tools / "dl4j-dataset", "convert", ROOT / "samples" / "flowers.csv", "out", *options, cwd=tmp_path)
    assert "No findings" in run(tools / "dl4j-dataset", "check", "out", cwd=tmp_path)
    assert len(dl.open(tmp_path / "out")) == 300
    (package,) = home.glob("**/site-packages/dl4j_dataset")
    assert (package / "py.typed").exists() and (package / "bridge" / "pom.xml").exists()


def test_importing_brings_in_numpy_and_nothing_else_heavy(tmp_path):
    program = (
        "import sys, numpy; before = {*sys.modules}; import dl4j_dataset; "
        "print(*{name.split('.')[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names - {'numpy'})"
    )
    assert run(sys.executable, "-c", program, cwd=tmp_path).split() == ["dl4j_dataset"]


@pytest.mark.java
def test_the_demo_installs_the_project_and_trains_a_real_network(tmp_path, monkeypatch):
    monkeypatch.setenv("DL4J_DATASET_VENV", str(tmp_path / "venv"))
    output = run(sys.executable, ROOT / "scripts" / "demo.py", tmp_path / "customers", cwd=tmp_path)
    assert float(output.partition("Test accuracy: ")[2].split()[0]) > 0.8
    assert output.splitlines()[-1].startswith("Prediction: left = yes, with probability ")
