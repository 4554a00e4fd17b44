"""The format of a run folder: which files it has, what they hold, and how they are read."""

from __future__ import annotations

import json
import shutil
import tempfile
import weakref
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streameval import migrations
from streameval._base import storage
from streameval.errors import InputError, Offer
from streameval.inputs.formats.files import explained
from streameval.inputs.settled import Settled

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class RunFolder:
    """The files of one run.

    Attributes:
        reports: One line of JSON for each report.
        about: The format's version, and what the page says of the run.
        checkpoint: All that a restart needs, in the container of `storage`.
        journal: What a live run has taken in since that checkpoint.
        earlier: A folder of checkpoints to go back to, each named by its number of rows.
        outbox: The alerts for a webhook, both those that wait and those that it has taken.
        graphs: The graph at each report, as `frames` has it.
        truth: The true groups, if there are any, for the page.
        attributes: Those by which `explain` has described the clusters, likewise.
        snapshots: In format 1, a folder of pictures of the graph at some reports.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.truth = path / "true-groups.json"
        self.attributes = path / "attributes.json"
        self.graphs = path / "graphs.sqlite"
        self.reports = path / "reports.jsonl"
        self.about = path / "run.json"
        self.checkpoint = path / "checkpoint"
        self.journal = path / "journal"
        self.earlier = path / "earlier"
        self.outbox = path / "outbox.sqlite"
        self.snapshots = path / "snapshots"
        self.page = path / "report.html"
        self.lock = path / ".lock"

    def needs(self, path: Path) -> bool:
        """Say whether a path is that of a file which a restart needs."""
        own = (self.reports, self.about, self.checkpoint, self.journal, self.graphs, self.outbox)
        return path.resolve() in {file.resolve() for file in own}

    def write_about(self, about: Mapping[str, str]) -> None:
        """Replace the description of the run."""
        text = json.dumps({"format": storage.FORMAT_VERSION, **about}, indent=1)
        storage.write_atomically(self.about, text.encode())

    def write_truth(self, truth: Mapping[Hashable, Hashable]) -> None:
        """Keep each vertex with its group."""
        storage.write_atomically(self.truth, json.dumps(list(truth.items()), default=str).encode())

    def write_attributes(self, attributes: Mapping[Hashable, Mapping[str, Any]]) -> None:
        """Keep each vertex with its values, by the attributes' names."""
        text = json.dumps(list(attributes.items()), default=str)
        storage.write_atomically(self.attributes, text.encode())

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
                f"{self.about} is damaged; run again with ",
                Offer(resume=True),
                " to mend it",
            ) from None
        storage.check_version(version, str(self.about))
        return about

    def write_checkpoint(self, checkpoint: dict[str, Any], kept_as: int | None = None) -> None:
        """Replace the checkpoint. With a number, a copy is kept to go back to."""
        data = storage.pack("checkpoint", checkpoint)
        storage.write_atomically(self.checkpoint, data)
        if kept_as is not None:
            with storage.naming(self.earlier):
                self.earlier.mkdir(exist_ok=True)
            storage.write_atomically(self.earlier / str(kept_as), data)

    def earlier_checkpoints(self) -> list[Path]:
        """Return the copies that have been kept, the latest first."""
        paths = (path for path in self.earlier.glob("*") if path.name.isdecimal())
        return sorted(paths, key=lambda path: int(path.name), reverse=True)

    @contextmanager
    def read_checkpoint(self, path: Path | None = None) -> Iterator[Mapping[str, Any]]:
        """Yield the checkpoint, or an earlier one. Failing to use it means that it is damaged."""
        path = path or self.checkpoint
        with explained(str(path)):
            data = path.read_bytes()
        with storage.unpacked("checkpoint", data, str(path)) as (state, version):
            yield migrations.checkpoint(state, version)

    def reading_so_far(self) -> dict[str, Any]:
        """Return what the run in it has settled of its reading, as fields of `Reading`."""
        if not self.checkpoint.exists():
            return {}
        with self.read_checkpoint() as checkpoint:
            roles = checkpoint["position"].get("roles") if checkpoint["rows"] else None
            return {
                "is_legacy": checkpoint["has_legacy_reading"],
                "settled_roles": roles,
                "settled": Settled.from_state(checkpoint["settled"]),
                "witness": migrations.witness(checkpoint),
            }

    def stand_in(self, value: Any) -> Any:
        """Return what to write for an id that JSON cannot hold."""
        return str(value)

    def id_from(self, value: Any) -> Hashable:
        """Return the id that was written as a value."""
        return tuple(map(self.id_from, value)) if isinstance(value, list) else value

    def key_text(self, key: Hashable) -> str:
        """Return a key as it stands in the files."""
        return json.dumps(key, default=self.stand_in)


class ScratchFolder(RunFolder):
    """A folder that goes with this object. It can hold any id, as its process has the originals."""

    def __init__(self) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="streameval")))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
        self._places: dict[Hashable, int] = {}
        self._originals: list[Hashable] = []

    def stand_in(self, value: Any) -> Any:
        """Return a reference to an id."""
        if self._places.setdefault(value, len(self._originals)) == len(self._originals):
            self._originals.append(value)
        return {"original": self._places[value]}

    def id_from(self, value: Any) -> Hashable:
        """Return the id that was written as a value."""
        is_reference = isinstance(value, dict)
        return self._originals[value["original"]] if is_reference else super().id_from(value)
