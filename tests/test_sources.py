"""Graph files, workbooks, intervals and Python's own data."""

import random
import sqlite3
import tracemalloc
from collections import Counter
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import duckdb
import igraph
import networkx as nx
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import as_csv, edges_of, saved
from offers import offers_for

import streameval as se


def graphs_of(source, **options):
    monitor = se.Monitor()
    return {
        report.time: {"".join(sorted(e)): w for *e, w in monitor.to_networkx().edges(data="weight")}
        for report in se.run(source, monitor, **options)
    }


def gexf(edges, attributes="", mode='defaultedgetype="directed"'):
    nodes = "".join(f'<node id="{name}"/>' for name in "abc")
    body = f"<graph {mode}>{attributes}<nodes>{nodes}</nodes><edges>{edges}</edges></graph>"
    return saved(f'<gexf xmlns="http://gexf.net/1.3" version="1.3">{body}</gexf>', "g.gexf")


@pytest.mark.parametrize("name", ["value", "Weight"])
@pytest.mark.parametrize("form", ["graphml", "gml", "gexf"])
def test_weights_under_other_names(form, name):
    getattr(nx, f"write_{form}")(nx.Graph([("a", "b", {name: 2.5})]), f"g.{form}")
    assert edges_of(f"g.{form}") == {("a", "b"): 2.5}


def test_the_defaults_of_graphml():
    graph = nx.Graph([("a", "b", {"weight": 2.0}), ("b", "c")], edge_default={"weight": 7.0})
    nx.write_graphml(graph, "g.graphml")
    assert edges_of("g.graphml") == {("a", "b"): 2, ("b", "c"): 7}


def test_gexf_with_mixed_directions():
    edges = (
        '<edge source="a" target="b" weight="2"/><edge source="b" target="c" type="undirected"/>'
    )
    assert edges_of(gexf(edges)) == {("a", "b"): 2, ("b", "c"): 1}


def test_gexf_with_spells_and_a_changing_weight():
    declared = '<attributes class="edge"><attribute id="w" title="Weight"/></attributes>'
    values = "".join(
        f'<attvalue for="w" value="{weight}" start="{start}" end="{end}"/>'
        for weight, start, end in [(2, 1, 2), (5, 2, 4)]
    )
    edges = (
        f'<edge source="a" target="b" start="1" end="4"><attvalues>{values}</attvalues></edge>'
        '<edge source="b" target="c"><spells><spell start="1" end="2"/><spell start="3"/></spells>'
        "</edge>"
    )
    assert graphs_of(gexf(edges, declared), every=1) == {
        1: {"ab": 2, "bc": 1},
        2: {"ab": 5},
        3: {"ab": 5, "bc": 1},
        4: {"bc": 1},
    }


def test_gexf_with_timestamps_that_are_dates():
    spells = '<spells><spell timestamp="2030-01-01"/><spell timestamp="2030-01-02"/></spells>'
    found = graphs_of(gexf(f'<edge source="a" target="b">{spells}</edge>'), every="1d")
    assert found == {datetime(2030, 1, day, tzinfo=UTC): {"ab": day} for day in (1, 2)}


def test_gexf_with_a_time_zone_and_slices():
    slices = '<slices><slice start="2030-07-01T09:00:00" end="2030-07-01T15:00:00Z"/></slices>'
    source = gexf(
        f'<edge source="a" target="b">{slices}</edge>', mode='timezone="America/New_York"'
    )
    assert graphs_of(source, every="1h") == {
        datetime(2030, 7, 1, hour, tzinfo=UTC): edges
        for hour, edges in [(13, {"ab": 1}), (14, {"ab": 1}), (15, {})]
    }


@pytest.mark.parametrize(("key", "title"), [("weight", "Calls"), ("0", "count")])
def test_gexf_with_its_weight_under_another_title(key, title):
    attribute = f'<attribute id="{key}" title="{title}"/>'
    declared = f'<attributes class="edge" mode="dynamic">{attribute}</attributes>'
    values = f'<attvalues><attvalue for="{key}" value="9"/></attvalues>'
    assert edges_of(gexf(f'<edge source="a" target="b" weight="1">{values}</edge>', declared)) == {
        ("a", "b"): 9
    }


def test_gml_with_exponents():
    nodes = 'node [ id 1 label "1e5" ] node [ id 2 label "b" ]'
    source = saved(f"graph [ {nodes} edge [ source 1 target 2 weight 3e-05 ] ]", "g.gml")
    assert edges_of(source) == {("1e5", "b"): 0.00003}


def graphml(body):
    return saved(
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{body}</graphml>', "g.graphml"
    )


