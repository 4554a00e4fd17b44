"""The vocabulary of changes to a graph."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from enum import EnumType, IntEnum
from numbers import Integral

from streameval._base.times import Time
from streameval._base.values import as_float, is_missing, shown
from streameval.errors import EventError

ONLY_ADDS = "only an add can be projected; drop this row"
# Far enough below the greatest float for a hundred million such weights to be summed.
HEAVIEST_WEIGHT = 1e300


class _Plain(EnumType):
    # Numpy asks a class for attributes, and would swallow a Ctrl-C in Python 3.11's own method.
    __getattr__ = type.__getattribute__


class Op(IntEnum, metaclass=_Plain):
    """The kinds of event, numbered for batches. Those of edges come first."""

    ADD = 0
    REMOVE = 1
    SET = 2
    ADD_NODE = 3
    REMOVE_NODE = 4
    BAD_ROW = 5  # a skipped row of a source, which is still counted and moves the clock
    EMPTY_INTERVAL = 6  # likewise


OP_WORDS = {
    **dict.fromkeys(("+", "1", "+1", "insert", "up"), Op.ADD),
    **dict.fromkeys(("-", "-1", "0", "delete", "down"), Op.REMOVE),
    **{op.name.lower(): op for op in Op if op < Op.BAD_ROW},
}


@dataclass(frozen=True, slots=True)
class Event:
    """One change to the graph, for `Monitor.apply` and `run`. It is checked when it is applied.

    Attributes:
        op: `"add"`, `"remove"`, `"set"`, `"add_node"` or `"remove_node"`.
        source: One end of the edge, or the vertex.
        target: The other end of the edge.
        weight: Without it, `add` adds 1 and `remove` deletes the edge.
        time: A number or a date. Without it, the event takes the monitor's clock.

    >>> Event("add", "ann", "bo", weight=2)
    Event(op='add', source='ann', target='bo', weight=2, time=None)
    """

    op: str
    source: Hashable
    target: Hashable = None
    weight: float | None = None
    time: Time | None = None


def read_op(word: object) -> Op:
    """Return the kind of event that a word or sign stands for, or refuse it."""
    text = str(int(word)) if isinstance(word, Integral) else word
    op = OP_WORDS.get(text.strip().lower()) if isinstance(text, str) else None
    if op is None:
        raise EventError(
            f"the op {shown(word)} is unknown; use add (+, 1, insert, up), "
            "remove (-, -1, 0, delete, down), set, add_node or remove_node"
        )
    return op


def read_weight(op: int, weight: object) -> float:
    """Return the weight of an event as a float, NaN where it needs none, or refuse it."""
    if op > Op.SET:
        return math.nan
    number = as_float(weight)
    if number is not None and 0 <= number <= HEAVIEST_WEIGHT:
        return number
    if not is_missing(weight):
        raise EventError(f"the weight {shown(weight)} {_weight_fault(number)}")
    if op != Op.REMOVE:
        raise EventError("the weight is missing or NaN; only a remove may go without one")
    return math.nan


def _weight_fault(number: float | None) -> str:
    if number is None:
        return "is not a number"
    if number < 0:
        return "is negative; to take weight away, use a remove with a positive weight"
    return f"is above the limit of {HEAVIEST_WEIGHT:g}; scale the weights down"


def implied_weight(op: int, weight: object) -> object:
    """Return the weight that an event stands for when it may leave its weight out."""
    return 1.0 if weight is None and op == Op.ADD else weight
