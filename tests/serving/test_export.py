"""`java export`, from the checkout and from a wheel."""

import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import real_dl4j
from dl4j_dataset._cli import main
from tests.serving.jvm import RELEASES

ROOT = Path(__file__).parents[2]
SOURCE = (real_dl4j.SOURCES / "dl4jdataset" / "Recipe.java").read_text("ascii")


def export(*words, status=0):
    done = CliRunner().invoke(main, ["java", "export", *words], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def test_only_the_package_differs_from_the_source(here):
    assert "pass --package" in export("plain")
    export("src/com/example", "--package", "com.example")
    assert Path("plain/Recipe.java").read_text() == SOURCE.replace("package dl4jdataset;\n", "")
    assert Path("src/com/example/Recipe.java").read_text() == SOURCE.replace("e dl4jdataset;", "e com.example;")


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
    export(".", "--package", "com.example")
    jars = [jar for jar in real_dl4j.classpath(release) if Path(jar).parts[-5:-3] == ("org", "nd4j")]
    options = ["--release", "8", "-Xlint:all,-options", "-Werror", "-proc:none", "-encoding", "ascii", "-d", "."]
    quick = [f"-J{option}" for option in real_dl4j.QUICK_START]
    done = subprocess.run(["javac", *quick, *options, "-cp", os.pathsep.join(jars), "Recipe.java"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
