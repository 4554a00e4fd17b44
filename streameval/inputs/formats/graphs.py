"""Files that declare a graph. Each becomes a table of its edges, and then of its lone vertices."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias
from xml.etree.ElementTree import Element, fromstring, tostring

from streameval._base.values import shown
from streameval.errors import InputError, Offer, Option, warn
from streameval.inputs.cells import HEAD_ROWS, Rows, Table
from streameval.inputs.formats.delimited import open_delimited
from streameval.inputs.formats.files import File, Text, read_by_library
from streameval.inputs.formats.gexf import POSSIBLE_WEIGHTS, ROLES_OF_ATTRIBUTES, STAYS, read_gexf
from streameval.inputs.formats.records import stretch_of
from streameval.inputs.reading import DoubtError, Reading, either

if TYPE_CHECKING:
    import networkx as nx

Graph: TypeAlias = "nx.Graph[Any]"

_UNREAD = "streameval unread"  # under this key, a reader says on a graph what it has not read
# A few bytes must not ask for more vertices than memory holds.
_MOST_LONE_VERTICES = 1_000_000
_PAJEK_WORD = re.compile(r'"([^"]*)"|(\S+)')
_PAJEK_TIMES = re.compile(r"\s\[[\d,*\s-]+\]$")
# A text in quotes, which is to stay as it is, or a number such as 1e-05.
_GML_EXPONENT = re.compile(r'("[^"]*")|(?<![\w.])(\d+)(?=[eE][-+]?\d)')


def open_graph(file: File, form: str, reading: Reading, text: Text | None = None) -> Table:
    """Return a GraphML or GEXF file, or the text of a GML or Pajek one, as a table."""
    mends = not reading.is_legacy  # older releases misread what the readers mend
    with read_by_library(file, form):
        if text:
            content = _whole(text)
            graph = _gml(content, mends) if form == "GML" else _pajek(content)
        else:  # XML names its own encoding
            root = fromstring(b"".join(file.pieces()))
            if form == "GEXF":
                graph = read_gexf(root, str(reading.wanted.get("weight", "")), mends=mends)
            else:
                graph = _graphml(root, mends)
            if len(root.findall("{*}graph")) > 1:
                graph.graph[_UNREAD] = "a second graph"
    if _UNREAD in graph.graph and mends and not reading.names_both_ends:
        raise InputError(
            f"{file.name} has {graph.graph[_UNREAD]}, which cannot be read; save one graph as a "
            "list with one edge and its time to a row or, to do without that part, name the source "
            "and the target with ",
            Option("columns"),
        )
    is_settled = reading.weights or reading.names_both_ends
    if (titles := graph.graph.get(POSSIBLE_WEIGHTS)) and not is_settled:
        raise _doubt_of_weight(file.name, titles, graph.graph[ROLES_OF_ATTRIBUTES])
    return graph_table(file.name, form, graph)


def _doubt_of_weight(name: str, titles: list[str], time_roles: list[str]) -> DoubtError:
    without = ",".join(f"{role}={role}" for role in ("source", "target", *time_roles))
    answers = [(Offer(columns=f"weight={title}"), "if that is the weight") for title in titles]
    answers.append((Offer(columns=without), "to do without"))
    return DoubtError(f"{name}: its edges have changing numbers, {shown(titles)}", *either(answers))


def graph_table(name: str, form: str, graph: Graph, *, text_ids: bool = True) -> Table:
    """Return a graph as a table, in which each attribute of edges is a column."""
    defaults = {"op": "add", **graph.graph.get("edge_default", {})}
    edges = [{**defaults, **data, "source": u, "target": v} for u, v, data in graph.edges.data()]
    # A lone vertex that has no time of its own takes the first edge's attributes.
    like_first = {key: value for edge in edges[:1] for key, value in edge.items() if key != "end"}
    vertices = [
        {**stay, "op": "add_node", "source": vertex}
        for vertex, data in graph.nodes.data()
        for stay in data.get(STAYS, [] if graph.degree(vertex) else [like_first])
    ]
    records = list(enumerate(edges + vertices, 1))
    keys = dict.fromkeys(str(key) for _, record in records for key in record)
    weight, spare = (["weight"], []) if "weight" in keys else ([], ["weight"])
    header = list(dict.fromkeys(["op", *weight, *keys, "source", "target"]))
    declared = ["op", "source", "target", *graph.graph.get(ROLES_OF_ATTRIBUTES, ())]
    return Table(
        name=name,
        form=form,
        header=header,
        width=len(header),
        head=stretch_of(records[: min(len(edges) or HEAD_ROWS, HEAD_ROWS)], header + spare),
        read=lambda: iter([stretch_of(records, header + spare)]),
        spot="edge {}".format,
        declared={role: header.index(role) for role in declared if role in header},
        spare=spare,
        text_ids=text_ids,
        is_graph=True,
    )


def open_matrix(text: Text, banner: str, reading: Reading) -> Table:
    """Return a Matrix Market file as a table."""
    words = banner.lower().split()
    number, line = next((one for one in text.rows() if not one[1].startswith("%")), (1, ""))
    place = f"{text.name}, line {number}"
    if "coordinate" not in words or not re.fullmatch(r"\d{1,18}(\s+\d{1,18}){2}", line):
        raise InputError(
            f"{place}: only a matrix in coordinate format can be read, and it needs the line "
            "`rows columns entries`; save it as a list of edges"
        )
    rows, columns, entries = map(int, line.split())
    if rows != columns and reading.bipartite is None and not reading.has_items:
        answers = [
            (Offer(bipartite=True), "if its rows and its columns are two kinds of vertex"),
            (Offer(bipartite=False), "if a row and a column of one number are the same"),
        ]
        raise DoubtError(f"{place}: the matrix is not square", *either(answers))
    size = None if reading.is_legacy else (rows, columns)  # older releases lost its empty rows
    if size and max(size) > 2 * entries + _MOST_LONE_VERTICES:
        raise InputError(
            f"{place}: the matrix has over {_MOST_LONE_VERTICES:,} empty rows or columns, which "
            "is the limit; save it as a list of edges"
        )
    table = open_delimited(text, replace(reading, header=False), lambda _: False, start=number + 1)

    def read() -> Iterator[Rows]:
        found = 0
        for stretch in table.read():
            found += len(stretch.numbers)
            yield stretch
        problem = f"{text.name} declares {entries:,} entries, but has {found:,}"
        if found != entries and size and reading.bad_rows == "fail":
            cause = "cut short" if found < entries else "damaged"
            way_out = "fetch it again, or read what there is with"
            raise InputError(f"{problem}, so it is {cause}; {way_out} ", Offer(bad_rows="skip"))
        if found != entries:
            warn(f"{problem}, which are all read")

    roles = [] if "complex" in words else ["source", "target"]
    if roles and "pattern" not in words and table.width > 2:
        roles.append("weight")
    declared, width = {role: at for at, role in enumerate(roles)}, max(table.width, 2)
    form = "a Matrix Market matrix"
    return replace(table, form=form, width=width, read=read, declared=declared, matrix_size=size)


def declared_by_konect(table: Table, banner: str) -> Table:
    """Return a table with what the `%` line at its top says about it."""
    structure, *words = re.findall(r"\w+", banner.lower())
    roles = ["source", "target", "op" if "dynamic" in words else "weight", "time"]
    declared = {role: at for at, role in enumerate(roles[: max(table.width, 2)])}
    return replace(
        table,
        declared={} if table.header else declared,
        bipartite=structure == "bip",
        # Each direction has added 1, and is removed on its own.
        removal_weight=1.0 if structure == "asym" else math.nan,
    )


def _whole(text: Text) -> str:
    blocks = list(text.blocks())
    for block in blocks:
        for number, fault in block.faults.items():
            raise InputError(f"{text.name}, line {number}: ", *fault.message)
    return "".join(block.text for block in blocks)


def _labelled(graph: Graph, labels: dict[Any, Any]) -> Graph:
    """Vertices go by their labels if each has one of its own, and else by their ids."""
    import networkx as nx

    return nx.relabel_nodes(graph, labels) if len(set(labels.values())) == len(graph) else graph


def _graphml(root: Element, mends: bool) -> Graph:
    import networkx as nx

    for edge in root.iterfind(".//{*}edge"):
        edge.attrib.pop("directed", None)  # networkx refuses mixed directions
    # A key is for all elements unless it says otherwise, and networkx would drop its default.
    for key in root.iterfind("{*}key"):
        if key.get("for", "all" if mends else None) == "all":
            key.set("for", "edge")
    # networkx passes over a graph within a vertex, so all move up into the outer one.
    for top in root.iterfind("{*}graph") if mends else ():
        for nested in top.findall(".//{*}graph"):
            top.extend([*nested.iterfind("{*}node"), *nested.iterfind("{*}edge")])
            nested.clear()
    graph: Graph = nx.parse_graphml(tostring(root, "unicode"))
    return graph


def _gml(text: str, mends: bool) -> Graph:
    import networkx as nx

    # Files repeat edges without saying so, which networkx would refuse.
    if not re.search(r"^\s*multigraph\s", text, re.MULTILINE):
        text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    # It also wants a point in a number with an exponent, and would read 1e-05 as 1.
    if mends:
        text = _GML_EXPONENT.sub(lambda found: found[1] or f"{found[2]}.0", text)
    graph = nx.parse_gml(text, label="id")
    return _labelled(graph, nx.get_node_attributes(graph, "label"))


def _pajek(text: str) -> Graph:
    """Return the first network. networkx would read only one section of edges, and no lists."""
    import networkx as nx

    graph: Graph = nx.MultiDiGraph()
    labels: dict[str, str] = {}
    section, row, first_mode = "", 0, 0
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        words = [quoted or bare for quoted, bare in _PAJEK_WORD.findall(_PAJEK_TIMES.sub("", line))]
        if not words or line.startswith("%"):
            continue
        if _PAJEK_TIMES.search(line):
            graph.graph[_UNREAD] = "times in square brackets"
        try:
            if line.startswith("*"):
                section, row = words[0].lower(), 0
                if section in ("*vertices", "*network") and graph:
                    graph.graph[_UNREAD] = f"a second network from line {number} on"
                    break
                if section in ("*partition", "*vector", "*cluster", "*permutation"):
                    break
                if section == "*vertices":
                    if int(words[1]) > max(len(text), _MOST_LONE_VERTICES):
                        raise ValueError(words[1])
                    graph.add_nodes_from(map(str, range(1, int(words[1]) + 1)))
                    first_mode = int(words[2]) if words[2:] else 0
            elif section == "*vertices":
                labels[words[0]] = words[min(1, len(words) - 1)]
            elif section in ("*edges", "*arcs"):
                has_weight = words[2:] and not words[2].isalpha()
                graph.add_edge(words[0], words[1], **({"weight": words[2]} if has_weight else {}))
            elif section in ("*edgeslist", "*arcslist"):
                graph.add_edges_from((words[0], target) for target in words[1:])
            elif section == "*matrix":
                row += 1
                cells = ((str(at), cell) for at, cell in enumerate(words, first_mode + 1))
                graph.add_weighted_edges_from((str(row), v, w) for v, w in cells if float(w))
            else:
                raise ValueError(section)
        except (ValueError, IndexError):
            problem = f"line {number} does not fit the section {section}; correct it"
            raise ValueError(problem) from None
    return _labelled(graph, {vertex: labels.get(vertex, vertex) for vertex in graph})
