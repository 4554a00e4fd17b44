"""Text in blocks of whole lines, from a file that can be read again or from a live pipe."""

from __future__ import annotations

import codecs
import io
import re
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from streameval.errors import InputError

LONGEST_LINE = 4 * 2**20
COMMENT = re.compile(r"[ \t]*[#%]+(?:[\s,;]|$)")

_HEAD_LINES = 200
_HEAD_CHARACTERS = 2**24
_HEAD_SECONDS = 0.5  # how long a live source has to send more after its first row


class Block(NamedTuple):
    """Lines without their ends, and the number of the first. A silent pipe gives empty blocks."""

    first: int
    lines: list[str]


class Text:
    """A source of blocks, whose first lines can be looked at beforehand.

    Attributes:
        head: The first lines: enough to hold a sample of the data, or all that a pipe has sent.
    """

    def __init__(self, name: str, blocks: Callable[[], Iterator[Block]], *, live: bool) -> None:
        self.name = name
        self.live = live
        self.head: list[str] = []
        self._blocks = blocks
        rest = blocks()
        self._read_head(rest)
        self._once = chain([Block(1, self.head)], rest) if live else None

    def blocks(self) -> Iterator[Block]:
        """Yield the text from its start. Live text can be read only once."""
        return self._once or self._blocks()

    def _read_head(self, blocks: Iterator[Block]) -> None:
        rows = characters = 0
        deadline = None
        for _, lines in blocks:
            self.head += lines
            rows += sum(1 for line in lines if line.strip() and not COMMENT.match(line))
            characters += len(lines) + sum(map(len, lines))
            if rows >= _HEAD_LINES or characters > _HEAD_CHARACTERS:
                break
            if rows and self.live:
                deadline = deadline or time.monotonic() + _HEAD_SECONDS
                if time.monotonic() > deadline:
                    break
        if any("\0" in line for line in self.head[:_HEAD_LINES]):
            raise InputError(
                f"{self.name} holds NUL bytes, so it is binary or UTF-16; save it as CSV in UTF-8, "
                "or name its encoding, as in --encoding utf-16-le"
            )


def decoded(name: str, pieces: Iterable[bytes], codec: str) -> Iterator[Block]:
    """Yield the whole lines in each piece, whatever ends them."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate=True)
    number = 1
    unfinished = ""
    for piece in chain(pieces, [None]):
        try:
            text = unfinished + decoder.decode(piece or b"", final=piece is None)
        except UnicodeError as error:
            raise _undecodable(name, number, codec, error) from None
        *lines, unfinished = text.split("\n")
        if len(lines[0] if lines else unfinished) > LONGEST_LINE:
            raise InputError(
                f"{name}, line {number}: the line is longer than the limit of {LONGEST_LINE:,} "
                "characters; put each row on a line of its own"
            )
        if piece is None and unfinished:
            lines.append(unfinished)
        yield Block(number, lines)
        number += len(lines)


def _undecodable(name: str, number: int, codec: str, error: UnicodeError) -> InputError:
    if isinstance(error, UnicodeDecodeError):
        number += len(re.findall(rb"\r\n?|\n", error.object[: error.start]))
    return InputError(
        f"{name}, line {number}: this is not {codec.removesuffix('-sig').upper()} text; name its "
        "encoding, as in --encoding cp1252 (older Windows programs) or --encoding utf-16"
    )
