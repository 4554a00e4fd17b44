"""The graph at every report, in SQLite: now and then a whole frame, and otherwise the change.

A frame goes by the place of its report in `reports.jsonl`. It is written first, and counts only
once that line is there, so a crash leaves the two agreeing. A key's frames have no gaps, and reach
up to its latest report. In a projected run, each frame has the rows on items that came with it.
"""

from __future__ import annotations

import errno
import heapq
import json
import math
import sqlite3
import zlib
from collections.abc import Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from time import monotonic, sleep
from typing import Any, NamedTuple

import numpy as np

from streameval._base.times import read_time
from streameval.engine.projection.ties import Projection
from streameval.errors import InputError, Option, PassingError, warn
from streameval.history.blobs import deflated, inflated
from streameval.history.clustered_graph import ends_of
from streameval.history.folder import MALFORMED, RunFolder
from streameval.results import Report
from streameval.tracking.evidence import ActionRow, Reach
from streameval.tracking.reporter import Frame, Reporter

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS frames (
        start INTEGER PRIMARY KEY, stop INTEGER, key TEXT, time REAL, base INTEGER, data BLOB);
    CREATE INDEX IF NOT EXISTS by_base ON frames (base);
    CREATE INDEX IF NOT EXISTS by_time ON frames (key, time);
    CREATE TABLE IF NOT EXISTS item_rows (
        start INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE, data BLOB);
