"""Events in columns, checked whole before any of them applies."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from streameval._base.graphs import as_networkx, is_graph
from streameval._base.times import MIXED_TIMES, read_time
from streameval._base.values import checked_key, shown, vertex_id
from streameval.errors import EventError, Option, SettingError, warn
from streameval.events import HEAVIEST_WEIGHT, Event, Op, implied_weight, read_op, read_weight

Array: TypeAlias = NDArray[Any]
Place: TypeAlias = Callable[[int], str]
_Value = TypeVar("_Value")
_COLUMNS = ("ops", "sources", "targets", "weights", "times", "origins", "counted", "keys", "ends")


def _in_batch(row: int) -> str:
    return f"row {row} of the batch (counting from 0)"


def event_place(number: int) -> str:
    """Say where an event stands among events."""
    return f"event {number} (counting from 0)"


class Row(NamedTuple):
    """One valid event, with the fields of `Batch`, and where it came from in words."""

    op: int
    source: Hashable
    target: Hashable
    weight: float
    time: float
    counted: bool
    dated: bool | None
    place: str
    end: float = math.nan

    def checked(self) -> Row:
        """Return the row, or refuse it. This is for one that has been stored."""
        read_weight(Op(self.op), self.weight)
        if math.isinf(self.time):
            read_time(self.time)
        return self

    def as_batch(self) -> Batch:
        """Return a batch of this one row."""
        return Batch(
            np.array([self.op], np.uint8),
            np.array([0]),
            np.array([1]),
            np.array([self.weight]),
            np.array([self.time]),
            np.array([0]),
            np.array([self.counted]),
            self.dated,
            lambda _: self.place,
            names=[self.source, self.target],
        )


@dataclass(frozen=True, slots=True)
class Batch:
    """Valid events, one to a row. NaN stands for a weight or a time that is not given.

    A column of one value may be a read-only view of that value, which takes no memory.

    Attributes:
        dated: Whether the times were dates; None if there are no times.
        origins: Each row's number in its source, which `place` turns into words for a message.
        counted: False for all but the last of several events that one row of a source made.
        keys: The graph that each event belongs to, where a source has several.
        ends: When each event is undone, where rows are intervals.
        names: If given, `sources` and `targets` are places in this list, and not ids themselves.
    """

    ops: NDArray[np.uint8]
    sources: Array
    targets: Array
    weights: NDArray[np.float64]
    times: NDArray[np.float64]
    origins: Array
    counted: NDArray[np.bool_]
    dated: bool | None
    place: Place
    keys: Array | None = None
    ends: NDArray[np.float64] | None = None
    names: list[Hashable] | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the fields that have a value for each row."""
        return tuple(name for name in _COLUMNS if getattr(self, name) is not None)

    def __len__(self) -> int:
        """Return the number of rows."""
        return len(self.ops)

    def __getitem__(self, rows: slice | Array) -> Batch:
        """Return some of the rows, in the order given."""
        return replace(self, **{name: getattr(self, name)[rows] for name in self.columns})

    def spelt_out(self) -> Batch:
        """Return the same rows with their ids in the columns."""
        if self.names is None:
            return self
        ids = np.fromiter(self.names, object, len(self.names))
        return replace(self, sources=ids[self.sources], targets=ids[self.targets], names=None)

    def where(self, row: int) -> str:
        """Say where a row came from."""
        return self.place(int(self.origins[row]))

    def untimed_start(self) -> int | None:
        """Return the first event, if no time comes with it or before it."""
        timed = ~np.isnan(self.times)
        rows = np.flatnonzero(timed | (self.ops < Op.BAD_ROW))
        return int(rows[0]) if len(rows) and not timed[rows[0]] else None


def repeated(value: np.generic, size: int) -> Array:
    """Return a read-only column of one value, as `np.broadcast_to` does ten times more slowly."""
    return np.ndarray(size, value.dtype, value.tobytes(), strides=(0,))


def joined(batches: Sequence[Batch]) -> Batch:
    """Return the rows of several batches from one source, one after the other."""
    if any(batch.names is not batches[0].names for batch in batches):
        batches = [batch.spelt_out() for batch in batches]
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(batch, name) for batch in batches])
        for name in batches[0].columns
    }
    dated = next((batch.dated for batch in batches if batch.dated is not None), None)
    return replace(batches[0], dated=dated, **columns)


