"""Reads a run folder into the compact data that the page shows."""

from __future__ import annotations

import json
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from streameval.errors import InputError
from streameval.io.formats.unpacking import explained
from streameval.results import AGREEMENT_FIELDS, QUALITY_FIELDS
from streameval.runs.folder import MALFORMED, RunFolder
from streameval.view.placing import placed

_SERIES = ("events", *QUALITY_FIELDS, *AGREEMENT_FIELDS)
_DIGITS = 4


class _Story:
    """One key's reports. Vertices go by their places in `names`, and no cluster is -1."""

    def __init__(self) -> None:
        self.times: list[Any] = []
        self.series: dict[str, list[float | None]] = {}
        self.names: dict[str, int] = {}
        self.moves: list[int] = []  # report, vertex, cluster; and so on
        self.changes: list[Any] = []
        self.alerts: list[Any] = []

    def add(self, report: dict[str, Any]) -> None:
        index = len(self.times)
        self.times.append(report["time"])
        numbers = {name: report[name] for name in _SERIES if name in report}
        numbers |= {"violations": len(report["violations"])} if "violations" in report else {}
        for name, value in numbers.items():
            self.series.setdefault(name, []).append(value and round(value, _DIGITS))
        for change in report["changes"]:
            if change["kind"] not in ("grew", "shrank"):
                self.changes.append([index, change["kind"], change["before"], change["after"]])
            for vertex, _, after in change["moves"]:
                number = self.names.setdefault(str(vertex), len(self.names))
                self.moves += [index, number, -1 if after is None else after]
        self.alerts += [[index, alert["rule"], alert["state"]] for alert in report["alerts"]]


class Stories:
    """A run folder's contents, which can be read on as the run goes on."""

    def __init__(self, folder: RunFolder) -> None:
        self.reports = 0
        self._folder = folder
        self._offset = 0
        self._stories: dict[Hashable, _Story] = {}
        self._pictures: dict[tuple[Path, int], dict[str, Any]] = {}

    def read_on(self) -> None:
        """Read the reports that are new. A last line that is half written waits."""
        path = self._folder.reports
        if not path.exists():
            return
        with explained(str(path)), path.open("rb") as stream:
            stream.seek(max(self._offset - 1, 0))
            if self._offset and stream.read(1) != b"\n":  # a resumed run has cut the file back
                self.reports, self._offset, self._stories = 0, stream.seek(0), {}
            for line in stream:
                if not line.endswith(b"\n"):
                    break
                try:
                    report = json.loads(line)
                    self._stories.setdefault(report.get("key"), _Story()).add(report)
                except MALFORMED:
                    raise InputError(
                        f"{path}, line {self.reports + 1}: this is not a report"
                    ) from None
                self.reports += 1
                self._offset += len(line)

    def data(self) -> dict[str, Any]:
        """Return all that the page shows."""
        pictures: dict[Hashable, dict[int, Any]] = {}
        for picture in self._read_pictures():
            pictures.setdefault(picture["key"], {})[picture["report"]] = picture
        stories = [
            {
                **vars(story),
                "key": key,
                "names": list(story.names),
                "pictures": [
                    picture
                    for index, picture in sorted(pictures.get(key, {}).items())
                    if index < len(story.times)
                ],
            }
            for key, story in self._stories.items()
        ]
        return {"about": self._folder.read_about(), "reports": self.reports, "stories": stories}

    def _read_pictures(self) -> list[dict[str, Any]]:
        """A snapshot may be gone or, after a power cut, damaged. The page does without it."""
        known, self._pictures = self._pictures, {}
        for path in self._folder.all_snapshots():
            try:
                version = path, path.stat().st_mtime_ns
                self._pictures[version] = known.get(version) or placed(
                    json.loads(path.read_bytes())
                )
            except (OSError, *MALFORMED):
                continue
        return list(self._pictures.values())
