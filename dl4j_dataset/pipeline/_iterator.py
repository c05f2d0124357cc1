"""Epochs: how they are numbered, read, saved and resumed."""

from __future__ import annotations

import secrets
import weakref
from collections.abc import Callable, Generator, Mapping
from typing import Any, Generic, TypeVar

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline._chunks import Row, rows_of
from dl4j_dataset.pipeline._draws import Loan, Watches
from dl4j_dataset.pipeline._keys import Keys
from dl4j_dataset.pipeline._nodes.base import Node, Run, SourceNode, Want
from dl4j_dataset.pipeline._settings import NO_SEED, settings
from dl4j_dataset.pipeline._workers.pool import Pools

T = TypeVar("T")
_STATE = {"seed": int, "seeded": bool, "epoch": int, "finished_epochs": int, "rows": int, "batch_size": int}
_started: weakref.WeakValueDictionary[int, EpochIterator[Any]] = weakref.WeakValueDictionary()  # the newest last


def upcoming_keys(node: Node) -> Keys:
    """The keys of the epoch that a new iterator would read."""
    steps = node.walk()
    sources = [step for step in steps if isinstance(step, SourceNode)]
    # Shards keep the seed they were made with, so a new seed must not send them back to their first order.
    sharded = any(step.shards for step in steps)
    epoch = max(source.next_epoch * (sharded or source.times_seeded == settings.times_seeded) for source in sources)
    seeded = settings.seed != NO_SEED
    return Keys(settings.seed if seeded else secrets.randbits(48), seeded, epoch, steps)


def keys_under_way(node: Node) -> Keys | None:
    """The keys of the epoch that the newest loop over this node is in the middle of."""
    for reference in reversed(_started.valuerefs()):
        loop: EpochIterator[Any] | None = reference()
        if loop is not None and loop._rows is not None and node in loop._keys.steps:
            return loop._keys
    return None


def batch_size_of(node: Node) -> int:
    return next((step.batch_size for step in node.lineage() if step.batch_size is not None), 1)


class EpochIterator(Generic[T]):
    """Ends at the end of each epoch, and can then be looped over again. After a `break` it goes on mid-epoch."""

    def __init__(
        self,
        node: Node,
        present: Callable[[Row], T],
        num_epochs: int | None,
        *,
        on_epoch_end: Callable[[int], object] = lambda rows: None,
    ) -> None:
        """With `num_epochs` None there is one epoch, and then StopIteration for good, as `iter()` must have it."""
        node.names()  # names that are not there fail now
        self._node, self._present, self._on_epoch_end = node, present, on_epoch_end
        self._num_epochs = num_epochs
        self._keys = upcoming_keys(node)
        self._lap = self._delivered = 0
        self._is_spent = self._is_stopped = False
        self._rows: Generator[Row, None, None] | None = None
        self._pools, self._loan, self._watches = Pools(), Loan(lasting=self._keys.seeded), Watches()
        weakref.finalize(self, self._pools.close)
        self._claim_epoch()

    def __iter__(self) -> EpochIterator[T]:
        return self

    def __next__(self) -> T:
        rows = self._rows or self._start()
        try:
            item = self._present(next(rows))
        except StopIteration:
            self._end_epoch()
            raise
        except BaseException:
            self.close()
            raise
        finally:
            self._loan.end()
        self._delivered += 1
        return item

    def close(self) -> None:
        """Stop the workers now, rather than when the iterator is dropped. Reading on would start them again.

        The rows that were read ahead are freed, as they are by `stop` and by dropping the iterator.
        """
        rows, self._rows = self._rows, None
        self._pools.close()
        if rows is not None:
            rows.close()

    def get_col_names(self) -> list[str]:
        """The names of the columns, in order."""
        return list(self._node.names())

    def stop(self) -> None:
        """Stop the workers for good. Reading on is then an error."""
        self._is_stopped = True
        self.close()

    def state_dict(self) -> dict[str, Any]:
        """Where the iterator stands, as a few numbers that JSON can hold."""
        keys = self._keys
        values = keys.seed, keys.seeded, keys.epoch, self._lap, self._delivered, batch_size_of(self._node)
        return {**dict(zip(_STATE, values, strict=True)), "watches": self._watches.saved()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on at the row after the last one that an iterator of the same pipeline had given."""
        state = {name: checks.plain(state[name]) for name in state} if isinstance(state, Mapping) else {}
        for name, kind in _STATE.items():
            value = state.get(name)
            if not isinstance(value, kind) or (name != "batch_size" and state[name] < 0):
                raise ValueError(f"this is not what state_dict() gave: {name!r} is {value!r}")
        if state["batch_size"] != (size := batch_size_of(self._node)):
            raise ValueError(f"the state counts batches of {state['batch_size']}, but this pipeline's hold {size}")
        try:
            watches = Watches(state.get("watches", ()))  # the states of earlier releases have none
        except (TypeError, ValueError):
            raise ValueError(f"this is not what state_dict() gave: 'watches' is {state['watches']!r}") from None
        self.close()
        self._loan, self._watches = Loan(lasting=state["seeded"]), watches
        self._keys = Keys(state["seed"], state["seeded"], state["epoch"], self._keys.steps)
        self._lap, self._delivered, self._is_spent = state["finished_epochs"], state["rows"], False
        self._claim_epoch(rewind=True)

    def _start(self) -> Generator[Row, None, None]:
        if self._is_stopped:
            raise RuntimeError("this iterator was stopped: create a new one, or use close() to only pause the workers")
        if self._is_spent:
            if self._num_epochs is None:
                raise StopIteration
            raise RuntimeError(f"all {self._num_epochs} epoch(s) of this iterator were read: raise num_epochs")
        self._claim_epoch()
        self._watches = Watches(self._watches.saved())  # after close(), the passes are resumed
        run = Run(self._keys, self._keys, self._lap, self._pools, self._loan, self._watches)
        self._rows = rows_of(self._node.chunks(run, Want(1, self._delivered)))
        _started.pop(id(self), None)
        _started[id(self)] = self
        return self._rows

    def _end_epoch(self) -> None:
        if not self._lap:
            self._on_epoch_end(self._delivered)
        self._keys = Keys(self._keys.seed, self._keys.seeded, self._keys.epoch + 1, self._keys.steps)
        self._rows, self._delivered, self._lap = None, 0, self._lap + 1
        self._watches = Watches()
        self._is_spent = self._num_epochs != -1 and self._lap >= (self._num_epochs or 1)
        if self._is_spent:
            self.close()

    def _claim_epoch(self, rewind: bool = False) -> None:
        """Have the next new iterator start at the epoch after this one."""
        for step in self._keys.steps:
            if isinstance(step, SourceNode):
                is_current = not rewind and step.times_seeded == settings.times_seeded
                step.next_epoch = max(step.next_epoch * is_current, self._keys.epoch + 1)
                step.times_seeded = settings.times_seeded
