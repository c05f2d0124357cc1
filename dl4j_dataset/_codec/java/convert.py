"""From the nodes of a stream to Python values that are finite: no cycles, and bounded in depth and size."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dl4j_dataset._base.frozen import FrozenList
from dl4j_dataset._codec.java import classes, grammar
from dl4j_dataset._codec.java.grammar import CUSTOM, PRIMITIVES, Description, Object
from dl4j_dataset._codec.java.values import Bytes, FromJava, List, Record, Text
from dl4j_dataset.errors import FormatError, warn


def list_entries(root: Any, stream_size: int, error: Callable[[str], FormatError]) -> list[Any]:
    value = _Converter(grammar.MAX_VALUES + grammar.MAX_VALUES_PER_BYTE * stream_size, error).value(root, 0)
    if isinstance(value, list):
        return value
    if not isinstance(value, Record) or classes.rule_for(root.description.lineage) is not Record:
        raise error("expected a Java list, found another kind of object. The file is damaged: copy or save it again")
    unknown = error(
        f"the entries of a {root.description.name!r} cannot be told apart, so the list is read as one entry. "
        "It is saved again unchanged. In Java, copy it into an ArrayList before saving"
    )
    warn(str(unknown))
    return [value]


class _Converter:
    """Converts each node once, but counts it each time it is used."""

    def __init__(self, max_values: int, error: Callable[[str], FormatError]) -> None:
        self._max_values = max_values
        self._error = error
        self._count = 0
        self._deepest = 0
        self._done: dict[Object, tuple[Any, int, int] | None] = {}  # value, count and height; None while in progress
        self._plans: dict[Description, tuple[list[str], Callable[[classes.Fields], Any]]] = {}

    def value(self, node: Any, depth: int) -> Any:
        if type(node) is Description:
            return _standing_for(node, Text(node.name))
        if type(node) is not Object:
            return node
        if node not in self._done:
            return self._first_use(node, depth)
        done = self._done[node]
        if done is None:
            return _standing_for(node, Text("<cycle>"))
        self._charge(done[1], depth + done[2])
        return done[0]

    def _first_use(self, node: Object, depth: int) -> Any:
        self._done[node] = None
        count, deepest, self._deepest = self._count, self._deepest, depth
        self._charge(len(node.values), depth)
        if node.tag == grammar.ENUM:
            value = Text(node.values)
        elif node.tag == grammar.ARRAY:
            value = self._array(node, depth + 1)
        else:
            value = self._instance(node, depth + 1)
        self._done[node] = (_standing_for(node, value), self._count - count, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return value

    def _array(self, node: Object, depth: int) -> Any:
        code = node.description.name[1:]
        if code not in PRIMITIVES:
            return List(self._values(node.values, depth))
        if code == "B":
            return Bytes(node.values)
        return List(chr(number) if code == "C" else number for (number,) in PRIMITIVES[code].iter_unpack(node.values))

    def _values(self, nodes: list[Any], depth: int) -> list[Any]:
        if set(map(type, nodes)) <= {str, bytes}:
            return nodes
        return [self.value(node, depth) for node in nodes]

    def _instance(self, node: Object, depth: int) -> Any:
        description, count = node.description, self._count
        if description not in self._plans:
            self._plans[description] = (_field_names(description), classes.rule_for(description.lineage))
        names, rule = self._plans[description]
        fields = {}
        for name, slot, stored in zip(names, description.slots, node.values, strict=True):
            if slot.code != CUSTOM:
                fields[name] = chr(stored) if slot.code == "C" else self.value(stored, depth)
            else:
                self._charge(len(stored), 0)
                fields[name] = FrozenList([*fields.get(name, ()), *self._values(stored, depth)])
        if classes.COPIES in description.lineage and isinstance(copies := fields.get("n"), int):
            self._charge(max(copies, 0) * (1 + self._count - count), 0)
        if rule is not Record:
            try:
                return rule(fields)
            except (LookupError, TypeError):
                pass
        return Record({name: value for name, value in fields.items() if name != CUSTOM or value})

    def _charge(self, count: int, depth: int) -> None:
        self._count += count
        if self._count > self._max_values:
            raise self._error(
                f"the Java list reuses its objects so often that it amounts to over {self._max_values:,} values, "
                "the limit for its size: use plainer metadata"
            )
        if depth > self._deepest:
            self._deepest = depth
            if depth > grammar.MAX_DEPTH:
                raise self._error(grammar.TOO_DEEP)


def _field_names(description: Description) -> list[str]:
    """A field hidden by one of a subclass is named with its class."""
    owners = {slot.name: slot.owner for slot in description.slots}
    return [
        name if code == CUSTOM or owners[name] == owner else f"{owner}.{name}"
        for owner, name, code in description.slots
    ]


def _standing_for(node: Object | Description, value: Any) -> Any:
    if isinstance(value, FromJava) and not hasattr(value, "_node"):
        value._node = node
    return value
