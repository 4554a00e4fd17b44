"""Short HTML tables for notebooks, in which users' text stays text."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from html import escape

_ROWS_SHOWN = 10
_NAMES_SHOWN = 8


def number_text(value: object) -> str:
    """Return a count or a measure as people read it."""
    if value is None:
        return "-"
    return f"{value:z.3f}" if isinstance(value, float) else f"{value:,}"


def some_names(vertices: Collection[Hashable]) -> str:
    """Return the first few of some vertices."""
    names = heapq.nsmallest(_NAMES_SHOWN, map(str, vertices))
    return ", ".join(names) + (", ..." if len(vertices) > len(names) else "")


def tables_html(title: str, *tables: Sequence[Mapping[str, object]]) -> str:
    """Return a title above the first rows of some tables."""
    parts = [f"<p>{escape(title)}</p>"]
    for rows in filter(None, tables):
        body = "".join(_row("td", row.values()) for row in rows[:_ROWS_SHOWN])
        parts.append(f"<table>{_row('th', rows[0])}{body}</table>")
        parts += [f"<p>and {len(rows) - _ROWS_SHOWN:,} more</p>"] * (len(rows) > _ROWS_SHOWN)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _row(tag: str, cells: Iterable[object]) -> str:
    texts = (cell if isinstance(cell, str) else number_text(cell) for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"
