"""Applies one graph's events to its monitor, stopping wherever the schedule has a report."""

from __future__ import annotations

import heapq
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from streameval._base.times import MIXED_TIMES
from streameval.batch import Batch, Row
from streameval.engine.feeder import Feeder
from streameval.engine.projection.ties import Projection
from streameval.engine.tape import Tape
from streameval.errors import EventError, InputError, Option
from streameval.events import ONLY_ADDS, Op
from streameval.inputs.sources.source import Source
from streameval.monitor import Monitor, core_of
from streameval.results import Report
from streameval.stream.projecting import check_projectable, projection_for, with_evidence
from streameval.stream.schedule import Schedule, Ticks
from streameval.stream.strays import gap_error, widest_gap


class Loop:
    """Is handed events, and yields the reports that they make due.

    While a report is being yielded, the monitor stands exactly where the report was made. No
    report depends on how the events were batched.

    Attributes:
        ticks: The times of the reports to come, if they go by time.
        greatest: The greatest time of any event, held ones included.
        first_late: The words for the first late event.
    """

    def __init__(
        self, monitor: Monitor, schedule: Schedule, projection: Projection | None = None
    ) -> None:
        """A `projection` that earlier loops have fed takes the place of a new one."""
        self.monitor = monitor
        self.schedule = schedule
        self._core = core_of(monitor)
        self.greatest = self._feeder.clock
        self.first_late: str | None = None
        self._lateness, self._widest_gap = schedule.lateness, widest_gap(schedule)
        self.ticks = Ticks(schedule.every) if schedule.every else None
        self.projection = projection or projection_for(monitor, schedule)
        self._every_events = schedule.every_events or sys.maxsize // 2
        self._next_count = monitor.events + self._every_events
        self._reported = self._mark()
        self._held: list[tuple[float, bool, int, Row]] = []  # a heap: see `_hold`
        self._arrivals = 0
        self._latest: Row | None = None  # for the message about a gap

    @property
    def has_changed(self) -> bool:
        """Whether an event has come or the graph has changed since the last report."""
        return self._mark() != self._reported

    @property
    def is_holding(self) -> bool:
        """Whether any events are held back."""
        return bool(self._held)

    def counts(self) -> Counter[str]:
        """Count the `events`, the `late` ones, those `cut_short`, and each kind of skip."""
        monitor, cut_short = self.monitor, self.projection.cut_short if self.projection else 0
        return monitor.skipped + Counter(
            events=monitor.events, late=monitor.late, cut_short=cut_short
        )

    def run(self, batches: Iterable[Batch]) -> Iterator[Report]:
        """Take a whole source."""
        for batch in batches:
            yield from self.feed(Tape(batch), 0, len(batch))
        yield from self.finish()

    def check(self, batch: Batch) -> None:
        """Refuse a batch at which `feed` would stop half way."""
        if self.projection:
            check_projectable(batch)
        reached = np.fmax.accumulate(np.append(self._reached(), batch.times))
        for row in np.flatnonzero(np.diff(reached) > self._widest_gap).tolist():
            raise gap_error(
                batch.where(row), reached[row], reached[row + 1], dated=bool(batch.dated)
            )

    def feed(self, tape: Tape, start: int, stop: int) -> Iterator[Report]:
        """Take some rows. The engine runs through them until one needs a decision."""
        while start < stop:
            may_hold = self._lateness or tape.has_ends
            if not may_hold and (feeder := self._feeder).suits(tape):
                clock = feeder.clock
                until = self.ticks.next if self.ticks else math.inf
                limits = until, self._next_count, not self.first_late, self.projection
                end = self._core.feed(Feeder.apply_until, tape, start, stop, *limits)
                if end > start:
                    if feeder.clock > clock:
                        self.greatest = feeder.clock
                    elif self.greatest < clock:  # a watermark has run ahead of the events
                        self.greatest = max(self.greatest, tape.greatest_time(start, end))
                    start, self._latest = end, tape.row(end - 1) if self.ticks else None
            if start < stop:
                yield from self.push(tape.row(start))
                start += 1

    def check_row(self, row: Row) -> None:
        """Refuse an event of a kind that the graph cannot take."""
        if self.projection and Op.ADD < row.op < Op.BAD_ROW:
            raise EventError(f"{row.place}: {ONLY_ADDS}")
        self._check_kind(row.dated, row.place)

    def push(self, row: Row) -> Iterator[Report]:
        """Take one event, and hold it back for as long as the lateness asks."""
        self.check_row(row)
        self._check_gap(row.time, row.place)
        self.greatest = max(self.greatest, row.time)  # which ignores NaN
        if not (self._lateness or self._held) and math.isnan(row.end):
            yield from self._apply(row)
            return
        self._hold(self.greatest if math.isnan(row.time) else row.time, row)
        if row.end > row.time:
            undoing = Op.REMOVE if row.op == Op.ADD else Op.REMOVE_NODE
            self._hold(row.end, row._replace(op=int(undoing), time=row.end, counted=False))
        watermark = self.greatest - self._lateness
        yield from self._release(watermark)
        yield from self._tick_before(watermark)

    def advance(self, time: float, dated: bool) -> Iterator[Report]:
        """Take the word that no more events will come up to a time, and move the clock there."""
        self._check_kind(dated, "the watermark")
        self._check_gap(time, "the watermark")
        yield from self._release(time)
        yield from self._tick_before(math.nextafter(time, math.inf))
        self._core.feed(Feeder.advance_to, time, dated)

    def finish(self) -> Iterator[Report]:
        """Apply what was held back, and make the final report unless it has just been made."""
        yield from self._release(math.inf)
        yield from self.report_if_changed()

    def retire(self) -> Iterator[Report]:
        """Finish for good. Nothing will be judged again, so the last report resolves all alerts."""
        yield from self._release(math.inf)
        is_firing = any(rule.firing for rule in self._core.reporter.alerts)
        if is_firing or self.has_changed:
            report = self.report()
            endings = (one for rule in self._core.reporter.alerts for one in rule.resolve_all())
            yield replace(report, alerts=(*report.alerts, *endings))

    def report_if_changed(self) -> Iterator[Report]:
        """Make a report, if it would have anything new."""
        if self.has_changed:
            yield self.report()

    def report(self) -> Report:
        """Make a report now. In a projected run, its alerts get their evidence."""
        report = self.monitor.report()
        self._reported = self._mark()  # afterwards, since a change of rule gives a new version
        if self.projection and report.alerts:
            return with_evidence(report, self._core, self.projection)
        return report

    def state(self) -> dict[str, Any]:
        """Return all that it needs to go on, as plain data."""
        return {
            "monitor": self._core.state(),
            "greatest": self.greatest,
            "first_late": self.first_late,
            "next_tick": self.ticks and self.ticks.index,
            "next_count": self._next_count,
            "reported": not self.has_changed,
            "held": [(time, tuple(row)) for time, _, _, row in sorted(self._held)],
            "projection": self.projection and self.projection.state(),
        }

    @classmethod
    def restored(cls, state: Mapping[str, Any], monitor: Monitor, schedule: Schedule) -> Loop:
        """Return the loop that had a state, around its monitor, which has been restored."""
        loop = cls(monitor, schedule)
        loop.greatest, loop.first_late = state["greatest"], state["first_late"]
        if loop.projection:
            loop.projection.restore(state["projection"])
        loop._next_count = state["next_count"]
        if loop.ticks and state["next_tick"] is not None:
            loop.ticks.move_to(state["next_tick"])
        loop._reported = loop._mark() if state["reported"] else (-1, -1)
        for time, row in state["held"]:
            loop._hold(time, Row(*row).checked())
        return loop

    @property
    def _feeder(self) -> Feeder:
        """For reading. After a report or an exception, the monitor may have a new one."""
        return self._core.feeder

    def _check_kind(self, dated: bool | None, place: str) -> None:
        if dated is not None and dated != self._feeder.dated:
            if max(self.greatest, self._feeder.clock) > -math.inf:
                raise EventError(f"{place}: {MIXED_TIMES}")
            self._core.feed(Feeder.advance_to, -math.inf, dated)

    def _hold(self, time: float, row: Row) -> None:
        """Rows go by time; at one time the ends of intervals go first, and all else by arrival."""
        self._arrivals += 1
        heapq.heappush(self._held, (time, row.end != time, self._arrivals, row))

    def _release(self, time: float) -> Iterator[Report]:
        while self._held and self._held[0][0] <= time:
            row, feeder = self._held[0][-1], self._feeder
            if row.end == row.time and row.end - feeder.clock > self._widest_gap:
                raise gap_error(row.place, feeder.clock, row.end, dated=feeder.dated)
            yield from self._apply(heapq.heappop(self._held)[-1])

    def _apply(self, row: Row) -> Iterator[Report]:
        feeder = self._feeder
        if row.time < feeder.clock:
            self.first_late = self.first_late or _late(row.place, feeder.clock - row.time)
        elif self.ticks and not math.isnan(row.time):
            if self.ticks.index is None:
                self.ticks.start(row.time)
            yield from self._tick_before(row.time)
        self._core.feed(Feeder.apply_row, row, self.projection)
        self._latest = row if self.ticks else None
        if self._feeder.events == self._next_count:
            self._next_count += self._every_events
            yield self.report()

    def _tick_before(self, time: float) -> Iterator[Report]:
        ticks = self.ticks
        if ticks is None or ticks.index is None:
            return
        while ticks.next < time:
            self._core.feed(Feeder.advance_to, ticks.take(), self._feeder.dated)
            yield self.report()

    def _reached(self) -> float:
        """Return the time from which a gap would be filled with reports, or NaN if none is."""
        has_begun = self.ticks and (self.ticks.index is not None or self._held)
        reached = max(self.greatest, self._feeder.clock)
        return reached if has_begun and reached > -math.inf else math.nan

    def _check_gap(self, time: float, place: str) -> None:
        if time - self.greatest > self._widest_gap and time - self._reached() > self._widest_gap:
            latest = None if self._held else self._latest
            raise gap_error(place, self._reached(), time, dated=self._feeder.dated, since=latest)

    def _mark(self) -> tuple[int, int]:
        return self.monitor.events, self._core.inspector.version()


