"""How the scripts and the bridge find Java and Maven on other platforms."""

import os
import shutil
import subprocess
import sys
import unittest

import pytest

import real_dl4j
from dl4j_dataset.bridge import _fetch

posix = pytest.mark.skipif(os.name == "nt", reason="it writes shell scripts")


def tools(folder, status, *names):
    for name in names:
        (folder / name).write_text(f"#!/bin/sh\nexit {status}\n")
        (folder / name).chmod(0o755)


@posix
@pytest.mark.parametrize("status", [0, 1])
def test_a_java_that_does_not_run_is_no_java(tmp_path, monkeypatch, status):
    tools(tmp_path, status, "java", "javac", "mvn")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert real_dl4j.is_available.__wrapped__() == (status == 0)


def test_windows_gets_mavens_batch_file(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name, path: str(tmp_path / name))  # as Python 3.12.0 takes a bare name
    monkeypatch.setattr(sys, "platform", "win32")
    assert _fetch.find_maven() == str(tmp_path / "mvn.cmd")


def test_apple_silicon_skips_the_releases_that_have_no_jars_for_it(monkeypatch):
    monkeypatch.setattr(real_dl4j.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(real_dl4j.platform, "machine", lambda: "arm64")
    for release in {*real_dl4j.DL4J_RELEASES, *real_dl4j.ND4J_ONLY_RELEASES} - {real_dl4j.LATEST}:
        with pytest.raises(unittest.SkipTest, match="Apple silicon"):
            real_dl4j.command("format.Judge", release)


def test_the_classpath_is_read_as_utf_8_in_any_locale(tmp_path, monkeypatch):
    shutil.copy(real_dl4j.PROJECT / "pom.xml", tmp_path)
    monkeypatch.setattr(real_dl4j, "PROJECT", tmp_path)
    listing = real_dl4j.listing_of(real_dl4j.LATEST, real_dl4j.platform_name())
    (jar := tmp_path / "größe.jar").touch()
    real_dl4j.keep_listing(listing, str(jar))
    program = (
        "import pathlib, sys, real_dl4j; real_dl4j.PROJECT = pathlib.Path(sys.argv[1]); "
        "print(ascii(real_dl4j.classpath()))"
    )
    strict = ["-X", "warn_default_encoding", "-W", "error::EncodingWarning"]
    words = [sys.executable, *strict, "-c", program, tmp_path]
    assert subprocess.check_output(words, cwd=os.path.dirname(real_dl4j.__file__), text=True).strip() == ascii(
        [str(jar)]
    )