def checked_batch(
    sources: object,
    targets: object,
    *,
    weight: object = None,
    time: object = None,
    op: object = None,
    place: Place = _in_batch,
) -> Batch:
    """Return columns of events as a batch, or refuse it. One value may stand for a column."""
    source_column = as_column("sources", sources)
    size = len(source_column)
    checker = _Checker(size, place)
    ops = checker.ops(Op.ADD if op is None else op)
    times, dated = checker.times(time)
    return Batch(
        ops,
        checker.ids(source_column, np.ones(size, bool)),
        checker.ids(checker.column("targets", targets), ops <= Op.SET.value),
        checker.weights(weight, ops),
        times,
        np.arange(size),
        repeated(np.True_, size),
        dated,
        place,
    )


def batch_of_events(events: Sequence[Event], first: int) -> Batch:
    """Return events as a batch, or refuse them. Messages number them from `first`."""

    def place(row: int) -> str:
        return event_place(first + row)

    checker = _Checker(len(events), place)
    ops = checker.each(_op_of, events)
    batch = checked_batch(
        [event.source for event in events],
        [event.target for event in events],
        weight=[implied_weight(op, event.weight) for op, event in zip(ops, events, strict=True)],
        time=[event.time for event in events],
        op=[event.op for event in events],
        place=place,
    )
    return replace(batch, origins=batch.origins + first, place=event_place)


def row_of_event(event: Event, place: str) -> Row:
    """Return an event as a row, or refuse it."""
    try:
        op = _op_of(event)
        ends = vertex_id(event.source), vertex_id(event.target) if op <= Op.SET else None
        weight = read_weight(op, implied_weight(op, event.weight))
        time, dated = _optional_time(event.time)
    except EventError as error:
        raise EventError(f"{place}: {error}") from None
    return Row(int(op), *ends, weight, time, True, dated, place)


def batch_of_edges(edges: Iterable[Sequence[Any]], time: object) -> Batch:
    """Return the additions of `(u, v)`, `(u, v, weight)` or `(u, v, data)`, or refuse them."""
    if _is_single(edges):
        raise EventError(f"{shown(edges)} is not a collection of edges; give [(u, v), ...]")
    is_keyed_view = type(edges).__name__.endswith("MultiEdgeView")  # its third value is no weight
    listed = list(cast("Any", edges).data() if is_keyed_view else edges)
    rows = _Checker(len(listed), _in_batch).each(_edge_of, listed)
    sources, targets, weights = ([row[column] for row in rows] for column in range(3))
    return checked_batch(sources, targets, weight=weights, time=time)


def batch_of_graph(graph: Any, weight: str | None, time: object, *, directed: bool) -> Batch:
    """Return the events that build a graph, its vertices without edges included."""
    if not is_graph(graph):
        raise SettingError(
            Option("graph"), f" must be a graph of networkx or igraph, not {shown(graph)}"
        )
    graph = as_networkx(graph)
    if checked_key(weight) not in (None, "weight") and not any(
        weight in data for *_, data in graph.edges.data()
    ):
        warn(f"no edge has the attribute {shown(weight)}, so each weighs 1")
    if directed and not graph.is_directed():
        raise SettingError(
            "DenGraph(mutual=True) needs a directed graph; pass graph.to_directed() "
            "to give each edge its weight in both directions"
        )
    edges = batch_of_edges(
        ((u, v, data.get(weight, 1)) for u, v, data in graph.edges(data=True)), time
    )
    real = edges[(edges.weights > 0) & (edges.sources != edges.targets)]
    linked = {*real.sources, *real.targets}
    lone = [vertex for vertex in graph if vertex not in linked]
    return joined([edges, checked_batch(lone, lone, time=time, op=Op.ADD_NODE)])


