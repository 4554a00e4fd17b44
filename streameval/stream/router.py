"""One loop for each key. Every front end hands its events to this."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np

from streameval._base import storage
from streameval._base.batches import Batch, Row
from streameval._base.values import shown
from streameval.engine.tape import Tape
from streameval.errors import SettingError, warn
from streameval.io.sources.source import Extent
from streameval.monitor import Monitor, restored, state_of
from streameval.results import Report
from streameval.stream.loop import Loop
from streameval.stream.schedule import Schedule, Ticks

_KIND = "keyed operator"


class Router:
    """Owns the schedule and the keys' loops. Its methods yield the reports that they make due.

    Attributes:
        template: Each key starts as a copy of it. A stream without keys has the key None, and
            uses the template itself.
    """

    def __init__(self, template: Monitor | None, schedule: Schedule) -> None:
        if not isinstance(template, Monitor | None):
            raise SettingError(
                f"monitor must be a Monitor, as in Monitor(rule), not {shown(template)}"
            )
        self.template = template or Monitor()
        self.loops: dict[Hashable, Loop] = {}
        self._schedule = schedule
        self._template_state: dict[str, Any] | None = None
        self._shared_ticks: Ticks | None = None
        self._has_warned = False

    @property
    def schedule(self) -> Schedule:
        """When reports are made."""
        return self._schedule

    @property
    def shares_clock(self) -> bool:
        """Whether any key's events move the clocks of all."""
        return self._shared_ticks is not None

    def fit(self, extent: Extent | None) -> None:
        """Let a schedule that the user has left open suit a source, unless events have come."""
        if not self.loops:
            self._schedule = self._schedule.fitted(extent)

    def share_clock(self, next_tick: int | None = None) -> None:
        """From now on, let any key's events move the clocks of all."""
        if self._schedule.every is None:
            raise SettingError("shared_clock needs reports by time; give --every")
        self._shared_ticks = Ticks(self._schedule.every)
        if next_tick is not None:
            self._shared_ticks.move_to(next_tick)

    def monitors(self) -> dict[Hashable, Monitor]:
        """Return each key's monitor."""
        return {key: loop.monitor for key, loop in self.loops.items()}

    def check_gaps(self, batch: Batch, key: Hashable) -> None:
        """Refuse a batch at which `feed` would stop half way."""
        (self.loops.get(key) or Loop(self.template, self._schedule)).check_gaps(batch)

    def feed(self, batch: Batch, key: Hashable = None) -> Iterator[Report]:
        """Take a batch of one key or, if it has a column of keys, of many."""
        if not len(batch):
            return
        tape = Tape(batch)
        keys = [key] if batch.keys is None else batch.keys.tolist()
        changes: Iterable[int] = (
            [] if batch.keys is None else np.flatnonzero(batch.keys[1:] != batch.keys[:-1]) + 1
        )
        if self._shared_ticks and batch.keys is not None:
            changes = np.arange(1, len(batch))
        for start, stop in pairwise([0, *map(int, changes), len(batch)]):
            if self._shared_ticks and batch.dated is not None:
                yield from self._tick_all(self._shared_ticks, batch.times[start], batch.dated)
            yield from self._keyed(keys[start], self._loop(keys[start]).feed(tape, start, stop))

    def push(self, row: Row, key: Hashable = None) -> Iterator[Report]:
        """Take one event."""
        return self._keyed(key, self._loop(key).push(row))

    def advance(self, time: float, dated: bool, keys: Iterable[Hashable]) -> Iterator[Report]:
        """Move some keys' clocks to a time up to which no more events will come."""
        for key in keys:
            yield from self._keyed(key, self.loops[key].advance(time, dated))

    def report_changed(self, keys: Iterable[Hashable]) -> Iterator[Report]:
        """Report on those of some keys that have changed since their last reports."""
        for key in keys:
            yield from self._keyed(key, self.loops[key].report_if_changed())

    def finish(self, keys: Iterable[Hashable]) -> Iterator[Report]:
        """Apply what some keys hold back, and give them their final reports."""
        for key in keys:
            yield from self._keyed(key, self.loops[key].finish())

    def state(self) -> dict[str, Any]:
        """Return all that it needs to go on, as plain data."""
        return {
            "schedule": asdict(self._schedule),
            "template": None if None in self.loops else state_of(self.template),
            "shared_tick": self._shared_ticks and [self._shared_ticks.index],
            "keys": list(self.loops),
            "loops": [loop.state() for loop in self.loops.values()],
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up a state. The template stays the same object, which its owner may be watching."""
        self._schedule = Schedule.of(**state["schedule"])
        if state["template"]:
            restored(state["template"], self.template)
        self.loops = {
            key: Loop.restored(loop, self._schedule, self.template if key is None else None)
            for key, loop in zip(state["keys"], state["loops"], strict=True)
        }
        if state["shared_tick"]:
            self.share_clock(*state["shared_tick"])

    def to_bytes(self) -> bytes:
        """Return the state as checksummed data."""
        return storage.pack(_KIND, self.state())

    def load(self, data: bytes) -> None:
        """Take up what `to_bytes` has returned."""
        with storage.unpacked(_KIND, data, "the data") as state:
            self.restore(state)

    def _tick_all(self, ticks: Ticks, time: float, dated: bool) -> Iterator[Report]:
        watermark = float(time) - self._schedule.lateness
        if math.isnan(watermark) or watermark <= ticks.next:
            return
        ticks.start(watermark)
        yield from self.advance(ticks.previous, dated, self.loops)

    def _loop(self, key: Hashable) -> Loop:
        if key not in self.loops:
            monitor = self.template
            if key is not None:
                self._template_state = self._template_state or state_of(monitor)
                monitor = restored(self._template_state)
            self.loops[key] = Loop(monitor, self._schedule)
        return self.loops[key]

    def _keyed(self, key: Hashable, reports: Iterator[Report]) -> Iterator[Report]:
        for report in reports:
            yield report if key is None else replace(report, key=key)
        if not self._has_warned and (late := self.loops[key].first_late):
            self._has_warned = True
            warn(
                f"{late[0]}: this event is {late[1]:g} older than the clock, "
                "so it applies as a late one; to wait for such events, raise --lateness"
            )
