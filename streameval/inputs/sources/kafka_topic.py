"""Fetches a topic's messages, and knows which partitions have more and whether any are lost."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from streameval.errors import InputError, Option, warn
from streameval.inputs.formats.files import PULSE_SECONDS
from streameval.inputs.sources.kafka_client import Client, kafka

_MESSAGES_AT_ONCE = 5000
_SECONDS_FOR_AN_ANSWER = 3
_SECONDS_BETWEEN_LOOKS = 2  # at most, which is how a silent run learns of new partitions
_SECONDS_UNTIL_STUCK = 10
_DEFAULTS = {"group.id": "streameval"}
_FIXED = {
    "enable.auto.commit": False,  # offsets belong in the checkpoint, with the state that they fit
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "allow.auto.create.topics": False,
}


class Message(NamedTuple):
    """A message that is no tombstone."""

    partition: int
    offset: int
    value: bytes


class _Gap(NamedTuple):
    """Offsets without a message, and the timestamp in milliseconds of the one that follows."""

    partition: int
    offsets: range
    timestamp: int


class Topic:
    """Every partition of a topic, including those that are added while it is read.

    A fetch tells nothing of the partitions that it has not brought. So before messages are handed
    out, the brokers are asked where each partition ends. Whatever was written before those
    messages has then either been read, or lies in a partition that is `behind`.

    Attributes:
        offsets: For each partition, the offset after all that has been handed out or passed over.
        behind: The partitions that have more, even if it is in a transaction that is still open.
        is_in_touch: Whether the brokers have answered the last questions.
        origin: The ids of the cluster and of the topic, or None until the brokers have answered.
    """

    def __init__(self, client: Client, *, stop_at_end: bool) -> None:
        self.offsets: dict[int, int] = {}
        self.behind: set[int] = set()
        self.is_in_touch = False
        self.origin: list[str] | None = None
        self._client = client
        self._stop_at_end = stop_at_end
        self._consumer = client.connect(kafka.Consumer, _DEFAULTS, _FIXED)
        # On the consumer's connections, each question would wait behind a fetch.
        self._admin = client.connect(
            kafka.admin.AdminClient, {}, {"allow.auto.create.topics": False}
        )
        self._ends: dict[int, int] = {}  # at the last look
        self._earlier_ends: dict[int, int] = {}  # at the look before that
        self._found_ends: dict[int, int] = {}  # when the run began, if this process began it
        self._looked_at = 0.0
        self._moved_at: dict[int, float] = {}
        self._paused: set[int] = set()
        self._has_told_of_gaps = False

    def polls(self) -> Iterator[list[Message]]:
        """Yield messages as they come, and none now and then while there is nothing to yield."""
        fetched: list[Any] = []
        while not self._ends or self.behind or not self._stop_at_end:
            if self._ends and not fetched:
                fetched = self._fetch()
            try:
                messages = self._take(fetched)
                fetched, self.is_in_touch = [], True
            except kafka.KafkaException as error:  # what was fetched waits for the next attempt
                messages, self.is_in_touch = [], False
                self._admin.poll(PULSE_SECONDS)  # which tells the client of the cause
                self._hear(error.args[0])
            self._admin.poll(0)
            self._client.check()
            yield messages
        self._consumer.close()

    def pause(self, partitions: set[int]) -> None:
        """Fetch from all partitions but some."""
        if partitions - self._paused:
            self._consumer.pause(list(map(self._partition, partitions - self._paused)))
        if self._paused - partitions:
            self._consumer.resume(list(map(self._partition, self._paused - partitions)))
        self._paused = partitions

    def _fetch(self) -> list[Any]:
        """Return messages, and notices that a partition has no more for now."""
        fetched = []
        for message in self._consumer.consume(_MESSAGES_AT_ONCE, PULSE_SECONDS):
            error = message.error()
            if error is None or error.code() == kafka.KafkaError._PARTITION_EOF:
                fetched.append(message)
            elif error.code() != kafka.KafkaError.UNKNOWN_TOPIC_OR_PART:  # a look will tell
                self._hear(error, message.partition())
        return fetched

    def _take(self, fetched: list[Any]) -> list[Message]:
        """The offsets move only once the brokers have answered every question."""
        messages, offsets, gaps = self._sort_out(fetched)
        if gaps:
            self._refuse_compaction(gaps)
        if self._needs_a_look(offsets):
            self._look()
        moved = {partition for partition in offsets if offsets[partition] > self.offsets[partition]}
        self.offsets |= offsets
        self.behind = {
            partition for partition, end in self._ends.items() if self.offsets[partition] < end
        }
        self._tell_if_stuck(moved, is_busy=len(fetched) == _MESSAGES_AT_ONCE)
        return messages

    def _sort_out(self, fetched: list[Any]) -> tuple[list[Message], dict[int, int], list[_Gap]]:
        """Return the messages, the offsets after them, and the gaps before them."""
        messages, offsets, gaps = [], dict(self.offsets), []
        for message in fetched:
            partition, offset = message.partition(), message.offset()
            expected, is_notice = offsets[partition], message.error() is not None
            if self._stop_at_end and expected >= self._ends[partition]:
                continue
            # Compaction keeps each key's last message, so it leaves no gap at a partition's end.
            if offset > expected and not is_notice:
                gaps.append(_Gap(partition, range(expected, offset), message.timestamp()[1]))
            if is_notice or (self._stop_at_end and offset >= self._ends[partition]):
                offsets[partition] = offset
                continue
            offsets[partition] = offset + 1
            if (value := message.value()) is not None:
                messages.append(Message(partition, offset, value))
        return messages, offsets, gaps

    def _needs_a_look(self, offsets: Mapping[int, int]) -> bool:
        if not self._ends:
            return True
        if self._stop_at_end:
            return False
        # A backlog that was there before the last look began needs no further one.
        has_news = any(offsets[one] > self._earlier_ends.get(one, 0) for one in self._ends)
        return has_news or time.monotonic() - self._looked_at > _SECONDS_BETWEEN_LOOKS

    def _look(self) -> None:
        """Learn which partitions there are and where they end, and start on the new ones."""
        origin, partitions = self._described()
        known = zip(self.origin or origin, origin, strict=True)
        if any(old and new and old != new for old, new in known):
            raise InputError(
                f"{self._client.url} is not the topic that the run began with, but one of its name "
                "on another cluster, or one made anew; use a new ",
                Option("out"),
            )
        partitions |= self.offsets.keys()  # a broker that lags may know too few
        ends = self._limits(partitions, kafka.admin.OffsetSpec.latest())
        if added := partitions - self._ends.keys():
            self._start_on(added, ends)
        self._earlier_ends, self._ends = self._ends, ends
        self.origin, self._looked_at = origin, time.monotonic()

    def _start_on(self, partitions: set[int], ends: dict[int, int]) -> None:
        # By itself, the consumer would hear of a new partition only after minutes.
        self._consumer.list_topics(self._client.topic, _SECONDS_FOR_AN_ANSWER)
        if self.origin is None:
            starts = self._limits(partitions, kafka.admin.OffsetSpec.earliest())
            self._found_ends = {one: ends[one] for one in partitions - self.offsets.keys()}
        else:  # one that was added after the run began is owed from its very start
            starts = dict.fromkeys(partitions, 0)
        self.offsets = starts | self.offsets
        for partition in partitions:
            if self.offsets[partition] > ends[partition]:
                raise self._loss(partition)
        self._consumer.incremental_assign(
            [self._partition(partition, self.offsets[partition]) for partition in partitions]
        )

    def _described(self) -> tuple[list[str], set[int]]:
        """Return the ids of the cluster and of the topic, empty if unknown, and the partitions."""
        name = self._client.topic
        cluster = self._admin.list_topics(name, _SECONDS_FOR_AN_ANSWER)
        topic, topic_id = cluster.topics[name], ""
        if topic.error is not None:
            if topic.error.code() in (
                kafka.KafkaError.UNKNOWN_TOPIC_OR_PART,
                kafka.KafkaError.TOPIC_EXCEPTION,
            ):
                words = self._client.words(topic.error)
                raise InputError(f"{self._client.url}: {words}; check the topic's name")
            raise kafka.KafkaException(topic.error)
        if cluster.controller_id in cluster.brokers:  # or the question would wait in vain
            answers = self._admin.describe_topics(
                kafka.TopicCollection([name]), request_timeout=_SECONDS_FOR_AN_ANSWER
            )
            topic_id = str(answers[name].result().topic_id)
        if not topic_id.strip("A="):  # all zeros, from a broker that gives topics no ids
            topic_id = ""
        return [cluster.cluster_id or "", topic_id], set(topic.partitions)

    def _limits(self, partitions: set[int], which: Any) -> dict[int, int]:
        """Return where partitions start or end. Open transactions count, so they are waited for."""
        answers = self._admin.list_offsets(
            {self._partition(partition): which for partition in partitions},
            isolation_level=kafka.IsolationLevel.READ_UNCOMMITTED,
            request_timeout=_SECONDS_FOR_AN_ANSWER,
        )
        return {asked.partition: answer.result().offset for asked, answer in answers.items()}

    def _refuse_compaction(self, gaps: list[_Gap]) -> None:
        """Transactions leave gaps too, and only the topic's settings can tell the two apart."""
        settings = self._settings()
        if "compact" not in settings["cleanup.policy"].value:
            return
        lag = int(settings["min.compaction.lag.ms"].value)
        for partition, offsets, timestamp in gaps:
            # The message after a compacted stretch is itself old enough to have been compacted.
            if lag and timestamp > time.time() * 1000 - lag:
                continue
            if offsets.start >= self._found_ends.get(partition, 0):
                raise InputError(
                    f"{self._client.url}, partition {partition}: offsets {offsets[0]} to "
                    f"{offsets[-1]} have no messages, so events may have been lost to compaction; "
                    "make the topic's min.compaction.lag.ms longer than the run is ever behind, "
                    "and start afresh with a new ",
                    Option("out"),
                )
            if not self._has_told_of_gaps:
                self._has_told_of_gaps = True
                warn(f"{self._client.url}: the run begins with what compaction has left")

    def _settings(self) -> Any:
        topic = kafka.admin.ConfigResource("topic", self._client.topic)
        answers = self._admin.describe_configs([topic], request_timeout=_SECONDS_FOR_AN_ANSWER)
        try:
            return answers[topic].result()
        except kafka.KafkaException as error:
            if error.args[0].code() != kafka.KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise
            raise InputError(
                f"{self._client.url} has gaps in its offsets, and only its settings can tell "
                "whether events were lost; allow this client DescribeConfigs on the topic"
            ) from None

    def _tell_if_stuck(self, moved: set[int], *, is_busy: bool) -> None:
        """While the run has all that it can take, a partition may just be waiting its turn."""
        now = time.monotonic()
        awaited = set() if is_busy else self.behind - moved - self._paused
        self._moved_at = {one: self._moved_at.get(one, now) for one in awaited}
        for partition, moved_at in sorted(self._moved_at.items()):
            if now - moved_at > _SECONDS_UNTIL_STUCK:
                self._client.tell(
                    f"waiting for partition {partition}, which has more but does not give it, "
                    "as while a transaction is open"
                )

    def _hear(self, error: Any, partition: int = -1) -> None:
        url, codes, words = self._client.url, kafka.KafkaError, self._client.words(error)
        # Denied access can come as a failure to find an offset, with the cause only in words.
        if (
            error.code() == codes.TOPIC_AUTHORIZATION_FAILED
            or "topic authorization" in words.lower()
        ):
            raise InputError(f"{url}: {words}; let this client read and describe the topic")
        if error.code() in (codes._AUTO_OFFSET_RESET, codes.OFFSET_OUT_OF_RANGE):
            raise self._loss(partition)
        self._client.note(error)

    def _loss(self, partition: int) -> InputError:
        return InputError(
            f"{self._client.url}, partition {partition}: the next message to read is no longer "
            "there, so events were lost, as to retention; start afresh with a new ",
            Option("out"),
        )

    def _partition(self, partition: int, *offset: int) -> Any:
        return kafka.TopicPartition(self._client.topic, partition, *offset)
