"""The state behind `config`."""

from __future__ import annotations

import multiprocessing
import os
import sys
from dataclasses import dataclass

NO_SEED = 5489


@dataclass
class Settings:
    seed: int = NO_SEED
    times_seeded: int = 0
    start_method: str | None = None
    workers: int = 1
    prefetch_size: int = 16
    shares_memory: bool = True
    numa: bool = False
    sampler_edits: int = 0  # samplers are the one thing in a pipeline that changes, so this dates cached sizes

    def may_fork(self) -> bool:
        # multiprocessing forbids its daemons, PyTorch's workers among them, to start children through it.
        if not hasattr(os, "fork") or _holds_jvm() or multiprocessing.current_process().daemon:
            return False
        usual = "fork" if sys.platform == "linux" else "spawn"
        return (self.start_method or multiprocessing.get_start_method(allow_none=True) or usual) == "fork"


def _holds_jvm() -> bool:
    """A forked copy of a JVM has none of its threads, and hangs or crashes when they are needed."""
    jpype = sys.modules.get("jpype")
    return "jnius" in sys.modules or (jpype is not None and bool(jpype.isJVMStarted()))


settings = Settings()