def check_times(source: Source, monitor: Monitor, schedule: Schedule) -> None:
    """Refuse settings that go by time for a source that has none, or that has ends of its own."""
    core, columns = core_of(monitor), Option("columns")
    has_memory = core.settings.window or core.settings.half_life
    if source.extent and source.extent.every and (has_memory or schedule.project is not None):
        raise InputError(
            f"{source.name} has snapshots, each of which replaces the last, so a window, a "
            "half-life or a projection cannot apply; drop it"
        )
    if source.has_ends and has_memory:
        problem = f"{source.name} has intervals, which end by themselves; "
        raise InputError(
            problem, "drop the window or the half-life, or leave the end out with ", columns
        )
    if source.has_ends and schedule.project is not None:
        problem = f"{source.name} has intervals, which cannot be projected; "
        raise InputError(problem, "leave the end out with ", columns)
    if source.timed:
        return
    problem, way_out = (
        f"{source.name} has no times for ",
        ("; name the column of times in ", columns),
    )
    if schedule.every:
        raise InputError(problem, Option("every"), *way_out, ", or use ", Option("every_events"))
    if schedule.project not in (None, math.inf):
        raise InputError(problem, Option("project"), *way_out, ", or project all")
    if any(rule.duration for rule in core.settings.alerts):
        raise InputError(problem, "an alert's duration", *way_out)
    if core.feeder.lacks_clock():
        raise InputError(problem, "a window or a half-life", *way_out)


def _late(place: str, delay: float) -> str:
    return f"{place}: this event is {delay:g} older than the clock, so it applies as a late one"
