"""Sends reports to a Kafka topic, at least once."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

from streameval.errors import InputError
from streameval.io.output.lines import json_line
from streameval.io.sources.kafka_client import Client, kafka
from streameval.monitor import Monitor
from streameval.outlets.outlet import Outlet
from streameval.results import Report

_POLL_SECONDS = 0.25


class KafkaOutlet(Outlet):
    """No checkpoint is taken until the brokers have every report before it.

    A restart repeats the reports since the checkpoint. Each carries its number in the run as the
    header `report`, so a reader can drop the repeats.
    """

    def __init__(self, url: str, config: Path | None) -> None:
        self._client = Client(url, config)
        self._producer = self._client.connect(kafka.Producer, {}, {"enable.idempotence": True})
        self._failure: Any = None

    def send(self, report: Report, monitor: Monitor, number: int) -> None:  # noqa: ARG002
        """Queue a report. One key's reports share a partition, and so stay in order."""
        message = {
            "value": json_line(report).rstrip().encode(),
            "key": str("report" if report.key is None else report.key).encode(errors="replace"),
            "headers": {"report": str(number)},
        }
        while True:
            try:
                self._producer.produce(self._client.topic, on_delivery=self._delivered, **message)
            except BufferError:
                self._producer.poll(_POLL_SECONDS)
                self._check()
                continue
            except kafka.KafkaException as error:
                self._failure = error.args[0]
            self._producer.poll(0)
            return self._check()

    def settle(self) -> None:
        """Wait until the brokers have acknowledged every report."""
        while self._producer.flush(_POLL_SECONDS):
            self._check()
        self._check()

    def close(self, finished: Mapping[Hashable, Monitor]) -> None:  # noqa: ARG002
        """Wait for the last reports."""
        self.settle()

    def _delivered(self, error: Any, _: Any) -> None:
        self._failure = self._failure or error

    def _check(self) -> None:
        self._client.check()
        if self._failure:
            raise InputError(
                f"{self._client.url} did not take a report: {self._client.words(self._failure)}; "
                "mend that, and go on with --resume"
            )
