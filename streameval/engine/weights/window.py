"""A sliding window: each contribution counts until it is a window's width old.

Contributions that come in time order wait in one queue, and late ones in a tree. A removal takes
an account's oldest, so each account also keeps its own in a skew heap, which is a mere list for as
long as none is late. Most streams have no removals, so those in the queue join their heaps only
when one comes. A removed contribution leaves nothing behind to expire.
"""

from __future__ import annotations

from math import inf

import numpy as np

from streameval._base.values import exact_decimal
from streameval.batch import Array
from streameval.engine.containers import records
from streameval.engine.containers.columns import blank, grown, no_contributions, no_heaps
from streameval.engine.containers.maxtree import MaxTree
from streameval.engine.containers.worklist import IdPool
from streameval.engine.pipeline import Pipeline
from streameval.engine.weights.ledger import Ledger

_FLOAT_ERROR = 2.0**-51
_EXACT_FLOATS = 2.0**53
# Contribution 0 stands for none, and joins the two ends of the queue.
_SENTINEL = 0
_NOT_QUEUED = -1
_NEVER = inf
_EXPIRIES_AHEAD = 16
_ENTRIES_AHEAD = 64  # in memory, where the queue mostly lies in order
_EXPIRIES_BETWEEN_AIMS = 256


def _is_whole(number: float) -> bool:
    return number // 1 == number


def excess_age(time: float, now: float, width: float) -> float:
    """Return a number with the sign of `now - time - width`, read as the decimals typed."""
    excess = now - width - time
    scale = abs(now) + width
    if abs(excess) > _FLOAT_ERROR * scale or (
        scale < _EXACT_FLOATS and _is_whole(now) and _is_whole(width) and _is_whole(time)
    ):
        return excess
    return float(exact_decimal(now) - exact_decimal(time) - exact_decimal(width))


