"""Which kind of source a user has named."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from streameval._base.settings import described
from streameval._base.values import shown
from streameval.errors import InputError, SettingError
from streameval.events import Event
from streameval.io.formats.unpacking import File
from streameval.io.reading import Reading
from streameval.io.sources.resumable import FileSource, FollowedSource, TrailedSource
from streameval.io.sources.source import EventSource, Source, TableSource

if TYPE_CHECKING:
    import pandas as pd

Input: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Iterable[Event]"

KAFKA = "kafka://"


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
) -> Source:
    """Open a source, or refuse it. One whose layout is not known yet will `announce` itself."""
    if isinstance(source, str) and source.startswith(KAFKA):
        from streameval.io.sources.kafka import KafkaSource

        return KafkaSource(source, reading, live.kafka_config, stop_at_end=live.stop_at_end)
    if live.stop_at_end:
        raise SettingError("stop_at_end applies only to Kafka")
    file = File(source) if isinstance(source, str | os.PathLike) else None
    if file and live.follow and not file.live:
        return FollowedSource(file.name, reading, announce)
    opened: Source
    if file:
        opened = TableSource(file, reading) if file.live else FileSource(file, reading)
    elif live.follow:
        raise SettingError("follow applies only to a path")
    else:
        opened = _in_memory(source, reading)
    if live.wall_clock and opened.extent is not None:
        raise SettingError("wall_clock applies only to a live source; add --follow")
    return TrailedSource(opened) if resumable and not opened.is_sealed else opened


def _in_memory(source: object, reading: Reading) -> Source:
    if isinstance(source, Source):
        return source
    if hasattr(source, "iloc"):
        return TableSource(cast("pd.DataFrame", source), reading)
    if not isinstance(source, Iterable) or hasattr(source, "read"):
        raise InputError(f"a source is a path, a DataFrame or Events, not {shown(source)}")
    if reading != Reading():
        raise SettingError("options for reading apply to a path or a DataFrame, not to Events")
    return EventSource(source)
