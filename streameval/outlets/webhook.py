"""Posts alerts to a URL from a thread of its own, so that no endpoint can hold up a run."""

from __future__ import annotations

import json
import threading
import urllib.request
from collections import deque
from collections.abc import Hashable, Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3

from streameval._base.storage import digest
from streameval._base.values import counted
from streameval.errors import SettingError, warn
from streameval.monitor import Monitor
from streameval.outlets.outlet import Outlet
from streameval.results import Report

SECONDS_PER_ATTEMPT = 5
RETRIES = 9  # with pauses that double, up to two minutes
MOST_WAITING = 10_000
SECONDS_AT_THE_END = 5
_REFUSALS = {400, 413, 422}  # of the alert itself, so retries are futile
# A redirect is a failure too: following it with a GET would lose the alert, and seem to succeed.
_RETRY = urllib3.Retry(
    RETRIES,
    allowed_methods=None,
    status_forcelist=set(range(300, 600)) - _REFUSALS,
    backoff_factor=0.5,
    raise_on_status=False,
)


class Webhook(Outlet):
    """Delivers alerts in order, at least once. Those that fail wait in the checkpoint."""

    def __init__(self, url: str, run_id: str) -> None:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.username or not url.isascii() or len(url.split()) > 1:
            raise SettingError(
                "webhook must be a URL like https://host/path, without spaces or a user name"
            )
        self._url, self._run_id = url, run_id
        self._host = parts.hostname  # for messages, since the path may be a secret
        proxy = urllib.request.getproxies().get(parts.scheme)
        self._pool = _pool(None if urllib.request.proxy_bypass(parts.netloc) else proxy)
        self._waiting: deque[dict[str, Any]] = deque()
        self._is_due = True
        self._dropped = 0
        self._change = threading.Condition()

    def start(self, saved: Any, monitors: Mapping[Hashable, Monitor]) -> None:  # noqa: ARG002
        """Begin with the alerts that an earlier process did not deliver."""
        self._waiting.extend(saved or ())
        threading.Thread(target=self._deliver, daemon=True).start()

    def send(self, report: Report, monitor: Monitor, number: int) -> None:  # noqa: ARG002
        """Queue a report's alerts."""
        if not report.alerts:
            return
        fields = report.to_dict()
        measures = {name: value for name, value in fields.items() if not isinstance(value, list)}
        with self._change:
            for alert in fields["alerts"]:
                identity = digest([self._run_id, report.key, fields["time"], report.events, alert])
                where = "" if report.key is None else f" for {report.key}"
                text = (
                    f"streameval: {alert['rule']} is {alert['state']}{where} ({alert['value']:g})"
                )
                if len(self._waiting) < MOST_WAITING:
                    self._waiting.append(
                        {"id": identity[:32], **alert, "text": text, "report": measures}
                    )
                else:
                    self._dropped += 1
            self._is_due = True
            self._change.notify_all()

    def settle(self) -> Any:
        """Return the alerts that have not been delivered."""
        with self._change:
            return list(self._waiting)

    def close(self, finished: Mapping[Hashable, Monitor]) -> None:  # noqa: ARG002
        """Give the last alerts a few seconds."""
        with self._change:
            self._change.wait_for(lambda: not self._waiting, SECONDS_AT_THE_END)
            undelivered = len(self._waiting) + self._dropped
        if undelivered:
            warn(
                f"{counted(undelivered, 'alert')} did not reach {self._host}; "
                f"with --out, --resume tries up to {MOST_WAITING:,} of them again"
            )

    def _deliver(self) -> None:
        """An alert that fails stays first, and gets another round when the next one comes."""
        while True:
            with self._change:
                self._change.wait_for(lambda: self._waiting and self._is_due)
                alert = self._waiting[0]
            is_settled = self._post(alert)
            with self._change:
                self._is_due = is_settled
                if is_settled:
                    self._waiting.popleft()
                self._change.notify_all()

    def _post(self, alert: dict[str, Any]) -> bool:
        """Say whether the alert is done with. The first failure is told at once, not after all."""
        for retries in (False, _RETRY):
            try:
                response = self._pool.request(
                    "POST",
                    self._url,
                    json.dumps(alert).encode(),
                    headers={"Content-Type": "application/json", "Idempotency-Key": alert["id"]},
                    retries=retries,
                    redirect=False,
                    timeout=SECONDS_PER_ATTEMPT,
                    preload_content=False,
                )
            except urllib3.exceptions.HTTPError as error:
                problem = str(error.__cause__ or type(error).__name__)
            else:
                response.close()
                if (status := response.status) in _REFUSALS:
                    warn(f"{self._host} refused an alert with status {status}, so it is dropped")
                if status < 300 or status in _REFUSALS:
                    return True
                problem = f"status {status}"
            if not retries:
                warn(f"an alert did not reach {self._host}: {problem}")
        return False


def _pool(proxy: str | None) -> urllib3.PoolManager:
    if proxy is None:
        return urllib3.PoolManager()
    url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=url.auth and unquote(url.auth))
    return urllib3.ProxyManager(url.url, proxy_headers=login)
