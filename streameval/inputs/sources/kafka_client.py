"""What reading and writing Kafka share: addresses, client settings and word of absent brokers."""

from __future__ import annotations

import logging
import re
import time
from pathlib import Path
from typing import Any

from streameval.errors import InputError, Option, SettingError, warn
from streameval.inputs.formats.files import explained

try:
    import confluent_kafka
    import confluent_kafka.admin
except ImportError:
    raise InputError(
        "Kafka needs streameval's extra 'kafka'; in its folder, run: pip install '.[kafka]'"
    ) from None

kafka: Any = confluent_kafka

_SECONDS_BETWEEN_WARNINGS = 30
_SECRET = re.compile(r"password|secret|\.key|\.pem|jaas|oauthbearer\.config|token")
# librdkafka has one code for every failure to log in, even if the connection has only dropped or
# the server of tokens is away. These are its words for a broker that has answered, and said no.
_REFUSAL = re.compile(r"SASL authentication error: (?!SaslAuthenticate)|Unsupported SASL mechanism")


class Client:
    """A topic's address and the user's settings, none of which may appear in a message."""

    def __init__(self, url: str, config: Path | None) -> None:
        parts = re.fullmatch(r"kafka://([\w.\-:,\[\]]+)/([\w.\-]+)", url, re.ASCII)
        if parts is None:
            raise SettingError(
                "a topic's address must look like kafka://HOST:PORT/TOPIC; "
                "credentials go in the file for ",
                Option("kafka_config"),
            )
        self.url, self.brokers, self.topic = url, parts[1], parts[2]
        self._settings = _read_settings(config) if config else {}
        self._warned_at = -float("inf")
        self._fatal: str | None = None

    def connect(self, kind: Any, defaults: dict[str, Any], fixed: dict[str, Any]) -> Any:
        """Return a client of some kind. The user can change the defaults, but not the rest."""
        # librdkafka's own log repeats what `note` is told, many times a second.
        quiet = logging.Logger("librdkafka")
        quiet.disabled = True
        ours = {"bootstrap.servers": self.brokers, "error_cb": self.note, "logger": quiet}
        try:
            return kind({**defaults, **self._settings, **fixed, **ours})
        except kafka.KafkaException as error:
            raise SettingError(
                f"the Kafka settings are refused: {self.words(error.args[0])}"
            ) from None

    def note(self, error: Any) -> None:
        """Hear of trouble with a broker. The client goes on trying unless it is fatal."""
        codes, words = kafka.KafkaError, self.words(error)
        if error.fatal() or (error.code() == codes._AUTHENTICATION and _REFUSAL.search(words)):
            self._fatal = words
        elif error.code() != codes._ALL_BROKERS_DOWN:  # which would take the place of its cause
            self.tell(f"{words}; trying again")

    def tell(self, trouble: str) -> None:
        """Warn of trouble that may pass, unless there has just been such a warning."""
        if time.monotonic() - self._warned_at > _SECONDS_BETWEEN_WARNINGS:
            self._warned_at = time.monotonic()
            warn(f"{self.url}: {trouble}")

    def check(self) -> None:
        """Stop if there has been trouble that trying again cannot mend."""
        if self._fatal:
            raise InputError(f"{self.url}: {self._fatal}; check ", Option("kafka_config"))

    def words(self, error: Any) -> str:
        """Return an error's text, without any secret that it quotes."""
        text: str = error.str()
        for name, value in self._settings.items():
            text = text.replace(value, "***") if value and _SECRET.search(name) else text
        return text


def _read_settings(path: Path) -> dict[str, str]:
    with explained(str(path)):
        lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    settings = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith(("#", "!")):
            name, equals, value = line.partition("=")
            if not equals or not re.fullmatch(r"[\w.]+", name.strip()):
                raise InputError(f"{path}, line {number}: write a setting as name=value")
            settings[name.strip()] = value.strip()
    return settings
