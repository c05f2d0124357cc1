"""Takes the batches of one split through the rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from dl4j_dataset._check import folders, foreign, shapes, steps, storage, values
from dl4j_dataset._check.batch import CheckedBatch, Setting, blank
from dl4j_dataset._check.classes import ClassCounts
from dl4j_dataset._check.findings import Fault, Faults, Report
from dl4j_dataset._check.history import History
from dl4j_dataset._check.leaks import Leaks
from dl4j_dataset._check.model import Network, follow
from dl4j_dataset._check.pieces import Pieces, blanks_of, pieces_in_file, pieces_in_memory
from dl4j_dataset._check.scaling import Scales
from dl4j_dataset._codec.kinds import SIGNATURE_BYTES, Kind, kind_of
from dl4j_dataset._codec.read_record import scan_record
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array, type_of
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.lengths import Padding
from dl4j_dataset._containers.streams import each_batch
from dl4j_dataset._io.stored import StoredFile, opened
from dl4j_dataset.errors import FormatError

_MOST_REMEMBERED = 1024


class SplitCheck:
    """`training` is given if this is a test split. `leaks` is shared with it."""

    def __init__(
        self, setting: Setting, network: Network | None, leaks: Leaks | None, training: SplitCheck | None
    ) -> None:
        self.report = Report()
        self.network = network
        self._setting, self._leaks = setting, leaks
        self._history = History()
        self._classes = ClassCounts()
        self._padding = Padding()
        self._scales = Scales(network.normalizer) if network and network.normalizer else None
        self._training_classes = training._classes if training else None
        self._training = training._history if training else None
        self._verdicts: dict[Any, tuple[CheckedBatch, list[Fault]]] = {}  # most files of a folder have the same shapes

    def check_datasets(self, datasets: Container | Iterable[Container]) -> None:
        index = -1
        for index, dataset in enumerate(each_batch(datasets)):
            title, record = None if isinstance(datasets, Container) else f"batch {index}", dataset._record
            for name, array in record.named():
                element = type_of(array.dtype)
                if element and (refusal := self._setting.release.refusal(element, array.shape, (1,))):
                    self.report.add(title, [Fault("wrong-release", name, f"{refusal}.")])
            blanks = record.map(lambda array: blank(array.shape, array.dtype))
            self._check_batch(title, blanks, pieces_in_memory(record))
        if index < 0:
            self.report.add(None, [Fault("no-batches", None, "There are no DataSets.")])
        self.end(None)

    def check_files(self, place: str, files: list[StoredFile]) -> None:
        in_folder = not files or bool(files[0].name)
        batches = folders.batches_among(place, files, self.report) if in_folder else files
        if not batches:
            self.report.add(place, [Fault("no-batches", None, "The folder holds no batches.")])
        kinds = [self._check_file(place, file) for file in batches]
        if Kind.DATASET in kinds:
            folders.check_numbering(place, batches, self.report)
        for file, kind in zip(batches, kinds, strict=True):
            if kind in (Kind.ARRAY, Kind.NORMALIZER) or (kind is Kind.MULTI and Kind.DATASET in kinds):
                problem = f"It holds a {kind.value}, not a DataSet."
                fix = None if in_folder else foreign.NAME_THE_DATA
                self.report.add(folders.shown(place, file), [Fault("ends-epoch", None, problem, fix=fix)])
        self.end(place)

    def check_sequence(self, title: str, blanks: Record[Array], record: Record[Array]) -> None:
        """One example that Java has yet to pad and mask, so the rules about padding do not apply."""
        whole = self._check_shapes(title, blanks) if self.network else CheckedBatch(blanks, self._setting)
        self.report.add(title, self._history.begin(title, whole, None, self._training))
        self._check_piece(title, CheckedBatch(record, whole.setting, whole), 0, values.RULES)

    def count_classes(self, width: int, counts: Mapping[int, int]) -> None:
        """Those of one sequence, whose values leave them out."""
        self._classes.add_counts("labels", width, (), counts, 1)

    def _check_shapes(self, title: str | None, blanks: Record[Array]) -> CheckedBatch:
        key = blanks.multi, *map(len, blanks.groups), *((name, part.shape, part.dtype) for name, part in blanks.named())
        if key not in self._verdicts:
            setting, faults = follow(self.network, blanks, self._setting) if self.network else (self._setting, [])
            batch = CheckedBatch(replace(blanks, label_names=None, metadata=None), setting)
            if len(self._verdicts) >= _MOST_REMEMBERED:
                self._verdicts.clear()
            self._verdicts[key] = batch, faults + [fault for rule in shapes.RULES for fault in rule(batch)]
        batch, faults = self._verdicts[key]
        self.report.add(title, faults)
        return batch

    def _check_file(self, place: str, file: StoredFile) -> Kind | None:
        title, start, kind = folders.shown(place, file), b"", None
        try:
            with opened(file) as source:
                reader = source.reader()
                start = reader.peek(SIGNATURE_BYTES)
                kind = kind_of(reader)
                if kind in (Kind.DATASET, Kind.MULTI):
                    headers = scan_record(reader, multi=kind is Kind.MULTI)
                    for rule in storage.RULES:
                        self.report.add(title, rule(headers, self._setting.release))
                    self.report.add(title, storage.trailing_bytes(file.size - reader.offset))
                    blanks = blanks_of(headers)
                    self._check_batch(title, blanks, pieces_in_file(source, headers, blanks))
                return kind
        except FormatError as error:
            problem = error.problem[:1].upper() + error.problem[1:] if error.place else error.problem
            code = "ends-epoch" if kind is None and start.startswith(b"\0") else "unreadable-file"
            fault = Fault(code, None, f"{problem}.")
            self.report.add(title, [fault if kind else foreign.explained(fault, start, file, title, place)])
            return None

    def _check_batch(self, title: str | None, blanks: Record[Array], pieces: Pieces) -> None:
        whole = self._check_shapes(title, blanks)
        self.report.add(title, self._history.begin(title, whole, blanks.label_names, self._training))
        for start, record in pieces:
            piece = CheckedBatch(record, whole.setting, whole)
            self._check_piece(title, piece, start, (*values.RULES, *steps.RULES))
            steps.count_padding(piece, self._padding, starts_batch=start == 0)

    def _check_piece(
        self, title: str | None, piece: CheckedBatch, start: int, rules: Iterable[Callable[[CheckedBatch], Faults]]
    ) -> None:
        for rule in rules:
            self.report.add(title, rule(piece), start)
        self._classes.add(piece)
        if self._scales:
            self._scales.add(piece)
        if self._training is None:
            self._history.add(piece)
        if self._leaks and self._training is None:
            self._leaks.remember(piece)
        elif self._leaks:
            self.report.add(title, self._leaks.faults(piece), start)

    def end(self, place: str | None) -> None:
        self.report.add(place, self._history.end())
        if self._training is None:
            self.report.add(place, steps.much_padding(self._padding))
        self.report.add(place, self._classes.faults(self._training_classes))
        if self._scales:
            self.report.add(place, self._scales.faults())
