"""Messages between a parent and a worker: arrays through shared memory, the rest through a pipe.

The memory has no name in any file system, so it goes when its last user does, however that one ends. On Linux it does
not count against /dev/shm either.
"""

from __future__ import annotations

import io
import mmap
import os
import pickle
import secrets
import sys
import tempfile
import weakref
from typing import Any

import numpy as np

_SMALL = 512  # bytes; an array below this is cheaper to pickle
_HEADER = 8
_IN_USE = b"in use.."
GREETING = b"dl4j-dataset worker\n"

_pipes: weakref.WeakSet[io.FileIO] = weakref.WeakSet()


def _close_inherited_pipes() -> None:
    """Each side learns of the other's death by the end of a pipe, which a stray copy would keep open."""
    for file in list(_pipes):
        file.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_inherited_pipes)


class Pipe:
    """One end of a pipe that carries whole messages."""

    def __init__(self, descriptor: int, mode: str) -> None:
        self.file = io.FileIO(descriptor, mode)
        _pipes.add(self.file)

    def send(self, message: bytes) -> None:
        rest = memoryview(len(message).to_bytes(_HEADER, "big") + message)
        while rest:
            rest = rest[self.file.write(rest) :]

    def receive(self) -> bytearray:
        """Raises EOFError once the other end is closed."""
        return self._read(int.from_bytes(self._read(_HEADER), "big"))

    def _read(self, count: int) -> bytearray:
        data = bytearray(count)
        rest = memoryview(data)
        while rest:
            arrived = self.file.readinto(rest)
            if not arrived:
                raise EOFError
            rest = rest[arrived:]
        return data


class Slots:
    """Places in shared memory. A task and then its result lie in one; what does not fit travels in the message.

    A slot takes memory only for what it is given to hold, up to `size`. These have no room at all.
    """

    descriptor: int | None = None  # that a spawned worker must inherit

    def __init__(self, count: int, size: int = 0) -> None:
        self.count, self.size = count, size

    @staticmethod
    def create(count: int, size: int) -> Slots:
        if not size:
            return Slots(count)
        if sys.platform == "win32":
            return NamedSlots(count, size, f"dl4j-dataset-{secrets.token_hex(16)}")
        descriptor = None
        try:
            descriptor = _nameless_file()
            os.ftruncate(descriptor, count * size)
            return FileSlots(count, size, descriptor)
        except OSError:
            if descriptor is not None:
                os.close(descriptor)
            return Slots(count)

    def pack(self, ticket: int, content: object) -> bytes:
        buffers: list[pickle.PickleBuffer] = []
        used = 0

        def stays_in_message(buffer: pickle.PickleBuffer) -> bool:
            nonlocal used
            with buffer.raw() as data:
                if not _SMALL <= len(data) <= self.size - used:
                    return True
                used += len(data)
            buffers.append(buffer)
            return False

        body = pickle.dumps(content, 5, buffer_callback=stays_in_message)
        if not buffers:
            return pickle.dumps((None, [], body), 5)
        try:
            place = self._make_room(ticket % self.count, used)
        except OSError:
            return pickle.dumps((None, [], pickle.dumps(content, 5)), 5)
        memory, offset = self._find(place)
        lengths = []
        for buffer in buffers:
            with buffer.raw() as data:
                memory[offset : offset + len(data)] = data
                offset += len(data)
                lengths.append(len(data))
        return pickle.dumps((place, lengths, body), 5)

    def unpack(self, message: bytearray) -> Any:
        """Raises EOFError if the memory went with its sender."""
        place, lengths, body = pickle.loads(message)
        copies = []
        if lengths:
            memory, offset = self._find(place)
            for length in lengths:
                copies.append(np.frombuffer(memory, np.uint8, length, offset).copy())
                offset += length
        return pickle.loads(body, buffers=copies)

    def close(self) -> None:
        pass

    def _make_room(self, slot: int, length: int) -> Any:
        """A place for so many bytes, in a form that the other process can `_find`."""
        raise NotImplementedError

    def _find(self, place: Any) -> tuple[mmap.mmap, int]:
        """The memory, and the offset in it."""
        raise NotImplementedError


class FileSlots(Slots):
    """Equal parts of one file, whose pages are taken only when written to."""

    descriptor: int

    def __init__(self, count: int, size: int, descriptor: int) -> None:
        super().__init__(count, size)
        self.descriptor = descriptor
        self._memory = mmap.mmap(descriptor, count * size)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.count, self.size, self.descriptor)

    def close(self) -> None:
        del self._memory
        os.close(self.descriptor)

    def _make_room(self, slot: int, length: int) -> int:
        return slot * self.size

    def _find(self, place: int) -> tuple[mmap.mmap, int]:
        return self._memory, place


class NamedSlots(Slots):
    """Windows commits all of a mapping when it is made. So each slot has its own, which is replaced when outgrown."""

    def __init__(self, count: int, size: int, name: str) -> None:
        super().__init__(count, size)
        self._name = name
        self._mappings: dict[int, mmap.mmap] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.count, self.size, self._name)

    def close(self) -> None:
        self._mappings.clear()

    def _make_room(self, slot: int, length: int) -> tuple[int, int]:
        needed = len(_IN_USE) + length
        if slot not in self._mappings or len(self._mappings[slot]) < needed:
            self._map(slot, needed + needed // 2).write(_IN_USE)
        return slot, len(self._mappings[slot])

    def _find(self, place: tuple[int, int]) -> tuple[mmap.mmap, int]:
        slot, capacity = place
        memory = self._mappings.get(slot)
        if memory is None or len(memory) != capacity:
            memory = self._map(slot, capacity)
        if memory[: len(_IN_USE)] != _IN_USE:  # its maker has died, so opening it made a new one of zeros
            raise EOFError
        return memory, len(_IN_USE)

    def _map(self, slot: int, capacity: int) -> mmap.mmap:
        windows_only: dict[str, Any] = {"tagname": f"{self._name}-{slot}-{capacity}"}
        self._mappings[slot] = mmap.mmap(-1, capacity, **windows_only)
        return self._mappings[slot]


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("dl4j-dataset")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
