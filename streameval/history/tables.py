"""The rows of one key's tables. `schemas` gives the columns their order and their types.

A long run has millions of rows, so those are gathered in arrays, and no column is copied.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Hashable, Iterator
from itertools import islice, repeat
from typing import Any

import numpy as np
import pandas as pd

from streameval._base.times import shown_time
from streameval.batch import Array
from streameval.history.clustered_graph import id_column
from streameval.history.reader import FolderReader
from streameval.history.schemas import CHANGE_KIND, DATE, NUMBER, SCHEMAS
from streameval.history.timeline import NUMBERS, Outline, Seating, Timeline, moves_in, places_among
from streameval.results import CHANGE_KINDS, CLUSTER_FIGURES


def measures(reader: FolderReader, key: Hashable) -> pd.DataFrame:
    """Return a row for each report."""
    outline = reader.reports.outline(key)
    numbers = dict.fromkeys(NUMBERS, np.nan) | outline.numbers()
    rules = pd.Series(outline.rules, dtype=object)
    return _timed(outline, {"report": np.arange(len(rules)), **numbers, "rule": rules})


def clusters(reader: FolderReader, key: Hashable) -> pd.DataFrame:
    """Return a row for each cluster at each report. Without its graph, only sizes are known."""
    outline = reader.reports.outline(key)
    announced, passed = _announced_sizes(reader, key), 0
    blank = {name: np.zeros(0, np.int64) for name in ("report", "cluster", *CLUSTER_FIGURES)}
    parts = [blank]
    for report, moment in zip(range(len(outline.times)), reader.graphs(key), strict=False):
        if moment:
            part = moment.cluster_columns()
        else:
            sizes, passed = next(islice(announced, report - passed, None)), report + 1
            part = dict.fromkeys(CLUSTER_FIGURES, np.full(len(sizes), np.nan))
            part |= {"cluster": np.fromiter(sizes, np.int64)}
            part |= {"size": np.fromiter(sizes.values(), np.int64)}
        parts.append(part | {"report": np.full(len(part["size"]), report)})
    columns = {name: np.concatenate([part[name] for part in parts]) for name in blank}
    return _timed(outline, columns | {"cluster": _optional(columns["cluster"])})


def membership(reader: FolderReader, key: Hashable) -> pd.DataFrame:
    """Return a row for each stay of a vertex in a cluster."""
    seating = reader.reports.caught_up(key, Seating(reader.folder))
    times, names, stays = times_of(seating), list(seating.names), _stays(seating)
    del seating  # to make room for the table
    columns = {"vertex": _picked(id_column(names), stays.pop("vertex"))}
    columns["cluster"] = stays.pop("cluster").astype(np.int64)
    columns |= _span(times, stays.pop("start"), stays.pop("end"))
    return pd.DataFrame(columns, copy=False)


def lifetimes(reader: FolderReader, key: Hashable) -> pd.DataFrame:
    """Return a row for each id."""
    timeline = _timeline(reader, key)
    lives: list[dict[str, Any]] = []
    living: dict[int, dict[str, Any]] = {}
    beginning, ending = {}, {}
    for report, lasting_id, size in _triples(timeline.sizes):
        if lasting_id not in living:
            life = {"cluster": lasting_id, "start": report, "end": -1, "max_size": 0}
            lives.append(life | {"began": None, "ended": None, "origins": (), "heirs": ()})
            living[lasting_id] = beginning[report, lasting_id] = lives[-1]
        living[lasting_id]["max_size"] = max(living[lasting_id]["max_size"], size)
        if not size:
            ending[report, lasting_id] = living.pop(lasting_id)
            ending[report, lasting_id]["end"] = report
    for report, kind, before, after, _ in timeline.changes:
        for moments, own, others, how, kin in (
            (beginning, after, before, "began", "origins"),
            (ending, before, after, "ended", "heirs"),
        ):
            for life in filter(None, (moments.get((report, one)) for one in own)):
                life[how], life[kin] = life[how] or kind, tuple(sorted({*life[kin], *others}))
    names = ["cluster", "start", "end", "began", "ended", "origins", "heirs", "max_size"]
    table = pd.DataFrame(lives, columns=names)
    span = _span(times_of(timeline), *(table[name].to_numpy(np.int64) for name in ("start", "end")))
    return table.assign(**span)


def changes(reader: FolderReader, key: Hashable) -> pd.DataFrame:
    """Return a row for each change."""
    timeline = _timeline(reader, key)
    table = pd.DataFrame(timeline.changes, columns=["report", "kind", "before", "after", "moved"])
    return _timed(timeline, table)


def moves(reader: FolderReader, key: Hashable) -> pd.DataFrame:
    """Return a row for each vertex whose cluster id a report has changed."""
    outline = Outline()
    names: dict[Hashable, int] = {}
    by_move = {name: array("i") for name in ("vertex", "before", "after")}
    by_change = {name: array("i") for name in ("report", "kind", "moves")}

    def take(report: dict[str, Any]) -> None:
        vertices, befores, afters = moves_in(report["changes"])
        by_move["vertex"].fromlist(places_among(names, vertices, reader.folder))
        by_move["before"].fromlist(befores)
        by_move["after"].fromlist(afters)
        for change in report["changes"]:
            by_change["report"].append(len(outline.times))
            by_change["kind"].append(CHANGE_KINDS.index(change["kind"]))
            by_change["moves"].append(len(change["moves"]))
        outline.add(report)

    reader.reports.go_through(reader.reports.starts.get(key, ())[:], take)
    reports, kinds, counts = map(np.asarray, by_change.values())
    columns = {
        "vertex": _picked(id_column(list(names)), by_move.pop("vertex")),
        "kind": pd.Categorical.from_codes(kinds, dtype=CHANGE_KIND.dtype).repeat(counts),
        "before": _optional(by_move.pop("before")),
        "after": _optional(by_move.pop("after")),
        "report": reports.astype(np.int64).repeat(counts),
    }
    return _timed(outline, columns)


def violations(reader: FolderReader, key: Hashable) -> pd.DataFrame:
    """Return a row for each violation at each report."""
    outline, rows = Outline(), []

    def take(report: dict[str, Any]) -> None:
        index = len(outline.times)
        for one in report.get("violations", ()):
            vertices = reader.folder.id_from(one["vertices"])
            rows.append((index, one["constraint"], one["cluster"], vertices, one["found"]))
        outline.add(report)

    reader.reports.go_through(reader.reports.starts.get(key, ())[:], take)
    names = ["report", "constraint", "cluster", "vertices", "found"]
    return _timed(outline, pd.DataFrame(rows, columns=names, dtype=object))


def alerts(reader: FolderReader, key: Hashable) -> pd.DataFrame:
    """Return a row for each alert."""
    outline = reader.reports.outline(key)
    rows = [
        {
            **alert,
            "report": report,
            "members": reader.folder.id_from(alert.get("members")),
            "clusters": reader.folder.id_from(alert.get("clusters")),
            "items": _items_of(alert, reader),
        }
        for report, alert in outline.alerts
    ]
    names = [name for name in SCHEMAS["alerts"] if name != "time"]
    return _timed(outline, pd.DataFrame(rows, columns=names))


def turning_points(reader: FolderReader, key: Hashable) -> pd.DataFrame:
    """Return a row for each report that begins an unusual episode."""
    outline, id_from = reader.reports.outline(key), reader.folder.id_from
    rows = [
        (report, point["surprise"], tuple(point["clusters"]), id_from(point["members"]))
        for report, point in outline.turning_points
    ]
    table = pd.DataFrame(rows, columns=["report", "surprise", "clusters", "members"])
    return _timed(outline, table)


def evidence(reader: FolderReader, start: int, lasting_id: int) -> pd.DataFrame:
    """Return the rows behind a cluster's ties at one report."""
    rows = reader.evidence(start, lasting_id)
    dated = isinstance(next(reader.reports.headings(start)).time, str)
    times = [None if time == -np.inf else shown_time(time, dated=dated) for time, _, _ in rows]
    return pd.DataFrame(
        {
            "time": pd.Series(times, dtype=(DATE if dated else NUMBER).dtype),
            "vertex": id_column([source for _, source, _ in rows]),
            "item": id_column([item for _, _, item in rows]),
        }
    )


