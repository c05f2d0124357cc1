"""A recipe as JSON. docs/recipes.md describes the file."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from dl4j_dataset._base import checks
from dl4j_dataset._base.frozen import FrozenDict
from dl4j_dataset._base.options import did_you_mean
from dl4j_dataset._base.wording import option, quoted
from dl4j_dataset._io import zips
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._io.reader import read_at_most
from dl4j_dataset._prepare.distribution import Distribution
from dl4j_dataset._prepare.normalizer import KINDS, ArrayScale, Normalizing
from dl4j_dataset._prepare.recipe import Recipe
from dl4j_dataset._prepare.slots import Encoders
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset._store.parts import RECIPE
from dl4j_dataset.encoders import Encoder
from dl4j_dataset.encoders._base import ENCODERS
from dl4j_dataset.errors import DataError, FormatError

VERSION = 1
MOST_BYTES = 256 << 20

_VERSION_KEY = "recipe_version"
_FITTED_WITH = "fitted_with"
_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_bytes(recipe: Recipe) -> bytes:
    """Each column has a line of its own."""

    def array(columns: Encoders, indent: str) -> str:
        return _listing([_compact(_encoder_fields(key, encoder)) for key, encoder in columns.items()], indent)

    def side(given: Any) -> str:
        if isinstance(given, tuple):
            return _listing([array(columns, "    ") for columns in given], "  ")
        return _compact(given) if isinstance(given, str) else array(given, "  ")

    entries = {_VERSION_KEY: str(VERSION), "features": side(recipe.features)}
    if recipe.labels is not None:
        entries["labels"] = side(recipe.labels)
    entries |= {name: _compact(value) for name, value in recipe._settings().items()}
    if recipe.normalizer:
        entries["normalizer"] = _compact(_normalizer_fields(recipe.normalizer))
    if recipe.source:
        entries["source"] = _compact(recipe.source.to_json())
    if recipe.notes:
        entries["notes"] = _listing(list(map(_compact, recipe.notes)), "  ")
    if profile := _profile_fields(recipe):
        entries["profile"] = _listing(list(map(_compact, profile)), "  ")
    text = "{\n" + ",\n".join(f'  "{name}": {value}' for name, value in entries.items()) + "\n}\n"
    return text.encode(errors="backslashreplace")  # half of a surrogate pair so gets JSON's own escape


def _listing(lines: list[str], indent: str) -> str:
    return "[\n" + ",\n".join(f"{indent}  {line}" for line in lines) + f"\n{indent}]"


def _encoder_fields(key: object, encoder: Encoder) -> dict[str, Any]:
    settings = encoder._settings()
    learnt = {name: settings.pop(name) for name in encoder._learnt if name in settings}
    if decisive := encoder._learnt_with():
        learnt[_FITTED_WITH] = {name: value for name, value in decisive.items() if value is not None}
    entry = {"column": key, "encoder": type(encoder).__name__, **settings}
    return {**entry, "learnt": learnt} if learnt else entry


def _profile_fields(recipe: Recipe) -> list[dict[str, Any]]:
    """Nothing is kept of a column that the recipe no longer has."""
    profile = recipe.profile or {}
    keys = dict.fromkeys(key for key, _ in recipe._encoders())
    return [{"column": key, **profile[key].to_json()} for key in keys if key in profile]


def _normalizer_fields(step: Normalizing) -> dict[str, Any]:
    found: dict[str, Any] = {"kind": step.kind, "labels_too": step.labels_too, "in_float64": step.in_float64}
    for name, scales in (("features", step.features), ("labels", step.labels)):
        found[name] = scales and [scale and scale._asdict() for scale in scales]
    found[_FITTED_WITH] = step.learnt_with()
    return {name: value for name, value in found.items() if value}


def read(path: str) -> Recipe:
    with open_binary(path) as stream:
        start = stream.read(1024)
        if start.startswith(zips.START):
            if (content := zips.start_of(RECIPE, stream, path, MOST_BYTES + 1)) is None:
                raise FormatError(
                    f"the zip holds no {RECIPE}, and none lies beside it. In Java, recipe.addToModel(zip) puts one in",
                    place=path,
                )
            return from_bytes(content, f"{path}, {RECIPE}")
        if b"{" not in start or b'"' not in start + stream.peek(1):  # type: ignore[attr-defined]
            raise FormatError(
                f"this is no recipe, and none lies beside it. Save one with {option('save_recipe')}", place=path
            )
        return from_bytes(read_at_most(stream, MOST_BYTES + 1, start), path)


def looks_like_one(path: str) -> bool:
    with open_binary(path) as stream:
        start = stream.read(1024).replace(b"\0", b"")  # the zeros are UTF-16's
    return f'"{_VERSION_KEY}"'.encode() in start and not start.startswith(zips.START)


def is_fitted_recipe(path: str) -> bool:
    """Whether a file is one that we wrote, and not a specification or anything else of the user's."""
    try:
        is_misnamed = path.lower().endswith(".json") and not looks_like_one(path)  # a zip must never be replaced
        return not is_misnamed and read(path).source is not None
    except (DataError, OSError):
        return False


