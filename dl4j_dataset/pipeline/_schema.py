"""Column names and types, in MindSpore's JSON form."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._dtypes import parse_type


class Schema:
    """Names and types for a GeneratorDataset. Shapes are kept, but not checked.

    The JSON form is `{"columns": [{"name": "x", "type": "float32", "shape": [2, -1]}, ...]}`. `"columns"` may also be
    an object keyed by name, in the order of the columns.
    """

    def __init__(self, schema_file: str | os.PathLike[str] | None = None) -> None:
        self.columns: list[dict[str, Any]] = []
        if schema_file is None:
            return
        if not isinstance(schema_file, (str, os.PathLike)) or not os.path.isfile(schema_file):
            raise ValueError(f"a schema must be a Schema or the path of a JSON file, and {schema_file!r} is neither")
        try:
            self.from_json(json.loads(Path(schema_file).read_bytes()))
        except (ValueError, RuntimeError) as error:
            raise RuntimeError(f"{os.fspath(schema_file)} is not a schema: {error}") from error

    def add_column(self, name: str, de_type: Any, shape: list[int] | None = None) -> None:
        """Add a column after the others. In `shape`, -1 is an extent that varies."""
        if not isinstance(name, str):
            raise checks.wrong_type("name", "a str", name)
        _conventions.names("the schema", [*(column["name"] for column in self.columns), name])
        column: dict[str, Any] = {"name": str(name), "type": parse_type("de_type", de_type), "rank": 1}
        if shape is not None:
            shape = _conventions.a_list("shape", shape, may_be_empty=True)
            column |= {"rank": len(shape), "shape": [checks.integer("each extent of shape", n, -1) for n in shape]}
        self.columns.append(column)

    def parse_columns(self, columns: list[dict[str, Any]] | dict[str, dict[str, Any]]) -> None:
        """Replace the columns by those of a JSON `"columns"` entry."""
        parsed = Schema()
        try:
            listed = (
                [{**entry, "name": name} for name, entry in columns.items()]
                if isinstance(columns, Mapping)
                else columns
            )
            for entry in listed:
                parsed.add_column(entry["name"], entry["type"], entry.get("shape"))
        except KeyError as error:
            raise RuntimeError(f"column {len(parsed.columns)} has no {error}") from None
        except (TypeError, ValueError) as error:
            raise RuntimeError(f"column {len(parsed.columns)}: {error}") from error
        self.columns = parsed.columns

    def from_json(self, json_obj: dict[str, Any]) -> None:
        """Replace the columns by those of a parsed JSON schema."""
        if not isinstance(json_obj, Mapping) or not json_obj.get("columns"):
            raise RuntimeError('a schema needs a "columns" entry with at least one column')
        self.parse_columns(json_obj["columns"])

    def to_json(self) -> str:
        """The JSON form, as text."""
        return json.dumps({"columns": self.columns}, indent=2)

    def __str__(self) -> str:
        return self.to_json()