def bad_weights(ops: NDArray[np.uint8], weights: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return the rows that `read_weight` would refuse."""
    usable = (weights >= 0) & (weights <= HEAVIEST_WEIGHT)
    needless: NDArray[np.bool_] = (ops > Op.SET) | ((ops == Op.REMOVE) & np.isnan(weights))
    return ~(usable | needless)


class _Checker:
    """Checks columns of one length. Arrays of numbers are checked without a Python loop."""

    def __init__(self, size: int, place: Place) -> None:
        self._size = size
        self._place = place

    def each(self, read: Callable[..., _Value], *columns: Iterable[Any]) -> list[_Value]:
        values: list[_Value] = []
        try:
            values.extend(map(read, *columns))
        except EventError as error:
            raise EventError(f"{self._place(len(values))}: {error}") from None
        return values

    def column(self, name: str, values: object) -> Array:
        column = as_column(name, values)
        if len(column) != self._size:
            raise EventError(
                f"{name} has {len(column)} rows but sources has {self._size}; "
                "give columns of one length"
            )
        return column

    def ops(self, op: object) -> NDArray[np.uint8]:
        if _is_single(op):
            return np.full(self._size, op if isinstance(op, Op) else read_op(op), np.uint8)
        is_plain_list = type(op) is list and len(op) == self._size
        words = cast("list[object]", op) if is_plain_list else self.column("op", op).tolist()
        try:
            codes = {word: read_op(word) for word in set(words)}
        except (EventError, TypeError):
            return np.array(self.each(read_op, words), np.uint8)
        return np.frombuffer(bytearray(map(codes.__getitem__, words)), np.uint8)

    def ids(self, column: Array, needed: NDArray[np.bool_]) -> Array:
        if column.dtype.kind in "iuU":
            return column
        ids = list(column) if column.dtype.kind in "mM" else column.tolist()
        if not set(map(type, ids)) <= {str, int}:
            ids = self.each(lambda value, used: vertex_id(value) if used else None, ids, needed)
        return np.fromiter(ids, object, self._size)

    def weights(self, weight: object, ops: NDArray[np.uint8]) -> NDArray[np.float64]:
        if weight is None and not np.count_nonzero(ops):  # all are additions
            return repeated(np.float64(1), self._size)
        if weight is None:
            column: Array = np.where(ops == Op.ADD.value, 1.0, math.nan)
            if Op.SET not in ops.tobytes():  # the one op that needs a weight
                return column
        elif _is_single(weight):
            column = np.full(self._size, weight)
        else:
            column = _numeric(self.column("weight", weight))
        if column.dtype.kind in "iuf":
            weights = column.astype(np.float64)
            if not bad_weights(ops, weights).any():
                return weights
        return np.array(self.each(read_weight, ops.tolist(), column), np.float64)

    def times(self, time: object) -> tuple[NDArray[np.float64], bool | None]:
        if _is_single(time) or not self._size:
            seconds, dated = _optional_time(time if _is_single(time) else None)
            return repeated(np.float64(seconds), self._size), dated
        column = _numeric(self.column("time", time))
        if column.dtype.kind in "iuf" and np.isfinite(column).all():
            return column.astype(np.float64), False
        if column.dtype.kind == "M" and not np.isnat(column).any():
            return column.astype("datetime64[us]").astype(np.int64) / 1e6, True
        times, kinds = zip(*self.each(_optional_time, column), strict=True)
        if True in kinds and False in kinds:
            row = max(kinds.index(True), kinds.index(False))
            raise EventError(f"{self._place(row)}: {MIXED_TIMES}")
        return np.array(times), next((kind for kind in kinds if kind is not None), None)


def _is_single(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def as_column(name: str, values: Any) -> Array:
    """Return a column as an array. Lists stay objects, so that `1` and `"1"` stay apart."""
    if (
        _is_single(values)
        or isinstance(values, Set | Mapping | bytes)
        or getattr(values, "ndim", 1) != 1
    ):
        raise EventError(
            f"{name} must be a list, an array or a Series with one value for each row, "
            f"not {shown(values)}"
        )
    dtype = getattr(values, "dtype", None)
    is_arrow = hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")
    if is_arrow and not hasattr(values, "iloc"):
        return _from_arrow(name, values)
    if isinstance(dtype, np.dtype):
        return np.asarray(values)
    if getattr(dtype, "kind", None) == "M":  # pandas' dates with a zone
        return np.asarray(values, "datetime64[us]")
    return np.fromiter(values, object)


def _from_arrow(name: str, values: Any) -> Array:
    """Nulls become None, and numbers beside them stay exact."""
    import pyarrow as pa

    column = pa.chunked_array(
        values if hasattr(values, "__arrow_c_stream__") else [pa.array(values)]
    )
    kind = column.type
    if hasattr(values, "columns"):
        raise EventError(f"{name} must be one column, not a whole table")
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    if (is_number or pa.types.is_timestamp(kind)) and not column.null_count:
        return np.asarray(column)
    return np.fromiter(column.to_pylist(), object, len(column))


def _numeric(column: Array) -> Array:
    """Return a column of Python numbers as an array of numbers, and any other as it is."""
    if column.dtype.kind == "O" and set(map(type, column)) <= {int, float}:
        return np.array(column.tolist())
    return column


def _optional_time(time: object) -> tuple[float, bool | None]:
    return (math.nan, None) if time is None else read_time(time)


def _op_of(event: object) -> Op:
    if not isinstance(event, Event):
        raise EventError(f"{shown(event)} is not an Event; write Event('add', u, v)")
    return read_op(event.op)


def _edge_of(edge: Any) -> tuple[object, object, object]:
    match () if _is_single(edge) else tuple(edge):
        case (u, v):
            return u, v, 1
        case (u, v, Mapping() as data):
            return u, v, data.get("weight", 1)
        case (u, v, weight):
            return u, v, weight
    raise EventError(f"{shown(edge)} is not an edge; give (u, v), (u, v, weight) or (u, v, data)")
