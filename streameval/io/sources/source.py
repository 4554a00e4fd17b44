"""A source of events in the order in which they apply: files by time, live ones as they come."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from streameval._base.batches import (
    Array,
    Batch,
    Row,
    batch_of_events,
    event_place,
    joined,
    row_of_event,
)
from streameval.errors import InputError
from streameval.events import Event
from streameval.io.decoding.decoder import Decoder
from streameval.io.decoding.layout import Layout, find_layout, header_test
from streameval.io.formats.opening import Tabular, open_table
from streameval.io.reading import Reading

_ROWS_AT_ONCE = 2**15
_ROWS_KEPT = 2**18  # a table of this size or less is not read a second time


@dataclass
class Extent:
    """What a look through a whole source has shown."""

    rows: int = 0
    earliest: float = math.inf
    latest: float = -math.inf
    in_order: bool = True
    whole_times: bool = True
    dated: bool = False

    def include(self, batch: Batch) -> None:
        """Take account of the next batch."""
        self.rows += int(batch.counted.sum())
        times = batch.times[~np.isnan(batch.times)]
        if len(times):
            self.in_order &= bool((np.diff(times, prepend=self.latest) >= 0).all())
            self.whole_times &= bool((times == np.floor(times)).all())
            self.earliest = min(self.earliest, float(times.min()))
            self.latest = max(self.latest, float(times.max()))
            self.dated = bool(batch.dated)


class Source:
    """An open source. Its layout is known at once, and its events are read on demand.

    Attributes:
        layout: How it is read, in words.
        timed: Whether its events can have times.
        extent: What `events` has learnt of it beforehand; None for a live source.
        is_sealed: Whether `resume` proves that it is the same to its very end.
    """

    name = layout = "the events"
    timed = True
    is_sealed = False
    extent: Extent | None = None

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterable[Batch | Row]:
        """Return the events in order. Unless it is live, the source is first checked whole.

        Args:
            checked: Is told the number of rows so far, while that goes on.
        """
        raise NotImplementedError

    def position(self) -> dict[str, Any]:
        """Return the place after the events that have been yielded, as plain data."""
        return {}

    def resume(self, position: Mapping[str, Any]) -> None:  # noqa: ARG002
        """Let `events` start at a position, or refuse if this is not the source that had it."""
        raise InputError(f"a run over {self.name} cannot be resumed")


class TableSource(Source):
    """A file, a pipe or a DataFrame. Without a header, it has the `roles` if they are given."""

    def __init__(
        self, source: Tabular, reading: Reading, roles: Mapping[str, int] | None = None
    ) -> None:
        table = open_table(source, reading, header_test(reading))
        inherits = roles and table.header is None and not reading.wanted
        layout = Layout(dict(roles or {})) if inherits else find_layout(table, reading)
        self.roles = layout.roles
        self.name, self.layout = table.name, layout.describe(table)
        self.timed = "time" in layout.roles
        self.extent = None if table.live else Extent()
        self.batches = Decoder(table, layout, reading).batches

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterable[Batch]:
        """Return the events: in time order, unless they are live."""
        if self.extent is None:
            return self.batches()
        batches = _surveyed(self.batches, self.extent, checked)
        return batches if self.extent.in_order else _by_time(batches)


class EventSource(Source):
    """`Event`s, in their own order. An iterator is live, so none of its events is held back."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._events = events
        self.extent = Extent() if isinstance(events, Sequence) else None

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterable[Batch | Row]:
        """Return the events."""
        if self.extent is None:
            return (row_of_event(event, event_place(at)) for at, event in enumerate(self._events))
        return _surveyed(partial(event_batches, self._events), self.extent, checked)


def event_batches(events: Iterable[Event]) -> Iterator[Batch]:
    """Yield events in batches."""
    rest = iter(events)
    first = 0
    while stretch := list(islice(rest, _ROWS_AT_ONCE)):
        yield batch_of_events(stretch, first)
        first += len(stretch)


def _surveyed(
    read: Callable[[], Iterator[Batch]], extent: Extent, checked: Callable[[int], None]
) -> Iterable[Batch]:
    """Go through a source once, and return its batches for a second time."""
    kept: list[Batch] = []
    for batch in read():
        extent.include(batch)
        checked(extent.rows)
        kept = [*kept, batch] if extent.rows <= _ROWS_KEPT else []
    return kept if extent.rows <= _ROWS_KEPT else read()


def _by_time(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Sort by time, then by place. A bad row without a time stays behind the row above it."""
    known: dict[object, object] = {}

    def shared(ids: Array) -> Array:
        """Keep one object for each vertex, not one for each mention."""
        return np.fromiter(map(known.setdefault, ids, ids), object) if ids.dtype == object else ids

    whole = joined(
        [replace(b, sources=shared(b.sources), targets=shared(b.targets)) for b in batches]
    )
    last_timed = np.maximum.accumulate(np.where(np.isnan(whole.times), 0, np.arange(len(whole))))
    order = np.argsort(np.nan_to_num(whole.times, nan=-math.inf)[last_timed], kind="stable")
    for first in range(0, len(order), _ROWS_AT_ONCE):
        yield whole[order[first : first + _ROWS_AT_ONCE]]
