"""A file or a pipe: its bytes, out of whatever they were packed in, and then its lines."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import math
import os
import queue
import re
import sys
import tarfile
import threading
import time
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from streameval._base.values import shown
from streameval.errors import InputError, Offer, Option, StreamEvalError
from streameval.inputs.cells import HEAD_ROWS, LONGEST_LINE, Fault

STANDARD_INPUT = "-"
# Real edge lists shrink to a twentieth at best. Anything may expand to the allowance.
GREATEST_EXPANSION = 500
EXPANSION_ALLOWANCE = 32 * 2**20
PULSE_SECONDS = 0.25  # how often a silent source lets its run do other things
COMMENT = re.compile(r"[ \t]*[#%]+(?:[\s,;]|$)")
# Bytes that an encoding cannot decode become NUL, which makes a row bad wherever it came from.
AS_NUL = "streameval-nul"
codecs.register_error(AS_NUL, lambda error: ("\0", getattr(error, "end", 0)))

_PIPE_BYTES = 2**16  # all that a pipe holds, which a first look should take whole
_HEAD_CHARACTERS = 2**24
HEAD_SECONDS = 0.5  # how long a live source has to send more after its first row
_TOO_LONG = Fault(
    "too long a line",
    f"the line is longer than the limit of {LONGEST_LINE:,} characters; "
    "put each row on a line of its own",
)
_TAR = re.compile(r"\.(tar(\.\w+)?|tgz)$")
PIECE_BYTES = 2**22  # at most the longest line, since only the first line of a piece is measured
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda packed: _from_zstandard(packed),  # noqa: PLW0108
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_NOT_DATA = re.compile(r"readme|licen[cs]e|\.", re.IGNORECASE)
_EDGE_LIST = re.compile(r"out\..*|.*\.(edges|mtx)")  # KONECT's and Network Repository's names


class File:
    """A file or a pipe that may be compressed, or be an archive that holds one data file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._is_standard_input = path == STANDARD_INPUT
        self.path = Path(path)
        self.name = "standard input" if self._is_standard_input else str(path)
        with explained(self.name):
            self.live = self._is_standard_input or self.path.is_fifo() or self.path.is_char_device()
        self._member = ""

    @property
    def suffix(self) -> str:
        """The extension of what the file holds, in lower case."""
        if self.path.is_dir():
            return ".parquet"
        name = self.path.name.lower()
        if not self.live and (name.endswith(".zip") or _TAR.search(name)):
            with explained(self.name), ExitStack() as stack:
                self._open(stack)  # which chooses the member
            name = self._member.lower() or name
        return PurePosixPath(re.sub(r"\.(gz|bz2|xz|zst)$", "", name)).suffix

    def parts(self) -> list[Path]:
        """Return the file itself or, of a folder, the Parquet files in it."""
        if not self.path.is_dir():
            return [self.path]
        if parts := parquet_files(self.path):
            return parts
        raise InputError(f"{self.name} is a folder without Parquet files; give one file")

    def last_line(self, text: str) -> str:
        """Return what to read of a last line that has no end."""
        return text

    def arrivals(self) -> Iterator[bytes]:
        """Yield the pieces and, while a live file is silent, an empty one now and then."""
        return _with_pulse(self.pieces()) if self.live else self.pieces()

    def pieces(self) -> Generator[bytes]:
        """Yield the unpacked bytes as they become available."""
        with explained(self.name), ExitStack() as stack:
            packed, unpacked = self._open(stack)
            size = 0
            while piece := (unpacked.read1 if self.live else unpacked.read)(PIECE_BYTES):
                size += len(piece)
                if not self.live:
                    check_expansion(self.name, packed.tell(), size)
                yield piece

    def _open(self, stack: ExitStack) -> tuple[io.BufferedReader[io.FileIO], Any]:
        """Return the file as it is stored, and a reader of its contents."""
        # A reader of our own, since Python cannot exit while a thread is reading `sys.stdin`.
        source = sys.stdin.fileno() if self._is_standard_input else self.path
        stored = io.FileIO(source, closefd=source is self.path)
        packed = stack.enter_context(io.BufferedReader(stored, _PIPE_BYTES))
        unpacked: Any = packed
        start = packed.peek(10)
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return packed, self._from_zip(packed, stack)
        for signature, decompressor in _DECOMPRESSORS.items():
            if re.match(signature, start):
                unpacked = stack.enter_context(decompressor(packed))
        if _TAR.search(self.path.name.lower()):
            return packed, self._from_tar(unpacked, stack)
        return packed, unpacked

    def _from_zip(self, packed: io.BufferedReader[io.FileIO], stack: ExitStack) -> Any:
        if self.live:
            raise InputError(
                f"{self.name} is a zip archive, which no pipe can carry; give its path"
            )
        archive = stack.enter_context(zipfile.ZipFile(packed))
        self._choose([entry.filename for entry in archive.infolist() if not entry.is_dir()])
        try:
            return stack.enter_context(archive.open(self._member))
        except RuntimeError as error:  # encrypted, or packed by a method that zipfile lacks
            raise InputError(f"{self.name} cannot be opened ({error}); unpack it first") from None

    def _from_tar(self, unpacked: Any, stack: ExitStack) -> Any:
        archive = stack.enter_context(tarfile.open(fileobj=unpacked, mode="r:"))  # noqa: SIM115
        names = []
        for entry in archive:
            if entry.name == self._member:
                return archive.extractfile(entry)
            check_expansion(self.name, self.path.stat().st_size, entry.offset + entry.size)
            if entry.isfile():
                names.append(entry.name)
        self._choose(names)
        return archive.extractfile(self._member)

    def _choose(self, members: list[str]) -> None:
        data = [name for name in members if not _NOT_DATA.match(PurePosixPath(name).name)]
        chosen = [name for name in data if _EDGE_LIST.fullmatch(PurePosixPath(name).name)] or data
        if len(chosen) != 1:
            held = f"several files, {shown(chosen)}" if chosen else "no data file"
            raise InputError(f"{self.name} holds {held}; unpack it, and give the one to read")
        self._member = chosen[0]