"""
_PAGE_BYTES = 1024
_MOST_PAGES_IN_LOG = 4000
# A whole frame is due once the changes since the last cost so many times as much to read.
_CHANGES_PER_WHOLE = 3
_COST_OF_A_FRAME = 30  # in edges
_CHAINS_KEPT = 4  # at least, since old frames can only go a whole chain at a time
_SECONDS_FOR_A_LOCK = 30
# A chain's numbers may be this much greater than their count, before it pays to renumber them.
_SPARE_NUMBERS = 2**20


class Stored(NamedTuple):
    """A frame as kept. Its report lies from `start` to `stop`, and its whole frame at `base`."""

    start: int
    stop: int
    base: int
    data: bytes


class ReportLine(NamedTuple):
    """A report, with its line and the place in the file where that starts."""

    report: Report
    text: bytes
    start: int


def packed(frame: Frame, folder: RunFolder, line: bytes, previous: int | None) -> bytes:
    """Return a frame as bytes. Each byte of all numbers is kept together, which packs well."""
    lows, weights = frame.pairs >> 32, frame.weights.astype("<f8", copy=False).view("<u4")
    lows[1:] -= lows[:-1].copy()
    listed = [*frame.vertices, *frame.codes, *frame.newcomers, *frame.clusters, *frame.ids]
    columns = lows, frame.pairs, weights[::2], weights[1::2], np.array(listed, np.int64)
    numbers = np.concatenate(columns, dtype="<u4", casting="unsafe")
    counts = len(lows), len(frame.vertices), len(frame.clusters)
    head = [*counts, frame.unit, frame.weighted, zlib.crc32(line), previous, frame.names]
    text = json.dumps(head, default=folder.stand_in, separators=(",", ":"))
    planes = numbers.view("u1").reshape(-1, 4).T.tobytes()
    return deflated(b"%b\n%b" % (text.encode(), planes))


def _is_locked(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only give details
    return code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def _unpacked(text: bytes, planes: bytes, folder: RunFolder) -> tuple[Frame, int, int | None]:
    edges, vertices, clusters, unit, weighted, checksum, previous, names = json.loads(text)
    numbers = np.frombuffer(planes, "u1").reshape(4, -1).T.copy().view("<i4").ravel()
    sizes = [edges] * 4 + [vertices, vertices, len(names), clusters, clusters]
    lows, highs, _, _, *rest = (numbers[a:b] for a, b in pairwise(accumulate(sizes, initial=0)))
    weights = numbers[2 * edges : 4 * edges].reshape(2, edges).T.copy().view("<f8").ravel()
    # Only weights, which lie between those two stretches, and ids may have the sign bit.
    places = numbers[: 2 * edges], numbers[4 * edges : len(numbers) - clusters]
    is_negative = any(column.min(initial=0) < 0 for column in places)
    if sum(sizes) != len(numbers) or min(sizes) < 0 or is_negative or not 0 < unit <= 1:
        raise ValueError("a frame is inconsistent")
    pairs = lows.cumsum(dtype=np.int64) << 32 | highs
    if not set(map(type, names)) <= {str, int}:
        names = list(map(folder.id_from, names))
    own: list[Any] = [pairs, weights, *rest[:2], rest[2].tolist(), names, *rest[3:], unit, weighted]
    return Frame(*own), checksum, previous


def _compact(frames: list[Frame]) -> list[Frame]:
    """Return a chain whose numbers are as small as its size warrants, in the same order.

    A graph takes memory by its greatest number. That may be huge if the graph has shrunk, or if
    the file is forged.
    """
    vertices = np.concatenate([frame.vertices for frame in frames])
    clusters = np.concatenate([frame.clusters for frame in frames])
    if all(own.max(initial=0) < len(own) + _SPARE_NUMBERS for own in (vertices, clusters)):
        return frames
    vertices, clusters = np.unique(vertices), np.unique(np.append(clusters, -1))

    def renumbered(frame: Frame) -> Frame:
        lows, highs = (vertices.searchsorted(ends) for ends in ends_of(frame.pairs))
        eights, roles = np.divmod(frame.codes, 8)
        own: dict[str, Any] = {
            "pairs": lows << 32 | highs,
            "vertices": vertices.searchsorted(frame.vertices),
            "codes": 8 * clusters.searchsorted(eights - 1) + roles,
            "newcomers": vertices.searchsorted(frame.newcomers).tolist(),
            "clusters": clusters.searchsorted(frame.clusters) - 1,
        }
        return frame._replace(**own)

    return list(map(renumbered, frames))


def _packed_rows(rows: list[ActionRow], projection: Projection, folder: RunFolder) -> bytes:
    columns = list(zip(*rows, strict=True)) or [(), (), ()]
    content = [projection.within, projection.span, *columns]
    text = json.dumps(content, default=folder.stand_in, separators=(",", ":"))
    return deflated(text.encode())


class FrameReader:
    """Reads a folder's frames, also while they are being written."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    def last_until(self, key: Hashable, time: float) -> int | None:
        """Return the start of a key's last report that has a frame and is not after a time."""
        found = self._select(
            "start FROM frames WHERE key = ? AND time <= ? AND stop <= ? "
            "ORDER BY time DESC, start DESC LIMIT 1",
            *(self._folder.key_text(key), time, self._length()),
        )
        return found[0][0] if found else None

    def reach(self) -> int:
        """Return where in the reports the frames end."""
        found = self._select("stop FROM frames ORDER BY start DESC LIMIT 1")
        with self.blamed():
            return max(int(found[0][0]), 0) if found else 0

    def chain(self, start: int, *, to_its_end: bool = False) -> list[Stored]:
        """Return the frames from a whole one up to that of a report; none if that has none."""
        rows = self._select(
            "start, stop, base, data FROM frames WHERE base = (SELECT base FROM frames WHERE "
            "start = ?) AND start <= ? AND stop <= ? ORDER BY start",
            *(start, math.inf if to_its_end else start, self._length()),
        )
        return list(map(Stored._make, rows))

    def item_rows(self, start: int) -> tuple[list[ActionRow], Reach] | None:
        """Return the rows on items up to a report that has a frame, unless it has none of those."""
        pieces = self.item_pieces(self.chain(start))
        if not pieces:
            return None
        return [row for rows, _ in pieces for row in rows], pieces[-1][1]

    def item_pieces(self, frames: list[Stored]) -> list[tuple[list[ActionRow], Reach]]:
        """Return the rows on items that came with each frame of a stretch, if the run has any."""
        if not (frames and self._select("name FROM sqlite_master WHERE name = 'item_rows'")):
            return []
        stored = self._select(
            "start, time, item_rows.data FROM frames JOIN item_rows USING (start) "
            "WHERE base = ? AND start BETWEEN ? AND ? ORDER BY start",
            *(frames[0].base, frames[0].start, frames[-1].start),
        )
        pieces = []
        with self.blamed():
            if stored and [piece[0] for piece in stored] != [frame.start for frame in frames]:
                raise LookupError("some rows are missing")
            texts = inflated([data for _, _, data in stored])
            for (_, clock, _), (text, _) in zip(stored, texts, strict=True):
                within, span, times, sources, items = json.loads(text)
                ids = (map(self._folder.id_from, column) for column in (sources, items))
                rows = list(zip(map(float, times), *ids, strict=True))
                pieces.append((rows, Reach(float(within), float(span), float(clock))))
        return pieces

    def opened(self, chain: list[Stored]) -> list[Frame]:
        """Return a chain's frames, having checked that they follow on, and fit their report."""
        with self.blamed(), self._folder.reports.open("rb") as reports:
            contents = inflated([one.data for one in chain])
            frames, checksums, previous = zip(
                *(_unpacked(*content, self._folder) for content in contents), strict=True
            )
            reports.seek(chain[-1].start)
            if list(previous) != [None, *(one.start for one in chain[:-1])]:
                raise ValueError("a frame is missing")
            if zlib.crc32(reports.readline()) != checksums[-1]:
                raise ValueError(f"it does not fit {self._folder.reports.name}")
        return _compact(list(frames))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Failing to use the frames means that they are damaged, unless they are locked."""
        try:
            yield
        except InputError:
            raise
        except (sqlite3.Error, zlib.error, *MALFORMED) as error:
            if _is_locked(error):
                raise PassingError(
                    f"{self._folder.graphs} is still locked by another program after "
                    f"{_SECONDS_FOR_A_LOCK} seconds; a restart may cure it, once that has let go"
                ) from None
            raise InputError(
                f"{self._folder.graphs} is damaged ({error}); put back a copy, or delete it to "
                "have the reports alone"
            ) from None

    def _length(self) -> int:
        return self._folder.reports.stat().st_size if self._folder.reports.exists() else 0

    def _select(self, query: str, *values: object) -> list[Any]:
        if not self._folder.graphs.exists():
            return []
        address = f"{self._folder.graphs.absolute().as_uri()}?mode=ro"
        with (
            self.blamed(),
            closing(sqlite3.connect(address, timeout=_SECONDS_FOR_A_LOCK, uri=True)) as database,
        ):
            kinds = database.execute("SELECT type FROM sqlite_master").fetchall()
            if {"view", "trigger"} & {kind for (kind,) in kinds}:
                raise ValueError("it holds more than data")
            return database.execute(f"SELECT {query}", values).fetchall() if kinds else []


@dataclass
class _Chain:
    """A key's latest whole frame, and what has followed."""

    base: int
    last: int
    cost: int = 0
    size: int = 0


