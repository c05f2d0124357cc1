"""The project as strangers get it: built, and installed outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import dl4j_dataset as dl
from dl4j_dataset._extras import need

ROOT = Path(__file__).parent.parent
CUSTOMERS = ROOT / "samples" / "customers.csv"
TOOLS = "Scripts" if os.name == "nt" else "bin"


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


def installed(packed, tmp_path, *first):
    """The folder of a new environment's commands. What it was installed from is gone."""
    source, home = tmp_path / "source", tmp_path / "venv"
    for name in ("dl4j_dataset", "java/src"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    venv.create(home, symlinks=os.name != "nt")
    for requirement in (*first, packed(source)):
        install(tmp_path, requirement)
    source.rename(tmp_path / "gone")
    return home / TOOLS


def install(tmp_path, requirement):
    python = tmp_path / "venv" / TOOLS / Path(sys.executable).name
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement, cwd=tmp_path)


def do_the_main_job(tools, tmp_path):
    options = ["--label", "left", "--auto", "--batch-size", "32", "--shuffle", "--seed", "1"]
    run(tools / "dl4j-dataset", "convert", CUSTOMERS, "out", *options, cwd=tmp_path)
    assert "No findings" in run(tools / "dl4j-dataset", "check", "out", cwd=tmp_path)
    assert len(dl.open(tmp_path / "out")) == 597  # three rows have no label
    run(tools / "dl4j-dataset", "java", "export", "src", cwd=tmp_path)
    (exported,) = (tmp_path / "src").rglob("Recipe.java")
    assert "public final class Recipe" in exported.read_text("utf-8")
    (package,) = tmp_path.glob("venv/**/site-packages/dl4j_dataset")
    assert (package / "py.typed").exists() and (package / "bridge" / "pom.xml").exists()


@pytest.mark.slow
@pytest.mark.parametrize("packed", [wheel, git_url])
def test_a_plain_install_does_the_main_job(packed, tmp_path):
    do_the_main_job(installed(packed, tmp_path), tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info >= (3, 13), reason="NumPy 1 has no wheels for this Python")
def test_beside_numpy_1_the_error_says_which_pyarrow_to_install(tmp_path):
    tools = installed(wheel, tmp_path, "numpy<2")
    assert "No findings" in run(tools / "dl4j-dataset", "check", saved_file(tmp_path), cwd=tmp_path)
    for words in (["convert", CUSTOMERS, "out.bin"], ["inspect", CUSTOMERS]):
        done = subprocess.run([tools / "dl4j-dataset", *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 1 and "Traceback" not in done.stderr
        (advice,) = re.findall(r'to keep NumPy 1: pip install "(.*)"', done.stderr)
    install(tmp_path, advice)
    do_the_main_job(tools, tmp_path)


def saved_file(folder):
    dl.DataSet.from_classes([[0.0], [1.0]], ["a", "b"]).save(folder / "saved.bin")
    return folder / "saved.bin"


def test_a_library_that_was_built_for_another_numpy_is_named(tmp_path, monkeypatch):
    (tmp_path / "unfit.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=r"unfit cannot be loaded .* NumPy .* pip install --upgrade unfit"):
        need("unfit", "hdf5", "Reading")


def test_importing_brings_in_numpy_and_nothing_else_heavy(tmp_path):
    program = (
        "import sys, numpy; before = {*sys.modules}; import dl4j_dataset; "
        "print(*{name.split('.')[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names - {'numpy'})"
    )
    assert run(sys.executable, "-c", program, cwd=tmp_path).split() == ["dl4j_dataset"]


@pytest.mark.java
@pytest.mark.trains
def test_the_demo_installs_the_project_and_trains_a_real_network(tmp_path, monkeypatch):
    monkeypatch.setenv("DL4J_DATASET_VENV", str(tmp_path / "venv"))
    output = run(sys.executable, ROOT / "scripts" / "demo.py", tmp_path / "customers", cwd=tmp_path)
    assert float(output.partition("Test accuracy: ")[2].split()[0]) > 0.8
    assert output.splitlines()[-1].startswith("Prediction: left = yes, with probability ")
