"""The part of `Monitor` that runs for every event, and so is compiled.

Everything that a user passes in is checked here, before anything changes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from datetime import datetime
from math import inf, isnan, nan
from typing import Any

from streameval.batch import Batch, Row
from streameval.engine.ageing import Ageing
from streameval.engine.archive import graph_state, restore_graph
from streameval.engine.inspector import Inspector
from streameval.engine.ledger import Ledger
from streameval.engine.pipeline import Pipeline
from streameval.engine.rows import Rows
from streameval.engine.window import Window
from streameval.errors import EventError
from streameval.events import HEAVIEST_WEIGHT, Event, Op, implied_weight, read_op, read_weight
from streameval.rules import Rule
from streameval.times import MIXED_TIMES, Time, read_time, shown_time
from streameval.values import shown, vertex_id

# Copies that compile to C numbers.
_ADD = int(Op.ADD)
_REMOVE = int(Op.REMOVE)
_SET = int(Op.SET)
_ADD_NODE = int(Op.ADD_NODE)
_REMOVE_NODE = int(Op.REMOVE_NODE)
_BAD_ROW = int(Op.BAD_ROW)
_HEAVIEST_WEIGHT = HEAVIEST_WEIGHT
_NOT_GIVEN = nan
_FOREVER = inf

_NO_CLOCK = "a monitor with a window or a half-life needs a time on its first event; pass time="
# Ids are turned into Python objects this many rows at a time, which bounds a batch's memory.
_ROWS_AT_ONCE = 16_384


def _key(value: Hashable) -> Hashable:
    return value if type(value) is int or type(value) is str else vertex_id(value)


def _weight(op: int, weight: object) -> float:
    if type(weight) is float or (type(weight) is int and -1 < weight < 1_000_000_000):
        number = float(weight)
        if 0 <= number <= _HEAVIEST_WEIGHT:
            return number
    elif weight is None and op == _REMOVE:
        return _NOT_GIVEN
    return read_weight(op, weight)


class Front:
    """Takes events, keeps the clock, and gives the three headline measures."""

    def __init__(
        self,
        rule: Rule,
        window: float | None,
        half_life: float | None,
        forget_below: float,
        weighted: bool,
        max_weight: float,
        truth: dict[Hashable, Hashable] | None = None,
    ) -> None:
        self._pipeline = Pipeline(rule, weighted, max_weight, half_life is not None)
        if truth is not None:
            self._pipeline.roster.score_against(truth)
        self._inspector = Inspector(self._pipeline)
        self._ledger: Ledger
        if window is not None:
            self._ledger = Window(self._pipeline, window)
        elif half_life is not None:
            self._ledger = Ageing(self._pipeline, half_life, forget_below)
        else:
            self._ledger = Ledger(self._pipeline)
        self._needs_clock = window is not None or half_life is not None
        self._dated = False
        self._events = 0
        self._late = 0
        self._skipped: dict[str, int] = {}

    def add_edge(
        self, u: Hashable, v: Hashable, *, weight: float = 1.0, time: Time | None = None
    ) -> None:
        """Add `weight` to the edge between `u` and `v`, creating it if need be.

        Unlike in networkx, adding an edge again adds to its weight. The cost depends on the rule.

        >>> monitor = Monitor()
        >>> monitor.add_edge("ann", "bo")
        >>> monitor.add_edge("bo", "ann", weight=2)
        >>> monitor.weight("ann", "bo")
        3.0
        """
        self._submit(_ADD, u, v, weight, time)

    def remove_edge(
        self, u: Hashable, v: Hashable, *, weight: float | None = None, time: Time | None = None
    ) -> None:
        """Delete an edge or, given a `weight`, take that much from its oldest contributions.

        An edge with nothing left is deleted. Removing an absent edge is counted in `skipped`.
        The cost depends on the rule.

        >>> monitor = Monitor()
        >>> monitor.add_edge("ann", "bo", weight=3)
        >>> monitor.remove_edge("ann", "bo", weight=1)
        >>> monitor.weight("ann", "bo")
        2.0
        >>> monitor.remove_edge("ann", "bo")
        >>> "ann" in monitor
        False
        """
        self._submit(_REMOVE, u, v, weight, time)

    def set_weight(
        self, u: Hashable, v: Hashable, weight: float, *, time: Time | None = None
    ) -> None:
        """Replace an edge's weight by one new contribution; zero deletes the edge.

        It costs as much as `add_edge`.

        >>> monitor = Monitor()
        >>> monitor.add_edge("ann", "bo", weight=3)
        >>> monitor.set_weight("ann", "bo", 0.5)
        >>> monitor.weight("ann", "bo")
        0.5
        """
        self._submit(_SET, u, v, weight, time)

    def add_node(self, v: Hashable, *, time: Time | None = None) -> None:
        """Keep a vertex in the graph, with or without edges, until `remove_node`. O(1).

        >>> monitor = Monitor()
        >>> monitor.add_node("ann")
        >>> monitor.role("ann")
        'outlier'
        """
        self._submit(_ADD_NODE, v, None, None, time)

    def remove_node(self, v: Hashable, *, time: Time | None = None) -> None:
        """Delete a vertex and its edges, at the cost of removing those edges.

        >>> monitor = Monitor()
        >>> monitor.add_edges_from([("ann", "bo"), ("bo", "cy")])
        >>> monitor.remove_node("bo")
        >>> monitor.quality().nodes
        0
        """
        self._submit(_REMOVE_NODE, v, None, None, time)

    def apply(self, event: Event) -> None:
        """Apply an `Event`, as the method for its `op` would.

        >>> monitor = Monitor()
        >>> monitor.apply(Event("add", "ann", "bo", weight=2, time=10))
        >>> monitor.weight("ann", "bo"), monitor.time
        (2.0, 10)
        """
        if not isinstance(event, Event):
            raise EventError(f"{shown(event)} is not an Event; write Event('add', u, v)")
        op = read_op(event.op)
        self._submit(op, event.source, event.target, implied_weight(op, event.weight), event.time)

    def advance(self, time: Time) -> None:
        """Move the clock forward to `time`, at the cost of what expires. It never moves back.

        >>> monitor = Monitor(window="1h")
        >>> monitor.add_edge("ann", "bo", time=0)
        >>> monitor.advance(3600)
        >>> monitor.quality().edges
        0
        """
        self._advance_to(self._read_time(time), self._dated)

    @property
    def coverage(self) -> float | None:
        """The share of all weight that lies inside clusters. O(1) once the events have settled.

        >>> monitor = Monitor(Given({"a": 1, "b": 1, "c": 2}))
        >>> monitor.add_edges_from([("a", "b", 3), ("b", "c", 1)])
        >>> monitor.coverage
        0.75
        """
        self._pipeline.settle()
        return self._pipeline.tallies.coverage(True) if self._pipeline.vertices.numbers else None

    @property
    def modularity(self) -> float | None:
        """Coverage less the sum of the clusters' squared shares of the volume.

        Each unclustered vertex counts as a cluster. O(1) once the events have settled.

        >>> monitor = Monitor(Given({"a": 1, "b": 1, "c": 2, "d": 2}))
        >>> monitor.add_edges_from([("a", "b"), ("c", "d")])
        >>> monitor.modularity
        0.5
        """
        self._pipeline.settle()
        return self._pipeline.tallies.modularity(True) if self._pipeline.vertices.numbers else None

    @property
    def performance(self) -> float | None:
        """The share of pairs of clustered vertices that are linked if and only if together.

        Noise is left out, so read it beside `noise_ratio`. O(1) once the events have settled.

        >>> monitor = Monitor(Given({"a": 1, "b": 1, "c": 2, "d": 2}))
        >>> monitor.add_edges_from([("a", "b"), ("c", "d"), ("a", "c"), ("a", "d"), ("b", "c")])
        >>> monitor.performance
        0.5
        """
        self._pipeline.settle()
        clustered = self._pipeline.roster.clustered
        return self._pipeline.tallies.performance(False, clustered) if clustered > 1 else None

    @property
    def time(self) -> float | datetime | None:
        """The clock: the greatest time seen so far, or None."""
        clock = self._ledger.clock
        return shown_time(clock, dated=self._dated) if clock > -_FOREVER else None

    @property
    def events(self) -> int:
        """The number of events so far, skipped ones included and refused ones not."""
        return self._events

    @property
    def late(self) -> int:
        """The number of events that were older than the clock."""
        return self._late

    @property
    def skipped(self) -> Counter[str]:
        """The events that had no effect, by cause.

        The causes are `self_loop`, `zero_weight`, `absent` and, from `run` alone, `bad_row`.

        >>> monitor = Monitor()
        >>> monitor.add_edge("ann", "ann")
        >>> monitor.remove_edge("ann", "bo")
        >>> monitor.skipped
        Counter({'self_loop': 1, 'absent': 1})
        """
        return Counter(self._skipped)

    def _assign(self, v: Hashable, label: Hashable) -> None:
        """Apply a valid change of label."""
        self._pipeline.assign(v, label)

    def _regroup(self, v: Hashable, group: Hashable) -> None:
        """Apply a valid change of true group."""
        self._pipeline.roster.regroup(v, group)

    def _engine_state(self) -> dict[str, Any]:
        """Return the graph and the counts as flat data."""
        counts = {"events": self._events, "late": self._late, "skipped": dict(self._skipped)}
        return {**counts, "dated": self._dated, **graph_state(self._pipeline, self._ledger)}

    def _restore_engine(self, state: Mapping[str, Any]) -> None:
        """Take up a state, while still empty."""
        self._events, self._late = int(state["events"]), int(state["late"])
        self._skipped, self._dated = dict(state["skipped"]), bool(state["dated"])
        restore_graph(self._pipeline, self._ledger, state, isinstance(self._ledger, Window))

    @property
    def _clock(self) -> float:
        return self._ledger.clock

    def _apply_checked(self, batch: Batch) -> None:
        """Apply a batch whose rows are valid in themselves, if their times suit the clock."""
        if self._lacks_clock() and (row := batch.untimed_start()) is not None:
            raise EventError(f"{batch.where(row)}: {_NO_CLOCK}")
        if batch.dated is not None and len(batch):
            self._agree_on_dates(batch.dated)
        for first in range(0, len(batch), _ROWS_AT_ONCE):
            rows = Rows(batch[first : first + _ROWS_AT_ONCE])
            self._apply_rows(rows, 0, len(rows.sources), _FOREVER, -1, False)

    def _apply_until(
        self, rows: Rows, start: int, stop: int, tick: float, count: int, punctual: bool
    ) -> int:
        """Apply valid rows, and return the first that is left for the caller to look at.

        That is one past the tick, the one that would bring `events` to the count, a late one if
        they must be punctual, or one whose time may not suit the clock.
        """
        if self._lacks_clock() or (rows.dated is not None and rows.dated != self._dated):
            return start
        return self._apply_rows(rows, start, stop, tick, count, punctual)

    def _apply_row(self, row: Row) -> None:
        """Apply one valid row, whose kind of time has been agreed on."""
        if self._lacks_clock() and isnan(row.time) and row.op != _BAD_ROW:
            raise EventError(f"{row.place}: {_NO_CLOCK}")
        self._record(row.op, row.source, row.target, row.weight, row.time)
        self._events += row.counted

    def _advance_to(self, time: float, dated: bool) -> None:
        """Move the clock to a time that is valid in itself."""
        self._agree_on_dates(dated)
        if time > self._ledger.clock:
            self._ledger.advance(time)

    def _lacks_clock(self) -> bool:
        return self._needs_clock and self._ledger.clock == -_FOREVER

    def _apply_rows(
        self, rows: Rows, start: int, stop: int, tick: float, count: int, punctual: bool
    ) -> int:
        fetched = start
        for row in range(start, stop):
            time = rows.times[row]
            if time > tick or self._events + 1 == count or (punctual and time < self._ledger.clock):
                return row
            if row == fetched:
                fetched = rows.prefetch(self._pipeline, self._ledger, row, stop)
            self._record(
                rows.ops[row], rows.sources[row], rows.targets[row], rows.weights[row], time
            )
            self._events += rows.counted[row]
        return stop

    def _submit(self, op: int, u: Hashable, v: Hashable, weight: object, time: object) -> None:
        u = _key(u)
        amount = _NOT_GIVEN
        if op <= _SET:
            v = _key(v)
            amount = _weight(op, weight)
        if time is not None:
            self._record(op, u, v, amount, self._read_time(time))
        elif self._lacks_clock():
            raise EventError(_NO_CLOCK)
        else:
            self._record(op, u, v, amount, _NOT_GIVEN)
        self._events += 1

    def _read_time(self, time: object) -> float:
        """Check a time last of all, since the first one settles whether times are dates."""
        if type(time) is float or (type(time) is int and -1 < time < 1_000_000_000_000_000_000):
            seconds = float(time)
            if -_FOREVER < seconds < _FOREVER:
                self._agree_on_dates(False)
                return seconds
        seconds, dated = read_time(time)
        self._agree_on_dates(dated)
        return seconds

    def _agree_on_dates(self, dated: bool) -> None:
        if dated != self._dated and self._ledger.clock > -_FOREVER:
            raise EventError(MIXED_TIMES)
        self._dated = dated

    def _record(self, op: int, u: Hashable, v: Hashable, weight: float, time: float) -> None:
        """Move the clock, and apply a valid event unless it is to be skipped."""
        ledger = self._ledger
        expired = False
        if time > ledger.clock:
            ledger.advance(time)
        elif time < ledger.clock:
            self._late += 1
            expired = ledger.has_expired(time)
        else:
            time = ledger.clock
        if op == _BAD_ROW:
            self._skip("bad_row")
        elif op <= _SET and u == v:
            self._skip("self_loop")
        elif op == _ADD and not weight:
            self._skip("zero_weight")
        elif not expired and not self._dispatch(op, u, v, weight, time):
            self._skip("absent")
        self._pipeline.conclude(1.0)

    def _dispatch(self, op: int, u: Hashable, v: Hashable, weight: float, time: float) -> bool:
        ledger = self._ledger
        if op == _ADD:
            ledger.add(u, v, weight, time)
        elif op == _REMOVE:
            return ledger.take(u, v, weight, time) if weight >= 0 else ledger.remove(u, v, time)
        elif op == _SET:
            return ledger.replace(u, v, weight, time)
        elif op == _ADD_NODE:
            ledger.add_vertex(u)
        else:
            return ledger.remove_vertex(u, time)
        return True

    def _skip(self, cause: str) -> None:
        self._skipped[cause] = self._skipped.get(cause, 0) + 1