class Window(Ledger):
    """A ledger in which a contribution costs O(1), or amortised O(log n) where some are late."""

    def __init__(self, pipeline: Pipeline, width: float) -> None:
        super().__init__(pipeline)
        self._width = width
        self._heap = no_heaps
        self._entry = blank(no_contributions, 1)
        self._entry[_SENTINEL].time = _NEVER
        self._ids = IdPool()
        self._ids.take()
        self._late = MaxTree()  # negated times: the oldest is on top
        self._first_unheaped = _SENTINEL  # from here on, the queue's are in no heap yet
        self._expiries = self._ahead = 0

    def advance(self, time: float) -> None:
        """Move the clock forward, and take out the contributions that leave the window."""
        self.clock = time
        oldest = self._oldest_time()
        while oldest < _NEVER and self.has_expired(oldest):
            while self._entry[self._entry[_SENTINEL].later].time == oldest:
                self._prefetch_expiries()
                self._expire(self._entry[_SENTINEL].later)
            while -self._late.top() == oldest:
                self._expire(self._late.top_index())
            # Each time is a moment of its own, however far the clock has leapt.
            self._pipeline.conclude(1.0)
            oldest = self._oldest_time()

    def has_expired(self, time: float) -> bool:
        """Say whether a time is a window's width old."""
        return excess_age(time, self.clock, self._width) >= 0

    def prefetch(self, edge: int) -> None:
        """Start to fetch what a contribution to an edge changes."""
        if self._account(2 * edge) < len(self._heap):
            records.prefetch(self._heap[self._account(2 * edge)])

    def entries(self) -> tuple[Array, Array, Array]:
        """Return the contributions in order of time. One that has gone has no weight."""
        entries = np.asarray(self._entry)
        kept = np.flatnonzero(entries["weight"])
        kept = kept[np.argsort(entries["time"][kept], kind="stable")]
        halves = entries["account"][kept] * (1 if self._directed else 2)
        return halves, entries["weight"][kept], entries["time"][kept]

    def _oldest_time(self) -> float:
        return min(self._entry[self._entry[_SENTINEL].later].time, -self._late.top())

    def _prefetch_expiries(self) -> None:
        """Keep some way ahead in the queue, and start to fetch what those expiries will change."""
        self._expiries += 1
        if not self._expiries % _EXPIRIES_BETWEEN_AIMS:  # removals may have led it astray
            self._ahead = _SENTINEL
            for _ in range(_EXPIRIES_AHEAD):
                self._ahead = self._entry[self._ahead].later
        self._ahead = max(self._entry[self._ahead].later, _SENTINEL)
        account = self._entry[self._ahead].account
        self.prefetch(account >> 1 if self._directed else account)
        records.prefetch(self._accounts.value[account])
        records.prefetch(self._entry[min(self._ahead + _ENTRIES_AHEAD, len(self._entry) - 1)])
        if self._pipeline.closeness.follows_weights:
            records.prefetch(self._graph.half[account if self._directed else 2 * account])
            self._prefetch_ends(self._entry[self._entry[_SENTINEL].later].later)

    def _prefetch_ends(self, entry: int) -> None:
        """Start to fetch the ends of a contribution's edge, now that its halves have arrived."""
        account = self._entry[entry].account
        half = account if self._directed else 2 * account
        if entry != _SENTINEL:
            self._pipeline.closeness.prefetch(self._graph.half[half].vertex)
            self._pipeline.closeness.prefetch(self._graph.half[half ^ 1].vertex)

    def _expire(self, entry: int) -> None:
        account = self._entry[entry].account
        edge = account >> 1 if self._directed else account
        before = self._graph.weights.value[edge]
        if entry == self._first_unheaped:
            self._first_unheaped = self._entry[entry].later
            self._discard(entry)
        else:
            while self._pop(account) != entry:
                pass
        self._commit(edge, before)

    def _deposit(self, account: int, weight: float, time: float) -> None:
        entry = self._ids.take()
        if entry == len(self._entry):
            self._entry = grown(self._entry, 2 * entry + 6)
        self._entry[entry].time = time
        self._entry[entry].account = account
        self._entry[entry].weight = weight
        self.has_paid, self.owed = True, 0.0
        self._accounts.add(account, weight)
        self._schedule(entry)
        if self._entry[entry].later == _NOT_QUEUED:
            self._push(entry)
        elif not self._first_unheaped:
            self._first_unheaped = entry

    def _fill_heaps(self) -> None:
        """Put each contribution that has waited in its account's heap. None waits twice."""
        while self._first_unheaped:
            self._push(self._first_unheaped)
            self._first_unheaped = self._entry[self._first_unheaped].later

    def _push(self, entry: int) -> None:
        if len(self._heap) < len(self._accounts.value):
            self._heap = grown(self._heap, len(self._accounts.value))
        account, time = self._entry[entry].account, self._entry[entry].time
        self._entry[entry].left = self._entry[entry].right = _SENTINEL
        newest = self._heap[account].newest
        if not newest:
            self._heap[account].oldest = entry
        elif time > self._heap[account].latest or self._precedes(newest, entry):
            self._entry[newest].left = entry
        else:
            self._heap[account].oldest = self._meld(self._heap[account].oldest, entry)
            return
        self._heap[account].newest = entry
        self._heap[account].latest = time

    def _withdraw(self, account: int, weight: float, time: float) -> bool:
        if self._accounts.value[account] - weight <= self._dust * weight:
            return self._void(account, time)
        found = self._holds(account, time)
        self.has_paid = found
        while self.owed > 0 and self._holds(account, time):
            oldest = self._heap[account].oldest
            held, owed = self._entry[oldest].weight, self.owed
            self.owed -= held
            if held <= owed:
                self._pop(account)
            else:
                self._entry[oldest].weight = held - owed
                self._accounts.add(account, -held)
                self._accounts.add(account, held - owed)
        return found

    def _take_back(self, account: int, time: float) -> None:
        """Only the oldest can be reached, so those before the wanted one go out and back in."""
        older = []
        while self._holds(account, time):
            oldest = self._heap[account].oldest
            weight, made_at = self._entry[oldest].weight, self._entry[oldest].time
            self._pop(account)
            if made_at == time and weight == 1:
                break
            older.append((weight, made_at))
        for weight, made_at in older:
            self._deposit(account, weight, made_at)

    def _void(self, account: int, time: float) -> bool:
        found = self._holds(account, time)
        self.has_paid |= found
        while self._holds(account, time):
            self._pop(account)
        return found

    def _holds(self, account: int, time: float) -> bool:
        """Say whether an account has a contribution that is no newer than a time."""
        self._fill_heaps()
        if account >= len(self._heap):
            return False
        oldest = self._heap[account].oldest
        return oldest != _SENTINEL and self._entry[oldest].time <= time

    def _pop(self, account: int) -> int:
        oldest = self._heap[account].oldest
        self._heap[account].oldest = self._meld(self._entry[oldest].left, self._entry[oldest].right)
        if oldest == self._heap[account].newest:
            self._heap[account].newest = _SENTINEL
        self._discard(oldest)
        return oldest

    def _discard(self, entry: int) -> None:
        weight = self._entry[entry].weight
        self._entry[entry].weight = 0
        self._accounts.add(self._entry[entry].account, -weight)
        self._unschedule(entry)
        self._ids.give(entry)

    def _schedule(self, entry: int) -> None:
        last = self._entry[_SENTINEL].earlier
        if last and self._entry[entry].time < self._entry[last].time:
            self._entry[entry].later = _NOT_QUEUED
            self._late.put(entry, -self._entry[entry].time)
        else:
            self._entry[entry].earlier = last
            self._entry[entry].later = _SENTINEL
            self._entry[last].later = self._entry[_SENTINEL].earlier = entry

    def _unschedule(self, entry: int) -> None:
        earlier, later = self._entry[entry].earlier, self._entry[entry].later
        if later == _NOT_QUEUED:
            self._late.discard(entry)
        else:
            self._entry[earlier].later = later
            self._entry[later].earlier = earlier

    def _meld(self, one: int, other: int) -> int:
        """Merge two heaps down their right paths, swapping children on the way."""
        root = tail = _SENTINEL
        while one or other:
            if not one or (other and self._precedes(other, one)):
                one, other = other, one
            if tail:
                self._entry[tail].left = one
            else:
                root = one
            if not other:
                break
            tail = one
            one = self._entry[tail].right
            self._entry[tail].right = self._entry[tail].left
        return root

    def _precedes(self, one: int, other: int) -> bool:
        """Ties go by weight, so that not even rounding depends on the shape of a heap.

        The order is total, which keeps an account's newest contribution a leaf.
        """
        if self._entry[one].time != self._entry[other].time:
            return self._entry[one].time < self._entry[other].time
        if self._entry[one].weight != self._entry[other].weight:
            return self._entry[one].weight < self._entry[other].weight
        return one < other
