"""Every finding is proved on the real DL4J, and listed in the manual."""

import re
from pathlib import Path

import pytest

from dl4j_dataset._check.table import RULES
from real_dl4j import LATEST
from tests.check.proofs import FLAT, PROOFS, Trial


def test_every_rule_has_a_proof():
    assert sorted(PROOFS) == sorted(RULES)


@pytest.mark.java
@pytest.mark.parametrize(
    ("code", "release", "proof"),
    [
        pytest.param(code, release, proof, id=f"{code}-{name}-{release}")
        for code, proofs in PROOFS.items()
        for name, release, proof in proofs
    ],
)
@pytest.mark.trains
def test_proof(code, release, proof, dl4j_of):
    trial = Trial(dl4j_of(release), code)
    proof(trial)
    assert trial.claims == {"faulty", "mended"}


@pytest.mark.java
@pytest.mark.trains
def test_a_jvm_that_an_earlier_trial_killed_is_replaced(dl4j_of):
    jvm = dl4j_of(LATEST)
    jvm._process.kill()
    assert jvm.fit("dense", FLAT).trained


def test_the_manual_lists_every_finding_as_the_table_has_it():
    page = (Path(__file__).parents[2] / "docs" / "check.md").read_text("utf-8")
    rows = re.findall(r"^\| `([a-z0-9-]+)` \| (error|warning|either) \| .+? \| (.+?) \|$", page, re.MULTILINE)
    assert rows == [(code, rule.severity or "either", rule.effect) for code, rule in RULES.items()]
