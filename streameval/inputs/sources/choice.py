"""Which kind of source a user has named."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from streameval._base.graphs import is_graph
from streameval._base.settings import described
from streameval._base.values import is_path, shown
from streameval.batch import Batch, Row
from streameval.errors import InputError, Offer, Option, SettingError
from streameval.events import Event
from streameval.inputs.formats.files import File
from streameval.inputs.formats.frames import is_frame
from streameval.inputs.reading import Reading
from streameval.inputs.sources.files import FilesSource
from streameval.inputs.sources.followed import FollowedSource
from streameval.inputs.sources.listing import files_of, is_flat_folder, is_several
from streameval.inputs.sources.pipe import PipeSource
from streameval.inputs.sources.resumable import TrailedSource
from streameval.inputs.sources.snapshots import SnapshotSource
from streameval.inputs.sources.source import EventSource, Source, TableSource


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class _Cursor(Protocol):
    def fetchall(self) -> Any: ...


Input: TypeAlias = str | os.PathLike[str] | _ArrowStream | _Cursor | Iterable[Any]

KAFKA = "kafka://"
_FOR_EVENTS = ("where", "weights", "fold_case", "bad_rows")


@dataclass(frozen=True, kw_only=True)
class Live:
    """The options for sources that go on."""

    follow: bool = described("Keep reading a file as it grows.", default=False, flag="--follow")
    wall_clock: bool = described(
        "Let time pass while the source is silent.", default=False, flag="--wall-clock"
    )
    kafka_config: Path | None = described("Kafka client settings, name=value on each line.", "FILE")
    stop_at_end: bool = described(
        "Finish once a Kafka topic has been read.", default=False, flag="--stop-at-end"
    )


def open_source(
    source: Input | Source,
    reading: Reading,
    live: Live,
    announce: Callable[[Source], None],
    *,
    resumable: bool,
    resumes: bool = False,
) -> Source:
    """Open a source, or refuse it. One whose layout is not known yet will `announce` itself."""
    if isinstance(source, str) and source.startswith(KAFKA):
        from streameval.inputs.sources.kafka import KafkaSource

        return KafkaSource(
            source, reading, live.kafka_config, announce, stop_at_end=live.stop_at_end
        )
    if live.stop_at_end:
        raise SettingError(Option("stop_at_end"), " applies only to Kafka")
    opened: Source
    if isinstance(source, list | tuple) and len(source) == 1 and is_path(source[0]):
        source = source[0]
    file = File(source) if is_path(source) and not is_several(source) else None
    # A run that goes on must tell the files apart, even if they are all Parquet.
    if file and resumable and not reading.is_legacy and is_flat_folder(file.path):
        file = None
    if file and live.follow and not file.live:
        return FollowedSource(file.name, reading, announce)
    if file and file.live and resumable:
        opened = PipeSource(file, reading, announce, is_awaited=resumes)
    elif file:
        opened = TableSource(file, reading) if file.live else _files([file], reading, resumable)
    elif (paths := paths_in(source)) and not live.follow:
        opened = _files(files_of(paths), reading, resumable, ", ".join(map(str, paths[:3])))
    elif live.follow:
        raise SettingError(Option("follow"), " applies only to a path, of one file")
    else:
        opened = _in_memory(source, reading, announce)
    if live.wall_clock and opened.extent is not None:
        raise SettingError(
            Option("wall_clock"), " applies only to a live source; add ", Offer(follow=True)
        )
    return TrailedSource(opened) if resumable and not opened.is_sealed else opened


def paths_in(source: Any) -> list[str | os.PathLike[str]]:
    """Return the paths that a source consists of; none if it is data."""
    items = source if isinstance(source, list | tuple) else [source]
    return list(items) if all(map(is_path, items)) else []


def _files(files: list[File], reading: Reading, resumable: bool, name: str = "") -> Source:
    for file in files:
        if file.live:
            raise InputError(f"{file.name} is a pipe, which cannot be read with other files")
    return FilesSource(name or files[0].name, files, reading, resumable)


def _in_memory(source: Any, reading: Reading, announce: Callable[[Source], None]) -> Source:
    if isinstance(source, Source):
        return source
    if is_frame(source) or is_graph(source) or hasattr(source, "fetchall"):
        return TableSource(source, reading)
    if type(source).__name__.endswith("EdgeView"):  # networkx's, which has keys too
        return TableSource(list(source.data()), reading)
    if not isinstance(source, Iterable) or hasattr(source, "read") or hasattr(source, "keys"):
        raise InputError(
            f"a source is a path, a table, rows, Events or graphs, not {shown(source)}"
        )
    if isinstance(source, Iterator):
        return _LiveItems(source, reading, announce)
    first = next(iter(source), Event("add", None))
    if is_graph(first):
        return SnapshotSource(list(source), reading)
    return _events(source, reading) if isinstance(first, Event) else TableSource(source, reading)


def _events(events: Iterable[Event], reading: Reading) -> Source:
    as_they_are = Reading(has_items=reading.has_items, is_legacy=reading.is_legacy)
    if reading == as_they_are:
        return EventSource(events)
    by_kind = {name: getattr(reading, name) for name in _FOR_EVENTS}
    if reading != replace(as_they_are, **by_kind):
        raise SettingError(
            f"of the options for reading, only {', '.join(_FOR_EVENTS)} apply to Events"
        )
    return _EventRows(events, reading)


class _EventRows(TableSource):
    """`Event`s as the rows of a table, so that options apply to them. They keep their order."""

    def __init__(self, events: Iterable[Event], reading: Reading) -> None:
        rows = map(_as_row, events)
        # An Event's ids are vertices as they stand, and its time is in seconds.
        reading = replace(reading, split_targets="", time_unit="s")
        super().__init__(rows if isinstance(events, Iterator) else list(rows), reading)

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterable[Batch]:
        """Return the events."""
        if self.extent is None:
            return super().events(checked)
        return list(self.extent.survey(self.batches(), checked))


def _as_row(event: Event) -> dict[str, Any]:
    row = {"op": event.op, "source": event.source, "target": event.target}
    optional = {"weight": event.weight, "time": event.time}
    return row | {name: value for name, value in optional.items() if value is not None}


class _LiveItems(Source):
    """An iterator, whose first item will show what it holds. Until a run starts, none is taken."""

    def __init__(
        self, items: Iterator[Any], reading: Reading, announce: Callable[[Source], None]
    ) -> None:
        self._items, self._reading, self._announce = items, reading, announce
        self._source = Source()

    @property
    def left_out(self) -> int:
        """The number of rows that have failed `where` so far."""
        return self._source.left_out

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterator[Batch | Row]:
        """Yield the events as they come."""
        for first in self._items:
            items = chain([first], self._items)
            if isinstance(first, Event):
                self._source = _events(items, self._reading)
            elif is_graph(first):
                raise InputError("snapshots cannot come from an iterator; give a list of graphs")
            else:
                self._source = TableSource(items, self._reading)
                self._announce(self._source)
            yield from self._source.events(checked)
