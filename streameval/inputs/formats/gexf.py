"""GEXF, with the times at which its vertices, edges and weights hold.

networkx cannot do this. It refuses Gephi's version 1.3 and mixed directions, and skips timestamps.
"""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree.ElementTree import Element
from zoneinfo import ZoneInfo

from streameval._base.times import iso_moment, shown_time
from streameval._base.values import shown
from streameval.inputs.columns import claim_of
from streameval.inputs.notations import written_date

if TYPE_CHECKING:
    import networkx as nx

# What is left on the graph beyond attributes: the roles of attributes, and a vertex's own times.
ROLES_OF_ATTRIBUTES, STAYS = "streameval roles", "streameval stays"
POSSIBLE_WEIGHTS = "streameval possible weights"  # the titles of changing numbers, if none is it

_INTERVAL = re.compile(r"[\[(]([^,]+),([^,\])]+)")
_NUMERIC_TYPES = ("byte", "short", "integer", "long", "float", "double", "bigdecimal", "biginteger")
_NO_COLUMNS = re.compile(r"source|target|(start|end)(open)?|timestamps?|intervals")


class _Span(NamedTuple):
    """A time during which a value holds. A timestamp has no end."""

    start: float
    end: float | None
    value: Any = None


def read_gexf(root: Element, weight: str, *, mends: bool) -> nx.Graph[Any]:
    """Return a graph with an edge for each time that one has a constant weight.

    Args:
        root: The document.
        weight: The title that the user has named as the weight, or nothing.
        mends: False to pass over what older releases passed over.
    """
    import networkx as nx

    body = root.find("{*}graph")
    if body is None:
        raise ValueError("it has no graph")
    declared = body.findall("{*}attributes[@class='edge']/{*}attribute")
    titles = {one.get("id"): one.get("title", "") for one in declared}
    changing = _changing_numbers(body) if mends else []
    chosen = next((titles[key] for key in changing if titles[key].lower() == weight.lower()), "")
    if mends and not chosen:
        _name_the_weight(titles, changing)
    if mends:
        for element in body.findall(".//{*}slices") + body.findall(".//{*}slice"):
            element.tag = element.tag.replace("slice", "spell")  # as versions after 1.1 say
    defaults = {titles[one.get("id")]: one.findtext("{*}default") for one in declared}
    defaults = {title: value for title, value in defaults.items() if value is not None}
    clock = _Clock(body.get("timezone") if mends else None)
    lives = {node.attrib["id"]: _united(clock.spans(node)) for node in body.iterfind(".//{*}node")}
    is_directed = body.get("defaultedgetype") == "directed"
    edges = []
    for edge in body.iterfind(".//{*}edge"):
        data, weights = _attributes(edge, titles, clock, chosen or "weight")
        u, v = edge.attrib["source"], edge.attrib["target"]
        stays = list(_stays(clock.spans(edge), [lives.get(u, []), lives.get(v, [])], weights))
        edges += [(u, v, defaults | data, stay) for stay in stays]
        if is_directed and edge.get("type") == "mutual":
            edges += [(v, u, defaults | data, stay) for stay in stays]

    # Only now does the clock know the first time, and whether anything ends.
    graph: nx.Graph[Any] = nx.MultiDiGraph() if is_directed else nx.MultiGraph()
    for vertex, spans in lives.items():
        graph.add_node(vertex)
        if spans:
            graph.nodes[vertex][STAYS] = list(map(clock.cells, spans))
    graph.add_edges_from((u, v, data | clock.cells(stay)) for u, v, data, stay in edges)
    if chosen:  # the column keeps the title that the user knows it by
        for *_, data in graph.edges.data():
            if "weight" in data:
                data[chosen] = data.pop("weight")
    elif "weight" not in map(str.lower, titles.values()):
        graph.graph[POSSIBLE_WEIGHTS] = [titles[key] for key in changing]
    graph.graph[ROLES_OF_ATTRIBUTES] = list(clock.cells(_Span(0.0, None)))
    return graph


def _changing_numbers(body: Element) -> list[str | None]:
    """Return the ids of the attributes of edges that are numbers, and may change with time."""
    dynamic = body.iterfind("{*}attributes[@class='edge'][@mode='dynamic']/{*}attribute")
    return [one.get("id") for one in dynamic if one.get("type", "float") in _NUMERIC_TYPES]


def _name_the_weight(titles: dict[str | None, str], changing: list[str | None]) -> None:
    """Gephi knows the weight by its id. Others give one that changes a title of their own."""
    if "weight" in titles:
        titles["weight"] = "weight"
    for key in changing:
        is_taken = "weight" in map(str.lower, titles.values())
        if not is_taken and claim_of(titles[key])[0] == "weight":
            titles[key] = "weight"