def test_graphml_with_nested_graphs_and_a_key_for_all():
    key = '<key id="w" attr.name="weight" attr.type="int"><default>5</default></key>'
    inner = '<node id="x"><graph><node id="p"/><edge source="p" target="a"/></graph></node>'
    middle = f'<node id="g"><graph>{inner}<edge source="x" target="a"/></graph></node>'
    source = graphml(f'{key}<graph><node id="a"/>{middle}</graph>')
    assert edges_of(source) == {("a", "p"): 5, ("a", "x"): 5}


@pytest.mark.parametrize(
    ("content", "part"),
    [
        (lambda: graphml('<graph><edge source="1" target="2"/></graph><graph/>'), "a second graph"),
        (lambda: saved("*Vertices 2\n*Edges\n1 2\n*Vertices 2\n"), "a second network"),
        (lambda: saved("*Vertices 2\n*Edges\n1 2 1 [3-4]\n"), "times in square brackets"),
    ],
)
def test_a_part_that_cannot_be_read_is_refused_until_it_is_given_up(content, part):
    with pytest.raises(se.InputError, match=f"{part}.*'columns'"):
        edges_of(content())
    assert edges_of(content(), columns="source=source,target=target") == {("1", "2"): 1}


@pytest.mark.parametrize(
    ("rest", "options", "nodes"),
    [("5 5 2\n2 1\n3 3\n", {}, 5), ("2 3 1\n1 1\n", {"bipartite": True}, 5), ("4 4 0\n", {}, 4)],
)
def test_a_matrix_keeps_its_empty_rows(rest, options, nodes):
    source = saved(f"%%MatrixMarket matrix coordinate pattern general\n{rest}")
    assert next(se.run(source, **options)).nodes == nodes


def test_partitions_of_a_parquet_folder_count_as_typed():
    for shop in ("007", "7", "a%20b"):
        Path(f"parts/shop={shop}").mkdir(parents=True)
        pq.write_table(pa.table({"buyer": ["ann"]}), f"parts/shop={shop}/0.parquet")
    found = edges_of("parts", columns="source=buyer,target=shop")
    assert found == {("007", "ann"): 1, ("7", "ann"): 1, ("a b", "ann"): 1}
    Path("parts/_delta_log").mkdir()
    with pytest.raises(se.InputError, match="a Delta table"):
        edges_of("parts")


def test_parquet_with_lists_and_structs():
    rows = [{"by": {"id": 7}, "to": ["a", "b"]}, {"by": {"id": 8}, "to": ["a"]}]
    pq.write_table(pa.Table.from_pylist(rows), "e.parquet")
    found = edges_of("e.parquet", columns="source=by.id,target=to")
    assert found == {("7", "a"): 1, ("7", "b"): 1, ("8", "a"): 1}


def test_a_long_text_that_parquet_holds_once_stays_one_in_memory():
    def write(length, rows):
        long = pa.DictionaryArray.from_arrays(pa.array([0] * rows), pa.array(["x" * length]))
        table = pa.table({"source": ["a"] * rows, "target": long})
        pq.write_table(
            table,
            "e.parquet",
            compression="zstd",
            store_schema=False,
            dictionary_pagesize_limit=2**30,
        )

    write(2**20, 2000)  # two gigabytes, if each row had its own
    tracemalloc.start()
    assert list(edges_of("e.parquet").values()) == [2000]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**26
    write(5 * 2**20, 2000)
    with pytest.raises(se.InputError, match="longer than the limit"):
        edges_of("e.parquet")


@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_long_text_that_arrow_spells_out_for_each_row_is_refused(is_fixed):
    def write(length):
        kind = pa.binary(length) if is_fixed else pa.string()
        row = pa.table({"source": ["a"], "target": ["b"], "note": pa.array(["x" * length], kind)})
        delta = {"use_dictionary": False, "column_encoding": {"note": "DELTA_BYTE_ARRAY"}}
        rows = pa.concat_tables([row] * 2000)
        pq.write_table(rows, "e.parquet", compression="zstd", **({} if is_fixed else delta))

    write(10)
    assert edges_of("e.parquet") == {("a", "b"): 2000}
    write(2**16)  # 131 megabytes, from a file of less than a kilobyte
    with pytest.raises(se.InputError, match="expands to over 500 times"):
        edges_of("e.parquet")


def test_pajek_with_every_kind_of_section():
    vertices = '*Vertices 4\n1 "Ann Lee" 0.1 0.2\n2 bo\n3 cy\n4 lone\n'
    source = saved(f"{vertices}*Arcs\n1 2 2.5\n*Edges\n2 3\n*Edgeslist\n3 1 2\n", "g.net")
    assert edges_of(source) == {("Ann Lee", "bo"): 2.5, ("bo", "cy"): 2, ("Ann Lee", "cy"): 1}
    assert next(se.run(source)).nodes == 4