class Block(NamedTuple):
    """Whole lines, the number of the first, and the bad ones by number. Silence has no text."""

    first: int
    text: str
    faults: dict[int, Fault]

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number."""
        return enumerate(self.text.split("\n")[:-1], self.first)


class Text:
    """A source of blocks, whose first lines can be looked at beforehand.

    Attributes:
        head: The first lines: enough for the head of a table, or all that a pipe has sent.
        faults: The bad ones among those, by number.
    """

    def __init__(self, name: str, blocks: Callable[[], Iterator[Block]], *, live: bool) -> None:
        self.name = name
        self.live = live
        self.head: list[str] = []
        self.faults: dict[int, Fault] = {}
        self._start_again = blocks
        rest = blocks()
        self._begun: Iterator[Block] | None = chain(list(self._read_head(rest)), rest)

    def blocks(self) -> Iterator[Block]:
        """Yield the text from its start. Live text can be read only once."""
        begun, self._begun = self._begun, None
        return begun or self._start_again()

    def rows(self) -> list[tuple[int, str]]:
        """Return the lines of the head that are neither empty nor comments, with their numbers."""
        return [(number, line.strip()) for number, line in enumerate(self.head, 1) if is_row(line)]

    def _read_head(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """Yield the blocks that it takes to fill the head."""
        rows = characters = 0
        deadline = math.inf
        for block in blocks:
            if block.text:
                yield block
            self.faults |= block.faults
            for line in (found[1] for found in re.finditer("(.*)\n", block.text)):
                self.head.append(line)
                rows += is_row(line)
                characters += len(line) + 1
                if rows >= HEAD_ROWS or characters > _HEAD_CHARACTERS:
                    return
            if rows and self.live:
                deadline = min(deadline, time.monotonic() + HEAD_SECONDS)
            if time.monotonic() > deadline or _TOO_LONG in block.faults.values():
                return


def parquet_files(folder: Path) -> list[Path]:
    """Return those in a folder at any depth, unless they are hidden as Spark's unfinished are."""
    found = filter(Path.is_file, [*folder.rglob("*.parquet"), *folder.rglob("*.pq")])
    hidden = re.compile(r"(^|/)[._]")
    return sorted(one for one in found if not hidden.search(one.relative_to(folder).as_posix()))


