"""The names that people give the columns of their tables."""

from __future__ import annotations

import re
from itertools import combinations

from streameval.io.cells.notation import kind_of

# The first name that fits is taken, so the surest come first.
_NAMES = {
    "source": "source src from sender i u node1 origin head caller",
    "target": "target dst to recipient j v node2 dest destination tgt trg receiver recipients "
    "receivers targets tail callee",
    "time": "time timestamp t date datetime ts unixtime unixts epoch when",
    "weight": "weight w count weights wt value strength frequency freq",
    "op": "op action operation",
}
# Words that mark a role inside a longer name, such as `FromNodeId` or `created_at`.
_WORDS = {
    "time": "timestamp time datetime date ts at epoch",
    "weight": "weight",
    "source": "source src from sender",
    "target": "target dst dest destination to recipient recipients receiver",
    "op": "op action",
}
# Words that make a name stand for something about a role, as in `source_port` or `time_spent`.
_DETAILS = "port type kind count spent taken elapsed duration zone birth class group country"
_ENDS = (("1", "2"), ("a", "b"), ("0", "1"), ("x", "y"), ("i", "j"), ("u", "v"))
_THINGS = "node vertex id user person actor character member name author protein gene player"
_VERTEX_WORDS = f"{_THINGS} nodes vertices employee student email label"


def roles_in(header: list[str]) -> dict[str, int]:
    """Return the position of each role that a header names.

    >>> roles_in(["Sent At", "FromNodeId", "ToNodeId", "Subject"])
    {'time': 0, 'source': 1, 'target': 2}
    """
    words = [words_in(name) for name in header]
    whole = ["".join(parts) for parts in words]
    roles: dict[str, int] = {}
    for role, names in _NAMES.items():
        found = [whole.index(name) for name in names.split() if name in whole]
        roles |= {role: found[0]} if found else {}
    for role, marks in _WORDS.items():
        free = [index for index in range(len(header)) if index not in roles.values()]
        found = [index for mark in marks.split() for index in free if mark in words[index]]
        found = [index for index in found if not set(words[index]) & set(_DETAILS.split())]
        roles |= {role: found[0]} if found and role not in roles else {}
    if not {"source", "target"} & roles.keys():
        roles |= _numbered_pair(words)
    return dict(sorted(roles.items(), key=lambda item: item[1]))


def names_an_edge(cells: list[str]) -> bool:
    """Say whether a row is a header with a source and a target."""
    return {"source", "target"} <= roles_in(cells).keys() and all(
        kind_of(cell) == "text" and "@" not in cell[1:] for cell in cells
    )


def names_a_vertex(cells: list[str]) -> bool:
    """Say whether a row is the header of a table about vertices."""
    words = words_in(cells[0]) if len(cells) > 1 else []
    return (
        bool(words)
        and set(words) <= set(_VERTEX_WORDS.split())
        and all(kind_of(cell) == "text" for cell in cells)
    )


def words_in(name: str) -> list[str]:
    """Split a name at capitals, digits and punctuation, and put it in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def _numbered_pair(words: list[list[str]]) -> dict[str, int]:
    """Find two columns such as `user_a` and `user_b`."""
    things = [(at, name) for at, name in enumerate(words) if set(name[:-1]) & set(_THINGS.split())]
    for (source, one), (target, other) in combinations(things[:20], 2):
        if one[:-1] == other[:-1] and (one[-1], other[-1]) in _ENDS:
            return {"source": source, "target": target}
    return {}
