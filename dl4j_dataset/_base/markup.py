"""The HTML that notebooks show. Every piece of text is escaped here, so callers pass plain text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from dl4j_dataset._base.wording import counted, shortened

MOST_ROWS = 30
_LONGEST_CELL = 200


def card(title: str, parts: Iterable[str]) -> str:
    """The classes keep Jupyter from typesetting text between dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(title)}</b></p>{"".join(parts)}</div>'


def paragraph(text: str) -> str:
    return f"<p>{escape(shortened(text, _LONGEST_CELL))}</p>"


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = "".join(_row("td", row) for row in rows[:MOST_ROWS])
    rest = paragraph(f"... and {counted(len(rows) - MOST_ROWS, 'more row')}") if len(rows) > MOST_ROWS else ""
    return f'<table style="margin: 0 0 1em"><thead>{_row("th", header)}</thead><tbody>{lines}</tbody></table>{rest}'


def _row(tag: str, cells: Sequence[object]) -> str:
    style = "text-align: left; padding: 0.2em 1em 0.2em 0.4em; white-space: pre-wrap"
    texts = (escape(shortened(str(cell), _LONGEST_CELL)) for cell in cells)
    return "<tr>" + "".join(f'<{tag} style="{style}">{text}</{tag}>' for text in texts) + "</tr>"
