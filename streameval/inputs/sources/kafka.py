"""Reads JSON events from every partition of a Kafka topic, merged by time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streameval.batch import Batch, joined
from streameval.errors import InputError, Option, warn
from streameval.inputs.cells import Fault, Floats
from streameval.inputs.decoder import Decoder
from streameval.inputs.formats.files import AS_NUL, not_text
from streameval.inputs.formats.records import Records, json_record, record_table
from streameval.inputs.layout import describe, find_layout
from streameval.inputs.reading import ROLES, Reading
from streameval.inputs.sources.kafka_client import Client
from streameval.inputs.sources.kafka_topic import Topic
from streameval.inputs.sources.resumable import SILENCE
from streameval.inputs.sources.source import MOST_STRAYS, WITNESSES, Source

_MOST_WAITING = 50_000  # events of one partition, which is paused beyond that
_PARTITION_UNIT = 2**44  # a message's origin is its partition in this unit, plus its offset
_FRAMED = Fault(
    "a Schema Registry's framing",
    "the message starts like one framed for a Schema Registry; produce plain JSON",
)


class KafkaSource(Source):
    """An event is passed on once no partition can have an older one waiting at its broker.

    A partition that has nothing there is not waited for. What is written to it later is put in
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
        self._topic = Topic(self._client, stop_at_end=stop_at_end)
        self._offsets: dict[int, int] = {}  # of the next message to pass on
        self._waiting: dict[int, Batch] = {}
        self._fetched: dict[int, int] = {}  # the offset after the last event that has come
        self._time = -math.inf  # of the last event that was passed on
        self._roles: dict[str, str] | None = None
        self._announce = announce
        self._decoder: Decoder | None = None

    @property
    def left_out(self) -> int:
        """The number of messages that have failed `where` since it was opened."""
        return self._decoder.left_out if self._decoder else 0

    def resume(self, position: Mapping[str, Any]) -> None:
        """Go on from the saved offsets, with the layout that was found at first."""
        if position.get("topic") != self._client.topic:
            raise InputError(f"the run did not begin with {self.name}; use another ", Option("out"))
        self._offsets, self._roles = dict(position["offsets"]), position["roles"]
        self._topic.offsets = dict(self._offsets)
        self._topic.origin = position.get("origin")  # which format 1 lacks

    def position(self) -> dict[str, Any]:
        """Return the offsets after the events so far."""
        return {
            "topic": self._client.topic,
            "offsets": list(self._offsets.items()),
            "roles": self._roles,
            "origin": self._topic.origin,
        }

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterator[Batch]:  # noqa: ARG002
        """Yield batches for ever, or up to the end of the topic if that was asked for."""
        polls = self._polls()
        first: Records = []
        for messages in polls:
            if messages and not first and all(isinstance(one, Fault) for _, one in messages):
                self._warn_of_bad_start(*messages[0])
            first += messages
            if any(not isinstance(one, Fault) for _, one in messages):
                break
            yield SILENCE if first else self._take_due()
        if first:
            yield from self._merged(self._decoded(first, polls))

    def _warn_of_bad_start(self, origin: int, fault: Fault) -> None:
        place = f"{self.name}, {_spot(origin)}"
        if self._reading.bad_rows == "fail":
            raise fault.refusal(place)
        warn(f"{place}: ", *fault.message, ". Waiting for a message that shows the layout")

    def _polls(self) -> Iterator[Records]:
        for messages in self._topic.polls():
            self._offsets = self._topic.offsets | self._offsets  # a new partition has none yet
            self.is_held_up = bool(self._topic.behind) or not self._topic.is_in_touch
            records = []
            for partition, offset, value in messages:
                self._fetched[partition] = offset + 1
                records.append((partition * _PARTITION_UNIT + offset, self._record(value)))
            yield records

    def _record(self, value: bytes) -> Any:
        encoding = self._reading.encoding
        text = value.decode(encoding, AS_NUL).removeprefix("\ufeff")
        if "\0" not in text:
            return json_record(text)
        return _FRAMED if value.startswith(b"\0\0") else not_text(encoding)

    def _decoded(self, first: Records, rest: Iterator[Records]) -> Iterator[Batch]:
        def polls() -> Iterator[Records]:
            for messages in chain([first], rest):
                yield messages
                # Those are decoded now. Any that is not waiting has been passed on, or left out.
                for partition in self._fetched.keys() - self._waiting.keys():
                    del self._fetched[partition]

        is_settled = self._roles is not None
        reading = replace(self._reading, columns=self._roles) if self._roles else self._reading
        head = [one for one in first if not isinstance(one[1], Fault)] or first
        # The first messages of the run have had these keys, though those at hand may not.
        trusted = [name for name in reading.kind_columns if is_settled and name not in ROLES]
        table = record_table(
            self.name, "JSON messages", head, polls, reading, trusted, live=True, spot=_spot
        )
        roles = find_layout(table, reading)
        if not is_settled:
            Decoder(table, roles, reading).passes_head()
        if table.header:
            self._roles = {role: table.name_of(at) for role, at in roles.items()}
            if "day" in self._roles:
                self._roles["time"] = f"{self._roles.pop('day')}+{self._roles['time']}"
        self.layout = describe(table, roles, reading)
        self.timed, self.has_ends = "time" in roles, "end" in roles
        self._announce(self)
        self._decoder = Decoder(table, roles, reading, is_settled=is_settled)
        return self._decoder.batches()

    def _merged(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            partitions = batch.origins // _PARTITION_UNIT
            for partition in np.unique(partitions).tolist():
                earlier = [self._waiting[partition]] if partition in self._waiting else []
                self._waiting[partition] = joined([*earlier, batch[partitions == partition]])
            yield self._take_due()
            self._topic.pause(
                {one for one, waiting in self._waiting.items() if len(waiting) > _MOST_WAITING}
            )

    def _take_due(self) -> Batch:
        """Each partition keeps its own order. Ties in time go to the lower partition."""
        behind = self._topic.behind
        reached = {
            partition: own
            for partition, batch in sorted(self._waiting.items())
            if len(own := self._reached(batch.times, is_whole=partition not in behind))
        }
        frontier, first = min(
            ((reached[p][-1], p) if p in reached else (-math.inf, -1) for p in behind),
            default=(math.inf, 0),
        )
        due, times = [], []
        for partition, own in reached.items():
            count = int(np.searchsorted(own, frontier, "right" if partition <= first else "left"))
            batch = self._waiting.pop(partition)
            if count < len(batch):
                # An offset cannot stand between two events of one message.
                count = int(np.searchsorted(batch.origins, batch.origins[count]))
                self._waiting[partition] = batch[count:]
            if count:
                self._offsets[partition] = int(batch.origins[count - 1]) % _PARTITION_UNIT + 1
                due.append(batch[:count])
                times.append(own[:count])
        # Where no event waits, the offset also passes tombstones and the markers of transactions.
        for partition, offset in self._topic.offsets.items():
            if self._offsets[partition] >= self._fetched.get(partition, 0):
                self._offsets[partition] = offset
        if not due:
            return SILENCE
        merged = np.concatenate(times)
        self._time = float(merged.max())
        return joined(due)[np.argsort(merged, kind="stable")]

    def _reached(self, times: Floats, *, is_whole: bool) -> Floats:
        """Return the greatest time up to each event, as far as its times are known not to stray.

        A stray time would hold its partition back while the others went on without it.
        """
        if self.leap < math.inf:
            # However many strays there are in a row, this is a time from before them.
            before = np.append([self._time] * MOST_STRAYS, times)[: len(times)]
            before = np.nan_to_num(before, nan=-math.inf, neginf=-math.inf)
            leaps = np.flatnonzero(times > before + self.leap)
            reach = MOST_STRAYS + WITNESSES
            later = sliding_window_view(np.append(times[1:], [math.nan] * reach), reach)[leaps]
            goes_back = later < times[leaps, None] - self.leap
            goes_back &= later >= before[leaps, None] - self.leap  # or it is itself far too early
            is_stray = goes_back.sum(axis=1) > 1
            times = times.copy()
            times[leaps[is_stray]] = math.nan
            in_doubt = leaps[~is_stray & (leaps >= len(times) - reach)]
            if len(in_doubt) and not is_whole:  # its witnesses are still at the broker
                times = times[: in_doubt[0]]
        reached: Floats = np.fmax.accumulate(np.nan_to_num(times, nan=-math.inf))
        return reached


def _spot(origin: int) -> str:
    return "partition {}, offset {}".format(*divmod(origin, _PARTITION_UNIT))
