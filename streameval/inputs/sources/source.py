"""A source of events in the order in which they apply: files by time, live ones as they come."""

from __future__ import annotations

import math
import pickle
import tempfile
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from streameval._base.storage import naming
from streameval.batch import (
    Batch,
    Place,
    Row,
    batch_of_events,
    event_place,
    joined,
    repeated,
    row_of_event,
)
from streameval.errors import InputError, Option
from streameval.events import Event
from streameval.inputs.cells import Table
from streameval.inputs.decoder import Decoder
from streameval.inputs.formats.opening import open_table
from streameval.inputs.layout import describe, find_layout
from streameval.inputs.older import as_it_was_read
from streameval.inputs.reading import Reading
from streameval.inputs.selection import check_spelling

MOST_STRAYS = 20  # so many live rows in a row can have a wrong time
WITNESSES = 3  # so many rows that go back to the earlier times prove it
ROWS_AT_ONCE = 2**15
BYTES_IN_MEMORY = 2**26  # of a file's events; the rest wait in a temporary file
_SECONDS_FOR_A_PORTION = 0.25
_FIRST_PORTION = 64
_PORTION_GROWTH = 4


@dataclass
class Extent:
    """What a look through a whole source has shown.

    Attributes:
        events: A row may make several.
        every: The interval at which it asks for reports, if it has one of its own.
    """

    rows: int = 0
    events: int = 0
    earliest: float = math.inf
    latest: float = -math.inf
    last_end: float = -math.inf
    in_order: bool = True
    whole_times: bool = True
    dated: bool = False
    every: float | None = None

    def survey(self, batches: Iterable[Batch], checked: Callable[[int], None]) -> Iterator[Batch]:
        """Take account of batches as they pass. `checked` is told the number of rows so far."""
        for batch in batches:
            self._include(batch)
            checked(self.rows)
            yield batch

    def add(self, other: Extent) -> None:
        """Take in another file's."""
        self.rows += other.rows
        self.events += other.events
        self.earliest = min(self.earliest, other.earliest)
        self.latest = max(self.latest, other.latest)
        self.last_end = max(self.last_end, other.last_end)
        self.whole_times &= other.whole_times
        self.dated |= other.dated

    def _include(self, batch: Batch) -> None:
        self.events += len(batch)
        self.rows += int(batch.counted.sum())
        untimed = np.isnan(batch.times)
        times = batch.times[~untimed] if untimed.any() else batch.times
        if batch.ends is not None:
            self.last_end = float(np.fmax.reduce(batch.ends, initial=self.last_end))
        if len(times):
            self.in_order &= bool(self.latest <= times[0] and (times[:-1] <= times[1:]).all())
            self.whole_times &= bool((times == np.floor(times)).all())
            self.earliest = min(self.earliest, float(times.min()))
            self.latest = max(self.latest, float(times.max()))
            self.dated = bool(batch.dated)


class Source:
    """An open source. Its layout is known at once, and its events are read on demand.

    Attributes:
        layout: How it is read, in words.
        roles: The position of each role among its columns, once that is known.
        timed: Whether its events can have times.
        has_ends: Whether its rows are intervals.
        extent: What `events` has learnt of it beforehand; None for a live source.
        is_sealed: Whether `has_changed` proves that it is the same to its very end.
        is_before_a_file: Whether the next event is the first of a file that may yet be corrected.
        is_held_up: Whether it may have rows that it cannot get, and so only seems silent.
        reached: Gives for a key the earliest time at which its rows can go on from the run's.
        leap: A time that is this far ahead of those after it is stray, and orders nothing.
    """

    name = layout = "the events"
    roles: Mapping[str, int] | None = None
    timed = True
    has_ends = is_sealed = is_before_a_file = is_held_up = False
    extent: Extent | None = None
    leap = math.inf
    reached: Callable[[Hashable], float] = staticmethod(lambda _: -math.inf)

    @property
    def left_out(self) -> int:
        """The number of rows that have failed `where` since it was opened."""
        return 0

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterable[Batch | Row]:
        """Return the events in order. Unless it is live, the source is first checked whole.

        Args:
            checked: Is told the number of rows so far, while that goes on.
        """
        raise NotImplementedError

    def position(self) -> dict[str, Any]:
        """Return the place after the events that have been yielded, as plain data."""
        return {}

    def has_changed(self, position: Mapping[str, Any]) -> bool:  # noqa: ARG002
        """Say whether it is known to differ from what it was at a run's latest position."""
        return False

    def obstacle(self, position: Mapping[str, Any]) -> str | None:  # noqa: ARG002
        """Say what is known to keep a run from going on from a position, if anything."""
        return None

    def resume(self, position: Mapping[str, Any]) -> None:  # noqa: ARG002
        """Let `events` start at a position, or refuse if this is not the source that had it."""
        raise InputError(f"a run over {self.name} cannot be resumed")