class FrameWriter:
    """Adds frames, and deletes the oldest to stay within so many bytes, which may be infinite.

    Each key's latest chain stays, even if that takes more.
    """

    def __init__(self, folder: RunFolder, most_bytes: float) -> None:
        self._folder, self._most_bytes = folder, most_bytes
        self._chains: dict[str, _Chain] = {}  # those that this process can add to
        self._latest_bases: dict[str, int] = {}
        self._older_bases: list[int] = []  # a heap of the chains that may go
        self._has_deleted = False
        self._reach = FrameReader(folder).reach()
        with self._writing():
            self._database = sqlite3.connect(
                folder.graphs, timeout=_SECONDS_FOR_A_LOCK, check_same_thread=False
            )
            try:
                self._set_up()
                self._find_chains()
            except BaseException:
                self._database.close()
                raise

    def add(self, line: ReportLine, reporter: Reporter, projection: Projection | None) -> None:
        """Keep the graph of a report, and any rows on items, unless an earlier process has."""
        report, start = line.report, line.start
        if start < self._reach:
            return
        key = self._folder.key_text(report.key)
        chain = self._chains.get(key)
        size = report.nodes + report.edges + (projection.memory.rows if projection else 0)
        frame, is_whole = reporter.take_frame(whole=chain is None or self._is_long(chain, size))
        rows = projection.memory.take_rows(is_whole) if projection else []
        if is_whole or chain is None:
            chain = self._chains[key] = _Chain(start, start)
        else:
            chain.cost += _COST_OF_A_FRAME + len(frame.pairs) + len(frame.vertices) + len(rows)
        data = packed(frame, self._folder, line.text, None if is_whole else chain.last)
        rows_data = _packed_rows(rows, projection, self._folder) if projection else b""
        chain.last = start
        if not is_whole:
            chain.size += len(data) + len(rows_data)
        time = -math.inf if report.time is None else read_time(report.time)[0]
        with self._writing(), self._database:
            row = start, start + len(line.text), key, time, chain.base, data
            self._database.execute("INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?)", row)
            if rows_data:
                self._database.execute("INSERT INTO item_rows VALUES (?, ?)", (start, rows_data))
            if chain.base == start:
                self._note_chain(key, start)
            has_deleted = self._make_room()
        if has_deleted and not self._has_deleted:
            self._has_deleted = True
            warn(
                f"{self._folder.graphs} has reached the {self._most_bytes:,.0f} bytes of ",
                Option("keep"),
                ", so the oldest graphs are being deleted; every report stays, as does each key's "
                "latest graph. Give a larger ",
                Option("keep"),
                " to lose no more",
            )

    def forget(self, key: Hashable) -> None:
        """Hear that a key has gone."""
        self._chains.pop(self._folder.key_text(key), None)

    def cut_off(self, length: int) -> None:
        """Delete the frames of reports beyond a length."""
        if self._reach > length:
            with self._writing(), self._database:
                self._database.execute("DELETE FROM frames WHERE stop > ?", [length])
                self._find_chains()
            self._reach = length

    def settle(self) -> None:
        """Put the frames on the disk."""
        with self._writing():
            self._database.execute("PRAGMA wal_checkpoint")

    def close(self) -> None:
        """Leave one file, which can be read where nothing may be written."""
        with closing(self._database), suppress(sqlite3.Error):  # a reader has it open
            self._database.executescript("PRAGMA busy_timeout = 200; PRAGMA journal_mode = DELETE")

    def _set_up(self) -> None:
        pages = int(min(max(self._most_bytes / _PAGE_BYTES / 8, 16), _MOST_PAGES_IN_LOG))
        script = f"""PRAGMA page_size = {_PAGE_BYTES}; PRAGMA auto_vacuum = FULL;
            PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            PRAGMA wal_autocheckpoint = {pages}; PRAGMA journal_size_limit = 0;
            PRAGMA foreign_keys = ON;
            BEGIN IMMEDIATE; {_SCHEMA} COMMIT;"""
        # SQLite does not wait for every lock by itself when it changes the journal's mode.
        deadline = monotonic() + _SECONDS_FOR_A_LOCK
        while True:
            try:
                self._database.executescript(script)
            except sqlite3.OperationalError as error:
                if not _is_locked(error) or monotonic() > deadline:
                    raise
                self._database.rollback()
                sleep(0.05)
            else:
                return

    def _find_chains(self) -> None:
        self._latest_bases, self._older_bases = {}, []
        for key, base in self._database.execute(
            "SELECT key, start FROM frames WHERE start IN (SELECT base FROM frames) ORDER BY start"
        ):
            self._note_chain(key, base)

    def _note_chain(self, key: str, base: int) -> None:
        if key in self._latest_bases:
            heapq.heappush(self._older_bases, self._latest_bases[key])
        self._latest_bases[key] = base

    def _is_long(self, chain: _Chain, size_of_whole: int) -> bool:
        """Say whether a chain is too slow to read, or too large to delete in one piece."""
        is_slow = chain.cost > _CHANGES_PER_WHOLE * size_of_whole
        return is_slow or chain.size * _CHAINS_KEPT > self._most_bytes

    def _make_room(self) -> bool:
        """Delete the oldest chains that may go until the rest fit, and say whether any went."""
        count = len(self._older_bases)
        while self._older_bases and self._bytes_in_use() > self._most_bytes:
            oldest = heapq.heappop(self._older_bases)
            self._database.execute("DELETE FROM frames WHERE base = ?", [oldest])
        return len(self._older_bases) < count

    def _bytes_in_use(self) -> int:
        [pages] = self._database.execute("PRAGMA page_count").fetchone()
        [free_pages] = self._database.execute("PRAGMA freelist_count").fetchone()
        return int(pages - free_pages) * _PAGE_BYTES

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if isinstance(error, sqlite3.OperationalError) and not _is_locked(error):
                raise OSError(errno.EIO, str(error), str(self._folder.graphs)) from None
            with FrameReader(self._folder).blamed():
                raise