TABLES: dict[str, Callable[[FolderReader, Hashable], pd.DataFrame]] = {
    table.__name__: table
    for table in (
        measures,
        clusters,
        membership,
        lifetimes,
        changes,
        moves,
        alerts,
        violations,
        turning_points,
    )
}


def times_of(outline: Outline) -> Any:
    """Return the times of the reports, as dates if they are."""
    if any(isinstance(time, str) for time in outline.times):
        return pd.array(pd.to_datetime(outline.times, utc=True, format="ISO8601"))
    return pd.Series(outline.times, dtype=float).array


def _items_of(alert: dict[str, Any], reader: FolderReader) -> tuple[dict[str, Any], ...] | None:
    if "items" not in alert:
        return None
    return tuple({**one, "item": reader.folder.id_from(one["item"])} for one in alert["items"])


def _timeline(reader: FolderReader, key: Hashable) -> Timeline:
    """Return a timeline that the reader does not keep, since it may be as large as a table."""
    return reader.reports.caught_up(key, Timeline(reader.folder))


def _announced_sizes(reader: FolderReader, key: Hashable) -> Iterator[dict[int, int]]:
    """Yield the size of each id at each report, as one changing object."""
    timeline = _timeline(reader, key)
    sizes: dict[int, int] = {}
    done = 0
    for report, lasting_id, size in _triples(timeline.sizes):
        yield from repeat(sizes, report - done)
        done = report
        sizes[lasting_id] = size
        if not size:
            del sizes[lasting_id]
    yield from repeat(sizes)


