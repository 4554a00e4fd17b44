"""Turns rows of "a source acted on an item" into pairs of sources that acted together."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable, Mapping
from math import inf
from typing import Any

from streameval.engine.weights.window import excess_age

_ROWS_BETWEEN_SWEEPS = 64


class Projection:
    """Remembers each item's latest sources. A row costs at most `most` steps.

    Attributes:
        cut_short: The rows that had more than `most` partners.
    """

    def __init__(self, within: float, most: int) -> None:
        self.cut_short = 0
        self._within, self._most = within, most
        # For each item, the least recent first: source, time, source, time and so on, by time.
        self._items: OrderedDict[Hashable, list[Any]] = OrderedDict()
        self._rows = 0

    def partners(self, source: Hashable, item: Hashable, time: float, clock: float) -> list[Any]:
        """Take a row, and return the other sources that it is paired with, the earliest first."""
        self._rows += 1
        if not self._rows % _ROWS_BETWEEN_SWEEPS:
            self._forget_items(clock)
        seen = self._items.get(item)
        if seen is None:
            self._items[item] = [source, time]
            return []
        self._items.move_to_end(item)
        kept: list[Any] = []
        partners, latest = [], time
        for at in range(0, len(seen), 2):
            other, when = seen[at], seen[at + 1]
            if not kept and self._is_past(when, clock):
                continue
            if other == source:
                latest = max(latest, when)
                continue
            kept.append(other)
            kept.append(seen[at + 1])
            if when <= time or not self._is_past(time, when):
                partners.append(other)
        at = len(kept)
        while at and kept[at - 1] > latest:
            at -= 2
        kept[at:at] = source, latest
        # One more for a row's own source, and one to show that a row is cut short.
        self._items[item] = kept if len(kept) <= 2 * self._most + 4 else kept[2:]
        if len(partners) > self._most:
            self.cut_short += 1
            return partners[len(partners) - self._most :]
        return partners

    def state(self) -> dict[str, Any]:
        """Return what it remembers, as plain data."""
        items = [(item, *seen) for item, seen in self._items.items()]
        return {"items": items, "cut_short": self.cut_short}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up a state."""
        self.cut_short = int(state["cut_short"])
        for item, *seen in state["items"]:
            if not seen or len(seen) % 2:
                raise ValueError("its projection is inconsistent")
            self._items[item] = seen

    def _is_past(self, time: float, now: float) -> bool:
        if self._within == inf or time == now:
            return False
        return time == -inf or excess_age(time, now, self._within) > 0

    def _forget_items(self, clock: float) -> None:
        past = []
        for item, seen in self._items.items():
            if not self._is_past(seen[len(seen) - 1], clock):
                break
            past.append(item)
        for item in past:
            del self._items[item]
