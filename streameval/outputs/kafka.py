"""Sends reports to a Kafka topic, at least once, and never makes the run wait for the brokers."""

from __future__ import annotations

import json
import math
import time
from collections import deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from streameval._base.values import counted
from streameval.batch import Batch, Row
from streameval.errors import InputError, Offer, Option, SettingError, warn
from streameval.inputs.sources.choice import KAFKA
from streameval.inputs.sources.kafka_client import Client, kafka
from streameval.monitor import Monitor
from streameval.outputs.backlog import Backlog, Entry
from streameval.outputs.output import Output
from streameval.results import Report

_POLL_SECONDS = 0.01
_MOST_BYTES_UNDER_WAY = 2**22
_SECONDS_AT_A_CHECKPOINT = 2
_SECONDS_AFTER_A_SIGNAL = 5
_SECONDS_OF_PATIENCE = 15  # at the end, with brokers that acknowledge nothing
# A report that the producer gave up on would leave a hole among those that follow.
_FIXED = {"enable.idempotence": True, "message.timeout.ms": 0, "retries": 2**31 - 1}


@dataclass
class _Parcel:
    """A report that has been taken from the backlog, and is not yet struck off it."""

    entry: Entry
    is_abridged: bool = False
    has_arrived: bool = False


class KafkaOutput(Output):
    """Works through a backlog on the disk, of which only a few megabytes are ever in memory.

    A restart repeats the reports that had not arrived by the checkpoint. Each carries its number
    in the run as the header `report`, so a reader can drop the repeats.

    Args:
        topic: Its address. A bare name puts it on the source's brokers.
        source: The name of the run's source.
    """

    def __init__(self, topic: str, source: str, config: Path | None, backlog: Backlog) -> None:
        is_bare = source.startswith(KAFKA) and "/" not in topic
        url = f"{source.rpartition('/')[0]}/{topic}" if is_bare else topic
        if url == source:
            raise SettingError(Option("output_topic"), " cannot be the source; choose another")
        self._client = Client(url, config)
        self._producer = self._client.connect(kafka.Producer, {}, _FIXED)
        self._backlog = backlog
        self._under_way: deque[_Parcel] = deque()
        self._room = _MOST_BYTES_UNDER_WAY
        self._to_produce: deque[_Parcel] = deque()  # of those, the ones that the producer lacks
        self._failure: Any = None
        self._heard_at = time.monotonic()  # when a report last arrived, or none was under way

    def start(self, saved: Any, monitors: Mapping[Hashable, Monitor]) -> None:  # noqa: ARG002
        """Go on with the reports that had not arrived."""
        self._backlog.start(saved)

    def send(self, report: Report, monitor: Monitor, number: int) -> None:  # noqa: ARG002
        """Queue a report. One key's reports share a partition, and so stay in order."""
        self._pack(self._backlog.add(report, self._room))
        self._work()

    def go_back(self, saved: Any) -> None:
        """Stop counting on reports that are no longer in the folder."""
        self._producer.purge()
        self._under_way.clear()
        self._to_produce.clear()
        self._room = _MOST_BYTES_UNDER_WAY
        self._backlog.start(saved)

    def pulse(self, events: Batch | Row, monitors: Mapping[Hashable, Monitor]) -> None:  # noqa: ARG002
        """Send what there is room for."""
        self._work()

    def undelivered(self) -> int:
        """Return the number of reports that the brokers have not acknowledged."""
        return len(self._backlog)

    def settle(self) -> Any:
        """Say how far the reports have arrived. A moment's wait saves repeats after a restart."""
        self._wait(_SECONDS_AT_A_CHECKPOINT, patience=_SECONDS_AT_A_CHECKPOINT)
        return self._backlog.position()

    def close(self, *, finished: bool) -> None:
        """Wait for the last reports, for as long as they keep arriving."""
        self._heard_at = time.monotonic()
        self._wait(math.inf if finished else _SECONDS_AFTER_A_SIGNAL, _SECONDS_OF_PATIENCE)
        if waiting := self.undelivered():
            warn(f"{counted(waiting, 'report')} did not reach {self._client.url}")

    def release(self) -> None:
        """Let the producer send no more, since the next run on the folder would be overtaken."""
        self._producer.purge()

    def _wait(self, seconds: float, patience: float) -> None:
        deadline = time.monotonic() + seconds
        self._work()
        while self.undelivered() and time.monotonic() < min(deadline, self._heard_at + patience):
            self._work(_POLL_SECONDS)

    def _work(self, seconds: float = 0) -> None:
        """Strike off the reports that have arrived, and send more in their place."""
        self._producer.poll(seconds)
        self._check()
        while self._under_way and self._under_way[0].has_arrived:
            entry = self._under_way.popleft().entry
            self._room += len(entry.line)
            self._backlog.strike_off(entry)
        self._pack(self._backlog.take(self._room))
        while self._to_produce:
            parcel = self._to_produce.popleft()
            try:
                self._produce(parcel)
            except BufferError:
                self._to_produce.appendleft(parcel)
                break
            except kafka.KafkaException as error:
                self._hear(parcel, error.args[0], None)

    def _pack(self, entries: list[Entry]) -> None:
        if not self._under_way:
            self._heard_at = time.monotonic()
        for entry in entries:
            parcel = _Parcel(entry)
            self._room -= len(entry.line)
            self._under_way.append(parcel)
            self._to_produce.append(parcel)

    def _produce(self, parcel: _Parcel) -> None:
        number, key, line = parcel.entry
        self._producer.produce(
            self._client.topic,
            value=_abridged(line) if parcel.is_abridged else line.rstrip(),
            key=str("report" if key is None else key).encode(errors="replace"),
            headers={"report": str(number)},
            on_delivery=partial(self._hear, parcel),
        )

    def _hear(self, parcel: _Parcel, error: Any, _: Any) -> None:
        codes = kafka.KafkaError
        if error is None:
            parcel.has_arrived, self._heard_at = True, time.monotonic()
        elif error.code() == codes.MSG_SIZE_TOO_LARGE and not parcel.is_abridged:
            warn(
                f"report {parcel.entry.number} is too large for {self._client.url}, and goes "
                "without its changes, alerts and violations; to send it whole, raise "
                "message.max.bytes"
            )
            parcel.is_abridged = True
            self._to_produce.appendleft(parcel)
        elif error.code() not in (codes._PURGE_QUEUE, codes._PURGE_INFLIGHT):
            self._failure = self._failure or error

    def _check(self) -> None:
        self._client.check()
        if self._failure:
            raise InputError(
                f"{self._client.url} did not take a report: {self._client.words(self._failure)}; "
                "mend that, and go on with ",
                Offer(resume=True),
            )


def _abridged(line: bytes) -> bytes:
    fields = json.loads(line)
    lists = [name for name, value in fields.items() if isinstance(value, list)]
    return json.dumps(fields | {name: [] for name in lists} | {"abridged": True}).encode()
