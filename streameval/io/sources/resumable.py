"""Sources that a run can be resumed on: files, files that grow, and all that repeats itself."""

from __future__ import annotations

import functools
import hashlib
import os
import re
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from streameval._base.batches import Batch, Row, checked_batch
from streameval.errors import EmptyInputError, InputError, warn
from streameval.io.formats.pulse import PULSE_SECONDS
from streameval.io.formats.unpacking import File, explained
from streameval.io.reading import Reading
from streameval.io.sources.source import Source, TableSource

SILENCE = checked_batch([], [])

_PIECE = 2**18
_TAIL_COMPARED = 64
_ROTATED_ENDING = r"[-._]\d[-._\d]*(\.(gz|bz2|xz|zst))?"
_POLLS_AFTER_ROTATION = 4  # for which the writer may still be at the old file


class Trail:
    """A count and checksums of events, which do not depend on how they were batched."""

    def __init__(self) -> None:
        self.events = 0
        self.checksums = [0] * 5

    def add(self, batch: Batch) -> None:
        """Take account of the next events."""
        self.events += len(batch)
        batch = batch.spelt_out()
        ids = (
            "".join(map("{}\0".format, ids)).encode(errors="replace")
            for ids in (batch.sources, batch.targets)
        )
        numbers = (
            np.nan_to_num(column, nan=-1).astype("<f8").tobytes()
            for column in (batch.weights, batch.times)
        )
        columns = [batch.ops.tobytes(), *ids, *numbers]
        self.checksums = list(map(zlib.crc32, columns, self.checksums))

    def skip(self, batches: Iterator[Batch], position: Mapping[str, Any]) -> Iterator[Batch] | None:
        """Read past the events before a position. Return the rest, or None if they differ."""
        rest = SILENCE
        while self.events < position["events"] and (batch := next(batches, None)) is not None:
            cut = position["events"] - self.events
            self.add(batch[:cut])
            rest = batch[cut:]
        matches = (self.events, self.checksums) == (position["events"], list(position["checksums"]))
        return chain([rest], batches) if matches else None

    def position(self) -> dict[str, Any]:
        """Return the place after the events so far."""
        return {"events": self.events, "checksums": self.checksums}


class _Truncated(Exception):  # noqa: N818
    pass


class _GrowingFile(File):
    """A file that is read until another takes its name."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.live = True

    def arrivals(self) -> Iterator[bytes]:
        with explained(self.name), self.path.open("rb", buffering=0) as stream:
            tail = b""
            polls_left = _POLLS_AFTER_ROTATION
            while polls_left:
                stream.seek(-len(tail), os.SEEK_CUR)
                piece = stream.read(len(tail) + _PIECE)
                if not piece.startswith(tail):
                    raise _Truncated
                piece, tail = piece[len(tail) :], piece[-_TAIL_COMPARED:]
                yield piece
                if not piece:
                    polls_left -= self._is_replaced(stream.fileno())
                    time.sleep(PULSE_SECONDS)

    def _is_replaced(self, descriptor: int) -> bool:
        try:
            return not os.path.samestat(os.fstat(descriptor), self.path.stat())
        except FileNotFoundError:
            return False


class _RotatedFile(File):
    """An older file of a followed name. It is read once, in the order of its lines."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.live = True

    def arrivals(self) -> Iterator[bytes]:
        return self.pieces()


