"""Reads JSON events from every partition of a Kafka topic, merged by time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from streameval._base.batches import Batch, joined
from streameval.errors import InputError
from streameval.io.decoding.decoder import Decoder
from streameval.io.decoding.layout import find_layout
from streameval.io.formats.lines import json_record
from streameval.io.formats.pulse import PULSE_SECONDS
from streameval.io.formats.records import Records, record_table
from streameval.io.formats.text import AS_NUL, not_text
from streameval.io.reading import Reading
from streameval.io.sources.kafka_client import Client, kafka
from streameval.io.sources.resumable import SILENCE
from streameval.io.sources.source import Source

_MESSAGES_AT_ONCE = 5000
_MOST_WAITING = 50_000  # events of one partition, which is paused beyond that
_METADATA_SECONDS = 3
_PARTITION_UNIT = 2**44  # a message's origin is its partition in this unit, plus its offset
_DEFAULTS = {"group.id": "streameval"}
_FIXED = {
    "enable.auto.commit": False,  # offsets belong in the checkpoint, with the state that they fit
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
}


class KafkaSource(Source):
    """An event is passed on once no partition can have an older one waiting at its broker.

    A partition that has been read to its end is not waited for. What it brings later is put in
    order by the run's lateness.
    """

    def __init__(
        self,
        url: str,
        reading: Reading,
        config: Path | None,
        announce: Callable[[Source], None],
        *,
        stop_at_end: bool,
    ) -> None:
        self._client = Client(url, config)
        self.name, self.layout = url, f"{url}: JSON messages"
        self._reading = reading
        self._stop_at_end = stop_at_end
        self._consumer = self._client.connect(kafka.Consumer, _DEFAULTS, _FIXED)
        self._offsets: dict[int, int] = {}  # of the next message to pass on
        self._waiting: dict[int, Batch] = {}
        self._behind: set[int] = set()
        self._paused: set[int] = set()
        self._roles: dict[str, str] | None = None
        self._announce = announce

    def resume(self, position: Mapping[str, Any]) -> None:
        """Go on from the saved offsets, with the layout that was found at first."""
        if position.get("topic") != self._client.topic:
            raise InputError(f"the run did not begin with {self.name}; use another --out")
        self._offsets, self._roles = dict(position["offsets"]), position["roles"]

    def position(self) -> dict[str, Any]:
        """Return the offsets after the events so far."""
        return {
            "topic": self._client.topic,
            "offsets": list(self._offsets.items()),
            "roles": self._roles,
        }

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterator[Batch]:  # noqa: ARG002
        """Yield batches for ever, or up to the end of the topic if that was asked for."""
        while not self._assign():
            yield SILENCE
        polls = self._polls()
        for first in polls:
            if first:
                yield from self._merged(self._decoded(first, polls))
                break
            yield SILENCE
        self._consumer.close()

    def _assign(self) -> bool:
        """Start on every partition, unless no broker answers."""
        try:
            topic = self._consumer.list_topics(self._client.topic, _METADATA_SECONDS).topics[
                self._client.topic
            ]
        except kafka.KafkaException as error:
            self._consumer.poll(0)  # which delivers the cause to the client
            self._client.note(error.args[0])
            self._client.check()
            return False
        if topic.error is not None:
            raise InputError(
                f"{self.name}: {self._client.words(topic.error)}; check the topic's name"
            )
        self._behind = set(topic.partitions)
        self._consumer.assign(
            [self._partition(p, self._offsets.get(p, kafka.OFFSET_BEGINNING)) for p in self._behind]
        )
        return True

    def _polls(self) -> Iterator[Records]:
        encoding = self._reading.encoding
        while self._behind or not self._stop_at_end:
            messages = []
            for message in self._consumer.consume(_MESSAGES_AT_ONCE, PULSE_SECONDS):
                if message.error():
                    self._hear(message.error(), message.partition())
                    continue
                self._behind.add(message.partition())
                origin = message.partition() * _PARTITION_UNIT + message.offset()
                text = (message.value() or b"").decode(encoding, AS_NUL).removeprefix("\ufeff")
                messages.append((origin, not_text(encoding) if "\0" in text else json_record(text)))
            self._client.check()
            yield messages

    def _hear(self, error: Any, partition: int) -> None:
        codes = kafka.KafkaError
        if error.code() == codes._PARTITION_EOF:
            self._behind.discard(partition)
        elif error.code() in (codes._AUTO_OFFSET_RESET, codes.OFFSET_OUT_OF_RANGE):
            raise InputError(
                f"{self.name}, partition {partition}: the next message to read is no longer there, "
                "so events were lost to retention; start afresh with a new --out"
            )
        elif error.code() in (codes.TOPIC_AUTHORIZATION_FAILED, codes.UNKNOWN_TOPIC_OR_PART):
            raise InputError(f"{self.name}: {self._client.words(error)}")
        else:
            self._client.note(error)

    def _decoded(self, first: Records, rest: Iterator[Records]) -> Iterator[Batch]:
        reading = replace(self._reading, columns=self._roles) if self._roles else self._reading
        form, polls = "JSON messages", chain([first], rest)
        table = record_table(self.name, form, first, lambda: polls, reading, live=True, spot=_spot)
        layout = find_layout(table, reading)
        if table.header:
            self._roles = {role: table.header[at] for role, at in layout.roles.items()}
            if "day" in self._roles:
                self._roles["time"] = f"{self._roles.pop('day')}+{self._roles['time']}"
        self.layout, self.has_ends = layout.describe(table), "end" in layout.roles
        self.timed = "time" in layout.roles
        self._announce(self)
        return Decoder(table, layout, reading).batches()

    def _merged(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            partitions = batch.origins // _PARTITION_UNIT
            for partition in np.unique(partitions).tolist():
                earlier = [self._waiting[partition]] if partition in self._waiting else []
                self._waiting[partition] = joined([*earlier, batch[partitions == partition]])
            yield self._take_due()
            self._balance()

    def _take_due(self) -> Batch:
        """Each partition keeps its own order. Ties in time go to the lower partition."""
        reached = {
            partition: np.fmax.accumulate(np.nan_to_num(batch.times, nan=-math.inf))
            for partition, batch in sorted(self._waiting.items())
        }
        frontier, first = min(
            ((reached[p][-1], p) if p in reached else (-math.inf, -1) for p in self._behind),
            default=(math.inf, 0),
        )
        due, times = [], []
        for partition, own in reached.items():
            count = int(np.searchsorted(own, frontier, "right" if partition <= first else "left"))
            batch = self._waiting.pop(partition)
            if count < len(batch):
                self._waiting[partition] = batch[count:]
            if count:
                self._offsets[partition] = int(batch.origins[count - 1]) % _PARTITION_UNIT + 1
                due.append(batch[:count])
                times.append(own[:count])
        return joined(due)[np.argsort(np.concatenate(times), kind="stable")] if due else SILENCE

    def _balance(self) -> None:
        full = {
            partition for partition, batch in self._waiting.items() if len(batch) > _MOST_WAITING
        }
        if full - self._paused:
            self._consumer.pause(list(map(self._partition, full - self._paused)))
        if self._paused - full:
            self._consumer.resume(list(map(self._partition, self._paused - full)))
        self._paused = full

    def _partition(self, partition: int, *offset: int) -> Any:
        return kafka.TopicPartition(self._client.topic, partition, *offset)


def _spot(origin: int) -> str:
    return "partition {}, offset {}".format(*divmod(origin, _PARTITION_UNIT))
