"""The one way into the engine, for single events and for batches. It keeps the clock.

Everything that a user passes in is checked before anything changes.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from math import inf, isnan, nan
from typing import Any

from streameval._base.batches import Batch, Row
from streameval._base.times import MIXED_TIMES, read_time
from streameval._base.values import vertex_id
from streameval.engine.archive import graph_state, restore_graph
from streameval.engine.pipeline import Pipeline
from streameval.engine.tape import Tape
from streameval.engine.weights.ageing import Ageing
from streameval.engine.weights.ledger import Ledger
from streameval.engine.weights.window import Window
from streameval.errors import EventError
from streameval.events import HEAVIEST_WEIGHT, Op, read_weight

# Copies that compile to C numbers.
_ADD = int(Op.ADD)
_REMOVE = int(Op.REMOVE)
_SET = int(Op.SET)
_ADD_NODE = int(Op.ADD_NODE)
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

    @property
    def clock(self) -> float:
        """The greatest time so far, in seconds, or minus infinity."""
        return self._ledger.clock

    def lacks_clock(self) -> bool:
        """Say whether the next event must bring a time."""
        return self._needs_clock and self._ledger.clock == -_FOREVER

    def submit(self, op: int, u: Hashable, v: Hashable, weight: object, time: object) -> None:
        """Check one event as a user has given it, and apply it."""
        u = _key(u)
        amount = _NOT_GIVEN
        if op <= _SET:
            v = _key(v)
            amount = _weight(op, weight)
        if time is not None:
            self._record(op, u, v, amount, self._read_time(time))
        elif self.lacks_clock():
            raise EventError(_NO_CLOCK)
        else:
            self._record(op, u, v, amount, _NOT_GIVEN)
        self.events += 1

    def advance(self, time: object) -> None:
        """Check a time as a user has given it, and move the clock there."""
        seconds = self._read_time(time)
        self.advance_to(seconds, self.dated)

    def advance_to(self, time: float, dated: bool) -> None:
        """Move the clock to a time that is valid in itself."""
        self._agree_on_dates(dated)
        if time > self._ledger.clock:
            self._ledger.advance(time)

    def apply_batch(self, batch: Batch) -> None:
        """Apply a batch whose rows are valid in themselves, if their times suit the clock."""
        if self.lacks_clock() and (row := batch.untimed_start()) is not None:
            raise EventError(f"{batch.where(row)}: {_NO_CLOCK}")
        if batch.dated is not None and len(batch):
            self._agree_on_dates(batch.dated)
        for first in range(0, len(batch), _ROWS_AT_ONCE):
            tape = Tape(batch[first : first + _ROWS_AT_ONCE])
            self._play(tape, 0, len(tape.sources), _FOREVER, -1, False)

    def apply_until(
        self, tape: Tape, start: int, stop: int, tick: float, count: int, punctual: bool
    ) -> int:
        """Apply valid rows, and return the first that is left for the caller to look at.

        That is one past the tick, the one that would bring `events` to the count, a late one if
        they must be punctual, or one whose time may not suit the clock.
        """
        if self.lacks_clock() or (tape.dated is not None and tape.dated != self.dated):
            return start
        return self._play(tape, start, stop, tick, count, punctual)

    def apply_row(self, row: Row) -> None:
        """Apply one valid row, whose kind of time has been agreed on."""
        if self.lacks_clock() and isnan(row.time) and row.op != _BAD_ROW:
            raise EventError(f"{row.place}: {_NO_CLOCK}")
        self._record(row.op, row.source, row.target, row.weight, row.time)
        self.events += row.counted

    def assign(self, v: Hashable, label: Hashable) -> None:
        """Apply a valid change of label."""
        self._pipeline.assign(v, label)

    def regroup(self, v: Hashable, group: Hashable) -> None:
        """Apply a valid change of true group."""
        self._pipeline.roster.regroup(v, group)

    def state(self) -> dict[str, Any]:
        """Return the graph and the counts as flat data."""
        counts = {"events": self.events, "late": self.late, "skipped": dict(self.skipped)}
        return {**counts, "dated": self.dated, **graph_state(self._pipeline, self._ledger)}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up a state, while still empty."""
        self.events, self.late = int(state["events"]), int(state["late"])
        self.skipped, self.dated = dict(state["skipped"]), bool(state["dated"])
        restore_graph(self._pipeline, self._ledger, state, isinstance(self._ledger, Window))

    def _play(
        self, tape: Tape, start: int, stop: int, tick: float, count: int, punctual: bool
    ) -> int:
        fetched = start
        for row in range(start, stop):
            time = tape.times[row]
            if time > tick or self.events + 1 == count or (punctual and time < self._ledger.clock):
                return row
            if row == fetched:
                fetched = tape.prefetch(self._pipeline, self._ledger, row, stop)
            source, target = tape.names[tape.sources[row]], tape.names[tape.targets[row]]
            self._record(tape.ops[row], source, target, tape.weights[row], time)
            self.events += tape.counted[row]
        return stop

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
        if dated != self.dated and self._ledger.clock > -_FOREVER:
            raise EventError(MIXED_TIMES)
        self.dated = dated

    def _record(self, op: int, u: Hashable, v: Hashable, weight: float, time: float) -> None:
        """Move the clock, and apply a valid event unless it is to be skipped."""
        ledger = self._ledger
        expired = False
        if time > ledger.clock:
            ledger.advance(time)
        elif time < ledger.clock:
            self.late += 1
            expired = ledger.has_expired(time)
        else:
            time = ledger.clock
        if op >= _BAD_ROW:
            self._skip("bad_row" if op == _BAD_ROW else "empty_interval")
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
        self.skipped[cause] = self.skipped.get(cause, 0) + 1
