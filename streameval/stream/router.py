"""One loop for each key. A run, `KeyedOperator` and Flink hand their events to this."""

from __future__ import annotations

import math
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from itertools import chain, groupby
from typing import Any, TypeAlias

from streameval import migrations
from streameval._base import storage
from streameval._base.values import shown
from streameval.batch import Batch, Row
from streameval.core.core import Core
from streameval.engine.tape import Tape
from streameval.errors import InputError, Offer, Option, warn
from streameval.events import Op
from streameval.inputs.sources.source import Extent
from streameval.monitor import Monitor, core_of, monitor_of
from streameval.results import Report
from streameval.stream.loop import Loop
from streameval.stream.loops import Loops, Monitors
from streameval.stream.options import KeyOptions
from streameval.stream.schedule import Schedule, Ticks
from streameval.stream.screen import Screen
from streameval.stream.strays import Strays, Urgency

OnReport: TypeAlias = Callable[[Report, Monitor], object]

_KIND = "keyed operator"
_MANY_KEYS = (10_000, 100_000, 1_000_000)


class Router:
    """Owns the schedule and the keys' loops. Its methods yield the reports that they make due.

    Attributes:
        template: Each key starts as a copy of it. A stream without keys has the key None, and
            uses the template itself.
        on_report: Is shown each report, with its monitor.
        screen: What every row passes first, lest a stray time move a clock.
    """

    def __init__(
        self,
        template: Monitor,
        schedule: Schedule,
        keys: KeyOptions | None = None,
        strays: Strays | None = None,
        on_report: OnReport | None = None,
        on_drop: Callable[[Hashable], None] = lambda _: None,
    ) -> None:
        """Only a run has options for keys and strays. `on_drop` hears of each forgotten key."""
        self.template = template
        self.loops = Loops(schedule)
        self.on_report = on_report
        self._on_drop = on_drop
        self.screen = Screen(strays or Strays(), self.loops)
        self._copy_template: Callable[[], Core] | None = None
        self._bygone: Counter[str] = Counter()  # the `totals` that no loop has
        self._warned = set[str]()
        self._warns_of_keys = keys is not None and keys.max_keys is None
        keys = keys or KeyOptions()
        self._most_keys = keys.max_keys or math.inf
        self._idle_time = keys.drop_idle or math.inf
        self._shared_ticks = Ticks(schedule.every) if keys.shared_clock and schedule.every else None
        # Whether one key's times bear on the others.
        self._is_joint = self._shared_ticks is not None or self._idle_time < math.inf
        self._heard: OrderedDict[Hashable, float] = OrderedDict()  # the least recent first

    @property
    def schedule(self) -> Schedule:
        """When reports are made."""
        return self.loops.schedule

    def fit(self, extent: Extent | None) -> None:
        """Let a schedule that the user has left open suit a source, unless events have come."""
        if not self.loops:
            self.loops.schedule = self.schedule.fitted(extent, core_of(self.template).settings)

    def monitors(self) -> Mapping[Hashable, Monitor]:
        """Return a view of each key's monitor."""
        return Monitors(self.loops)

    def has_changed(self) -> bool:
        """Say whether any key has anything new to report."""
        return any(self.loops.at_a_glance(key).has_changed for key in self.loops)

    def reached(self, key: Hashable) -> float:
        """Return the earliest time that a key's next row can have without being late."""
        greatest = self.screen.greatest_for(key) if key in self.loops else self.screen.greatest
        return greatest - self.schedule.lateness

    def totals(self) -> Counter[str]:
        """Count over all keys the `events`, the `late` ones, those `cut_short`, and each skip."""
        return self._bygone + self.loops.counts()

    def check(self, batch: Batch, key: Hashable) -> None:
        """Refuse a batch at which `feed` would stop half way."""
        if self.schedule.every or self.schedule.project is not None:
            is_known = key in self.loops
            loop = self.loops.for_work(key) if is_known else Loop(self.template, self.schedule)
            loop.check(batch)

    def feed(self, batch: Batch, key: Hashable = None) -> Iterator[Report]:
        """Take a batch of one key or, if it has a column of keys, of many."""
        if not len(batch):
            return
        tape, screen = Tape(batch), self.screen
        keys = None if batch.keys is None else batch.keys.tolist()
        done = 0
        while done < len(batch):
            stop = done + screen.plain_rows(batch.times[done:])
            if stop == done:
                yield from self._screened(tape.row(done), keys[done] if keys else key)
                done += 1
                continue
            runs = [(key, stop - done)] if keys is None else _runs(keys[done:stop])
            for own, count in runs:
                yield from self._pass_on(tape, done, done + count, own)
                done += count
        yield from self.stop_waiting(Urgency.NONE_AT_HAND)

    def push(self, row: Row, key: Hashable = None) -> Iterator[Report]:
        """Take one event."""
        if self.screen.strays.leap == math.inf:
            return self._pass_row(row, key)
        return chain(self._screened(row, key), self.stop_waiting(Urgency.NONE_AT_HAND))

    def stop_waiting(self, urgency: Urgency) -> Iterator[Report]:
        """Apply the rows that have been held in doubt, as far as they can be judged now."""
        while taken := self.screen.take(urgency):
            yield from self._pass_row(*taken)

    def advance(self, time: float, dated: bool, keys: Iterable[Hashable]) -> Iterator[Report]:
        """Move some keys' clocks to a time up to which no more events will come."""
        self.screen.watermark = max(self.screen.watermark, time)
        for key in keys:
            loop = self.loops.for_work(key)
            yield from self._keyed(key, loop, loop.advance(time, dated))

    def report_changed(self, keys: Iterable[Hashable]) -> Iterator[Report]:
        """Report on those of some keys that have changed since their last reports."""
        for key in keys:
            if self.loops.at_a_glance(key).has_changed:
                loop = self.loops[key]
                yield from self._keyed(key, loop, loop.report_if_changed())

    def finish(self, keys: Iterable[Hashable]) -> Iterator[Report]:
        """Apply what some keys hold back, and give them their final reports."""
        yield from self.stop_waiting(Urgency.NO_MORE_COME)
        self.screen.check_support(is_the_end=True)
        for key in keys:
            glance = self.loops.at_a_glance(key)
            if glance.has_changed or glance.is_holding:
                loop = self.loops[key]
                yield from self._keyed(key, loop, loop.finish())

    def drop(self, key: Hashable) -> Iterator[Report]:
        """Give a key its final report, which resolves its alerts, and forget it."""
        loop = self.loops[key]
        yield from self._keyed(key, loop, loop.retire())
        self._bygone += self.loops.pop(key).counts()
        self._heard.pop(key, None)
        self.screen.support.forget(key)
        self._on_drop(key)

    def state(self) -> dict[str, Any]:
        """Return all that it needs to go on, as plain data."""
        return {
            "schedule": asdict(self.schedule),
            "template": None if None in self.loops else core_of(self.template).state(),
            "shared_tick": self._shared_ticks and [self._shared_ticks.index],
            "keys": list(self.loops),
            "loops": self.loops.states(),
            "bygone": dict(self._bygone),
            "heard": list(self._heard.items()),
            "doubted": self.screen.state(),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up a state. The template stays the same object, which its owner may be watching."""
        if state["template"]:
            core_of(self.template).restore(state["template"])
        if self._shared_ticks and state["shared_tick"][0] is not None:
            self._shared_ticks.move_to(state["shared_tick"][0])
        self.screen.restore(state["doubted"])
        self.loops.start_afresh(Schedule.of(state["schedule"]))
        for key, saved in zip(state["keys"], state["loops"], strict=True):
            if key is None:
                monitor = self.template
                core_of(monitor).restore(saved["monitor"])
            else:
                monitor = monitor_of(Core.from_state(saved["monitor"]), Monitor)
            loop = Loop.restored(saved, monitor, self.schedule)
            self.loops.add_restored(key, loop, saved)
            self.screen.note_time(loop.greatest, dated=core_of(monitor).feeder.dated)
        self._bygone = Counter(state["bygone"])
        self._heard = OrderedDict(state["heard"])

    def to_bytes(self) -> bytes:
        """Return the state as checksummed data."""
        return storage.pack(_KIND, self.state())

    def load(self, data: bytes) -> None:
        """Take up what `to_bytes` has returned."""
        with storage.unpacked(_KIND, data, "the data") as (state, version):
            self.restore(migrations.operator(state, version))

    def _screened(self, row: Row, key: Hashable) -> Iterator[Report]:
        if key in self.loops:  # so that a row which can never be applied is not kept
            self.loops.for_work(key).check_row(row)
        self.screen.add(row, key)
        return self.stop_waiting(Urgency.MORE_AT_HAND)

    def _pass_on(self, tape: Tape, start: int, stop: int, key: Hashable) -> Iterator[Report]:
        """Hand some rows of one key to its loop."""
        self.screen.note_plain(key, stop - start)
        rows = map(tape.row, range(start, stop))
        if self._is_joint and key is not None:
            for row in rows:
                yield from self._pass_row(row, key)
        elif key in self.loops or self._has_room(key, rows):
            loop = self._loop(key)
            yield from self._keyed(key, loop, loop.feed(tape, start, stop))
            self.screen.note_time(loop.greatest, dated=core_of(loop.monitor).feeder.dated)

    def _pass_row(self, row: Row, key: Hashable) -> Iterator[Report]:
        """Hand one row to its key's loop, after all that its time means for the other keys."""
        greatest = max(self.screen.greatest, row.time)  # which ignores NaN
        if self._is_joint and key is not None:
            if self._shared_ticks and row.dated is not None:
                yield from self._tick_all(self._shared_ticks, row.time, row.dated)
            yield from self._drop_idle(greatest)
            if key not in self.loops and row.op == Op.BAD_ROW and math.isnan(row.time):
                self._bygone.update(events=row.counted, bad_row=row.counted)
                return
        if key in self.loops or self._has_room(key, [row]):
            if self._idle_time < math.inf:
                self._heard[key] = greatest
                self._heard.move_to_end(key)
            loop = self._loop(key)
            yield from self._keyed(key, loop, loop.push(row))
            self.screen.note_time(row.time, dated=bool(row.dated))

    def _drop_idle(self, now: float) -> Iterator[Report]:
        while self._heard:
            oldest, heard = next(iter(self._heard.items()))
            if not now - heard > self._idle_time:
                return
            yield from self.drop(oldest)

    def _has_room(self, key: Hashable, rows: Iterable[Row]) -> bool:
        """Say whether there can be one more key, and else skip or refuse its rows."""
        if len(self.loops) < self._most_keys:
            return True
        for row in rows:
            problem = f"the key {shown(key)} is one more than ", Option("max_keys"), " allows"
            if not self.screen.strays.skips:
                way_out = "; raise that, or use ", Offer(bad_rows="skip")
                raise InputError(f"{row.place}: ", *problem, *way_out)
            self._warn_once("keys", f"skipping {row.place}, and others like it: ", *problem)
            self._bygone.update(events=row.counted, bad_row=row.counted)
        return False

    def _tick_all(self, ticks: Ticks, time: float, dated: bool) -> Iterator[Report]:
        watermark = float(time) - self.schedule.lateness
        if math.isnan(watermark) or watermark <= ticks.next:
            return
        ticks.start(watermark)
        yield from self.advance(ticks.previous, dated, self.loops)

    def _loop(self, key: Hashable) -> Loop:
        if key not in self.loops:
            monitor = self.template
            if key is not None:
                self._copy_template = self._copy_template or core_of(monitor).copier()
                monitor = monitor_of(self._copy_template(), Monitor)
            self.loops.add(key, Loop(monitor, self.schedule))
            if len(self.loops) in _MANY_KEYS and self._warns_of_keys:
                self._warn_once(
                    str(len(self.loops)),
                    f"there are {len(self.loops):,} keys, and each keeps its memory; if the column "
                    "is the right one, bound them with ",
                    Option("max_keys"),
                    ", or with ",
                    Option("drop_idle"),
                )
        return self.loops.for_work(key)

    def _keyed(self, key: Hashable, loop: Loop, reports: Iterator[Report]) -> Iterator[Report]:
        self.loops.busy.add(key)  # whoever gets a report may ask for any number of other keys
        try:
            for report in reports:
                keyed = report if key is None else replace(report, key=key)
                if self.on_report:
                    self.on_report(keyed, loop.monitor)
                yield keyed
        finally:
            self.loops.busy.discard(key)
        if loop.first_late:
            self._warn_once(
                "late", loop.first_late, "; to wait for such events, raise ", Option("lateness")
            )
        if loop.projection and loop.projection.cut_short:
            self._warn_once(
                "partners",
                f"a row in a crowd has more than {self.schedule.max_partners} partners from other "
                "items, and is tied only to those with most items in common; to tie more, raise ",
                Option("max_partners"),
            )

    def _warn_once(self, kind: str, *message: object) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            warn(*message)


def _runs(keys: list[Hashable]) -> Iterator[tuple[Hashable, int]]:
    """Yield each key with the number of times that it comes in a row."""
    for key, run in groupby(keys):
        yield key, len(list(run))
