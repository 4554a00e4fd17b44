"""Rows that are mappings or sequences: JSON Lines, networkx's edge lists, and Python's own.

A nested key is a column with a dotted name.
"""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from streameval._base.values import shown
from streameval.errors import InputError, Option
from streameval.inputs.cells import ABSENT, HEAD_ROWS, Cells, Fault, Rows, Table, objects
from streameval.inputs.columns import claim_of
from streameval.inputs.formats.files import Text, is_row
from streameval.inputs.reading import Reading

# Each with its number in the source. One that cannot be read is a `Fault`.
Records: TypeAlias = list[tuple[int, Any]]

_DEEPEST_COLUMN = 16
# Numbers stay the text that was typed, as in any other file.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_EDGE = re.compile(r"(?:(\S+) (\S+) |([^,;\t]+)[,;\t]([^,;\t]+)[,;\t])(\{(?:'.*)?\})")
_NUMPY_VALUE = re.compile(r"\bnp\.\w+(?=\()")
_LONGEST_EDGE = 10_000  # Python's parser needs far more memory than its input
_NO_EDGE = Fault(
    "no edge with its attributes",
    "this is not like `u v {'weight': 1}`, with plain numbers and text; correct it",
)


def open_lines(text: Text, reading: Reading) -> Table | None:
    """Return a text as a table, if its first row shows that it has one record to a line."""
    lines = [line for number, line in text.rows() if number not in text.faults] or [""]
    wanted = (_cell(json_record(lines[0]), str(path)) for path in reading.wanted.values())
    if _is_one_document(lines, may_go_on=text.live or any(one is not ABSENT for one in wanted)):
        raise InputError(
            f"{text.name} is one JSON document; write one edge to a line (JSON Lines), as "
            "`jq -c '.[]'` does for a list, `jq -c '(.links // .edges)[]'` for a graph, and "
            "`jq -c '.elements.edges[].data'` for Cytoscape's"
        )
    # A log may start with the rest of a line, or with a title. Those are bad rows.
    has_objects = any(re.match(r'\{\s*"', line) for line in lines[:2])
    if has_objects or not isinstance(json_record(lines[0]), Fault):
        form, parse = "JSON Lines", json_record
    elif not isinstance(_edge_record(lines[0]), Fault):
        form, parse = "networkx's edge list", _edge_record
    else:
        return None

    def stretches() -> Iterator[Records]:
        for block in text.blocks():
            rows = ((number, line) for number, line in block.lines() if is_row(line))
            yield [(number, block.faults.get(number) or parse(line)) for number, line in rows]

    first = [(number, text.faults.get(number) or parse(line)) for number, line in text.rows()]
    # A file shows whether any row at all has a key that --where or --weights names.
    trusted = [
        path
        for path in (() if text.live else reading.kind_columns)
        if any(_cell(one, path) is not ABSENT for _, one in chain.from_iterable(stretches()))
    ]
    return record_table(text.name, form, first, stretches, reading, trusted, live=text.live)


def json_record(line: str) -> Any:
    """Return what a line holds, or the `Fault` that it has."""
    try:
        if isinstance(record := _DECODER.decode(line), dict | list):
            return record
        problem = "it is a lone value"
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at').lower()} at character {error.pos + 1}"
    except RecursionError:
        problem = "it is nested too deeply"
    return Fault("invalid JSON", f"this is not a JSON object ({problem}); put one on each line")


def record_table(
    name: str,
    form: str,
    first: Records,
    stretches: Callable[[], Iterable[Records]],
    reading: Reading,
    trusted: Iterable[str] = (),
    **traits: Any,
) -> Table:
    """Return records as a table, whose columns are those of the first and the `trusted` ones."""
    head = [(number, one) for number, one in first[:HEAD_ROWS] if not isinstance(one, Fault)]
    if first and not head:
        raise InputError(f"{name} must start with {form}: ", *first[0][1].message)
    records = [record for _, record in head]
    by_position = not records or isinstance(records[0], list)
    paths, spare = [str(index) for index in range(max(map(len, records), default=0))], []
    if not by_position:
        named = [at for at in (*reading.wanted.values(), reading.key) if isinstance(at, str)]
        # The user may also name a whole object, or a place in a list.
        found = [*chain.from_iterable(map(_paths, records)), *named, *reading.kind_columns]
        paths = [p for p in dict.fromkeys(found) if any(_cell(r, p) is not ABSENT for r in records)]
        # A key that only some rows have may be missing from all the first ones. With --where,
        # those may be of a kind that is left out, and so lack any of the keys that have a role.
        expected = [str(reading.wanted.get(role, role)) for role in ("weight", "op")]
        expected += [*trusted, *(named if reading.where else ())]
        known = {path.casefold() for path in paths}
        spare = [path for path in dict.fromkeys(expected) if path.casefold() not in known]
    claimed = {claim_of(path)[0] for path in paths}
    unclaimed = set() if reading.wanted else {"time", "weight", "op"} - claimed
    return Table(
        name=name,
        form=form,
        header=None if by_position else paths,
        width=len(paths),
        head=stretch_of(head, paths + spare),
        read=lambda: (stretch_of(records, paths + spare, unclaimed) for records in stretches()),
        spare=spare,
        **traits,
    )


