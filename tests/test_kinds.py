"""Events by kind: `where`, `weights` and `fold_case`, for every source."""

import io
import json

import networkx as nx
import pandas as pd
import polars as pl
import pytest
from commands import as_csv, edges_of, reports_of, saved, streameval_command

import streameval as se
from streameval.constraints import Apart, Uniform

LOG = """time,from,to,kind,score,joined
1,Ann,bo,reply,4,2030-01-01
2,bo,cy,like,-2.5,2030-01-02
3,cy,di,follow,10,2030-01-03
4,ann,BO,like,,2030-01-04
"""
FRAME = pd.read_csv(io.StringIO(LOG))


def as_parquet():
    FRAME.to_parquet("e.parquet")
    return "e.parquet"


def as_graph():
    return nx.from_pandas_edgelist(FRAME, "from", "to", ["kind"], nx.MultiGraph)


def as_graphml():
    nx.write_graphml(as_graph(), "e.graphml")
    return "e.graphml"


def as_workbook():
    FRAME.to_excel("e.xlsx", index=False)
    return "e.xlsx"


SOURCES = {
    "CSV": lambda: saved(LOG),
    "JSON Lines": lambda: saved(FRAME.to_json(orient="records", lines=True)),
    "Parquet": as_parquet,
    "a workbook": as_workbook,
    "GraphML": as_graphml,
    "a DataFrame": lambda: FRAME,
    "polars": lambda: pl.from_pandas(FRAME).cast({"kind": pl.Categorical}),
    "an iterator": lambda: iter(FRAME.to_dict("records")),
    "a graph": as_graph,
    "snapshots": lambda: [nx.Graph(), as_graph()],
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_takes_the_options(source):
    options = {"where": "kind != follow", "weights": "kind:reply=3,like=0.5", "fold_case": True}
    assert edges_of(SOURCES[source](), **options) == {("ann", "bo"): 3.5, ("bo", "cy"): 0.5}


@pytest.mark.parametrize("given", [list, iter])
def test_events_take_them_and_keep_their_order(given):
    events = [
        se.Event("add", "Ann", "bo", 2, time=5),
        se.Event("add", "bo", "cy", 9, time=5),
        se.Event("remove", "ann", "BO", 0.5, time=6),
    ]
    assert edges_of(given(events), where="weight < 5", fold_case=True) == {("ann", "bo"): 1.5}


@pytest.mark.parametrize(
    ("where", "times"),
    [
        ("kind == like", [2, 4]),
        ("Kind=='like'", [2, 4]),
        ("kind in reply, follow", [1, 3]),
        ("kind < like", [3]),
        ("score > 4", [3]),
        ("score >= 4", [1, 3]),
        ("score <= -2.5", [2]),
        ("score == 4.0", [1]),
        ("score != 4", [2, 3, 4]),
        ("joined < 2030-01-03", [1, 2]),
        ("joined == 2 Jan 2030", [2]),
        ("source == ANN", [1, 4]),
        ("4 == follow", [3]),
        (["kind == like", "time > 2"], [4]),
    ],
)
@pytest.mark.parametrize("source", ["CSV", "a DataFrame"])
def test_conditions(source, where, times):
    options = {"columns": "source=from,target=to,time=time", "fold_case": True, "every_events": 1}
    reports = list(se.run(SOURCES[source](), where=where, **options))
    assert [report.time for report in reports] == times
    assert reports[-1].events == len(times)


def test_rows_that_are_left_out_are_as_if_they_were_not_there():
    kept = [(10, "a", "b", "reply", "1,5"), (20, "b", "c", "reply", 2)]
    others = [("never", "a", "NA", "post", "1.5"), (900, "a;b", "", "post", -1)] * 150

    def write(rows):
        return saved(
            "t;from;to;action;w\n" + "".join(";".join(f'"{c}"' for c in r) + "\n" for r in rows)
        )

    flags = ("--where", "action != post", "--where", "action != other")
    expected = reports_of("run", write(kept), *flags)
    source = write([kept[0], *others, kept[1]])
    done = streameval_command("run", source, *flags, "--format", "jsonl")
    assert list(map(json.loads, done.stdout.splitlines())) == expected
    assert "2 rows, " in done.stderr
    assert "300 left out by --where" in done.stderr


def test_the_first_records_may_all_be_of_another_kind():
    lines = '{"kind": "login", "user": "a"}\n' * 300 + '{"kind": "like", "user": "a", "of": "b"}\n'
    options = {"columns": "source=user,target=of", "where": "kind == like"}
    assert edges_of(saved(lines), **options) == {("a", "b"): 1}
    lines = '{"u": "a", "v": "b"}\n' * 300 + '{"u": "a", "v": "c", "spam": true}\n'
    assert edges_of(saved(lines), where="spam != true") == {("a", "b"): 300}


def test_a_date_is_compared_with_unix_times_in_their_unit():
    source = saved(as_csv([("a", "b", 1893455999000), ("b", "c", 1893456000000)], "u,v,time_ms\n"))
    assert edges_of(source, where="time >= 2030-01-01") == {("b", "c"): 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "kind = like"}, "one condition at a time"),
        ({"where": "time > 1 and time < 4"}, "one condition at a time"),
        ({"where": "knd == like"}, "no column 'knd' .did you mean 'kind'"),
        ({"where": "kind == share"}, "none of its 4 rows passes"),
        ({"where": "kind > 1"}, "line 2: 'where' cannot compare 'reply' with '1'"),
        ({"where": "score > high"}, "is no number or date"),
        ({"where": "joined > 01/02/2030"}, "is ambiguous"),
        ({"weights": "kind:reply=3,like=1"}, "line 4: 'weights' has no weight for 'follow'"),
        ({"weights": "reply=3"}, "a column, a colon"),
        ({"weights": "kind:reply=-1"}, "zero or more"),
        ({"weights": "kind:a=1", "columns": "weight=score"}, "both set the weights"),
        ({"weights": "kind:a=1", "project": 5}, "both set the weights"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(se.StreamEvalError, match=message):
        edges_of(saved(LOG), fold_case=True, **options)


def test_folding_covers_unicode_forms_and_the_truth():
    source = saved("from,to\nZo\u00eb,STRASSE\nzoe\u0308,Stra\u00dfe\n")
    assert edges_of(source, fold_case=True) == {("strasse", "zo\u00eb"): 2}
    truth = saved("node,group\nZO\u00cb,a\nStrasse,a\n", "truth.csv")
    assert reports_of("run", source, "--fold-case", "--truth", truth)[0]["scored"] == 2


def test_folding_covers_what_python_gives_about_vertices():
    source, groups = saved("from,to\nAnn,BO\nbo,cy\ncy,ann\n"), {"ANN": 1, "Bo": 1, "Cy": 2}
    about = {
        "truth": groups,
        "partition": [{"ANN", "Bo"}, {"Cy"}],
        "attributes": {"aNN": {"age": 1}, "BO": {"age": 2}},
        "constraints": [Apart("Ann", "Bo"), Uniform("age")],
    }
    [report] = se.run(source, fold_case=True, **about)
    assert (report.agreement.scored, report.agreement.ari) == (3, 1)
    assert len(report.violations) == 2
    [report] = se.run(source, se.Monitor(truth=groups), fold_case=True)
    assert report.agreement.scored == 3
    with pytest.raises(se.SettingError, match="makes 'ann' of the monitor's 'Ann'"):
        se.run(source, se.Monitor(constraints=about["constraints"][:1]), fold_case=True)
    with pytest.raises(se.SettingError, match="'ann' in two spellings"):
        se.run(source, truth={"Ann": 1, "ann": 2}, fold_case=True)


def test_the_rows_left_out_are_counted_over_all_nights():
    run = ("run", "*.csv", "--where", "kind == like", "--out", "run", "--resume", "--every", 1)
    saved(LOG, "1.csv")
    assert "2 left out" in streameval_command(*run).stderr
    saved("time,from,to,kind\n5,a,b,like\n6,b,c,reply\n", "2.csv")
    assert "3 left out" in streameval_command(*run).stderr
    assert "3 left out" in streameval_command(*run).stderr


def test_several_kinds_are_left_out_at_once():
    source = saved("from,to,kind\na,b,reply\nb,c,like\nc,d,follow\n")
    assert edges_of(source, where="kind not in like,follow") == {("a", "b"): 1}


def test_true_is_no_length_of_time_to_project_over():
    with pytest.raises(se.SettingError, match="project must be a duration"):
        edges_of(saved("user,tag,time\na,x,1\nb,x,9\n"), project=True)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("kind != Follow", "'Follow', which no row has, but some have 'follow'"),
        ("kind in reply,LIKE", "'LIKE', which no row has, but some have 'like'"),
        ("kind != like,follow", "list several after `in` or `not in`"),
    ],
)
def test_a_value_that_nearly_matches_is_refused(condition, message):
    with pytest.raises(se.InputError, match=message):
        edges_of(saved("from,to,kind\na,b,reply\nb,c,like\nc,d,follow\n"), where=condition)


def test_a_value_may_be_in_no_row_or_in_two_spellings():
    source = saved("from,to,kind\na,b,Like\nb,c,like\n")
    assert len(edges_of(source, where="kind != follow")) == 2
    assert edges_of(source, where="kind != like") == {("a", "b"): 1}


@pytest.mark.parametrize(
    ("condition", "sources"),
    [
        ("<= 2030-01-31", "ab"),
        ("== 2030-01-31", "b"),
        ("> 2030-01-31", "c"),
        ("<= 2030-01-31 9:00", "a"),
    ],
)
def test_a_date_without_a_time_of_day_is_the_whole_day(condition, sources):
    rows = "2030-01-30 10:00,a,x\n2030-01-31 10:00,b,x\n2030-02-01 10:00,c,x\n"
    found = edges_of(saved(f"time,from,to\n{rows}"), where=f"time {condition}")
    assert list(found) == [(source, "x") for source in sources]


def test_an_edge_that_leaves_out_its_weight_is_compared_as_1():
    graph = nx.Graph([("a", "b", {"weight": 2}), ("b", "c", {"weight": -1}), ("c", "d")])
    assert edges_of(graph, where="weight > 0") == {("a", "b"): 2, ("c", "d"): 1}
