"""The one way into the engine, for single events and for batches. It keeps the clock.

Everything that a user passes in is checked before anything changes.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from datetime import datetime
from math import inf, isnan, nan
from typing import Any

from streameval._base.times import MIXED_TIMES, read_time, shown_time
from streameval._base.values import vertex_id
from streameval.batch import Batch, Row
from streameval.engine.archive import graph_state, restore_graph
from streameval.engine.names import Names
from streameval.engine.pipeline import Pipeline
from streameval.engine.projection.ties import Act, Projection
from streameval.engine.tape import Tape
from streameval.engine.weights.ageing import Ageing
from streameval.engine.weights.ledger import Ledger
from streameval.engine.weights.window import Window
from streameval.errors import EventError
from streameval.events import HEAVIEST_WEIGHT, Op, read_weight

# Copies that compile to C numbers.
ADD = int(Op.ADD)
REMOVE = int(Op.REMOVE)
SET = int(Op.SET)
ADD_NODE = int(Op.ADD_NODE)
REMOVE_NODE = int(Op.REMOVE_NODE)
_BAD_ROW = int(Op.BAD_ROW)
_HEAVIEST_WEIGHT = HEAVIEST_WEIGHT
_NOT_GIVEN = nan

# Why an event is skipped.
_CAUSES = ("", "bad_row", "empty_interval", "self_loop", "zero_weight", "absent")
_IS_BAD = 1
_IS_EMPTY = 2
_IS_LOOP = 3
_IS_ZERO = 4
_IS_ABSENT = 5

_NO_CLOCK = "a monitor with a window or a half-life needs a time on its first event; pass time="
# Ids are turned into Python objects this many rows at a time, which bounds a batch's memory.
_ROWS_AT_ONCE = 16_384


def _vertex_key(value: Hashable) -> Hashable:
    return value if type(value) is int or type(value) is str else vertex_id(value)


def _weight(op: int, weight: object) -> float:
    if type(weight) is float or (type(weight) is int and -1 < weight < 1_000_000_000):
        number = float(weight)
        if 0 <= number <= _HEAVIEST_WEIGHT:
            return number
    elif weight is None and op == REMOVE:
        return _NOT_GIVEN
    return read_weight(op, weight)


class Feeder:
    """Turns events into changes of a pipeline, through the ledger that suits the settings.

    Attributes:
        dated: Whether the times are dates. The first one settles that.
        skipped: The events that had no effect, by cause.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        window: float | None = None,
        half_life: float | None = None,
        forget_below: float = 0.0,
    ) -> None:
        self._pipeline = pipeline
        self._ledger: Ledger
        if window is not None:
            self._ledger = Window(pipeline, window)
        elif half_life is not None:
            self._ledger = Ageing(pipeline, half_life, forget_below)
        else:
            self._ledger = Ledger(pipeline)
        self._needs_clock = window is not None or half_life is not None
        self.dated = False
        self.events = 0
        self.late = 0
        self.skipped: dict[str, int] = {}
        self._pair = Names([None, None])  # of a single event
        self._is_moving_clock = False
        self._cut_short: tuple[Any, ...] | None = None  # the arguments of an event that has begun

    @property
    def clock(self) -> float:
        """The greatest time so far, in seconds, or minus infinity."""
        return self._ledger.clock

    def shown_clock(self) -> float | datetime | None:
        """Return the clock as users see it: a number or a date, or None before the first time."""
        clock = self._ledger.clock
        return shown_time(clock, dated=self.dated) if clock > -inf else None

    def lacks_clock(self) -> bool:
        """Say whether the next event must bring a time."""
        return self._needs_clock and self._ledger.clock == -inf

    def submit(self, op: int, u: Hashable, v: Hashable, weight: object, time: object) -> None:
        """Check one event as a user has given it, and apply it."""
        self._pipeline.vertices.prefetch(u)
        self._pipeline.vertices.prefetch(v)
        u = _vertex_key(u)
        amount = _NOT_GIVEN
        if op <= SET:
            v = _vertex_key(v)
            amount = _weight(op, weight)
        if time is not None:
            self._record_pair(op, u, v, amount, self._read_time(time), True)
        elif self.lacks_clock():
            raise EventError(_NO_CLOCK)
        else:
            self._record_pair(op, u, v, amount, _NOT_GIVEN, True)

    def advance(self, time: object) -> None:
        """Check a time as a user has given it, and move the clock there."""
        seconds = self._read_time(time)
        self.advance_to(seconds, self.dated)

    def advance_to(self, time: float, dated: bool) -> None:
        """Move the clock to a time that is valid in itself."""
        self._agree_on_dates(dated)
        if time > self._ledger.clock:
            self._move_clock(time)

    def apply_batch(self, batch: Batch) -> None:
        """Apply a batch whose rows are valid in themselves, if their times suit the clock."""
        if self.lacks_clock() and (row := batch.untimed_start()) is not None:
            raise EventError(f"{batch.where(row)}: {_NO_CLOCK}")
        if batch.dated is not None and len(batch):
            self._agree_on_dates(batch.dated)
        for first in range(0, len(batch), _ROWS_AT_ONCE):
            is_whole = len(batch) <= _ROWS_AT_ONCE
            tape = Tape(batch if is_whole else batch[first : first + _ROWS_AT_ONCE])
            self.apply_until(tape, 0, len(tape.sources), inf, -1, False, None)

    def suits(self, tape: Tape) -> bool:
        """Say whether there is a clock, if one is needed, and a tape's times are of its kind."""
        return not self.lacks_clock() and (tape.dated is None or tape.dated == self.dated)

    def apply_until(
        self,
        tape: Tape,
        start: int,
        stop: int,
        tick: float,
        count: int,
        punctual: bool,
        projection: Projection | None,
    ) -> int:
        """Apply valid rows, and return the first that is left for the caller to look at.

        That is one past the tick, the one that would bring `events` to the count, a late one if
        they must be punctual, or one that the projection cannot take. Their times must suit the
        clock.
        """
        fetched, names = start, tape.names
        for row in range(start, stop):
            time = tape.times[row]
            if time > tick or self.events + 1 == count or (punctual and time < self._ledger.clock):
                return row
            u, v, counted = tape.sources[row], tape.targets[row], tape.counted[row]
            if projection is not None:
                if tape.ops[row] != ADD:
                    return row
                self._project(projection, names.keys[u], names.keys[v], time, counted)
                continue
            if row == fetched:
                fetched = tape.prefetch(self._pipeline, self._ledger, row, stop)
            self._record(tape.ops[row], names, u, v, tape.weights[row], time, counted)
        return stop

    def apply_row(self, row: Row, projection: Projection | None) -> None:
        """Apply one valid row, whose kind of time has been agreed on."""
        if self.lacks_clock() and isnan(row.time) and row.op != _BAD_ROW:
            raise EventError(f"{row.place}: {_NO_CLOCK}")
        if projection is not None and row.op == ADD:
            self._project(projection, row.source, row.target, row.time, row.counted)
        else:
            self._record_pair(row.op, row.source, row.target, row.weight, row.time, row.counted)

    def assign(self, v: Hashable, label: Hashable) -> None:
        """Apply a valid change of label."""
        self._pipeline.assign(v, label)

    def regroup(self, v: Hashable, group: Hashable) -> None:
        """Apply a valid change of true group."""
        self._pipeline.regroup(v, group)

    def state(self) -> dict[str, Any]:
        """Return the graph and the counts as flat data."""
        counts = {"events": self.events, "late": self.late, "skipped": dict(self.skipped)}
        is_at_rest = not (self._is_moving_clock or (self._cut_short and self._ledger.has_paid))
        graph = graph_state(self._pipeline, self._ledger, is_at_rest)
        return {**counts, "dated": self.dated, **graph}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up a state, while still empty."""
        self.events, self.late = int(state["events"]), int(state["late"])
        self.skipped, self.dated = dict(state["skipped"]), bool(state["dated"])
        restore_graph(self._pipeline, self._ledger, state, isinstance(self._ledger, Window))

    def finish_for(self, torn: Feeder, with_event: bool) -> None:
        """Do what an exception has kept another feeder from, having taken up its state."""
        event = torn._cut_short if with_event else None
        if event is None or torn._is_moving_clock:
            self._release_idle()
        if torn._is_moving_clock:
            self._move_clock(self._ledger.clock)
        if event is not None and (torn._is_moving_clock or not torn._ledger.has_paid):
            self._record_pair(event[0], event[1], event[2], event[3], event[4], event[5])
        elif event is not None:
            op, u, v, weight, time, counted = event
            owed = torn._ledger.owed
            if op > REMOVE or owed > 0 or isnan(owed):
                self._ledger.owed = owed
                self._apply(op, Names([u, v]), 0, 1, weight, self._moment(time))
            self._pipeline.conclude(1.0)
            self.late += time < self._ledger.clock
            self.events += counted
        self._release_idle()

    def _release_idle(self) -> None:
        for vertex in list(self._pipeline.vertices.numbers.values()):
            self._pipeline.release(vertex)

    def _project(
        self, projection: Projection, source: Hashable, item: Hashable, time: float, counted: int
    ) -> None:
        if time > self._ledger.clock:
            self._move_clock(time)
        late = self.late + (time < self._ledger.clock)
        for partner in projection.take(source, item, self._moment(time), self._ledger.clock):
            self._record_pair(ADD, partner, source, 1.0, time, False)
        if projection.changes:
            changes, projection.changes = projection.changes, []
            for one, other, before, after in changes:
                self._retie(one, other, before, after)
        self.late = late
        self.events += counted

    def _retie(self, one: Hashable, other: Hashable, before: list[Act], after: list[Act]) -> None:
        """Turn a tie's contributions from some into others. Any further weight on it stays."""
        vertices = self._pipeline.vertices
        gone = self._ledger.still_held(vertices.find(one), vertices.find(other), before)
        for act in after:
            time, is_reversed = act
            if act in gone:
                gone.remove(act)
            elif not (act in before and self._ledger.has_faded(time)):  # forgotten is forgotten
                u, v = (other, one) if is_reversed else (one, other)
                self._record_pair(ADD, u, v, 1.0, time, False)
        # Taking comes after adding, so that a tie which goes on is never deleted.
        for time, is_reversed in gone:
            u, v = (other, one) if is_reversed else (one, other)
            self._pipeline.unfinished += 1
            self._ledger.retract(vertices.find(u), vertices.find(v), time)
            self._pipeline.conclude(1.0)
            self._pipeline.unfinished -= 1

    def _read_time(self, time: object) -> float:
        """Check a time last of all, since the first one settles whether times are dates."""
        if type(time) is float or (type(time) is int and -1 < time < 1_000_000_000_000_000_000):
            seconds = float(time)
            if -inf < seconds < inf:
                self._agree_on_dates(False)
                return seconds
        seconds, dated = read_time(time)
        self._agree_on_dates(dated)
        return seconds

    def _agree_on_dates(self, dated: bool) -> None:
        if dated != self.dated and self._ledger.clock > -inf:
            raise EventError(MIXED_TIMES)
        self.dated = dated

    def _move_clock(self, time: float) -> None:
        self._pipeline.unfinished += 1
        self._is_moving_clock = True
        self._ledger.advance(time)
        self._is_moving_clock = False
        self._pipeline.unfinished -= 1

    def _moment(self, time: float) -> float:
        return time if time < self._ledger.clock else self._ledger.clock

    def _record_pair(
        self, op: int, u: Hashable, v: Hashable, weight: float, time: float, counted: int
    ) -> None:
        self._pair.keys[0], self._pair.keys[1] = u, v
        self._record(op, self._pair, 0, 1, weight, time, counted)

    def _record(
        self,
        op: int,
        names: Names,
        source: int,
        target: int,
        weight: float,
        time: float,
        counted: int,
    ) -> None:
        """Move the clock and apply a valid event. Keep one that has begun and is cut short."""
        clock = self._ledger.clock
        self._pipeline.unfinished += 1
        self._ledger.has_paid = is_done = False
        try:
            if time > clock:
                self._move_clock(time)
                self._ledger.has_paid = False
            self._ledger.owed = self._ledger.stored(weight, self._moment(time))
            cause = self._apply(op, names, source, target, weight, self._moment(time))
            self._pipeline.conclude(1.0)
            if cause:
                self.skipped[_CAUSES[cause]] = self.skipped.get(_CAUSES[cause], 0) + 1
            self.late += time < clock
            self.events += counted
            self._pipeline.unfinished -= 1
            is_done = True
        finally:
            if not is_done and (self._ledger.has_paid or self._ledger.clock > clock):
                self._cut_short = op, names.keys[source], names.keys[target], weight, time, counted

    def _apply(
        self, op: int, names: Names, source: int, target: int, weight: float, time: float
    ) -> int:
        """Return the cause, if the event is skipped."""
        if op >= _BAD_ROW:
            return _IS_BAD if op == _BAD_ROW else _IS_EMPTY
        u = names.find(self._pipeline.vertices, source)
        v = names.find(self._pipeline.vertices, target) if op <= SET else u
        if op <= SET and u == v and (u >= 0 or names.keys[source] == names.keys[target]):
            return _IS_LOOP
        if op == ADD and not weight:
            return _IS_ZERO
        if time < self._ledger.clock and self._ledger.has_expired(time):
            return 0
        if u < 0 or v < 0:
            if op in (REMOVE, REMOVE_NODE) or (op == SET and not weight):
                return _IS_ABSENT
            u = self._pipeline.enter(names.keys[source])
            v = self._pipeline.enter(names.keys[target]) if op <= SET else u
        if names is self._pair:  # a tape has done this
            self._pipeline.prefetch(u, v)
        return 0 if self._dispatch(op, u, v, weight, time) else _IS_ABSENT

    def _dispatch(self, op: int, u: int, v: int, weight: float, time: float) -> bool:
        if op == ADD:
            self._ledger.credit(u, v, self._ledger.owed, time)
        elif op == REMOVE and weight >= 0:
            return self._ledger.debit(u, v, self._ledger.owed, time)
        elif op == REMOVE:
            return self._ledger.remove(u, v, time)
        elif op == SET:
            return self._ledger.replace(u, v, weight, time)
        elif op == ADD_NODE:
            self._pipeline.vertices.pinned[u] = True
        else:
            self._ledger.remove_vertex(u, time)
        return True