def _attributes(
    edge: Element, titles: dict[str | None, str], clock: _Clock, weight: str
) -> tuple[dict[str, str], list[_Span]]:
    """Return an edge's constant attributes, and the weights that it has for a time."""
    data = {name: value for name, value in edge.items() if not _NO_COLUMNS.fullmatch(name)}
    weights: list[_Span] = []
    for value in edge.iterfind("{*}attvalues/{*}attvalue"):
        title = titles.get(value.get("for"), value.get("for", ""))
        if title.lower() != weight.lower():
            data[title] = value.get("value", "")
        elif spans := clock.spans(value):
            weights += [span._replace(value=value.get("value")) for span in spans]
        else:
            data["weight"] = value.get("value", "")
    return data, weights


def _stays(own: list[_Span], lives: list[list[_Span]], weights: list[_Span]) -> Iterator[_Span]:
    """Yield when an edge is there with one weight. It is there only while its ends are."""
    stamped = {span.start: span.value for span in weights if span.end is None}
    lasting = sorted(span for span in weights if span.end is not None)

    def weight_at(time: float) -> Any:
        span = _covering(lasting, time)
        return stamped.get(time, span and span.value)

    own = own or [_Span(time, None) for time in stamped] or lasting
    instants = [span for span in own if span.end is None or span.end <= span.start]
    yield from (span._replace(value=weight_at(span.start)) for span in instants)
    if instants and len(instants) == len(own):
        return
    # The edge and both its ends must be there. One that has no intervals always is.
    needs = []
    for spans in (_united(own), *lives):
        intervals = [span for span in spans if span.end is not None]
        needs.append(intervals or [_Span(-math.inf, math.inf)])
    # Between two neighbouring times nothing changes, and pieces that are alike make one stay.
    times = {time for spans in (*needs, lasting) for span in spans for time in span[:2]}
    cuts = sorted(time for time in times if time is not None)

    def state(piece: tuple[float, float]) -> tuple[bool, Any]:
        return all(_covering(spans, piece[0]) for spans in needs), weight_at(piece[0])

    for (is_there, weight), group in groupby(pairwise(cuts), state):
        if is_there:
            pieces = list(group)
            yield _Span(pieces[0][0], pieces[-1][1], weight)


def _covering(spans: list[_Span], time: float) -> _Span | None:
    at = bisect_right(spans, time, key=lambda span: span.start)
    return spans[at - 1] if at and time < (spans[at - 1].end or 0) else None


def _united(spans: list[_Span]) -> list[_Span]:
    """Return spans in order, with those that overlap or touch made one."""
    united: list[_Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        last = united[-1].end if united else None
        if last is not None and span.end is not None and span.start <= last:
            united[-1] = united[-1]._replace(end=max(last, span.end))
        else:
            united.append(span)
    return united


class _Clock:
    """Reads GEXF's times as numbers, and learns what kind they are."""

    def __init__(self, zone: str | None) -> None:
        offset = re.fullmatch(r"(?:UTC|GMT)?([-+]\d\d:?\d\d|Z)", zone or "Z")
        try:
            self._zone = (
                datetime.strptime(offset[1], "%z").tzinfo if offset else ZoneInfo(str(zone))
            )
        except (KeyError, ValueError, OSError):
            problem = f"its time zone {shown(zone)} is unknown; give one such as Europe/Paris"
            raise ValueError(problem) from None
        self._earliest, self._has_ends, self._dated = math.inf, False, False

    def spans(self, element: Element) -> list[_Span]:
        """Return an element's times, in any of the ways in which the versions write them."""
        spans = []
        for one in (element, *element.iterfind("{*}spells/{*}spell")):
            start, end = (one.get(name, one.get(f"{name}open")) for name in ("start", "end"))
            bounds = _INTERVAL.findall(one.get("intervals", ""))
            if start or end:
                bounds = [(start, end)]
            spans += [_Span(self._read(a or "-inf"), self._read(b or "inf")) for a, b in bounds]
            stamps = [one.get("timestamp", ""), *one.get("timestamps", "").strip("<[]>").split(",")]
            stamps += [stamp.get("value", "") for stamp in one.iterfind("{*}timestamps/*")]
            spans += [_Span(self._read(stamp), None) for stamp in stamps if stamp.strip()]
        self._has_ends |= any(span.end not in (None, math.inf) for span in spans)
        return spans

    def cells(self, span: _Span) -> dict[str, Any]:
        """What has always been there starts at the first time in the file."""
        cells = {} if span.value is None else {"weight": span.value}
        if self._earliest < math.inf:
            cells["time"] = shown_time(max(span.start, self._earliest), dated=self._dated)
        if self._has_ends:
            is_open = span.end is None or span.end == math.inf
            cells["end"] = "" if is_open else shown_time(span.end or 0.0, dated=self._dated)
        return cells

    def _read(self, text: str) -> float:
        try:
            time = float(text)
        except ValueError:
            time, self._dated = written_date(text), True
            with suppress(ValueError):
                moment = iso_moment(text.strip())
                time = moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp()
        if math.isnan(time):
            raise ValueError(f"the time {shown(text)} is neither a number nor a date; correct it")
        if math.isfinite(time):
            self._earliest = min(self._earliest, time)
        return time