def from_bytes(data: bytes, name: str) -> Recipe:
    if len(data) > MOST_BYTES:
        raise FormatError(f"a recipe has at most {MOST_BYTES >> 20} MB", place=name)
    try:
        document = json.loads(data, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}"
        raise FormatError(f"this is not JSON, or is cut short ({error.msg}). Correct it", place=place) from None
    except (ValueError, RecursionError) as error:
        raise FormatError(f"this is not a recipe's JSON ({error})", place=name) from None
    if not isinstance(document, dict) or _VERSION_KEY not in document:
        raise FormatError(f'this is not a recipe, which starts with "{_VERSION_KEY}": {VERSION}', place=name)
    with _reporting(name):
        version = checks.whole(_VERSION_KEY, document.pop(_VERSION_KEY), 1)
        if version != VERSION:
            raise DataError(
                f"the recipe is of version {version}, and this package reads {VERSION}. Upgrade dl4j-dataset"
            )
        document.pop("output", None)  # which data it was saved with: see recipe_places
        _known(document, [one.name for one in fields(Recipe)], needed=["features"])
        document |= {side: _side(side, document[side]) for side in ("features", "labels") if side in document}
        for part, parse in (("normalizer", _normalizer), ("source", _settled)):
            if document.get(part) is not None:
                with _reporting(part):
                    document[part] = parse(checks.mapping(part, document[part]))
        if document.get("profile") is not None:
            with _reporting("profile"):
                document["profile"] = FrozenDict(map(_distribution, checks.items("it", document["profile"])))
        checks.text("dtype", document.get("dtype", "") or "")
        recipe = Recipe(**document)
        _check_channels(recipe)
    return recipe


