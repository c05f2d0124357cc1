"""`dl4j-dataset inspect`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from dl4j_dataset._base.options import declared
from dl4j_dataset._base.wording import counted, listed, shortened, spelled_out
from dl4j_dataset._cli.common import json_option
from dl4j_dataset._cli.flags import with_flags
from dl4j_dataset._codec.releases import span_of
from dl4j_dataset._sources.text_options import TextOptions

if TYPE_CHECKING:
    from rich.table import Table

    from dl4j_dataset._containers.layout import Layout

_MOST_CLASSES = 20
_MOST_CHANNELS = 20
_MOST_COLUMNS = 200
_MOST_STEPS = 60


@with_flags(("layout", "force", "rows", *declared(TextOptions)))
@click.command()
@click.argument("path")
@click.option(
    "--values/--headers",
    default=None,
    help="Read all the data for ranges, classes and lengths (the default up to 256 MiB), or only the headers.",
)
@click.option(
    "--masks",
    type=click.IntRange(0),
    default=5,
    show_default=True,
    metavar="N",
    help="Show the first N examples' masks.",
)
@click.option(
    "--plot", "picture", metavar="FILE", help="Draw classes, masks, examples or windows to a .png, .svg or .pdf."
)
@json_option
def command(
    path: str,
    values: bool | None,
    masks: int,
    picture: str | None,
    layout: Layout | None,
    as_json: bool,
    force: bool,
    **text_options: Any,
) -> None:
    """Show what a table, DL4J data, a recipe, a normalizer or a model holds.

    \b
    Examples:
      dl4j-dataset inspect data.csv
      dl4j-dataset inspect train --plot train.png
    """
    from dl4j_dataset._inspect import inspect
    from dl4j_dataset._inspect.picture import draw, draw_table

    if picture and os.path.exists(picture) and not force:
        raise FileExistsError(f"{picture} exists. To replace it, pass --force")
    layout = layout or "NCW"
    facts = inspect(path, values=values, layout=layout, **text_options)
    if picture and facts["kind"] not in ("DataSet", "MultiDataSet", "splits", "table"):
        raise click.ClickException(f"{spelled_out(path)} holds a {facts['kind']}, and --plot draws only examples")
    if picture and facts["kind"] == "table":
        draw_table(path, facts, picture, overwrite=force)
    elif picture:
        draw(path, picture, layout, overwrite=force)
    if as_json:
        click.echo(json.dumps(facts, indent=2))
        return
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, width=None if os.isatty(1) else 200)
    for item in _report(facts):
        if isinstance(item, str):
            console.print(spelled_out(item), soft_wrap=True)
        else:
            console.print(item)
    if masks and facts.get("values_read") and any("steps" in array for array in facts["arrays"].values()):
        part = next(iter(facts["parts"].values()))["path"] if "parts" in facts else None
        for line in _mask_lines(part or path, masks, layout, f" of {spelled_out(part)}" if part else ""):
            click.echo(line)


def _report(facts: dict[str, Any]) -> Iterator[str | Table]:
    """Each text is one line."""
    counts = [counted(facts[key], key[:-1]) for key in ("examples", "rows", "files", "bytes") if key in facts]
    yield f"{facts['path']}: {facts['kind']}, {', '.join(counts)}"
    if facts["kind"] == "model":
        yield from _model(facts)
    elif facts["kind"] == "normalizer":
        yield from _normalizer(facts, "")
    elif facts["kind"] == "table":
        yield from _columns(facts)
    elif facts["kind"] == "recipe":
        yield from _recipe(facts)
    elif facts["kind"] == "splits":
        yield from _splits(facts["splits"])
    else:
        yield from _data(facts)
    if facts.get("other_files"):
        yield from ("", f"Not part of a split, and not read: {listed(facts['other_files'])}")


def _columns(facts: dict[str, Any]) -> Iterator[str | Table]:
    rows = [
        {
            "#": str(column["position"]),
            "column": shortened(column["name"]),
            "kind": column["kind"] + (", in lists" if column["lists"] else ""),
            "missing": f"{column['missing_share']:.1%}" if column["missing"] else "0",
            "distinct": f"{'over ' if column['has_more'] else ''}{column['distinct']:,}",
            "such as": ", ".join(shortened(text, 20) for text in column["examples"]),
            "counted as missing": listed(column["words"]),
        }
        for column in facts["columns"][:_MOST_COLUMNS]
    ]
    yield from (f"Note: {note}" for note in facts["notes"])
    yield from ("", _table(rows))
    if len(facts["columns"]) > _MOST_COLUMNS:
        yield f"... and {len(facts['columns']) - _MOST_COLUMNS:,} more columns, which --json lists"
    if facts["series"]:
        yield from ("", *_series(facts["series"]))
    guess = "" if facts["label"] is None else f", if column {facts['label']!r} is the one to predict"
    if facts["problem"]:
        yield from ("", f"It cannot be converted as it is: {facts['problem']}")
    else:
        yield from ("", f"To {'forecast' if facts['forecast'] else 'convert'} it{guess}:", f"  {facts['command']}")


def _series(series: dict[str, Any]) -> Iterator[str]:
    from dl4j_dataset._prepare.clock import Step

    shortest, longest = series["lengths"]["min"], series["lengths"]["max"]
    rows = counted(longest, "step") if shortest == longest else f"{shortest:,} to {longest:,} steps"
    named = "" if series["id"] is None else f", named by column {series['id']!r}"
    yield f"Series: {series['count']:,} of {rows}{named}"
    if series["time"] is None:
        return
    disorder = "" if series["in_order"] else ", not in order"
    yield f"Span: {series['first']} to {series['last']}, by column {series['time']!r}{disorder}"
    if series["step"] is None:
        yield "Step: none is regular. For a forecast, merge the rows into steps with --every"
        return
    yield f"Step: {Step.parse(series['step'])}"
    gaps = f"{series['gaps']:,}, which lack {counted(series['missing_steps'], 'step')}" if series["gaps"] else "none"
    repeats = f"; {counted(series['repeated_times'], 'row')} with a repeated time" if series["repeated_times"] else ""
    yield f"Gaps: {gaps}{repeats}"


def _recipe(facts: dict[str, Any]) -> Iterator[str | Table]:
    yield "It is fitted." if facts["fitted"] else "It is a specification, which convert fits."
    for side in ("inputs", "outputs"):
        for index, columns in enumerate(facts[side]):
            title = f"{side[:-1]} {index}"
            rows = [
                {
                    title: str(one["column"]),
                    "channels": str(one["channels"] or "?"),
                    "encoder": shortened(one["encoder"], 150),
                }
                for one in columns[:_MOST_COLUMNS]
            ]
            yield from ("", _table(rows))
            if len(columns) > _MOST_COLUMNS:
                yield f"... and {len(columns) - _MOST_COLUMNS:,} more columns, which --json lists"
    settings = {**facts["settings"], **({"normalizer": facts["normalizer"]} if facts["normalizer"] else {})}
    if settings:
        yield from ("", ", ".join(f"{name}: {value}" for name, value in settings.items()))


def _data(facts: dict[str, Any]) -> Iterator[str | Table]:
    yield f"Read by DL4J {span_of(facts['releases'])}" if facts["releases"] else "Read by no DL4J from 0.4.0 on"
    if facts.get("labels_are_features"):
        yield "The labels are the features."
    if "parts" in facts:
        yield from ("", _table([_part_row(name, part, facts) for name, part in facts["parts"].items()]))
    yield from ("", _table([_array_row(name, array, facts["files"]) for name, array in facts["arrays"].items()]))
    if (padding := facts.get("padding")) and padding["share"]:
        yield from ("", _padding(padding["share"], padding["by_length"]))
    with_classes = [name for name, array in facts["arrays"].items() if "classes" in array]
    for name in with_classes:
        yield from _classes(name, facts)
    if not with_classes and (names := facts.get("label_names")):
        yield from ("", f"Label names: {', '.join(names[:_MOST_CLASSES] + ['...'] * (len(names) > _MOST_CLASSES))}")
    if facts.get("normalizer"):
        yield from ("", *_normalizer(facts, "Normalizer: "))
    if facts.get("recipe"):
        yield from ("", f"Recipe: {facts['recipe']}")
    if facts.get("metadata"):
        yield from ("", "It has metadata.")
    if facts.get("parts_agree") is False:
        yield from ("", "Only the headers were read, because the parts disagree. Run `dl4j-dataset check`.")
    elif not facts["values_read"]:
        yield from ("", "Only the headers were read. For ranges, classes and lengths, pass --values.")


def _padding(share: float, by_length: float | None) -> str:
    fix = "" if by_length is None else f" Batched with --by-length, about {by_length:.0%} would be."
    return f"{share:.0%} of the steps are padding.{fix}"


def _part_row(name: str, part: dict[str, Any], whole: dict[str, Any]) -> dict[str, str]:
    share = f"{part['examples'] / whole['examples']:.1%}" if whole["examples"] else ""
    return {"part": name, "examples": f"{part['examples']:,}", "share": share, "files": f"{part['files']:,}"}


def _classes(name: str, facts: dict[str, Any]) -> Iterator[str | Table]:
    entries = facts["arrays"][name]["classes"]
    total = sum(entry["count"] for entry in entries)
    in_parts = {
        title: {entry["id"]: entry["count"] for entry in part["arrays"].get(name, {}).get("classes", ())}
        for title, part in facts.get("parts", {}).items()
    }
    rows = [
        {
            "class": str(entry["id"]),
            "name": entry["name"] or "",
            name: f"{entry['count']:,}",
            "share": f"{entry['count'] / total:.1%}",
            **{title: f"{counts.get(entry['id'], 0):,}" for title, counts in in_parts.items()},
        }
        for entry in entries[:_MOST_CLASSES]
    ]
    yield from ("", _table(rows))
    if len(entries) > _MOST_CLASSES:
        yield f"... and {len(entries) - _MOST_CLASSES:,} more classes, which --json lists"


def _splits(splits: dict[str, Any]) -> Iterator[str | Table]:
    roles = dict.fromkeys(role for split in splits.values() for role in split["parts"])
    rows = [
        {
            "split": name or ".",
            **{role: f"{split['parts'][role]['examples']:,}" if role in split["parts"] else "" for role in roles},
            "normalizer": split["normalizer"] or "",
            "recipe": split["recipe"] or "",
        }
        for name, split in splits.items()
    ]
    yield from ("", _table(rows), "")
    yield "The numbers count examples. For arrays and classes, inspect one split, or pass --json."


def _model(facts: dict[str, Any]) -> Iterator[str | Table]:
    layers = facts["layers"]
    truncated = ", with truncated BPTT" if facts["truncated_bptt"] else ""
    yield f"{facts['network']} of {facts['data_type']}{truncated}: {listed(layer['kind'] for layer in layers)}"
    inputs = [
        {
            "input": end["name"],
            "takes": _shape(end),
            "ids": f"0 to {end['vocabulary'] - 1:,}" if end["vocabulary"] else "",
        }
        for end in facts["inputs"]
    ]
    outputs = [
        {
            "output": end["name"],
            "gives": _shape(end),
            "activation": end["activation"] or "",
            "loss": end["loss"] or "none",
        }
        for end in facts["outputs"]
    ]
    yield from ("", _table(inputs), "", _table(outputs), "")
    yield from _normalizer(facts, "Normalizer: ") if facts["normalizer"] else ["Normalizer: none"]
    yield from ("", "Recipe: recipe.json", *_recipe(facts["recipe"])) if facts["recipe"] else ["Recipe: none"]


def _shape(end: dict[str, Any]) -> str:
    return f"[{', '.join(map(str, end['shape']))}]" if end["shape"] else "not known"


def _normalizer(facts: dict[str, Any], title: str) -> Iterator[str | Table]:
    yield title + facts["normalizer"]
    for name, found in facts["statistics"].items():
        keys = ("mean", "std") if found["scaling"] == "standardize" else ("min", "max")
        channels = len(found[keys[0]])
        goal = f"{found['low']:g} to {found['high']:g}" if "low" in found else ""
        rows = [
            {
                name: "all channels" if found["scaling"] == "image" else f"channel {channel}",
                **{key: "not finite" if found[key][channel] is None else f"{found[key][channel]:.6g}" for key in keys},
                "becomes": goal,
            }
            for channel in range(min(channels, _MOST_CHANNELS))
        ]
        yield from ("", _table(rows))
        if channels > _MOST_CHANNELS:
            yield f"... and {channels - _MOST_CHANNELS:,} more channels, which --json lists"


def _array_row(name: str, array: dict[str, Any], files: int) -> dict[str, str]:
    shape = ", ".join(map(_between, array["smallest_shape"], array["shape"]))
    types = "bfloat16" if array["types"] == ["BFLOAT16"] else ", ".join(array["dtypes"])
    notes = [f"{array[key]:,} {word}" for key, word in (("nan", "NaN"), ("infinite", "infinite")) if array.get(key)]
    notes += [f"in {array['files']:,} of {files:,} files"] if array.get("files", files) != files else []
    steps = array.get("steps")
    return {
        "array": name,
        "type": types,
        "shape" if files == 1 else "shape in a file": f"[{shape}]",
        "values": "" if array.get("min") is None else f"{array['min']:.6g} to {array['max']:.6g}",
        "real steps": f"{_between(steps['min'], steps['max'])}, mean {steps['mean']:.1f}" if steps else "",
        "note": ", ".join(notes),
    }


def _between(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}..{high}"


def _table(rows: list[dict[str, str]]) -> Table:
    from rich.table import Column, Table

    titles = [title for title in (rows[0] if rows else ()) if any(row[title] for row in rows)]
    table = Table(*(Column(title, overflow="fold") for title in titles), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(spelled_out(row[title]) for title in titles))
    return table


def _mask_lines(path: str, count: int, layout: Layout, where: str) -> Iterator[str]:
    from dl4j_dataset._inspect.picture import sequence_masks
    from dl4j_dataset._store import lazy

    rows: dict[str, dict[int, Any]] = {}
    data = lazy.open(path, layout=layout)
    for index in range(min(count, len(data))):  # one by one, because the files need not be fit to merge
        for name, mask in sequence_masks(data[index]._record, layout).items():
            rows.setdefault(name, {})[index] = mask[0]
    for name, shown in rows.items():
        per_mark = -(-max(map(len, shown.values())) // _MOST_STEPS) or 1
        scale = f", {per_mark} steps to a mark, + partly" if per_mark > 1 else ""
        yield f"\n{name}{where} (# real, . masked{scale})"
        for index, row in shown.items():
            groups = (row[start : start + per_mark] for start in range(0, len(row), per_mark))
            yield f"{index:>5}  " + "".join("#" if group.all() else "+" if group.any() else "." for group in groups)