def _stays(seating: Seating) -> dict[str, Array]:
    """Return the columns of the stays as numbers, with -1 for no end."""
    reports, vertices, ids = np.asarray(seating.moves).reshape(-1, 3).T
    # A stay ends with its vertex's next move. Going backwards, that is the last one seen.
    ends, next_move = array("i"), [-1] * len(seating.names)
    for report, vertex in zip(reports[::-1].data, vertices[::-1].data, strict=True):
        ends.append(next_move[vertex])
        next_move[vertex] = report
    every = {"vertex": vertices, "cluster": ids, "start": reports, "end": np.asarray(ends)[::-1]}
    is_stay = ids >= 0
    return {name: column[is_stay] for name, column in every.items()}


def _picked(values: Any, places: Any) -> Any:
    """Return a column that has, for each of some places, the value there."""
    return pd.Series(values).array.take(np.asarray(places))


def _timed(outline: Outline, columns: Any) -> pd.DataFrame:
    reports = np.asarray(columns["report"], np.int64)
    timed = {"report": reports, "time": times_of(outline).take(reports)}
    return pd.DataFrame(dict(columns) | timed, copy=False)


def _span(times: Any, starts: Array, ends: Array) -> dict[str, Any]:
    starts, ends = starts.astype(np.int64), ends.astype(np.int64)
    return {
        "start": times.take(starts),
        "end": times.take(ends, allow_fill=True),
        "start_report": starts,
        "end_report": _optional(ends),
    }


def _optional(numbers: Any) -> Any:
    numbers = np.asarray(numbers, np.int64)
    return pd.arrays.IntegerArray(numbers, numbers < 0)


def _triples(flat: Any) -> Any:
    return zip(flat[::3], flat[1::3], flat[2::3], strict=True)
