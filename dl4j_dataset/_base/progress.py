"""The progress bar, shown only on a terminal."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_showing = threading.Lock()  # an outer job's bar hides those of its steps


@contextmanager
def progress_bar(title: str, total: float | None = None, *, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """A function to call with the amount done so far."""
    if not (shown and sys.stderr and sys.stderr.isatty() and _showing.acquire(blocking=False)):
        yield lambda done: None
        return
    try:
        from rich import progress
        from rich.console import Console

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(text_format_no_percentage="{task.completed:,.0f}"),
            progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn(),
        )
        with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=total)
            yield lambda done: bar.update(task, completed=done)
    finally:
        _showing.release()
