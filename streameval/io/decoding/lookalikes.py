"""Warns of ids that count as typed, but were probably not meant so."""

from __future__ import annotations

import re
import unicodedata

from streameval._base.batches import Batch
from streameval.errors import warn

_ROWS_EXAMINED = 100_000
_EMPTY_ENDING = re.compile(r"\.0*$")


def _doubt(name: str, other: str) -> str:
    if "\n" in name:
        return f"the vertex {name!a} spans lines; look for a stray quote"
    return (
        f"{name!a} and {other!a} look alike but are two vertices, since ids count as typed; "
        "if they are one, spell them the same"
    )


class Lookalikes:
    """Looks at the first rows of a source, and warns once."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}
        self._rows_left = _ROWS_EXAMINED

    def examine(self, batch: Batch) -> None:
        """Compare the ids of the next rows with those before them."""
        if self._rows_left <= 0:
            return
        self._rows_left -= len(batch)
        ids = dict.fromkeys([*batch.sources.tolist(), *batch.targets.tolist()])
        for name in (name for name in ids if isinstance(name, str)):
            plain = _EMPTY_ENDING.sub("", unicodedata.normalize("NFKC", name).casefold())
            other = self._spellings.setdefault(plain, name)
            if other != name or "\n" in name:
                row = int(((batch.sources == name) | (batch.targets == name)).argmax())
                warn(f"{batch.where(row)}: {_doubt(name[:60], other[:60])}")
                self._rows_left = 0
                self._spellings = {}
                return