def stretch_of(numbered: Records, paths: list[str], unclaimed: Collection[object] = ()) -> Rows:
    """Return records as rows. One with a new key for a role that no column has is bad."""
    records = [record for _, record in numbered]
    faults = {index: record for index, record in enumerate(records) if isinstance(record, Fault)}
    keys = [record.keys() if isinstance(record, dict) else () for record in records]
    for key in sorted(map(str, set().union(*keys) - set(paths))):
        if (role := claim_of(key)[0]) in unclaimed:
            problem = f"the key {shown(key)} looks like the {role}, but the first rows lack it"
            way_out = "; name the keys to use with ", Option("columns")
            fault = Fault("a new key", problem, *way_out, is_doubt=True)
            faults |= {index: fault for index, own in enumerate(keys) if key in own}

    def column(index: int) -> Cells:
        return objects([_cell(one, paths[index]) if index < len(paths) else "" for one in records])

    return Rows(np.array([number for number, _ in numbered], np.int64), column, faults)


def _is_one_document(lines: list[str], *, may_go_on: bool) -> bool:
    """Say whether some lines are one piece of JSON that holds all the edges."""
    record = json_record(lines[0])
    if isinstance(record, Fault):
        # The first line opens what a later one closes, and the next is no whole record either.
        opens = re.fullmatch(r'\[\s*[\[{].*|\{\s*".*[\[{,]', lines[0])
        goes_on = all(isinstance(json_record(line), Fault) for line in lines[1:2])
        return lines[0] in ("[", "{") or bool(opens and goes_on)
    if isinstance(record, list):
        return bool(record) and isinstance(record[0], dict | list)
    lists = {p.rpartition(".")[2] for p in _paths(record) if isinstance(_cell(record, p), list)}
    if "nodes" in lists and lists & {"links", "edges"}:
        return True
    # A lone edge has a source. Without one, whatever is nested is a graph or a table.
    nested = {key for key, value in record.items() if isinstance(value, dict | list)}
    has_source = any(claim_of(key)[0] == "source" for key in record.keys() - nested)
    return len(lines) == 1 and bool(
        "edges" in lists or (nested and not has_source and not may_go_on)
    )


def _edge_record(line: str) -> Any:
    edge = _EDGE.fullmatch(line.strip()) if len(line) <= _LONGEST_EDGE else None
    if edge is None:
        return _NO_EDGE
    try:
        data = ast.literal_eval(_NUMPY_VALUE.sub("", edge[5]))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _NO_EDGE
    ends = {"source": edge[1] or edge[3], "target": edge[2] or edge[4]}
    return ends | data | ends if isinstance(data, dict) else _NO_EDGE


def _paths(record: object, depth: int = 0) -> Iterator[str]:
    if isinstance(record, dict) and depth < _DEEPEST_COLUMN:
        for key, value in record.items():
            yield from [f"{key}.{path}" for path in _paths(value, depth + 1)] or [str(key)]


def _cell(record: Any, path: str) -> Any:
    """Return what is at a path. A key may itself hold dots."""
    while path:
        step, _, rest = path.partition(".")
        if isinstance(record, dict) and path in record:
            record, path = record[path], ""
        elif isinstance(record, dict) and step in record:
            record, path = record[step], rest
        elif isinstance(record, list) and step.isdecimal() and int(step) < len(record):
            record, path = record[int(step)], rest
        elif isinstance(record, list) and all(isinstance(one, dict) for one in record):
            found = [_cell(one, path) for one in record]  # as `mentions.name` has several
            return ABSENT if step.isdecimal() or ABSENT in found else found
        else:
            return ABSENT
    return str(record).lower() if isinstance(record, bool) else record
