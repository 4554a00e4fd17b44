"""The one place where a run judges its rows' times, before any of them can move a clock."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Hashable, Iterable
from itertools import dropwhile, islice
from typing import Any

import numpy as np

from streameval._base.times import printed_time
from streameval._base.values import shown
from streameval.batch import Array, Row
from streameval.errors import InputError, Offer, Option, warn
from streameval.events import Op
from streameval.stream.loops import Loops
from streameval.stream.strays import Strays, Testimony, Urgency
from streameval.stream.support import Support

_ROWS_AT_A_GLANCE = 2**13
_MOST_WAITING = 500  # if the rows of other keys, or rows without times, come between the witnesses


class Screen:
    """Lets rows through in their order. Behind one that is in doubt, they wait for its verdict.

    Args:
        loops: Those of the keys, which know the greatest time that each has had.

    Attributes:
        greatest: The greatest time that has passed, of any key.
        is_dated: Whether that time is a date.
        watermark: How far the clocks have been moved without rows.
        horizon: A time beyond this lies in the future, by the wall clock.
        support: How well the rows that have passed suit their clocks.
    """

    def __init__(self, strays: Strays, loops: Loops) -> None:
        self.strays = strays
        self.greatest = self.watermark = -math.inf
        self.is_dated = False
        self.horizon = math.inf
        self.support = Support(self._stands_alone)
        self._loops = loops
        self._waiting: deque[tuple[Row, Hashable]] = deque()
        self._has_warned = False

    @property
    def is_holding(self) -> bool:
        """Whether any rows wait."""
        return bool(self._waiting)

    def plain_rows(self, times: Array) -> int:
        """Return how many of the next rows are near the times before them, and so just pass."""
        leap = self.strays.leap
        if leap == math.inf:
            return len(times)
        if self._waiting or abs(times[0] - self.greatest) > leap:
            return 0
        times = times[:_ROWS_AT_A_GLANCE]
        before = np.fmax.accumulate(np.append(self.greatest, times[:-1]))
        is_far = np.abs(times - before) > leap
        return int(is_far.argmax()) if is_far.any() else len(times)

    def note_time(self, moment: float, *, dated: bool) -> None:
        """Hear of a time that has passed."""
        if moment > self.greatest:
            self.greatest, self.is_dated = moment, dated

    def note_plain(self, key: Hashable, count: int) -> None:
        """Hear that some plain rows of a key have passed."""
        if self.strays.forgets:
            self.support.add(key, count)

    def add(self, row: Row, key: Hashable) -> None:
        """Let a row join the queue."""
        self._waiting.append((row, key))

    def take(self, urgency: Urgency) -> tuple[Row, Hashable] | None:
        """Remove and return the first row, as a bad one if it is stray; or None if it must wait."""
        if not self._waiting:
            return None
        row, key = self._waiting[0]
        if self._is_in_doubt(row.time, key):
            heard = self._testimony(row.time, key)
            is_stray = self._verdict(heard, row.time, key, urgency)
            if is_stray is None:
                return None
            if is_stray:
                return self._skip_first()
            if row.time > self.greatest:
                self.support.note_leap(key, row.place, is_proven=heard.proves_real)
        if self.strays.forgets and row.counted and row.op != Op.BAD_ROW:
            oldest = self.greatest_for(key) - self.strays.leap - self._loops.schedule.lateness
            self.support.add(key, -1 if row.time < oldest else 1)
        return self._waiting.popleft()

    def check_support(self, *, is_the_end: bool = False) -> None:
        """Refuse a clock that most rows fall short of, unless it shows the present."""
        lost = self.support.lost(is_the_end=is_the_end)
        if lost is None or abs(self.greatest - time.time()) <= self.strays.leap:
            return
        key, tally = lost
        whose = "the clock" if key is None else f"the clock of {shown(key)}"
        when = printed_time(self.greatest, dated=self.is_dated)
        origin = f", to which it has come since {tally.leap}" if tally.leap else ""
        raise InputError(
            f"most rows are too old to count, as {whose} stands at {when}{origin}. If that time is "
            "wrong, correct it and start afresh, and if the rows are not in order, sort them. If "
            "they are only late, a run with a folder can go on with ",
            Option("resume"),
        )

    def state(self) -> list[Any]:
        """Return the rows that wait, as plain data."""
        return [(tuple(row), key) for row, key in self._waiting]

    def restore(self, state: Iterable[Any]) -> None:
        """Take up a state. It must then hear of the greatest time again."""
        self._waiting = deque((Row(*row).checked(), key) for row, key in state)
        self.greatest = self.watermark = -math.inf

    def greatest_for(self, key: Hashable) -> float:
        """Return the greatest time that has passed on a key's clock."""
        if not self.strays.separate_clocks:
            return self.greatest
        return self._loops.at_a_glance(key).greatest if key in self._loops else -math.inf

    def _reached(self, key: Hashable) -> float:
        """Return the time at which a key's clock stands, or minus infinity before its first row."""
        greatest = self.greatest_for(key)
        return greatest if greatest == -math.inf else max(greatest, self.watermark)

    def _stands_alone(self, key: Hashable) -> bool:
        near = self.greatest_for(key) - self.strays.leap
        return all(self.greatest_for(other) < near for other in self._loops if other != key)

    def _is_in_doubt(self, moment: float, key: Hashable) -> bool:
        strays, reached = self.strays, self._reached(key)
        # However long a key has been silent, the others vouch for a time that is near theirs.
        if not abs(moment - self.greatest) > strays.leap:
            return False
        if reached == -math.inf:  # a first row can also be too early
            too_early = self.greatest - moment > strays.widest_gap
            return moment > self.greatest or (too_early and strays.skips)
        if moment - reached > strays.widest_gap:
            return strays.skips  # or else it is refused at once, for its gap
        return moment - reached > strays.leap

    def _verdict(
        self, heard: Testimony, moment: float, key: Hashable, urgency: Urgency
    ) -> bool | None:
        """Say whether the first row is stray, or None if it must wait for more witnesses."""
        if heard.proves_stray or heard.proves_real:
            return heard.proves_stray
        reached = self._reached(key)
        cannot_apply = reached > -math.inf and moment - reached > self.strays.widest_gap
        is_unlikely = cannot_apply or moment > self.horizon or heard.suggests_stray
        if urgency is Urgency.NO_MORE_COME or len(self._waiting) > _MOST_WAITING:
            return is_unlikely
        if urgency is Urgency.WAITED_LONG:
            if heard.is_firm:
                return True
            return None if is_unlikely or heard.far_later else False
        # A stream's very first rows are in doubt only for want of others, so they delay no report.
        is_undisputed = self.greatest == -math.inf and not (heard.back or heard.far_later)
        if urgency is Urgency.NONE_AT_HAND and is_undisputed and self._delays_a_report(moment):
            return False
        return None

    def _testimony(self, moment: float, key: Hashable) -> Testimony:
        strays, reached = self.strays, self._reached(key)
        is_first = reached == -math.inf
        earliest = moment - self._loops.schedule.lateness - min(strays.leap, (moment - reached) / 2)
        latest = moment + strays.widest_gap if strays.skips and is_first else math.inf
        all_can_tell = not strays.separate_clocks or moment > self.horizon
        heard = Testimony(strays.most)
        for witness, its_key in self._witnesses():
            can_tell = all_can_tell or its_key == key
            if witness.time > latest:
                heard.far_later += 1
            elif witness.time >= earliest:
                if can_tell or witness.time > self.greatest + strays.leap:  # it has leapt as well
                    heard.hear_onward()
            elif can_tell:
                heard.hear_back()
            elif not is_first and witness.time >= self.greatest - strays.leap:
                heard.elsewhere += 1
            if heard.proves_stray or heard.proves_real:
                break
        return heard

    def _witnesses(self) -> Iterable[tuple[Row, Hashable]]:
        """One row of a source may have made several events, of which only the last is counted."""
        from_own_last = dropwhile(lambda waiting: not waiting[0].counted, self._waiting)
        later = islice(from_own_last, 1, None)
        return ((row, key) for row, key in later if row.counted and not math.isnan(row.time))

    def _delays_a_report(self, first_time: float) -> bool:
        every = self._loops.schedule.every
        if every is None:
            return len(self._waiting) >= (self._loops.schedule.every_events or 0)
        first_tick = first_time + -first_time % every
        return any(row.time > first_tick for row, _ in self._waiting)

    def _skip_first(self) -> tuple[Row, Hashable]:
        row, key = self._waiting[0]
        when = printed_time(row.time, dated=bool(row.dated))
        problem = f"the time {when} is far from those of the rows around it"
        if not self.strays.skips:
            way_out = ". To skip such rows, use ", Offer(bad_rows="skip")
            raise InputError(f"{row.place}: {problem}", *way_out)
        if not self._has_warned:
            self._has_warned = True
            warn(f"skipping {row.place}, and others like it: {problem}")
        row, key = self._waiting.popleft()
        while self._waiting and not row.counted:
            row, key = self._waiting.popleft()
        return row._replace(op=int(Op.BAD_ROW), time=math.nan, dated=None, end=math.nan), key