class TableSource(Source):
    """A file, a pipe or Python's data.

    Args:
        roles: Those of the log's previous file, if this one goes on from it. Then no doubt stops
            it, and without a header it has the same.
        part_of: Gives the rows to read, once the layout has been taken from the whole table.
    """

    def __init__(
        self,
        source: object,
        reading: Reading,
        roles: Mapping[str, int] | None = None,
        part_of: Callable[[Table], Table] = lambda table: table,
    ) -> None:
        is_settled = roles is not None
        if reading.witness:
            table, roles = as_it_was_read(source, reading, reading.witness)
        else:
            table = open_table(source, reading)
            has_header, earlier = bool(table.header), reading.settled.header
            if has_header and table.delimiter:
                reading.settled.header = table.header
            elif roles and earlier and table.delimiter and table.width <= len(earlier):
                table = replace(table, header=list(earlier), width=len(earlier))
            if not (roles and (reading.is_legacy or not (has_header or reading.wanted))):
                roles = find_layout(table, reading, is_settled=is_settled)
        self.roles = dict(roles)
        if table.live and not is_settled:
            Decoder(table, self.roles, reading).passes_head()
        elif not is_settled:  # only a whole file can show that a value is in no row
            check_spelling(table, reading, self.roles)
        self.name, self.layout = table.name, describe(table, self.roles, reading)
        self.timed, self.has_ends = "time" in self.roles, "end" in self.roles
        self.extent = None if table.live else Extent()
        self._is_stored = table.text_ids
        self._decoder = Decoder(part_of(table), self.roles, reading, is_settled=is_settled)
        self.batches = self._decoder.batches

    @property
    def left_out(self) -> int:
        """The number of rows that have failed `where` so far."""
        return self._decoder.left_out

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterable[Batch]:
        """Return the events: in time order, unless they are live."""
        if self.extent is None:
            return self.batches()
        surveyed = self.extent.survey(self.batches(), checked)
        batches = _spooled(surveyed) if self._is_stored else list(surveyed)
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
        return list(self.extent.survey(event_batches(self._events), checked))


def other_input(name: str) -> InputError:
    """Return the error for resuming a run with another kind of source than it had."""
    problem = f"{name} is not the input that the run began with; give that again, or use a new "
    return InputError(problem, Option("out"))


def event_batches(events: Iterable[Event]) -> Iterator[Batch]:
    """Yield events in batches."""
    rest = iter(events)
    first = 0
    while stretch := list(islice(rest, ROWS_AT_ONCE)):
        yield batch_of_events(stretch, first)
        first += len(stretch)


class Portions:
    """How many rows to hand out at a time: as many as their taker has lately got through at once.

    A run stops and takes checkpoints only between two batches, so none may take long.
    """

    def __init__(self) -> None:
        self.size = _FIRST_PORTION

    @contextmanager
    def timed(self, rows: int) -> Iterator[None]:
        """Learn from how long some rows take."""
        started = monotonic()
        yield
        fitting = rows * _SECONDS_FOR_A_PORTION / max(monotonic() - started, 1e-6)
        self.size = max(int(min(fitting, _PORTION_GROWTH * self.size)), 1)


def portioned(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Yield the same rows in portions."""
    portions = Portions()
    for batch in batches:
        if not len(batch):
            yield batch
        done = 0
        while done < len(batch):
            portion = batch[done : done + portions.size]
            done += len(portion)
            with portions.timed(len(portion)):
                yield portion


def _spooled(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Take all batches now and hand them out later, so that a file is parsed once."""
    spool = tempfile.SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115
    places: list[Place] = []

    def later() -> Iterator[Batch]:
        spool.seek(0)
        for place in places:
            size, constants, columns = pickle.load(spool)
            columns |= {name: repeated(value, size) for name, value in constants.items()}
            yield Batch(**columns, place=place)
        spool.close()

    rest = later()
    weakref.finalize(rest, spool.close)
    for batch in batches:
        places.append(batch.place)
        columns = {name: getattr(batch, name) for name in (*batch.columns, "dated", "names")}
        constants = {
            name: columns.pop(name)[0]
            for name in ("ops", "weights", "counted")
            if len(batch) and (columns[name] == columns[name][0]).all()
        }
        with naming(Path(tempfile.tempdir or "a temporary file")):
            pickle.dump((len(batch), constants, columns), spool, pickle.HIGHEST_PROTOCOL)
    return rest


def _by_time(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Sort by time, then by place. A bad row without a time stays behind the row above it."""
    names: list[Hashable] = []
    known: dict[Hashable, int] = {}

    def renumbered(batch: Batch) -> Batch:
        own = (known.setdefault(name, len(known)) for name in batch.names or ())
        places = np.fromiter(own, np.int32)
        sources, targets = places[batch.sources], places[batch.targets]
        return replace(batch, sources=sources, targets=targets, names=names)

    whole = joined(list(map(renumbered, batches)))
    names += known
    last_timed = np.maximum.accumulate(np.where(np.isnan(whole.times), 0, np.arange(len(whole))))
    order = np.argsort(np.nan_to_num(whole.times, nan=-math.inf)[last_timed], kind="stable")
    for first in range(0, len(order), ROWS_AT_ONCE):
        yield whole[order[first : first + ROWS_AT_ONCE]]
