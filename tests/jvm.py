"""Starts the programs of java/ that answer requests, line by line."""

import os
import subprocess

import real_dl4j


def start(program, release, log, options=(), cwd=None):
    """What the program prints as errors goes to the file `log`."""
    with log.open("w") as errors:
        return subprocess.Popen(
            real_dl4j.command(program, release, [*real_dl4j.QUICK_START, *options]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=cwd,
            env={**os.environ, "OMP_NUM_THREADS": "1"},
            encoding="utf-8",
            errors="replace",
        )
