"""The format of a run folder: which files it has, what they hold, and how they are read."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streameval._base import storage
from streameval.errors import InputError
from streameval.io.formats.unpacking import explained

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


class RunFolder:
    """The files of one run.

    Attributes:
        reports: One line of JSON for each report.
        about: The format's version, and what the page says of the run.
        checkpoint: All that a restart needs, in the container of `storage`.
        snapshots: A folder of pictures of the graph, in JSON.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.reports = path / "reports.jsonl"
        self.about = path / "run.json"
        self.checkpoint = path / "checkpoint"
        self.snapshots = path / "snapshots"
        self.page = path / "report.html"
        self.lock = path / ".lock"

    def needs(self, path: Path) -> bool:
        """Say whether a path is that of a file which a restart needs."""
        own = (self.reports, self.about, self.checkpoint)
        return path.resolve() in {file.resolve() for file in own}

    def write_about(self, about: Mapping[str, str]) -> None:
        """Replace the description of the run."""
        text = json.dumps({"format": storage.FORMAT_VERSION, **about}, indent=1)
        storage.write_atomically(self.about, text.encode())

    def has_foreign_about(self) -> bool:
        """Say whether some other program's file has the name of the description."""
        return self.about.exists() and not self.about.read_bytes().startswith(b'{\n "format"')

    def read_about(self) -> Any:
        """Return the description of the run, or refuse a folder from a later release."""
        with explained(str(self.about)):
            data = self.about.read_bytes()
        try:
            about = json.loads(data)
            version = int(about["format"])
        except MALFORMED:
            raise InputError(
                f"{self.about} is damaged; run again with --resume to mend it"
            ) from None
        storage.check_version(version, str(self.about))
        return about

    def write_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Replace the checkpoint."""
        storage.write_atomically(self.checkpoint, storage.pack("checkpoint", checkpoint))

    @contextmanager
    def read_checkpoint(self) -> Iterator[dict[str, Any]]:
        """Yield the checkpoint. Failing to use it means that it is damaged."""
        with explained(str(self.checkpoint)):
            data = self.checkpoint.read_bytes()
        with storage.unpacked("checkpoint", data, str(self.checkpoint)) as checkpoint:
            yield checkpoint

    def snapshot(self, key_number: int, report: int | str) -> Path:
        """Return the path of a key's snapshot at a report, or of its `latest`."""
        return self.snapshots / f"{key_number}-{report}.json"

    def all_snapshots(self) -> Iterator[Path]:
        """Yield the paths of the snapshots that there are."""
        return self.snapshots.glob("[0-9]*.json")
