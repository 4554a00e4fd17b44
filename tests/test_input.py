"""Files as people really have them give the result of a clean one, or a message with the cause."""

import bz2
import gzip
import io
import json
import lzma
import sys
import tarfile
import warnings
import zipfile
from datetime import UTC, datetime, timedelta

import networkx as nx
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from commands import edges_of, saved
from hypothesis import given, settings
from hypothesis import strategies as st

import streameval as se
from streameval.inputs import notations
from streameval.inputs.formats import files
from streameval.inputs.labels import read_labels
from streameval.inputs.reading import Reading

CLEAN = "source,target,weight\nann,bo,1.5\nbo,Zoë,2\nZoë,ann,3\n"
EDGES = {("ann", "bo"): 1.5, ("Zoë", "bo"): 2, ("Zoë", "ann"): 3}


def times_of(*cells, **options):
    rows = "".join(f'a,b,"{cell}"\n' for cell in cells)
    return [
        report.time for report in se.run(saved(f"from,to,date\n{rows}"), every_events=1, **options)
    ]


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "bars": CLEAN.replace(",", " | "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas, no header": "ann bo 1,5\nbo Zoë 2\nZoë ann 3",
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"'),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "padding": CLEAN.replace(",", " , "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "comments": '# one, "two\n%three\n' + CLEAN.replace("\nbo", "\n#four\n% five,six,7\nbo"),
    "a header in a comment": "# Nodes: 3\n# FromNodeId\tToNodeId\tWeight\n"
    + CLEAN[21:].replace(",", "\t"),
    "a header joined to a hash": "#" + CLEAN,
    "a title": "Contacts from staff to parents,,\nExported,2030-01-31\n\n" + CLEAN,
    "a title over spaces": "Contacts from staff to parents\n" + CLEAN.replace(",", " "),
    "other names in any case": CLEAN.replace(
        "source,target,weight", " SENDER ,Recipient Name,Count"
    ),
    "unknown names": CLEAN.replace("source,target,weight", "who,whom,hours"),
    "no header": CLEAN[21:],
    "other columns": ',to,note,from,w\n0,bo,"two\n# lines",ann,1.5\n1,Zoë,,bo,2\n2,ann,,Zoë,3\n',
    "two files joined": CLEAN.replace("\nZoë", "\n\ufeffsource,target,weight\nZoë"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "Zstandard": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped({"readme.html": "", "__MACOSX/._e.csv": "", "e/e.csv": CLEAN}),
    "JSON Lines": '{"from":"ann","to":"bo","w":1.5}\n\n{"w":2,"from":"bo","to":"Zoë"}\n'
    '{"from":"Zoë","to":"ann","w":"3"}',
    "JSON arrays": '["ann","bo",1.5]\n["bo","Zo\\u00eb",2]\n["Zoë","ann",3]',
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("piece", [7, 2**18])
def test_the_same_edges_in_every_form_wherever_the_pieces_break(form, piece, monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", piece)
    assert edges_of(saved(FORMS[form])) == EDGES


def test_rows_keep_their_lines_among_comments_and_empty_lines():
    rows = "from,to\n" + "a,b\n" * 300 + "# one\n\n#ai,#ml\n%two\n"
    assert edges_of(saved(rows)) == {("a", "b"): 300, ("#ai", "#ml"): 1}
    with pytest.raises(se.InputError, match="line 305: the target is missing"):
        edges_of(saved(rows.replace("#ai,#ml\n", "") + "c,\n\n"))


def test_a_row_that_spans_lines_far_below_the_head(monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", 5)
    rows = "a,b,\n" * 300 + 'c,d,"one\ntwo\nthree"\n'
    assert edges_of(saved(f"from,to,note\n{rows}")) == {("a", "b"): 300, ("c", "d"): 1}
    with pytest.raises(se.InputError, match="line 305: the target is missing"):
        edges_of(saved(f"from,to,note\n{rows}e,,\n"))


@pytest.mark.parametrize(
    ("content", "options", "edges"),
    [
        ("007,7\n", {}, {("007", "7"): 1}),
        ("from,to\n#ai,#ml\n# ai,ml\n", {}, {("#ai", "#ml"): 1}),
        ("a b\nu v\n", {}, {("a", "b"): 1, ("u", "v"): 1}),
        ("u v\na b\n", {"header": False}, {("a", "b"): 1, ("u", "v"): 1}),
        ("boss,aide\na,b\n", {"header": True}, {("a", "b"): 1}),
        ("src_port,src_ip,dst_port,dst_ip,time_spent\n1,a,2,b,x\n", {}, {("a", "b"): 1}),
        ("Friendships\n1,2\n", {}, {("1", "2"): 1}),
        ("Ann Lee,Bo Li\n", {}, {("Ann Lee", "Bo Li"): 1}),
        ("user_a,user_b\nx,y\n", {}, {("x", "y"): 1}),
        ("author,to,text\na,b,hi\nb,a,ho\n", {}, {("a", "b"): 2}),
        (
            "#path\tconn\n#fields\tsrc\tdst\n#types\taddr\taddr\na\tb\n#close\t1\n",
            {},
            {("a", "b"): 1},
        ),
        ("#Fields: sender recipient\n#Version: 1.0\na b\n", {}, {("a", "b"): 1}),
        (
            "who,links\na,x;y\nb,y;z\nc,z\n",
            {"split_targets": ";", "header": True},
            dict.fromkeys([("a", "x"), ("a", "y"), ("b", "y"), ("b", "z"), ("c", "z")], 1),
        ),
        ("2030-01-31 09:00,a,b\n", {"split_targets": ","}, {("a", "b"): 1}),
        (
            "a b,c\nb c\nc d,e,f\n",
            {"split_targets": ","},
            dict.fromkeys(map(tuple, ["ab", "ac", "bc", "cd", "ce", "cf"]), 1),
        ),
        (
            'from,to\n"Li, Bo","""Lee, Ann"", ""Fox, Cy"" <cy@example.org>"\n',
            {"split_targets": ","},
            {("Lee, Ann", "Li, Bo"): 1, ('"Fox, Cy" <cy@example.org>', "Li, Bo"): 1},
        ),
        ("a;b,c\n", {"split_targets": ","}, {("a", "b"): 1, ("a", "c"): 1}),
        ("Lee, Ann;bo\n", {"split_targets": ";"}, {("Lee, Ann", "bo"): 1}),
        ("a:b\n", {"delimiter": ":"}, {("a", "b"): 1}),
        ("1 2 1500000000\n", {}, {("1", "2"): 1}),
        ("x a b 7 y z\n", {"columns": "_,source,target,weight"}, {("a", "b"): 7}),
        ("p,q,r\na,b,7\n", {"columns": {"source": "Q", "target": "p"}}, {("a", "b"): 1}),
        ('from,to,w\na,b,"1,234.5"\n', {}, {("a", "b"): 1234.5}),
        ("from;to;w\na;b;1.234,5\n", {}, {("a", "b"): 1234.5}),
        ("from;to;w\na;b;1,234\n", {"decimal": ","}, {("a", "b"): 1.234}),
        ("a,b;c; \n", {"split_targets": ";"}, {("a", "b"): 1, ("a", "c"): 1}),
        ("op,u,v,w\n+,a,b,3\nUP,b,c,1\n-1,a,b,1\ndown,b,c,\nadd_node,z,,\n", {}, {("a", "b"): 2}),
        ("% bip unweighted\n1 1\n", {}, {("source:1", "target:1"): 1}),
        ("1,1\n", {"bipartite": True}, {("source:1", "target:1"): 1}),
        ("% asym dynamic\n1 2 +1 5\n2 1 +1 6\n1 2 -1 7\n", {}, {("1", "2"): 1}),
        ("a b {'weight': 2.5}\nb c {}\n", {}, {("a", "b"): 2.5, ("b", "c"): 1}),
        ("% sym positive\n% 1 2 2\n1 2\t5 100\n", {}, {("1", "2"): 5}),
        ("% asym dynamic\n1 2 +1 5\n2 3 +1 6\n1 2 -1 7\n", {}, {("2", "3"): 1}),
        (
            "%%MatrixMarket matrix coordinate real general\n%\n3 3 2\n1 2 .5\n2 1 1\n",
            {},
            {("1", "2"): 1.5},
        ),
        ("%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n3 1\n", {}, {("1", "3"): 1}),
        (
            '{"m":{"by":{"id":7},"cc":["a","b"]}}',
            {"columns": "source=m.by.id,target=m.cc"},
            {("7", "a"): 1, ("7", "b"): 1},
        ),
        (
            '{"u":1,"v":2}\n' * 300 + '{"u":1,"v":2,"op":"remove","weight":100}',
            {},
            {("1", "2"): 200},
        ),
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}, EDGES),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}, EDGES),
    ],
)
def test_layouts_and_options(content, options, edges):
    assert edges_of(saved(content), **options) == edges


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("# nothing\n\n", "only comments"),
        ("source,target\n", "a header but no rows"),
        ("ann\nbo\n", "needs two columns"),
        ("20 1 2\n40 7 3\n60 2 1\n", r"20 \| 1 \| 2\n(.|\n)*columns='time,source,target'"),
        ("a,b\nfrom,to\nc,d\n", "line 2: .* header=True if it is one, or header=False"),
        ("from,to\na,b\nc\n", "line 3: the target is missing"),
        ("from,to,w\na,b,1\na,b,1,5\n", "line 3: the row has more cells"),
        ("from,to,w\na,b,-1\n", "line 2: the weight -1.0 is negative"),
        ("from,to,w\na,b,1\na,b,\n", "line 3: the weight is missing"),
        ("from,to,w\na,b,1\na,b,1_0\n", "line 3: the weight '1_0' is not a number"),
        ("from;to;w\na;b;1,234\n", "line 2: '1,234' is ambiguous.*decimal="),
        ("from,to,op\na,b,ad\n", "line 2: the op 'ad' is unknown"),
        (
            "from,to,t\na,b,1\na,b,2\na,b,2030-01-31\n",
            "line 4: the time '2030-01-31' is not a number",
        ),
        ('from,to\na,b\n"c,d\ne,f\n', "line 3: a quote"),
        ('from,to,note\na,b,"one\nc,d,"two\ne,f,\n', "line 2: a quote"),
        (CLEAN.encode("cp1252"), "line 3: this is not UTF-8 text.*encoding='cp1252'"),
        (CLEAN.encode("utf-16"), "encoding='utf-16'"),
        (CLEAN.encode("utf-16-le").replace(b"\xeb", b"e"), "encoding='utf-16'"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "several files"),
        ("317116707 2 3\n214328887 4 1\n", "not clear which column"),
        ('{"u":1,"v":2}\n' * 300 + '{"u":1,"v":2,"action":"-"}', "line 301: the key 'action'"),
        ("{}", "needs two columns"),
        ('// notes\n{"u":1,"v":2}\n', "line 1: this is not a JSON object"),
        ("from,to,w\na,b,n/a\na,b,2\n", "line 2: the weight is missing"),
        ('{"elements": {"nodes": [{"data": {}}], "edges": [{"data": {}}]}}', "one JSON document"),
        ('{"source": {"0": "a"}, "target": {"0": "b"}}', "one JSON document"),
        ('{"edges": [\n{"u": 1, "v": 2},\n{"u": 2, "v": 3}\n]}', "one JSON document"),
        ('{\n  "a": ["b"]\n}', "one JSON document"),
        ("from,to\na,a\nb,b\n", "every row would be skipped: 2 with a self-loop"),
        ("from,to,weight\na,b,0\n", "every row would be skipped"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 1\n1 2 1\n2 3 1\n", "damaged"),
        ("%%MatrixMarket matrix coordinate real general\n5000000 5000000 0\n", "the limit"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n", "cut short"),
        ("%%MatrixMarket matrix coordinate real general\n3 4 1\n1 2 1\n", "bipartite=True"),
        ("digraph G {\n a -> b\n}\n", "Graphviz's DOT"),
        ("%%MatrixMarket matrix array real general\n2 2\n1\n", "coordinate format"),
        ('[{"source": 1, "target": 2}]', "JSON Lines"),
        ('{"u":1,"v":2}\n{"u":1,\n', "line 2: this is not a JSON object"),
        ('{"u":1,"v":2}\n' + "[" * 100_000, "line 2: .*nested too deeply"),
        ("a,b\n" + "x" * (4 * 2**20 + 1), "line 2: the line is longer than the limit"),
    ],
    ids=lambda value: repr(value)[:30] if isinstance(value, str) else "bytes",
)
def test_refusals_name_their_cause(content, message):
    with pytest.raises(se.InputError, match=message):
        edges_of(saved(content))


