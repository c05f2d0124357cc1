"""Runs the examples of the README and of every page in docs/."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import api_reference
import real_dl4j

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SERVING = ROOT / "docs" / "serving.md"
BRIDGE = ROOT / "docs" / "bridge.md"  # which test_install.py runs from a wheel
FORECASTING = ROOT / "docs" / "forecasting.md"
TAGGING = ROOT / "docs" / "tagging.md"
JOBS = sorted((ROOT / "docs").glob("job-*.md"))
OWN_TESTS = (SERVING, BRIDGE, TAGGING, FORECASTING, *JOBS)
BLOCK = re.compile(r"(<!-- not run -->\n+)?^```(python|console|java)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FRAGMENT = """
import java.io.File;
import java.util.*;
import org.deeplearning4j.nn.conf.*;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.*;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.*;
import org.nd4j.linalg.learning.config.Adam;

public class Fragment {
    public static void main(String[] args) throws Exception {
        %s
    }
}
"""
# Commands run in the page's own process, since each would spend most of its time on imports. One may need its own JVM.
STATUS_OF = """
def _status_of(words):
    import subprocess, sys
    from dl4j_dataset._cli import main
    if words[0] == "java":
        return subprocess.call([sys.executable, "-m", "dl4j_dataset", *words])
    try:
        main(words, "dl4j-dataset")
    except SystemExit as end:
        return end.code
"""
NETWORK = """
int inputs = Recipe.load(new File("out")).featureNames().size();
MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder().seed(1)
        .updater(new Adam(0.05)).list(new OutputLayer.Builder().nIn(inputs).nOut(2).build()).build());
network.init();
"""


def needs_java(page):
    return page.read_text("utf-8").startswith("<!-- needs: java -->")


def java_steps(name, text):
    """Compiles a whole class, with any source that the page has exported, and runs it. Its output goes to NAME.out."""
    lint = ["-Xlint:all,-path,-classfile,-options", "-Werror", "-proc:none", "--release", "8"]
    javac = ["javac", *(f"-J{option}" for option in real_dl4j.QUICK_START), *lint, f"{name}.java"]
    java = ["java", *real_dl4j.QUICK_START, name]
    return [
        f"__import__('pathlib').Path('{name}.java').write_text({text!r}, 'utf-8')",
        f"__import__('subprocess').check_call({javac!r})",
        f"__import__('subprocess').check_call({java!r}, stdout=open('{name}.out', 'w'))",
    ]


def with_linked_programs(page):
    """The page's text, with each Java program of samples/ as a block in the place of its link."""

    def block(link):
        return f"\n```java\n{(page.parent / link[1]).read_text('utf-8')}```\n"

    return re.sub(r"\]\((\.\./samples/\w+\.java)\)", block, page.read_text("utf-8"))


def program_of(page):
    steps = []
    for not_run, language, text in BLOCK.findall(with_linked_programs(page)):
        if language == "python" and not not_run:
            steps.append(text)
        elif language == "java" and not not_run:
            for name in re.findall(r"^public class (\w+)", text, re.MULTILINE):
                steps += java_steps(name, text)
        elif not not_run:
            for line in re.findall(r"^\$ dl4j-dataset (.*)", text.replace("\\\n", " "), re.MULTILINE):
                words, status = shlex.split(line, comments=True), int("# exits with 1" in line)
                steps += [STATUS_OF, f"assert _status_of({words!r}) == {status}, {line!r}\n"]
    return "\n".join(steps)


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, id=page.name) for page in PAGES if program_of(page) and page not in OWN_TESTS],
)
def test_examples_run(page, tmp_path):
    run_page(page, tmp_path)


def run_and_compare(page, folder):
    """What each class of the page prints, which must be what the page shows, but for the figures."""

    def without_figures(text):
        return {re.sub(r"\d+([.,]\d+)?", "0", line) for line in text.splitlines()}

    run_page(page, folder)
    shown = re.findall(r"^public class (\w+)[^`]*```\n\n```text\n([^`]*)```$", page.read_text("utf-8"), re.MULTILINE)
    printed = {name: (folder / f"{name}.out").read_text() for name, _ in shown}
    assert shown
    for name, text in shown:
        assert without_figures(text) - {"..."} <= without_figures(printed[name])
    return printed