def is_row(line: str) -> bool:
    """Say whether a line is neither empty nor a comment."""
    return bool(line.strip()) and not COMMENT.match(line)


def not_text(encoding: str) -> Fault:
    """Return the fault of a row that holds NUL."""
    return Fault(
        "bytes that are not text",
        f"this is not {encoding.upper()} text; name its encoding, as in ",
        Offer(encoding="cp1252"),
        " (older Windows programs) or ",
        Offer(encoding="utf-16"),
    )


def decoded(file: File, encoding: str) -> Iterator[Block]:
    """Yield the whole lines in each piece of a file, whatever ends them."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(AS_NUL), True)
    number, unfinished, is_in_long_line = 1, "", False
    for piece in chain(file.arrivals(), [None]):
        try:
            text = unfinished + decoder.decode(piece or b"", final=piece is None)
        except UnicodeError as error:  # UTF-16 without its mark
            way_out = "; give an ", Option("encoding"), " such as utf-16-le"
            raise InputError(f"{file.name}: {error}", *way_out) from None
        if is_in_long_line:
            _, line_end, text = text.partition("\n")
            is_in_long_line = not line_end
        faults = {}
        line, line_end, rest = text.partition("\n")
        if len(line) > LONGEST_LINE:
            text, faults[number], is_in_long_line = f"\0\n{rest}", _TOO_LONG, not line_end
        end = text.rfind("\n") + 1
        text, unfinished = text[:end], text[end:]
        if piece is None and (last := file.last_line(unfinished)):
            text += f"{last}\n"
        # Each of several joined files may start with a byte-order mark.
        block = Block(number, text.removeprefix("\ufeff").replace("\n\ufeff", "\n"), faults)
        if "\0" in text:
            for at, line in block.lines():
                if "\0" in line:
                    faults.setdefault(at, not_text(encoding))
        yield block
        number += text.count("\n")


def _with_pulse(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Yield a pipe's pieces, and an empty one now and then while it is silent.

    A thread does the waiting. It reads nothing ahead, since what it had read would die with it.
    """
    arrived: queue.Queue[bytes | Exception | None] = queue.Queue()

    def fetch() -> None:
        try:
            for piece in pieces:
                arrived.put(piece)
                arrived.join()
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=fetch, daemon=True).start()
    while True:
        try:
            piece = arrived.get(timeout=PULSE_SECONDS)
        except queue.Empty:
            yield b""
            continue
        if piece is None:
            return
        if isinstance(piece, Exception):
            raise piece
        yield piece
        arrived.task_done()


def _from_zstandard(packed: Any) -> Any:
    import pyarrow as pa

    return io.BufferedReader(pa.CompressedInputStream(packed, "zstd"))


def expansion_limit(packed: int) -> int:
    """Return the most bytes to which a file of this size may expand."""
    return max(EXPANSION_ALLOWANCE, GREATEST_EXPANSION * packed)


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    """Refuse an archive that expands far more than data does."""
    if unpacked > expansion_limit(packed):
        raise InputError(
            f"{name} expands to over {GREATEST_EXPANSION} times its size, which is the limit; "
            "if you trust it, unpack it or save it as plain CSV first"
        )


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn a failure to read a file into an `InputError`."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{name} does not exist; check the path") from None
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name} cannot be read: {error.strerror.lower()}") from None
        raise InputError(f"{name} is damaged or cut short ({error}); fetch it again") from None


@contextmanager
def read_by_library(file: File, form: str) -> Iterator[None]:
    """Each library has many exceptions of its own for a damaged file."""
    try:
        with explained(file.name):
            yield
    except (StreamEvalError, Warning):
        raise
    except Exception as error:
        raise InputError(f"{file.name} cannot be read as {form}: {error}") from None
