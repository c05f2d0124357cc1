"""The library as a Maven module: its JUnit tests, and a user's project that depends on its jar."""

import http.client
import json
import os
import re
import shutil
import subprocess
import uuid
import zipfile
from pathlib import Path

import pytest

import real_dl4j
from tests.formats.converting import command
from tests.serving.test_export import ROOT, SOURCES, VERSION, export

MANUAL = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("serving.md", "job-table.md"))
USERS_POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>service</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  %s
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
    <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.6.1</version></plugin>
  </plugins></build>
</project>"""


def block(language, containing):
    (found,) = [text for text in re.findall(rf"^```{language}\n(.*?)^```$", MANUAL, re.M | re.S) if containing in text]
    return found


def test_the_manual_names_the_librarys_version():
    assert f"<version>{VERSION}</version>" in block("xml", "dl4jdataset")
    assert f"dl4jdataset:dl4j-dataset:{VERSION}" in block("kotlin", "mavenLocal")


@pytest.mark.java
@pytest.mark.trains
def test_the_junit_tests_pass():
    real_dl4j.maven(real_dl4j.LATEST, "test", project=real_dl4j.LIBRARY)


@pytest.fixture
def installed(here):
    """The folder of the jar in Maven's own repository, under a version that no real project depends on."""
    version = f"{VERSION}-test{uuid.uuid4().hex}"
    export("library", "--maven")
    pom = Path("library/pom.xml")
    pom.write_text(pom.read_text().replace(f"<version>{VERSION}<", f"<version>{version}<", 1))
    api = next(Path(jar) for jar in real_dl4j.classpath() if Path(jar).name.startswith("nd4j-api"))
    folder = api.parents[4] / "dl4jdataset" / "dl4j-dataset" / version
    try:
        real_dl4j.maven(real_dl4j.LATEST, "install", project=here / "library")
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.mark.java
@pytest.mark.trains
def test_a_users_project_builds_against_the_jar_and_its_service_answers_json(installed, here):
    with zipfile.ZipFile(installed / f"dl4j-dataset-{installed.name}-sources.jar") as jar:
        assert {f"dl4jdataset/{source.name}" for source in SOURCES} <= set(jar.namelist())
    with zipfile.ZipFile(installed / f"dl4j-dataset-{installed.name}.jar") as jar:
        assert jar.read("dl4jdataset/Recipe.class")[6:8] == bytes([0, 52])  # Java 8

    (sources := here / "service/src/main/java").mkdir(parents=True)
    dependencies = block("xml", "dl4jdataset").replace(f">{VERSION}<", f">{installed.name}<")
    Path("service/pom.xml").write_text(USERS_POM % dependencies)
    for name in ("Train", "Server"):
        (sources / f"{name}.java").write_text("import dl4jdataset.*;\n" + block("java", f"class {name} "), "utf-8")
    listing = ["dependency:build-classpath", f"-Dmdep.outputFile={here / 'jars.txt'}", "-DoutputEncoding=UTF-8"]
    real_dl4j.maven(real_dl4j.LATEST, "compile", *listing, project=here / "service")
    path = os.pathsep.join(["service/target/classes", Path("jars.txt").read_text("utf-8")])
    java, environment = ["java", *real_dl4j.QUICK_START, "-cp", path], {**os.environ, "OMP_NUM_THREADS": "1"}

    shutil.copytree(ROOT / "samples", "samples")
    for line in re.findall(r"convert (.*)", block("console", "--trace").replace("\\\n", " ")):
        command(line)
    subprocess.run([*java, "Train"], env=environment, check=True, capture_output=True)
    words = [*java, "Server", "customers.zip", "0"]
    with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().split()[-1])
            rows = json.loads(re.search(r"-d '(.*?)'", block("text", "curl"), re.S)[1])
            status, (answer,) = ask(port, json.dumps(rows))
            assert (status, answer["left"]["name"]) == (200, "yes") and answer["left"]["probability"] > 0.5
            status, problem = ask(port, json.dumps([*rows, rows[0] | {"calls": "many"}]))
            assert (status, problem["row"], problem["column"]) == (400, 1, "calls")
            assert [ask(port, body)[0] for body in ("[", "[]", "{}", "null", " " * 2_000)] == [400] * 5
            status, columns = ask(port, None)
            assert {column["name"] for column in columns} == set(rows[0])
        finally:
            server.kill()


def ask(port, body):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET" if body is None else "POST", "/", body)
        response = connection.getresponse()
        return response.status, json.load(response)
    finally:
        connection.close()