@pytest.mark.java
@pytest.mark.trains
@pytest.mark.parametrize("page", JOBS, ids=lambda page: page.name)
def test_a_job_leads_to_the_answer_that_its_page_shows(page, tmp_path):
    printed = "".join(run_and_compare(page, tmp_path).values())
    accuracies = [float(figure.replace(",", ".")) for figure in re.findall(r"accuracy (\S+)", printed)]
    assert min(accuracies, default=1) > 0.8
    if wrong := re.findall(r"line (\d+) is (\w+)", printed):
        lines = (ROOT / "samples" / "customers.csv").read_text("utf-8").splitlines()
        assert len(wrong) == round(120 * (1 - accuracies[0]))
        assert all(lines[int(line) - 1].rpartition(",")[2] == actual for line, actual in wrong)


@pytest.mark.java
@pytest.mark.trains
def test_the_character_model_continues_its_prompt_as_the_serving_page_says(tmp_path):
    run_page(SERVING, tmp_path)
    assert f"prompt to `{(tmp_path / 'Complete.out').read_text().strip()}`" in SERVING.read_text("utf-8")


@pytest.mark.java
@pytest.mark.trains
def test_the_tagging_page_answers_a_raw_sentence_and_a_raw_session(tmp_path):
    run_page(TAGGING, tmp_path)
    shown = re.findall(r"^public class (\w+).*?^```text\n.*?\n(.*?)\n```$", TAGGING.read_text("utf-8"), re.M | re.S)
    assert [name for name, _ in shown] == ["Tagger", "NextEvent"]
    for name, answer in shown:
        accuracy, printed = (tmp_path / f"{name}.out").read_text().splitlines()[-2:]
        assert float(accuracy.split()[1].replace(",", ".")) > 0.8 and printed == answer


@pytest.mark.java
@pytest.mark.trains
def test_the_forecasting_page_leads_from_a_table_of_stores_to_next_week_by_date(tmp_path):
    run_page(FORECASTING, tmp_path)
    error, *lines = (tmp_path / "Forecast.out").read_text().splitlines()
    assert int(re.search(r"(\d+)%", error)[1]) <= 10
    week = [f"2024-07-0{day}" for day in range(1, 8)]
    found = {(store, day): int(sales) for store, day, sales in map(str.split, lines)}
    assert list(found) == [(store, day) for store in ("harbour", "market", "station", "village") for day in week]
    assert 3000 < found["harbour", "2024-07-06"] < 5500 and 25 < found["village", "2024-07-01"] < 60


@pytest.mark.java
@pytest.mark.trains
def test_the_java_of_the_readme_answers_a_raw_row(tmp_path):
    assert run_fragment(PAGES[0], tmp_path, before=NETWORK) == "yes"


def run_fragment(page, tmp_path, before):
    """The last line that a page's Java prints, after its other examples have run."""
    run_page(page, tmp_path)
    (lines,) = [text for _, language, text in BLOCK.findall(page.read_text("utf-8")) if language == "java"]
    (tmp_path / "Fragment.java").write_text(FRAGMENT % (before + lines), "utf-8")
    path = ["-cp", os.pathsep.join([".", *real_dl4j.classpath()])]
    quick = [f"-J{option}" for option in real_dl4j.QUICK_START]
    subprocess.check_call(["javac", *quick, "-proc:none", *path, "Fragment.java"], cwd=tmp_path)
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    words = ["java", *real_dl4j.QUICK_START, *path, "Fragment"]
    return subprocess.check_output(words, cwd=tmp_path, env=environment, text=True).splitlines()[-1]


def test_the_flags_that_the_docs_name_exist():
    flags = {flag for _, command in api_reference.commands() for one in command.params for flag in one.opts}
    for page in (ROOT / "docs" / "datavec.md", PAGES[0]):
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]+", page.read_text("utf-8"))) - {"--quick"} <= flags


def run_page(page, tmp_path):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    (tmp_path / "page.py").write_text(program_of(page), "utf-8")
    environment = {**os.environ, "MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1"}
    if needs_java(page):
        environment["CLASSPATH"] = os.pathsep.join([".", *real_dl4j.classpath()])
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    def links(page):
        prose = re.sub(r"`[^`\n]+`", "", BLOCK.sub("", page.read_text("utf-8")))
        targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", prose)
        return {(page.parent / target).resolve() for target in targets}

    assert [(page.name, link) for page in PAGES for link in links(page) if not link.exists()] == []
    assert {page.resolve() for page in PAGES[1:]} <= links(PAGES[0])


def test_links_to_sections_lead_to_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page, *link) for page in PAGES for link in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text("utf-8"))
    ]
    lost = [(page.name, to, at) for page, to, at in links if at not in anchors(page.parent / to if to else page)]
    assert links and lost == []
