"""The public `History` and `read_run`."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING, Any

from streameval._base.storage import write_atomically
from streameval._base.times import Time
from streameval._base.values import (
    checked_key,
    checked_path,
    count_setting,
    counted,
    shown,
    suggestion,
)
from streameval.errors import InputError, NotFoundError, Option, SettingError
from streameval.history.clustered_graph import ClusteredGraph, id_column
from streameval.history.folder import RunFolder
from streameval.history.reader import FolderReader

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

OVER_TIME = (
    "measures",
    "clusters",
    "membership",
    "lifetimes",
    "changes",
    "moves",
    "alerts",
    "violations",
    "turning_points",
)
EXPORTS = (*OVER_TIME, "vertices", "edges", "evidence", "graph")


class History:
    """Every past report of a run, as tables and graphs. `record` and `read_run` return one.

    It reads on if the run is still going. A table costs the reports of its keys, and a graph its
    own size. Wherever a time is asked for, `report=N` will do, counted from 0 for each key, and
    with neither it is the latest. With keys, each table has a column `key`, and `history[key]` is
    the history of one. A table has the same columns and types whatever its rows, or without any.

    >>> rows = [(1, 2, 1), (2, 3, 4), (3, 1, 9), (3, 4, 12)]
    >>> history = record(rows, columns="source,target,time", every=5)
    >>> history, history.communities(11)
    (<History of 3 reports>, [{1, 2, 3}])
    """

    def __init__(self, folder: RunFolder) -> None:
        self._reader = FolderReader(folder)
        self._key: Hashable = None

    def measures(self) -> pd.DataFrame:
        """Return a row for each report: `report`, `time`, and every number of the report.

        `rule` is the one that `Auto` had in force. What the run does not measure is missing.

        >>> record([(1, 2), (2, 3)], every_events=1).measures().nodes.tolist()
        [2, 3]
        """
        return self._table("measures")

    def clusters(self) -> pd.DataFrame:
        """Return a row for each cluster at each report, at the cost of each report's graph.

        The columns are `report`, `time`, `cluster`, `size`, `volume`, `density` and `conductance`.
        A pending cluster may have no id. For a report whose graph is not kept, the rows are the
        announced clusters, with their sizes alone.

        >>> record([(1, 2), (2, 3), (3, 1), (3, 4)], every_events=1).clusters().volume.tolist()
        [6.0, 8.0]
        """
        return self._table("clusters")

    def membership(self) -> pd.DataFrame:
        """Return a row for each stay of a vertex in a cluster, as the reports announced them.

        `start` and `end` are the times of the first reports with and without it, and
        `start_report` and `end_report` their numbers. A stay that lasts has no end.

        >>> stays = record([(1, 2), (2, 3), (3, 1), (3, 4)], every_events=1).membership()
        >>> stays.query("vertex == 4")[["cluster", "start_report"]].to_numpy().tolist()
        [[0, 3]]
        """
        return self._table("membership")

    def lifetimes(self) -> pd.DataFrame:
        """Return a row for each id, with `start` and `end` as in `membership`, and `max_size`.

        `began` and `ended` are kinds of change. `origins` has the ids that it came from, and
        `heirs` those that it went into.

        >>> record([(1, 2), (2, 3), (3, 1)]).lifetimes().began.tolist()
        ['born']
        """
        return self._table("lifetimes")

    def changes(self) -> pd.DataFrame:
        """Return a row for each change: its `kind`, and the ids `before` and `after`.

        `moved` counts who left a cluster that died, split or shrank, or else who joined.

        >>> record([(1, 2), (2, 3), (3, 1), (3, 4)], every_events=1).changes().kind.tolist()
        ['born', 'grew']
        """
        return self._table("changes")

    def moves(self) -> pd.DataFrame:
        """Return a row for each `vertex` whose cluster id a report has changed.

        `before` and `after` are the ids, which are missing for no cluster. `kind` is that of the
        change under which the report lists the move, as a category.

        >>> moves = record([(1, 2), (2, 3), (3, 1), (3, 4)], every_events=1).moves()
        >>> moves.query("vertex == 4")[["report", "after", "kind"]].to_numpy().tolist()
        [[3, 0, 'grew']]
        """
        return self._table("moves")

    def violations(self) -> pd.DataFrame:
        """Return a row for each violation at each report, with the fields of `Violation`.

        >>> monitor = Monitor(constraints=[constraints.Apart(1, 2)])
        >>> record([(1, 2), (2, 3), (3, 1)], monitor).violations().constraint.tolist()
        ['apart 1 2']
        """
        return self._table("violations")

    def alerts(self) -> pd.DataFrame:
        """Return a row for each alert, with the fields of `Alert`.

        >>> record([(1, 2), (2, 3), (3, 1)], Monitor(alerts="cluster born")).alerts().members[0]
        (1, 2, 3)
        """
        return self._table("alerts")

    def turning_points(self) -> pd.DataFrame:
        """Return a row for each unusual report, the most surprising first. It needs no alert.

        The columns are `report`, `time`, `surprise`, and the `clusters` and the `members` that did
        most to cause it. A change that lasts for several reports has one row, for the first.

        >>> record([(1, 2), (2, 3), (3, 1)]).turning_points().columns.tolist()
        ['report', 'time', 'surprise', 'clusters', 'members']
        """
        table = self._table("turning_points")
        return table.sort_values("surprise", ascending=False, kind="stable", ignore_index=True)

    def graph(self, time: Time | None = None, *, report: int | None = None) -> nx.Graph[Hashable]:
        """Return the exact graph at the last report at or before a time.

        Edges have a `weight`. Vertices have a `role`, and a `cluster` that is an id or None.

        >>> record([(1, 2), (2, 3), (3, 1)], every_events=1).graph(report=2).nodes[1]
        {'cluster': 0, 'role': 'core'}
        """
        return self._moment(time, report).graph()

    def communities(
        self, time: Time | None = None, *, report: int | None = None
    ) -> list[set[Hashable]]:
        """Return what `Monitor.communities` gave at the last report at or before a time.

        >>> record([(1, 2), (2, 3), (3, 1)], every_events=1).communities(report=0)
        [{1}, {2}]
        """
        return self._moment(time, report).communities()

    def vertices(self, time: Time | None = None, *, report: int | None = None) -> pd.DataFrame:
        """Return what `Monitor.vertices` gave at the last report at or before a time.

        With keys, it has each key that had a report by then.

        >>> record([(1, 2), (2, 3)]).vertices().degree.tolist()
        [1, 2, 1]
        """
        return _joined("vertices", self._at_a_moment(ClusteredGraph.vertices, time, report))

    def edges(self, time: Time | None = None, *, report: int | None = None) -> pd.DataFrame:
        """Return a row for each edge at the last report at or before a time.

        The columns are `source`, `target` and `weight`. An edge has no direction, so either end may
        be the source. With keys, it has each key that had a report by then.

        >>> record([(1, 2), (2, 3), (1, 2)]).edges().weight.tolist()
        [2.0, 1.0]
        """
        return _joined("edges", self._at_a_moment(ClusteredGraph.edges, time, report))

    def evidence(
        self, cluster: int, time: Time | None = None, *, report: int | None = None
    ) -> pd.DataFrame:
        """Return the rows behind a cluster's ties in a projected run: `time`, `vertex` and `item`.

        Those are the rows with which a member acted together with another that it is tied to, in
        the window of the last report at or before a time. It costs the rows in that window.

        >>> rows = [(name, link, time) for time, link in enumerate("xy") for name in "abc"]
        >>> history = record([*rows, ("a", "z", 2)], columns="source,target,time", project=0)
        >>> history.evidence(0).groupby("item").vertex.sum().to_dict()
        {'x': 'abc', 'y': 'abc'}
        """
        from streameval.history.schemas import conformed
        from streameval.history.tables import evidence

        start = self._reader.find(self._only_key(), time, report)
        table = evidence(self._reader, start, count_setting("cluster", cluster, least=0))
        return conformed("evidence", table)

    def keys(self) -> list[Hashable]:
        """Return the keys, in order of their first reports; none if the run has none.

        >>> record([{"u": 1, "v": 2, "school": "north"}], key="school").keys()
        ['north']
        """
        return [key for key in self._keys() if key is not None]

    def figure(self) -> Any:
        """Return a Plotly figure of the measures and the clusters' lives, as notebooks show it.

        >>> record([(1, 2), (2, 3), (3, 1)]).figure().write_html("history.html")
        """
        from streameval.history.figures import figure_of

        self._only_key()
        return figure_of(self.measures(), self.lifetimes())

    def export(
        self,
        what: str,
        path: str | os.PathLike[str],
        time: Time | None = None,
        *,
        report: int | None = None,
        cluster: int | None = None,
    ) -> None:
        """Write a table, by the name of its method, as `.csv` or `.parquet`, or else the `graph`.

        A graph at a time goes to `.gexf` or `.graphml`. Without a time, `.gexf` has the whole run,
        for Gephi's timeline. The `evidence` needs a `cluster`.

        >>> record([(1, 2), (2, 3), (3, 1)], every_events=1).export("graph", "run.gexf")
        """
        from streameval.history import files, gexf, schemas

        path, is_timed = checked_path(path), time is not None or report is not None
        form, forms = (
            path.suffix.lower(),
            (".gexf", ".graphml") if what == "graph" else (".csv", ".parquet"),
        )
        if what not in EXPORTS:
            near = suggestion(str(what), EXPORTS)
            raise SettingError(f"there is no {shown(what)}{near}; choose from {', '.join(EXPORTS)}")
        if form not in forms:
            raise SettingError(f"a file for the {what} must end in {' or '.join(forms)}")
        if is_timed and what in OVER_TIME:
            raise SettingError(
                f"the {what} cover all times; give a time only for vertices, edges, evidence "
                "or graph"
            )
        if (what == "evidence") != (cluster is not None):
            raise SettingError(Option("cluster"), " must be given for evidence, and only for that")
        data: bytes | Iterator[bytes]
        if what != "graph":
            if cluster is not None:
                table = self.evidence(cluster, time, report=report)
            elif what in OVER_TIME:
                table = getattr(self, what)()
            else:
                table = getattr(self, what)(time, report=report)
            write = files.csv_of if form == ".csv" else files.parquet_of
            data = write(table, schemas.kinds_of(what, table))
        elif form == ".graphml":
            data = files.graphml_of(self._moment(time, report))
        elif is_timed:
            data = "".join(gexf.static_gexf(self._moment(time, report))).encode()
        else:
            data = files.timeline_of(self._reader, self._only_key())
        write_atomically(path, data)

    def __getitem__(self, key: Hashable) -> History:
        """Return the history of one key."""
        if key is None or self._key not in (None, key) or not self._reader.has(checked_key(key)):
            raise NotFoundError(f"there is no key {shown(key)}; it has {shown(self.keys())}")
        own = History(self._reader.folder)
        own._reader, own._key = self._reader, key
        return own

    def __iter__(self) -> Iterator[Hashable]:
        """Go through the keys."""
        return iter(self.keys())

    def __repr__(self) -> str:
        """Give the counts."""
        keys = self._keys()
        count = counted(
            sum(len(self._reader.reports.starts.get(key, ())) for key in keys), "report"
        )
        return f"<History of {count}{f' for {shown(keys)}' if keys != [None] else ''}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        bundle: dict[str, Any] = {"text/plain": repr(self)}
        if len(self._keys()) == 1 and self._reader.reports:
            figure = self.figure()
            bundle["application/vnd.plotly.v1+json"] = json.loads(figure.to_json())
            bundle |= figure._repr_mimebundle_() or {}  # as the user has set Plotly up
        return bundle

    def _keys(self) -> list[Hashable]:
        keys = self._reader.keys()
        return keys if keys and self._key is None else [self._key]

    def _only_key(self) -> Hashable:
        first = next(self._reader.reports.headings(0), None)
        if self._key is not None or first is None or first.key is None:
            return self._key
        key, *others = self._keys()
        if others:
            raise SettingError(
                f"there are several keys; choose one, as in history[{shown(key)}], or with --key"
            )
        return key

    def _moment(self, time: Time | None, report: int | None) -> ClusteredGraph:
        return self._reader.graph(self._reader.find(self._only_key(), time, report))

    def _at_a_moment(
        self,
        table_of: Callable[[ClusteredGraph], pd.DataFrame],
        time: Time | None,
        report: int | None,
    ) -> dict[Hashable, pd.DataFrame]:
        tables: dict[Hashable, pd.DataFrame] = {}
        keys = self._keys()
        for key in keys:
            try:
                start = self._reader.find(key, time, report)
            except NotFoundError:
                if tables or key != keys[-1]:
                    continue
                raise
            tables[key] = table_of(self._reader.graph(start))
        return tables

    def _table(self, name: str) -> pd.DataFrame:
        from streameval.history.tables import TABLES

        return _joined(name, {key: TABLES[name](self._reader, key) for key in self._keys()})


def read_run(path: str | os.PathLike[str]) -> History:
    """Return the history in a run folder, also one that is still being written. It runs no code.

    >>> _ = list(run([(1, 2), (2, 3), (3, 1)], out="triangle"))
    >>> read_run("triangle").communities()
    [{1, 2, 3}]
    """
    return History(checked_folder(path))


def reader_of(history: History) -> FolderReader:
    """Return the reader behind a history, for the package's other layers."""
    return history._reader


def checked_folder(path: str | os.PathLike[str]) -> RunFolder:
    """Return a folder that a run has written, or refuse it."""
    folder = RunFolder(checked_path(path).absolute())
    if not folder.about.is_file():
        raise InputError(
            f"{path} has no {folder.about.name}; give a folder that `run --out` has written"
        )
    if not folder.reports.is_file() and folder.graphs.exists():
        raise InputError(f"{path} has lost its {folder.reports.name}; put it back")
    folder.read_about()
    return folder


def _joined(name: str, tables: dict[Hashable, pd.DataFrame]) -> pd.DataFrame:
    import pandas as pd

    from streameval.history.schemas import conformed

    tables = {key: conformed(name, table) for key, table in tables.items()}
    if None in tables:
        return tables[None]
    filled = [table for table in tables.values() if len(table)] or list(tables.values())
    joined = pd.concat(filled, ignore_index=True)
    joined.insert(0, "key", id_column([key for key, table in tables.items() for _ in table.index]))
    return conformed(name, joined)
