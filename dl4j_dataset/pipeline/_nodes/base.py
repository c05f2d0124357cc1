"""What every step is, and what it is told when it is read."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from dl4j_dataset.pipeline._chunks import Chunk, Indices
from dl4j_dataset.pipeline._draws import Loan, Watches
from dl4j_dataset.pipeline._keys import Keys
from dl4j_dataset.pipeline._printing import MOST_ITEMS
from dl4j_dataset.pipeline._workers.job import Job, Workers
from dl4j_dataset.pipeline._workers.pool import Numbered, Pools, Work

ENDLESS = math.inf
BULK = 64  # rows to a chunk where the consumer has no say
_CACHED_BYTES = 128 << 10
_DEEPEST_PRINTED = 2  # levels of zip and concat
_MOST_AT_ONCE = 8  # a view of one row or batch keeps the others alive

# Each block is the indices to fetch, after the numbers that its rows go by. Those key the rows' random draws, and are
# None, for "the same", except below a sampler that may give an index twice.
Blocks: TypeAlias = Iterator[tuple[Indices | None, Indices]]


class Want(NamedTuple):
    """Exactly the rows from `start` to `stop`, in chunks of about `size`."""

    size: int
    start: int = 0
    stop: int | None = None

    def after(self, rows: int) -> Want:
        """What is still wanted once `rows` have gone by."""
        return Want(self.size, max(self.start - rows, 0), None if self.stop is None else max(self.stop - rows, 0))


@dataclass(frozen=True)
class Run:
    """One pass over a pipeline."""

    order: Keys  # for whatever decides which row comes where; a split pins these
    draws: Keys  # for users' code that changes values
    lap: int = 0  # epochs that this iterator has finished
    pools: Pools | None = None  # without them, all work is done by the caller
    loan: Loan = field(default_factory=Loan)
    watches: Watches = field(default_factory=Watches)
    start: int | None = None  # the position in the pass at which reading starts, where rows go by other numbers

    def repeated(self, turn: int) -> Run:
        return replace(self, order=self.order.repeated(turn), draws=self.draws.repeated(turn))

    def work(self, node: Node, job: Job, tasks: Numbered, workers: Workers, size: int, whole: bool = False) -> Numbered:
        work = Work(job, workers, self.pools, self.loan, self.draws.key(node), size, whole)
        if not (self.draws.seeded and job.code):
            yield from work.unseeded(tasks)
        elif first := next(tasks, None):
            position = int(first[0][0]) if self.start is None else self.start
            watch = self.watches.start(self.draws.steps[node], work.key, position)
            yield from work.seeded(itertools.chain([first], tasks), watch, position)


class Node:
    """A step. Every node streams `chunks`. An indexed one has a known length and can also `read` any rows."""

    shuffles = False
    shards = False
    depends_on_values = False  # which rows come out, or where, depends on what is in them
    batch_size: int | None = None
    is_implied = False  # made by the step after it, and not by a call of its own
    repeat_count: int | None = None

    def __init__(self, *children: Node) -> None:
        self.children = children

    @property
    def child(self) -> Node:
        return self.children[0]

    @property
    def indexed(self) -> bool:
        return False

    def names(self) -> list[str]:
        """The columns. RuntimeError if a step names one that is not there."""
        return self.child.names()

    def label_names(self, column: str) -> Sequence[str] | None:
        """Those of the DataSet or folders that the column came from, unless a step may have changed its meaning."""
        found = [child.label_names(column) for child in self.children if column in child.names()]
        return found[0] if found and found.count(found[0]) == len(found) else None

    def class_ids(self) -> dict[str, int]:
        """By name, for a source that has a folder for each class."""
        return {}

    def length(self, run: Run | None = None) -> float | None:
        """Rows in a pass, or ENDLESS, or None if only reading them tells. Given a run, users' samplers are asked."""
        return None

    def bytes_per_row(self) -> int | None:
        """Known where rows come from memory and meet no code of the user's, so reading a few too many does no harm."""
        return None

    def read(self, run: Run, blocks: Blocks, size: int) -> Numbered:
        """One chunk for each block of about `size` indices. Workers take blocks ahead of time."""
        raise NotImplementedError

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        """No chunk is empty."""
        return self.chunks_at(run, want, range(self.known_length()))

    def padded_chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        """For a consumer that pads each `want.size` rows with zeros: a node may do so itself, where that is cheaper."""
        return self.chunks(run, want)

    def chunks_at(self, run: Run, want: Want, order: Indices) -> Iterator[Chunk]:
        size, wanted = want.size, order[want.start : want.stop]
        if row_bytes := self.bytes_per_row():  # fewer trips through the steps
            size *= max(1, min(_CACHED_BYTES // (size * row_bytes), _MOST_AT_ONCE))
        blocks = ((None, wanted[i : i + size]) for i in range(0, len(wanted), size))
        for _, chunk in self.read(replace(run, start=want.start), blocks, size):
            yield chunk

    def known_length(self) -> int:
        length = self.length()
        assert length is not None, "only indexed nodes are asked"
        return int(length)

    def count(self, run: Run) -> int:
        """Rows in a pass, read through if need be."""
        length = self.length(run)
        if length == ENDLESS:
            raise RuntimeError("the dataset repeats for ever, so it has no size: ask before repeat(), or after take()")
        return sum(len(chunk[0]) for chunk in self.chunks(run, Want(BULK))) if length is None else int(length)

    def calls(self) -> list[str]:
        """The calls that made this step, as in `take(3)`."""
        return [f"{type(self).__name__.lower()}(...)"]

    def lines(self, depth: int = 0) -> list[str]:
        """The pipeline in print: a source, and then a call on each line. Other inputs are indented under theirs."""
        source, *steps = reversed([step for step in self.lineage() if not step.is_implied])
        lines = source.calls()
        for step in steps:
            lines += [f"  .{text}" for text in step.calls()]
            others = step.children[1:]
            printed = others[:MOST_ITEMS] if depth < _DEEPEST_PRINTED else ()
            lines += [f"      {line}" for other in printed for line in other.lines(depth + 1)]
            if len(printed) < len(others):
                lines.append(f"      ... {len(others) - len(printed):,} more")
        return lines

    def walk(self) -> dict[Node, int]:
        """Every node from the sources up to this one, each once, numbered."""
        numbers: dict[Node, int] = {}
        self._add_to(numbers)
        return numbers

    def _add_to(self, numbers: dict[Node, int]) -> None:
        # A nested function that called itself would be a reference cycle, and keep the source of a dropped pipeline.
        if self not in numbers:
            for child in self.children:
                child._add_to(numbers)
            numbers[self] = len(numbers)

    def lineage(self) -> Iterator[Node]:
        """This node, its first child, and so on down to a source."""
        yield self
        if self.children:
            yield from self.child.lineage()


class SourceNode(Node):
    """A node with no children. It remembers the next epoch, so all that is built on it moves on together."""

    def __init__(self, names: list[str]) -> None:
        super().__init__()
        self._names = names
        self.next_epoch = 0
        self.times_seeded = 0
        self.named_labels: dict[str, Sequence[str] | None] = {}
        self.made_by = ""

    def calls(self) -> list[str]:
        return [self.made_by]

    def label_names(self, column: str) -> Sequence[str] | None:
        return self.named_labels.get(column)

    def names(self) -> list[str]:
        return self._names


def places_of(step: str, wanted: Sequence[str], names: list[str]) -> list[int]:
    for name in wanted:
        if name not in names:
            raise RuntimeError(f"{step}: there is no column {name!r}; the columns are {names}")
    return [names.index(name) for name in wanted]


def distinct(step: str, names: list[str]) -> list[str]:
    for name in names:
        if names.count(name) > 1:
            raise RuntimeError(f"{step} would give two columns called {name!r}: rename one")
    return names
