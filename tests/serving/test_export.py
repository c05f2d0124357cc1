"""`java export`, from the checkout and from a wheel."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import real_dl4j
from dl4j_dataset._cli import main
from tests.serving.jvm import RELEASES

ROOT = Path(__file__).parents[2]
SOURCES = sorted(real_dl4j.LIBRARY_SOURCES.rglob("*.java"))
VERSION = re.search(r'^version = "(.*)"', (ROOT / "pyproject.toml").read_text("utf-8"), re.MULTILINE)[1]


def export(*words, status=0):
    done = CliRunner().invoke(main, ["java", "export", *words], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def test_only_the_package_differs_from_the_source(here):
    assert "pass --package" in export("plain")
    export("src/com/example", "--package", "com.example")
    export("project", "--maven")
    packages = {
        "plain": "",
        "src/com/example": "package com.example;\n",
        "project/src/main/java/dl4jdataset": "package dl4jdataset;\n",
    }
    for folder, declaration in packages.items():
        assert sorted(os.listdir(folder)) == sorted(source.name for source in SOURCES)
        for source in SOURCES:
            header, _, text = Path(folder, source.name).read_text().partition("\n")
            assert header.startswith(f"// From dl4j-dataset {VERSION},")
            assert text == source.read_text().replace("package dl4jdataset;\n", declaration)


def test_no_source_imports_from_the_package_that_an_export_may_rename():
    importing = re.compile(r"^import (static )?dl4jdataset\b", re.MULTILINE)
    assert SOURCES and [source.name for source in SOURCES if importing.search(source.read_text())] == []


def test_files_of_an_earlier_export_go_and_the_users_own_stay(here):
    export(".")
    Path("Gone.java").write_text("// From dl4j-dataset 0.1.0\nclass Gone {}")
    Path("Train.java").write_text("class Train {}")
    assert "--force" in export(".", status=1)
    assert "Removed Gone.java" in export(".", "--force")
    assert Path("Train.java").exists() and not Path("Gone.java").exists()


def test_a_users_file_with_one_of_our_names_is_never_replaced(here):
    Path("pom.xml").write_text("<project/>")
    assert "a file of your own" in export(".", "--maven", "--force", status=1)
    assert os.listdir() == ["pom.xml"] and Path("pom.xml").read_text() == "<project/>"


def test_a_file_that_differs_is_replaced_only_by_force(here):
    export(".")
    assert "up to date" in export(".")
    Path("Recipe.java").write_text("class Recipe { /* of a cake */ }")
    assert "--force" in export(".", status=1) and "cake" in Path("Recipe.java").read_text()
    export(".", "--force")
    assert "cake" not in Path("Recipe.java").read_text()
    assert "is a file" in export("Recipe.java", status=2)


@pytest.mark.parametrize("name", ["", "a..b", "1a", "my-app", "com.int", "a; class B {}", "a\n"])
def test_what_is_no_package_never_becomes_source(here, name):
    assert "not the name of a Java package" in export("out", "--package", name, status=2)
    assert not os.listdir()


@pytest.mark.slow
@pytest.mark.java
@pytest.mark.parametrize("release", RELEASES)
def test_it_compiles_as_java_8_against_nd4j_alone_without_a_warning(here, release):
    export(".", "--release", release, *([] if release == real_dl4j.LATEST else ["--package", "com.example"]))
    assert not (release == "0.9.1" and Path("Batches.java").exists())
    jars = [jar for jar in real_dl4j.classpath(release) if Path(jar).parts[-5:-3] == ("org", "nd4j")]
    options = ["--release", "8", "-Xlint:all,-options", "-Werror", "-proc:none", "-encoding", "ascii", "-d", "."]
    quick = [f"-J{option}" for option in real_dl4j.QUICK_START]
    words = ["javac", *quick, *options, "-cp", os.pathsep.join(jars), *os.listdir()]
    done = subprocess.run(words, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