def test_a_workbook_with_its_data_on_a_later_sheet():
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    for title, row in (("Edges", ["a", "b"]), ("Other", ["c", "d"])):
        sheet = book.create_sheet(title)
        sheet.append(["from", "to"])
        sheet.append(row)
    book.save("e.xlsx")
    assert offers_for("e.xlsx") == [{"sheet": "Edges"}, {"sheet": "Other"}]
    assert edges_of("e.xlsx", sheet="Other") == {("c", "d"): 1}
    del book["Other"]
    book.save("e.xlsx")
    assert edges_of("e.xlsx") == {("a", "b"): 1}


def test_a_formula_without_its_value_is_named():
    book = openpyxl.Workbook()
    for row in (["from", "to"], ["a", "b"], ["a", "=B2"]):
        book.active.append(row)
    book.save("e.xlsx")
    with pytest.raises(se.InputError, match=r"row 3.*formula"):
        edges_of("e.xlsx")


def test_a_folder_of_parquet_files_with_an_unnamed_index_of_times():
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for day, target in ((2, "b"), (1, "c")):
        index = pd.to_datetime([f"2030-01-0{day}"])
        pd.DataFrame({"src": ["a"], "dst": [target]}, index).to_parquet(f"parts/{target}.parquet")
    assert list(graphs_of("parts", every="1d").values()) == [{"ac": 1}, {"ab": 1, "ac": 1}]


@pytest.mark.parametrize("seed", range(5))
def test_intervals_give_the_graph_of_what_is_open_at_each_report(seed):
    rng = random.Random(seed)
    rows = [
        (
            *rng.sample("abcde", 2),
            start,
            rng.choice([start + rng.randrange(9), ""]),
            rng.randint(1, 3),
        )
        for start in (rng.randrange(30) for _ in range(40))
    ]
    found = graphs_of(saved(as_csv(rows, "from,to,start,end,weight\n")), every=1)
    assert len(found) > 25
    for time, graph in found.items():
        expected = Counter()
        for u, v, start, end, weight in rows:
            expected["".join(sorted(u + v))] += weight * (
                start <= time and (end == "" or time < end)
            )
        assert graph == +expected


def test_intervals_of_no_length_are_counted_and_backward_ones_refused():
    monitor = se.Monitor()
    *_, last = se.run(saved("u,v,onset,terminus\na,b,1,1\nb,c,1,\n"), monitor)
    assert (last.events, last.edges, monitor.skipped) == (2, 1, {"empty_interval": 1})
    with pytest.raises(se.InputError, match="line 2: the end is before the start"):
        edges_of(saved("u,v,a,b\na,b,5,1\n"), columns="source,target,time,end")
    with pytest.raises(se.InputError, match="drop the window"):
        se.run(saved("u,v,start,end\na,b,1,2\n"), se.Monitor(window=5))


def test_an_end_beside_a_time_is_offered_both_ways():
    source = saved("u,v,time,end\na,b,1,2\n")
    assert [edges_of(source, **offer) for offer in offers_for(source)] == [{("a", "b"): 1}, {}]


def test_open_intervals_survive_a_restart():
    rows = [("a", "bc"[start % 2], start, start + 5, "xy"[start % 3 > 0]) for start in range(20)]
    options = {"every": 2, "key": "key", "checkpoint_every": 0}
    header = ["from", "to", "start", "end", "key"]
    records = [dict(zip(header, row, strict=True)) for row in rows]
    list(se.run(iter(records), out="whole", **options))
    broken = se.run(iter(records), out="broken", **options)
    list(islice(broken, 9))
    broken.close()
    list(se.run(iter(records), out="broken", resume=True, **options))
    assert Path("broken/reports.jsonl").read_text() == Path("whole/reports.jsonl").read_text()


COLUMNS = {"source": [1, 2, 1], "target": [2, 3, 2], "weight": [1.0, 2.0, 0.5]}
ROWS = list(zip(*COLUMNS.values(), strict=True))
QUERY = "select 1 source, 2 target, 1.5 weight union all select 2, 3, 2.0"
DATA = {
    "pyarrow": lambda: pa.table(COLUMNS),
    "a stream of pyarrow": lambda: pa.table(COLUMNS).to_reader(1),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "DuckDB": lambda: duckdb.sql(QUERY),
    "tuples": lambda: ROWS,
    "an iterator of tuples": lambda: iter(ROWS),
    "dicts": lambda: pd.DataFrame(COLUMNS).to_dict("records"),
    "DataFrames": lambda: (pd.DataFrame(COLUMNS)[row : row + 1] for row in range(3)),
    "a cursor": lambda: sqlite3.connect(":memory:").execute(QUERY),
}


@pytest.mark.parametrize("kind", DATA)
def test_pythons_data(kind):
    assert edges_of(DATA[kind](), columns="source,target,weight") == {(1, 2): 1.5, (2, 3): 2}


