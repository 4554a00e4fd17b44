"""JSON Lines: one object, or one array, to a line. A nested key is a column with a dotted name."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from streameval._base.values import shown
from streameval.errors import InputError
from streameval.io.cells.headers import roles_in
from streameval.io.formats.table import ABSENT, Fault, Rows, Table
from streameval.io.formats.text import COMMENT, Text
from streameval.io.reading import Reading

# Numbers stay the text that was typed, as in any other file.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_SAMPLE_ROWS = 200
_DEEPEST_COLUMN = 16
_WORDS = {None: "", True: "true", False: "false"}


def is_json(text: Text) -> bool:
    """Say whether the first row of a text is JSON, or at least starts as a document does."""
    first = next((line.strip() for line in text.head if _is_row(line)), "")
    starts_document = first in ("[", "{") or first.replace(" ", "").startswith(('{"', "[{"))
    return starts_document or isinstance(_parse(first), dict | list)


def open_json_lines(text: Text, reading: Reading) -> Table:
    """Return JSON Lines as a table."""
    lines = [line.strip() for line in text.head if _is_row(line)]
    if lines[0] == "{" or (lines[0].startswith("[") and not _is_flat_array(_parse(lines[0]))):
        raise InputError(
            f"{text.name} is one JSON document; write one object to a line (JSON Lines), "
            "as `jq -c '.[]'` does"
        )

    def stretches() -> Iterator[list[tuple[int, str]]]:
        for first, block in text.blocks():
            yield [(number, line) for number, line in enumerate(block, first) if _is_row(line)]

    return json_table(text.name, lines, stretches, reading, live=text.live)


def json_table(
    name: str,
    sample: list[str],
    stretches: Callable[[], Iterable[list[tuple[int, str]]]],
    reading: Reading,
    *,
    live: bool,
) -> Table:
    """Return numbered JSON texts as a table, whose columns a sample of them shows."""
    records = [one for one in map(_parse, sample[:_SAMPLE_ROWS]) if isinstance(one, dict | list)]
    by_position = bool(records) and isinstance(records[0], list)
    if by_position:
        paths = [str(index) for index in range(max(map(len, records)))]
        optional: list[str] = []
    else:
        named = [at for at in (*reading.wanted.values(), reading.key) if isinstance(at, str)]
        found = [path for record in records for path in _paths(record)]
        found += [path for path in named if any(_cell(one, path) is not ABSENT for one in records)]
        paths = list(dict.fromkeys(found))
        # A key that only some rows have may be missing from the whole sample.
        lacking = [role for role in ("weight", "op") if role not in roles_in(paths)]
        optional = [str(reading.wanted.get(role, role)) for role in lacking]
        optional = [path for path in optional if path not in paths]
    if not records:
        raise InputError(f"{name} does not start with JSON objects: {_parse(sample[0]).message}")
    columns = paths + optional
    unclaimed = set() if reading.wanted else {"time", "weight", "op"} - roles_in(paths).keys()
    return Table(
        name=name,
        form="JSON Lines",
        header=None if by_position else columns,
        sample=[[str(_cell(record, path)) for path in paths] for record in records],
        read=lambda: (_stretch(texts, columns, unclaimed) for texts in stretches()),
        live=live,
        optional=tuple(optional),
    )


def _is_row(line: str) -> bool:
    return bool(line.strip()) and not COMMENT.match(line)


def _is_flat_array(record: object) -> bool:
    return isinstance(record, list) and not (record and isinstance(record[0], dict | list))


def _parse(line: str) -> Any:
    """Return what a line holds, or the `Fault` that it has."""
    try:
        record = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at').lower()} at character {error.pos + 1}"
    except RecursionError:
        problem = "it is nested too deeply"
    else:
        if isinstance(record, dict | list):
            return record
        problem = "it is a lone value"
    return Fault("invalid JSON", f"this is not a JSON object ({problem}); put one on each line")


def _paths(record: object, depth: int = 0) -> Iterator[str]:
    if isinstance(record, dict) and depth < _DEEPEST_COLUMN:
        for key, value in record.items():
            yield from [f"{key}.{path}" for path in _paths(value, depth + 1)] or [key]


def _cell(record: Any, path: str) -> Any:
    """Return the text at a path, or what else is there. A key may itself hold dots."""
    while path:
        step, _, rest = path.partition(".")
        if isinstance(record, dict) and path in record:
            record, path = record[path], ""
        elif isinstance(record, dict) and step in record:
            record, path = record[step], rest
        elif isinstance(record, list) and step.isdecimal() and int(step) < len(record):
            record, path = record[int(step)], rest
        else:
            return ABSENT
    return _WORDS[record] if record is None or isinstance(record, bool) else record


def _stretch(texts: list[tuple[int, str]], paths: list[str], unclaimed: set[str]) -> Rows:
    numbers = [number for number, _ in texts]
    records = [_parse(text) for _, text in texts]
    faults = {index: record for index, record in enumerate(records) if isinstance(record, Fault)}
    keys = [record.keys() if isinstance(record, dict) else () for record in records]
    for key in sorted(set().union(*keys) - set(paths)):
        for role in unclaimed & roles_in([key]).keys():
            problem = f"the key {shown(key)} looks like the {role}, but the first rows lack it"
            fault = Fault("a new key", f"{problem}; name the keys to use with --columns")
            faults |= {index: fault for index, own in enumerate(keys) if key in own}

    def column(index: int) -> Any:
        cells = [_cell(record, paths[index]) if index < len(paths) else "" for record in records]
        all_text = all(isinstance(cell, str) for cell in cells)
        return cells if all_text else np.fromiter(cells, object)

    return Rows(np.array(numbers, np.int64), column, faults)