def test_an_archive_that_expands_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "EXPANSION_ALLOWANCE", 1000)
    with pytest.raises(se.InputError, match="expands to over 500 times"):
        edges_of(saved(bz2.compress(b"a,b\n" * 100_000)))


def test_skipped_rows_are_counted_summarised_and_move_the_clock():
    monitor = se.Monitor()
    source = saved("from,to,w,t\na,b,1,soon\na,b,1,1\na,b,-1,2\nb,c,-2,9\n")
    summary = (
        r"3 bad rows: 2 with a negative weight \(the first is line 4\); 1 with no readable time"
    )
    with pytest.warns(se.StreamEvalWarning, match=summary):
        [report] = se.run(source, monitor, every=100, bad_rows="skip")
    assert (report.events, report.edges, report.time, monitor.skipped) == (4, 1, 9, {"bad_row": 3})
    with pytest.warns(se.StreamEvalWarning, match="1 with too many cells"):
        [report] = se.run(saved("from,to,t\na,b,1\nb,c,7,x\n"), every=100, bad_rows="skip")
    assert (report.edges, report.time) == (1, 7)


@pytest.mark.parametrize("content", ["1,2.0\n2,3.0\n", "2.0,1\n3.0,2\n"])
def test_a_column_of_ids_that_pandas_has_made_floats(content):
    assert edges_of(saved(content)) == {("1", "2"): 1, ("2", "3"): 1}
    with pytest.warns(se.StreamEvalWarning, match="look alike"):
        assert ("1", "2.0") in edges_of(saved(content), missing="")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Ann,bo\nann,cy\n", "'ann' and 'Ann' look alike.*fold_case=True"),
        ("1,2.0\n2,3\n", "look alike"),
        ("2.0,1\n3,2\n", "look alike"),
        ("from,to\nAnn <ann@example.org>,bo\nbo,ann@example.org\n", "look alike"),
        ("from,to\n1.23457E+17,5\n", "rounded"),
        ("from,to\n1e+05,100000\n", "notation for numbers"),
        ("from,to\n123456789012345000,987654321098765000\n", "rounded"),
    ],
)
def test_ids_that_look_alike_or_rounded_warn(content, message):
    with pytest.warns(se.StreamEvalWarning, match=message):
        edges_of(saved(content))


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2030-01-31T14:05:00Z",
            "2030-01-31 15:05+01:00",
            "2030-1-31 14:05 UTC",
            "20300131T140500",
        ),
        *("31/01/2030 14:05", "31.1.2030, 14:05:00", "1/31/30 2:05 PM", "2030/01/31 14:05"),
        *("Jan 31st, 2030 at 2:05 p.m.", "31-Jan-30 14:05", "Thu, 31 Jan 2030 09:05:00 -0500"),
        *("Thu Jan 31 14:05:00 +0000 2030", "Thu Jan 31 2030 15:05:00 GMT+0100 (Central Time)"),
        "31/Jan/2030:14:05:00 +0000",
    ],
)
def test_dates_as_people_write_them(cell):
    assert times_of(cell) == [datetime(2030, 1, 31, 14, 5, tzinfo=UTC)]