@pytest.mark.parametrize("column", [pa.array, lambda values: pa.chunked_array([values]), pl.Series])
def test_arrow_columns_give_plain_vertices_and_their_nulls_are_refused(column):
    monitor = se.Monitor()
    monitor.apply_batch(column(["a", "b"]), column([1, 2]), weight=column([0.5, 2.0]))
    assert list(monitor.to_networkx().edges(data="weight")) == [("a", 1, 0.5), ("b", 2, 2)]
    with pytest.raises(se.EventError, match="row 1"):
        monitor.apply_batch(column(["a", None]), column([1, 2]))


@pytest.mark.parametrize("seed", range(3))
def test_each_snapshot_gets_one_report_of_just_its_own_graph(seed):
    rng = random.Random(seed)
    graphs = []
    for size in (0, 9, 12, 6, 0, 0, 8):
        graph = nx.gnp_random_graph(size, 0.3, seed=rng, directed=True)
        nx.set_edge_attributes(graph, {e: rng.choice([0.1, 0.7, 2]) for e in graph.edges}, "weight")
        graphs.append(graph)
    graphs.append(graphs[-1])
    monitor, times = se.Monitor(), []
    for report in se.run(graphs, monitor):
        times.append(report.time)
        expected = Counter()
        for u, v, weight in graphs[report.time].edges(data="weight"):
            expected[frozenset((u, v))] += weight
        found = monitor.to_networkx()
        assert set(found) == set(graphs[report.time])
        weights = {frozenset(pair): weight for *pair, weight in found.edges(data="weight")}
        assert weights == pytest.approx(expected)
    assert times == list(range(8))


def test_many_snapshots_of_either_library():
    graphs = [nx.path_graph(3), igraph.Graph.Full(3)] * 150
    assert [report.edges for report in se.run(graphs)] == [2, 3] * 150
    with pytest.raises(se.InputError, match=r"snapshot 1 .*is no graph"):
        se.run([graphs[0], "edges.csv"])
    with pytest.raises(se.InputError, match="snapshots, each of which replaces the last"):
        se.run(graphs, window=2)


def test_an_empty_graph_is_called_so():
    with pytest.raises(se.InputError, match="the graph has no vertices"):
        se.explain(nx.Graph())


def test_explain_reads_a_partition_once(caplog):
    caplog.set_level("INFO", "streameval")
    source = saved(as_csv([("a", "bc"[time % 2], time) for time in range(50)], "u,v,time\n"))
    se.explain(source, partition=saved("a,x\nb,x\nc,y\n", "groups.csv"))
    assert caplog.text.count("groups.csv:") == 1


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph])
def test_the_edges_of_a_networkx_graph_are_rows(kind):
    assert edges_of(kind([(1, 2, {"weight": 3})]).edges) == {(1, 2): 3}


def test_a_frame_that_is_grouped_by_both_ends():
    log = pd.DataFrame({"source": ["a", "a", "b"], "target": ["b", "b", "c"], "weight": 1})
    grouped = log.groupby(["source", "target"])
    assert edges_of(grouped.sum()) == {("a", "b"): 2, ("b", "c"): 1}
    with pytest.raises(se.InputError, match=r"a Series is no table.*reset_index"):
        edges_of(grouped.size())


def test_times_that_are_lengths_count_seconds():
    frame = pd.DataFrame({"source": ["a"], "target": ["b"], "time": [pd.Timedelta(minutes=2)]})
    assert [report.time for report in se.run(frame)] == [120]


def test_a_path_leads_through_a_list_of_objects():
    source = saved('{"user": "a", "mentions": [{"name": "b"}, {"name": "c"}]}\n' * 2)
    found = edges_of(source, columns="source=user,target=mentions.name")
    assert found == {("a", "b"): 2, ("a", "c"): 2}


def test_gexf_with_a_changing_number_that_may_be_the_weight():
    def edge(u, v, *values):
        spans = "".join(
            f'<attvalue for="0" value="{w}" start="{a}" end="{b}"/>' for w, a, b in values
        )
        return f'<edge source="{u}" target="{v}"><attvalues>{spans}</attvalues></edge>'

    source = saved(
        '<gexf><graph><attributes class="edge" mode="dynamic">'
        '<attribute id="0" title="Calls" type="float"/></attributes><edges>'
        f"{edge('a', 'b', (5, 1, 3), (9, 3, 'inf'))}{edge('b', 'c', (7, 1, 2))}"
        "</edges></graph></gexf>",
        "g.gexf",
    )
    found = [edges_of(source, **offer) for offer in offers_for(source)]
    assert found == [{("a", "b"): 9}, {("a", "b"): 1, ("b", "c"): 1}]
    sliced = '<slices><slice start="1" end="2"/></slices></edge>'
    saved(Path(source).read_text().replace("</edge>", sliced), source)
    assert edges_of(source, columns="weight=Calls") == {}