@contextmanager
def _reporting(place: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise FormatError(error.problem, place=f"{place}, {error.place}" if error.place else place) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("a key appears twice in one object")
    return found


def _known(given: Mapping[str, Any], names: list[str], needed: list[str]) -> None:
    for name in given:
        if name not in names:
            raise DataError(f"there is no setting {quoted(name)}{did_you_mean(name, names)}")
    for name in needed:
        if given.get(name) is None:
            raise DataError(f"{name!r} is missing")


def _side(name: str, given: Any) -> Any:
    if given is None or (name, given) == ("labels", "features"):
        return given
    entries = checks.items(name, given)
    if entries and all(isinstance(entry, list) for entry in entries):
        return [_array(f"{name}[{index}]", entry) for index, entry in enumerate(entries)]
    return _array(name, entries)


def _array(name: str, entries: Any) -> Encoders:
    columns: dict[Any, Encoder] = {}
    for index, entry in enumerate(entries):
        with _reporting(f"{name}[{index}]"):
            settings = checks.mapping("a column's entry", entry)
            key, kind = settings.pop("column", None), settings.pop("encoder", None)
            if not isinstance(key, (str, int)) or key in columns:
                raise checks.refuse("column", "a name or a position that no other entry has", key)
            checks.choice("encoder", kind, *ENCODERS)
            learnt = checks.mapping("learnt", settings.pop("learnt", {}))
            fitted_with = learnt.pop(_FITTED_WITH, None)
            learnt = {field: value for field, value in learnt.items() if settings.get(field) is None}
            defaults = {one.name: one.default for one in fields(ENCODERS[kind]) if one.init}
            _known(settings, list(defaults), [])
            _known(learnt, [field for field, default in defaults.items() if default is None], [])
            columns[key] = ENCODERS[kind](**(settings | learnt))
            columns[key]._set(_learnt=tuple(learnt))
            _check_unchanged(columns[key]._learnt_with(), fitted_with, f'delete the "learnt" of the column {key!r}')
    return columns


def _check_unchanged(settings: Mapping[str, Any], fitted_with: Any, unfit: str) -> None:
    """What fitting found is what gets applied, so an edit of these settings alone would have no effect."""
    if fitted_with is None:
        return
    earlier = checks.mapping(_FITTED_WITH, fitted_with)
    for name, value in settings.items():
        if value != earlier.get(name):
            raise DataError(
                f"{name} was changed after fitting, and what was learnt does not follow it. "
                f"Change it back, or {unfit} and fit it on the training data again"
            )


def _normalizer(given: dict[str, Any]) -> Normalizing:
    def scale(entry: Any) -> ArrayScale:
        _known(checks.mapping("each array's entry", entry), list(ArrayScale._fields), ["center", "spread"])
        center = checks.numbers("center", entry["center"], None)
        spread = checks.numbers("spread", entry["spread"], len(center))
        width, low = (
            checks.number(name, entry.get(name, ArrayScale._field_defaults[name])) for name in ("width", "low")
        )
        if not all(spread) or not width:
            raise DataError("spread and width cannot be 0")
        return ArrayScale(center, spread, width, low)

    def scales(name: str) -> tuple[ArrayScale | None, ...]:
        return tuple(None if entry is None else scale(entry) for entry in checks.items(name, given.get(name, ())))

    _known(given, ["kind", "labels_too", "features", "labels", "in_float64", _FITTED_WITH], ["kind"])
    checks.choice("kind", given["kind"], *KINDS, *(["saved"] if given.get("features") else []))
    labels_too, in_float64 = (checks.switch(name, given.get(name, False)) for name in ("labels_too", "in_float64"))
    step = Normalizing(given["kind"], labels_too, scales("features") or None, scales("labels"), in_float64)
    if settings := step.learnt_with():
        _check_unchanged(settings, given.get(_FITTED_WITH), 'leave it only its "kind"')
    return step


def _settled(given: dict[str, Any]) -> Conventions:
    _known(given, [one.name for one in fields(Conventions)], [])
    return Conventions.from_json(given)


def _distribution(entry: object) -> tuple[Key, Distribution]:
    given = checks.mapping("a column's entry", entry)
    key = given.pop("column", None)
    if not isinstance(key, (str, int)):
        raise checks.refuse("column", "a name or a position", key)
    _known(given, [one.name for one in fields(Distribution)], ["rows", "units"])
    return key, Distribution.from_json(given)


def _check_channels(recipe: Recipe) -> None:
    """After an edit of the columns, the normalizer's statistics would fall on other channels."""
    step = recipe.normalizer
    if step is None or step.features is None:
        return
    is_fitted = all(encoder._is_fitted for _, encoder in recipe._encoders())
    for scales, slots in ((step.features, recipe._inputs), (step.labels, recipe._outputs)):
        widths = [slot.width(recipe.layout) for slot in slots]
        fits = len(scales) in (0, len(widths)) and all(
            scale is None or len(scale.center) == width for scale, width in zip(scales, widths, strict=False)
        )
        if not (is_fitted and fits):
            raise DataError(
                'its statistics do not fit the columns. To fit it again, leave it only its "kind"', place="normalizer"
            )