def test_the_whole_column_settles_day_or_month_first(monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", 64)
    assert times_of(*["01/02/2030"] * 300, "13/02/2030")[0].month == 2
    assert times_of(*["01/02/2030"] * 300, "02/13/2030")[0].month == 1
    with pytest.raises(se.InputError, match=r"line 3: '01/02/2030' is ambiguous.*time_format="):
        times_of("01/01/2030", "01/02/2030")
    assert times_of("01/02/2030", time_format="%d/%m/%Y")[0].month == 2


@pytest.mark.parametrize(
    "cell",
    [
        "2030-01-31 14:05 EST",
        "2030-01-31 14:05 (PST)",
        "31/02/2030",
        "14:05",
        "Jan 2030",
        "1/31/30 13:05 PM",
        "2030-01-31 09:30.5",
        "2030-01-31T09.5",
        "31/01/2030 09:30.5",
    ],
)
def test_no_part_of_a_date_is_guessed(cell):
    with pytest.raises(se.InputError, match="give 'time_format'"):
        times_of(cell)


def test_time_units_and_a_day_in_a_column_of_its_own():
    assert times_of(1500, time_unit="ms") == [1.5]
    assert times_of(1_700_000_001_000_000_000, time_unit="ns") == [1_700_000_001]
    [report] = se.run(saved("from,to,Date,Time\na,b,31/01/2030,14:05\n"))
    assert report.time == datetime(2030, 1, 31, 14, 5, tzinfo=UTC)


def test_a_data_frame_keeps_its_values_and_is_sorted():
    times = pd.to_datetime(["2030-01-01 11:00", "2030-01-01 10:00"]).tz_localize("Europe/Paris")
    frame = pd.DataFrame(
        {"Source": [1, 1], "Target": [2, 2], "op": ["add", "remove"], "time": times}
    )
    assert edges_of(frame) == {(1, 2): 1}
    assert list(se.run(frame.set_index("time")))[-1].time == datetime(2030, 1, 1, 10, tzinfo=UTC)
    with pytest.raises(se.InputError, match="row 1: the target is missing"):
        edges_of(pd.DataFrame({"u": ["a", "b"], "v": ["b", None]}))


def test_parquet_and_workbooks_give_ids_as_text():
    moment = datetime(2030, 1, 31, 14, 5)  # noqa: DTZ001
    pd.DataFrame({"src": [1], "dst": [2.0], "w": [1.5], "ts": [moment]}).to_parquet("e.parquet")
    book = openpyxl.Workbook()
    for row in (["Contacts"], [], ["From", "To", "Weight", "Date"], [1, 2.0, 1.5, moment]):
        book.active.append(row)
    book.save("e.xlsx")
    for name in ("e.parquet", "e.xlsx"):
        assert edges_of(name) == {("1", "2"): 1.5}
        assert next(se.run(name)).time == moment.replace(tzinfo=UTC)


@pytest.mark.parametrize("name", ["e.parquet", "e.xlsx", "e.gexf", "e.graphml"])
def test_a_damaged_file_is_named(name):
    with pytest.raises(se.InputError, match=name):
        edges_of(saved(CLEAN, name))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(se.InputError, match="extra 'xlsx'"):
        edges_of(saved(CLEAN, "e.xlsx"))


@pytest.mark.parametrize("form", ["graphml", "gml", "gexf", "graphml.gz"])
def test_graph_files_keep_weights_and_lone_vertices(form):
    graph = nx.Graph([(*pair, {"weight": float(weight)}) for pair, weight in EDGES.items()])
    graph.add_node("lone")
    getattr(nx, f"write_{form.removesuffix('.gz')}")(graph, f"g.{form}")
    assert edges_of(f"g.{form}") == EDGES
    assert next(se.run(f"g.{form}")).nodes == 4


def test_a_konect_archive_as_downloaded():
    with tarfile.open("download.tsv.net.tar.bz2", "w:bz2") as archive:
        archive.add(saved("name: net", "meta.net"), "net/meta.net")
        archive.add(saved("% sym unweighted\n1 2\n", "out.net"), "net/out.net")
    assert edges_of("download.tsv.net.tar.bz2") == {("1", "2"): 1}


@pytest.mark.parametrize(
    "content",
    [
        "1 a\n2 b\n",
        "\ufeffId;Class;Sex\r\n1;a;F\r\n2;b;M\r\n3;;M\r\n",
        "Groups\n\nnode,group\n1,a\n2,b\n1,a\n",
    ],
)
def test_files_of_labels(content):
    assert read_labels(saved(content), Reading()) == {"1": "a", "2": "b"}


def test_members_of_different_keys_stay_in_different_groups():
    members = saved("node,cluster,role,key\na,0,core,A\nb,0,core,B\n")
    assert read_labels(members, Reading()) == {"a": "A/0", "b": "B/0"}


def test_the_last_date_that_a_database_has():
    assert times_of("9999-12-31T23:59:59.999999")[0].year == 9999


def test_a_vertex_with_two_labels_is_refused():
    with pytest.raises(
        se.InputError, match=r"line 3: the vertex '1' has \['b'\] here but \['a'\] on line 1"
    ):
        read_labels(saved("1 a\n2 a\n1 b\n"), Reading())


TOKENS = [
    *("a", "b", "1", "2", "-1", "0.5", "1,5", "1e999", "nan", "13/01/2030", "1/2/30 9:00", "add"),
    *("source", "target", "time", "weight", "op", "% sym", "%%MatrixMarket coordinate", "sep=;"),
    *(",", ",", ";", "\t", " ", "\n", "\n", "\r", '"', "#", "%", "\ufeff", "{", "}", "[", "]", ":"),
    *('{"u":1,"v":2}', '{"u":[],"v":{},"t":null}', "\0", "9999-12-31T23:59:59.999999", "٣"),
]


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from(TOKENS), max_size=24),
    st.sampled_from(["", "from,to,w,t\n"]),
    st.booleans(),
)
@pytest.mark.slow
def test_any_text_is_read_or_refused_cleanly(tokens, header, skip):
    source = saved(header + "".join(tokens))
    try:
        with warnings.catch_warnings(action="ignore", category=se.StreamEvalWarning):
            reports = list(se.run(source, bad_rows="skip" if skip else "fail"))
    except se.StreamEvalError as error:
        assert source in str(error)  # noqa: PT017
    else:
        assert json.dumps(reports[-1].to_dict(), allow_nan=False)


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2068, 1, 1)),  # noqa: DTZ001
    st.sampled_from(["%d/%m/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y", "%A %d-%b-%y", "%Y/%m/%d"]),
    st.sampled_from([" %H:%M:%S", ", %I:%M:%S %p"]),
    st.sampled_from([("", 0), (" +05:30", 330), ("-0800", -480), (" GMT", 0)]),
)
def test_written_dates_come_back_as_they_were(moment, day_format, clock_format, zone):
    written = moment.strftime(day_format + clock_format) + zone[0]
    expected = moment.replace(microsecond=0, tzinfo=UTC) - timedelta(minutes=zone[1])
    assert notations.written_date(written, notations.DAY_FIRST) == expected.timestamp()


def test_one_json_document_is_named_though_its_columns_are_given():
    with pytest.raises(se.InputError, match="one JSON document"):
        edges_of(saved('{"data": [{"from": 1, "to": 2}]}'), columns="source=from,target=to")