class FileSource(TableSource):
    """A file that must stay the same, byte for byte, until its run has finished."""

    is_sealed = True

    def __init__(self, file: File, reading: Reading) -> None:
        super().__init__(file, reading)
        self._file = file
        self._done = 0

    def resume(self, position: Mapping[str, Any]) -> None:
        """Go on from a position."""
        if position.get("digest") != self._digest:
            raise InputError(
                f"{self.name} is not the input that the run began with; give that file unchanged, "
                "or use a new --out (and --follow for a file that grows)"
            )
        self._done = position["events"]

    def position(self) -> dict[str, Any]:
        """Return the place after the events so far."""
        return {"events": self._done, "digest": self._digest}

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterator[Batch]:
        """Return the events in time order, from the position on."""
        return self._counted(super().events(checked))

    def _counted(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        seen = 0
        for batch in batches:
            rest = batch[max(self._done - seen, 0) :]
            seen += len(batch)
            self._done += len(rest)
            yield rest

    @functools.cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256()
        for path in self._file.parts():
            with explained(self.name), path.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
        return digest.hexdigest()


class FollowedSource(Source):
    """A file and its successors under one name. One without a header has the last one's layout."""

    def __init__(self, path: str, reading: Reading, announce: Callable[[Source], None]) -> None:
        self._path = Path(path)
        if not self._path.is_file():
            raise InputError(f"{path} is not a file, so it cannot be followed; create it first")
        self.name, self.layout = path, f"{path}: following"
        self._reading = reading
        self._announce = announce
        self._roles: Mapping[str, int] | None = None
        self._trail = Trail()
        self._resume_at: Mapping[str, Any] | None = None

    def resume(self, position: Mapping[str, Any]) -> None:
        """Go on from a position, even if the file has been rotated since."""
        self._resume_at = position if position["events"] else None
        self._roles = position["roles"]

    def position(self) -> dict[str, Any]:
        """Return the place in the file that is being read."""
        return {**self._trail.position(), "roles": self._roles}

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterator[Batch]:  # noqa: ARG002
        """Yield batches for ever."""
        return self._follow(self._catch_up(self._resume_at) if self._resume_at else [])

    def _follow(self, files: list[Iterator[Batch]]) -> Iterator[Batch]:
        is_resumed = bool(files)
        while True:
            # The old file's position holds until the new one has given an event.
            trail = self._trail if is_resumed else Trail()
            is_resumed = False
            for batch in files.pop(0) if files else self._read(_GrowingFile(self._path)):
                if len(batch):
                    trail.add(batch)
                    self._trail = trail
                yield batch

    def _catch_up(self, position: Mapping[str, Any]) -> list[Iterator[Batch]]:
        """Find the file that holds a position, and return the rest of it and all later ones."""
        pattern = re.compile(re.escape(self._path.name) + _ROTATED_ENDING)
        copies = (path for path in self._path.parent.iterdir() if pattern.fullmatch(path.name))
        rotated = sorted(copies, key=os.path.getmtime)
        paths = [*rotated, self._path]
        for index in reversed(range(len(paths))):
            try:
                if (
                    Trail().skip(self._read(_RotatedFile(paths[index]), quietly=True), position)
                    is None
                ):
                    continue
            except InputError:
                continue
            files = [
                self._read(_GrowingFile(path) if path is self._path else _RotatedFile(path))
                for path in paths[index:]
            ]
            return [self._trail.skip(files[0], position) or iter(()), *files[1:]]
        raise InputError(
            f"{self._path} no longer starts with the {position['events']:,} events that the run "
            "has read, nor does a rotated copy beside it; put that file back, or use a new --out"
        )

    def _read(self, file: File, *, quietly: bool = False) -> Iterator[Batch]:
        while isinstance(file, _GrowingFile) and not self._has_a_line():
            time.sleep(PULSE_SECONDS)
            yield SILENCE
        try:
            source = TableSource(file, self._reading, self._roles)
            if not quietly:
                self._roles = source.roles
                self._announce(source)
            yield from source.batches()
        except _Truncated:
            warn(f"{self.name} was truncated, and is now read from its start")
        except EmptyInputError:
            return

    def _has_a_line(self) -> bool:
        try:
            with self._path.open("rb") as stream:
                *lines, _ = stream.read(_PIECE).replace(b"\r", b"\n").split(b"\n")
                return bool(stream.read(1)) or any(line.strip()[:1] not in b"#%" for line in lines)
        except FileNotFoundError:
            return False


class TrailedSource(Source):
    """A pipe, a DataFrame or events. To resume, it must repeat its events or go on from them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.name, self.layout = source.name, source.layout
        self.timed, self.has_ends, self.extent = source.timed, source.has_ends, source.extent
        self._trail = Trail()
        self._latest = -np.inf
        self._resume_at: Mapping[str, Any] | None = None

    def resume(self, position: Mapping[str, Any]) -> None:
        """Go on from a position."""
        self._resume_at, self._latest = position, position["latest"]

    def position(self) -> dict[str, Any]:
        """Return the place after the events so far."""
        return {**self._trail.position(), "latest": self._latest}

    def events(self, checked: Callable[[int], None] = lambda _: None) -> Iterator[Batch]:
        """Yield the batches after the position."""
        batches = (
            one.as_batch() if isinstance(one, Row) else one for one in self._source.events(checked)
        )
        return self._trailed(self._after(batches, self._resume_at) if self._resume_at else batches)

    def _trailed(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self._trail.add(batch)
            self._latest = float(np.fmax.reduce(batch.times, initial=self._latest))
            yield batch

    def _after(self, batches: Iterator[Batch], position: Mapping[str, Any]) -> Iterator[Batch]:
        first = next(filter(len, batches), SILENCE)
        if len(first) and first.times[0] > position["latest"]:
            return chain([first], batches)
        rest = self._trail.skip(chain([first], batches), position)
        if rest is None:
            raise InputError(
                f"{self.name} neither repeats the {position['events']:,} events that the run has "
                "read, nor starts at a later time; send the same stream again, or use a new --out"
            )
        return rest
