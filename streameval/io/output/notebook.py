"""A monitor as HTML tables, for notebooks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from html import escape

from streameval.io.output.lines import number_text
from streameval.results import Agreement, Cluster, Quality

_CLUSTERS_SHOWN = 10
_MEMBERS_SHOWN = 8


def monitor_html(
    title: str, quality: Quality, agreement: Agreement | None, clusters: list[Cluster]
) -> str:
    """Return a table of the measures, and one of the largest clusters."""
    measures = asdict(quality) | (asdict(agreement) if agreement else {})
    columns = ("id", "size", "density", "conductance")
    rows = [
        [*(number_text(getattr(cluster, name)) for name in columns), _some_members(cluster)]
        for cluster in clusters[:_CLUSTERS_SHOWN]
    ]
    hidden = len(clusters) - len(rows)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(title.strip("<>"))}</p>'
        + _table(measures, [map(number_text, measures.values())])
        + (_table([*columns, "members"], rows) if rows else "")
        + (f"<p>and {hidden:,} smaller clusters</p>" if hidden else "")
        + "</div>"
    )


def _some_members(cluster: Cluster) -> str:
    names = sorted(map(str, cluster.members))
    return ", ".join(names[:_MEMBERS_SHOWN]) + (", ..." if names[_MEMBERS_SHOWN:] else "")


def _table(heading: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{row('th', heading)}{''.join(row('td', cells) for cells in rows)}</table>"
