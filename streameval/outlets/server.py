"""A read-only HTTP server for the live page, the metrics and the latest report."""

from __future__ import annotations

import ipaddress
import json
import re
import socket
import threading
from collections.abc import Callable, Hashable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from streameval.errors import SettingError
from streameval.monitor import Monitor
from streameval.outlets.metrics import Metrics
from streameval.outlets.outlet import Outlet
from streameval.results import Report
from streameval.runs.folder import RunFolder
from streameval.view.page import page_html
from streameval.view.stories import Stories

_JSON = "application/json"
_TEXT = "text/plain; charset=utf-8"
_Answer = tuple[HTTPStatus, str, bytes]


class Server(Outlet):
    """Serves from the run's folder and from frozen reports, and never touches a monitor."""

    def __init__(self, address: str, folder: RunFolder) -> None:
        parts = re.fullmatch(r"(?:\[?([^\[\]]+)\]?:)?(\d{1,5})", address)
        if parts is None or int(parts[2]) > 65_535:
            raise SettingError("serve must be a port, or a host and a port, as in 0.0.0.0:8000")
        host = parts[1] or "127.0.0.1"
        self._stories = Stories(folder)
        self._stories_lock = threading.Lock()
        self._metrics = Metrics()
        self._latest: dict[Hashable, dict[str, Any]] = {}
        try:
            self._http = _HttpServer((host, int(parts[2])), self._answer)
        except (OSError, UnicodeError) as error:
            raise SettingError(
                f"serve cannot listen on {address} ({error}); choose another"
            ) from None
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._http.server_port}/"
        threading.Thread(target=self._http.serve_forever, args=[5], daemon=True).start()

    def start(self, saved: Any, monitors: Mapping[Hashable, Monitor]) -> None:
        """Begin with the reports that were the latest at the checkpoint."""
        for report in saved or ():
            if report.get("key") in monitors:
                self._keep(report, monitors[report.get("key")])

    def send(self, report: Report, monitor: Monitor, number: int) -> None:  # noqa: ARG002
        """Take a new report."""
        self._keep(report.to_dict(), monitor)
        self._metrics.count(report)

    def forget(self, key: Hashable) -> None:
        """Drop a key's report and metrics."""
        self._latest.pop(key, None)
        self._metrics.forget(key)

    def settle(self) -> Any:
        """Return each key's latest report, and lastly the latest of all."""
        return [self._latest[key] for key in sorted(self._latest, key=lambda key: key is None)]

    def _keep(self, report: dict[str, Any], monitor: Monitor) -> None:
        self._metrics.update(report, monitor)
        self._latest[report.get("key")] = self._latest[None] = report

    def _answer(self, path: str, query: dict[str, list[str]]) -> _Answer:
        if path == "/healthz":
            return HTTPStatus.OK, _TEXT, b"ok\n"
        if path == "/metrics":
            return HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest(self._metrics.registry)
        if path == "/latest":
            report = self._latest.get(query.get("key", [None])[0])
            if report is None:
                return HTTPStatus.NOT_FOUND, _TEXT, b"There is no such report yet.\n"
            return HTTPStatus.OK, _JSON, json.dumps(report).encode()
        if path not in ("/", "/page.json"):
            return HTTPStatus.NOT_FOUND, _TEXT, b"There are /, /metrics and /latest.\n"
        with self._stories_lock:
            self._stories.read_on()
            if path == "/":
                html = page_html(self._stories.data(), live=True)
                return HTTPStatus.OK, "text/html; charset=utf-8", html.encode()
            if query.get("reports") == [str(self._stories.reports)]:
                return HTTPStatus.NO_CONTENT, _JSON, b""
            return HTTPStatus.OK, _JSON, json.dumps(self._stories.data()).encode()


class _HttpServer(ThreadingHTTPServer):
    def __init__(
        self, address: tuple[str, int], answer: Callable[[str, dict[str, list[str]]], _Answer]
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.answer = answer
        super().__init__(address, _Handler)

    def handle_error(self, *_: Any) -> None:
        """A client that hangs up is no news."""


class _Handler(BaseHTTPRequestHandler):
    server: _HttpServer
    timeout = 30

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        # Else a web page could rebind its own name to this machine, and read the graph.
        host = urlsplit(f"//{self.headers.get('Host', 'localhost')}").hostname
        if _is_loopback(str(self.server.server_address[0])) and not _is_loopback(host or ""):
            status, kind, body = HTTPStatus.FORBIDDEN, _TEXT, b"Ask for localhost by that name.\n"
        else:
            status, kind, body = self.server.answer(url.path, parse_qs(url.query))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *_: Any) -> None:
        """Standard error is for the run."""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
