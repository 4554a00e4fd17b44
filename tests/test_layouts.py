"""A guess is borne out by the cells and has no rival, or else the table is refused."""

import csv
import io
import random
import warnings
from collections import Counter

import pytest
from commands import edges_of, saved
from hypothesis import given
from hypothesis import strategies as st
from offers import offers_for

import streameval as se
from streameval.inputs.labels import read_labels
from streameval.inputs.reading import Reading

NAMES = ["ann", "bo", "cy", "di", "ed", "fay"]
PAIRS = [tuple(random.Random(seed).sample(NAMES, 2)) for seed in range(12)]
EDGES = {tuple(sorted(pair)) for pair in PAIRS}


def table(header, row):
    """`row` is a pattern in which u and v are the ends and n counts from 1."""
    rows = (row.format(u=u, v=v, n=n) for n, (u, v) in enumerate(PAIRS, 1))
    return saved("".join(f"{line}\n" for line in filter(None, [header, *rows])))


def outcome(source, **options):
    """Return the final report, the edges and the warnings."""
    monitor = se.Monitor()
    with warnings.catch_warnings(record=True, action="always") as caught:
        *_, last = se.run(source, monitor, **options)
    edges = {tuple(sorted(pair)) for pair in monitor.to_networkx().edges}
    return last, edges, " ".join(str(one.message) for one in caught)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (":START_ID,:END_ID", "{u},{v}"),
        (":START_ID,:END_ID,:TYPE", "{u},{v},KNOWS"),
        ('"V1","V2"', '"{u}","{v}"'),
        ('"","V1","V2"', '"{n}","{u}","{v}"'),
        ('"from" "to"', '"{n}" "{u}" "{v}"'),
        ("v,w,t", "{u},{v},{n}"),
        (",source,target", "{n},{u},{v}"),
        ("0,1", "{u},{v}"),
        ("X,V1,V2", "{n},{u},{v}"),
        ("...1,V1,V2", "{n},{u},{v}"),
        ("Quelle;Ziel", "{u};{v}"),
        ("src_bytes,dst_bytes,sender,to_user", "{n},7,{u},{v}"),
        ("id.orig_h,id.orig_p,id.resp_h,id.resp_p,local_orig,local_resp", "{u},{n},{v},80,T,F"),
        ("from,to,note", "{u},{v},-"),
        ("from,to,duration", "{u},{v},0:{n:02}"),
    ],
)
def test_standard_headers_are_read_without_a_word(header, row):
    assert outcome(table(header, row))[1:] == (EDGES, "")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("node1,node2,from,to", "{u},{v},19{n:02},"),
        ("node1,node2,from,to", "{u},{v},2030-01-{n:02},"),
    ],
)
def test_usual_names_do_not_make_vertices_of_times(header, row):
    edges = outcome(table(header, row), every_events=12)[1]
    assert edges
    assert edges <= EDGES


def test_years_beside_unknown_names_are_not_taken_for_vertices():
    edges = outcome(table("director,firm,from,to", "{u},{v},19{n:02},"))[1]
    assert edges == EDGES


def test_classes_are_not_offered_as_vertices():
    rng = random.Random(0)
    pairs = [rng.sample(range(1400, 1460), 2) for _ in range(200)]
    rows = (
        f"{31220 + at // 9 * 20} {u} {v} {u % 7}A {v % 7}A\n" for at, (u, v) in enumerate(pairs)
    )
    offers = [offer["columns"] for offer in offers_for(saved("".join(rows)))]
    assert offers[0] == "time,source,target"
    assert all(offer.split(",")[1:] == ["source", "target"] for offer in offers)


def test_lists_as_pandas_prints_them():
    source = saved(
        """author,cc,date\nann,"['bo', 'cy']",2030-01-01 09:00\nbo,['cy'],2030-01-02 09:00\n"""
    )
    assert set(edges_of(source, split_targets=",")) == {("ann", "bo"), ("ann", "cy"), ("bo", "cy")}


@pytest.mark.parametrize(
    ("header", "row", "time"),
    [
        ("user_created_at,from,to,created_at", "2001-01-01,{u},{v},2030-01-{n:02}", "2030-01-12"),
        ("from,to,time_spent,date", "{u},{v},5,2030-01-{n:02}", "2030-01-12"),
        ("from,to,date,time", "{u},{v},2030-01-{n:02},0930", "2030-01-12 09:30"),
        ("from,to,date,time", "{u},{v},203001{n:02},0930", "2030-01-12 09:30"),
        ("from,to,date,hour", "{u},{v},2030-01-{n:02},09:30", "2030-01-12 09:30"),
        ("Datum;Uhrzeit;Von;An", "13.{n:02}.2030;09:30;{u};{v}", "2030-12-13 09:30"),
        ("", "{u} {v} 2030-01-{n:02} 09:30:00", "2030-01-12 09:30"),
        ("_c0,_c1,_c2", "{u},{v},16000000{n:02}", "1600000012"),
        ("ego,alter,wave", "{u},{v},{n}", "12"),
        (
            "from,to,UnixTimestamp,DateTime (UTC)",
            "{u},{v},15999984{n:02},2020-09-13 12:00:{n:02}",
            "1599998412",
        ),
    ],
)
def test_the_time_is_that_of_the_row(header, row, time):
    assert str(outcome(table(header, row))[0].time).startswith(time)


@pytest.mark.parametrize(
    ("header", "row", "offer"),
    [
        ("", "{u} {v} 19{n:02}", "source,target,time"),
        ("", "{u} {v} {n}", "source,target,time"),
        ("", "{u} {v} -{n} x 16000000{n:02}", "source,target,_,_,time"),
        ("", "+ {u} {v}", "op,source,target"),
        ("from,to,value", "{u},{v},0", "source=from,target=to"),
        ("from,to,action", "{u},{v},like", "source=from,target=to"),
        ("from,to,type", "{u},{v},add", "source=from,target=to,op=type"),
        ("from,to,sent_at,read_at", "{u},{v},{n},2{n}", "source=from,target=to,time=sent_at"),
        ("from,to,amount", "{u},{v},16000000{n:02}", "source=from,target=to"),
        ("source,user,target", "Twitter for iPhone,{u},{v}", "source=user,target=target"),
        ("user,source,target", "{u},web{n},{v}", "source=user,target=target"),
        ("From Bank,Account,To Bank,Account", "b{n},{u},c1,{v}", "_,source,_,target"),
        ("src_load,dst_load,sender,to_user", "{n},7,{u},{v}", "source=sender,target=to_user"),
        ("from,to,travel_time", "{u},{v},{n:9<2}", "source=from,target=to"),
        ("from,to,pub_year", "{u},{v},19{n:02}", "source=from,target=to,time=pub_year"),
        ("from,to,action", "{u},{v},down", "source=from,target=to"),
        ("who,whom,room", "{u},{v},7", "source=who,target=whom"),
        ("who,whom,status", "{u},{v},200", "source=who,target=whom"),
        ("author,parent_author,score", "{u},{v},0", "source=author,target=parent_author"),
    ],
)
def test_rival_layouts_are_refused_and_every_offer_passes(header, row, offer):
    source = table(header, row)
    offers = offers_for(source)
    assert {"columns": offer} in offers
    assert outcome(source, columns=offer)[1:] == (EDGES, "")
    for options in offers:
        assert outcome(source, **options)[0].events == len(PAIRS)


def test_an_offer_brings_the_other_options_that_it_needs():
    source = table("user_id,item_id,rating,note", "{n},1,{n},x")
    columns = "source=user_id,target=item_id"
    assert offers_for(source)[:2] == [
        {"columns": columns, "bipartite": True},
        {"columns": columns, "bipartite": False},
    ]


def test_fractions_are_never_vertices():
    source = table("caller_id,recipient_id,sender_cash,recipient_cash", "{u},{v},{n}.5,{n}.25")
    assert outcome(source)[1:] == (EDGES, "")
    assert offers_for(table("source,target", "{n}.5,{n}.25")) == []


@pytest.mark.parametrize(
    ("header", "row", "time", "edges"),
    [
        ("from,to,sent", "{u},{v},2030-01-{n:02}", "2030-01-12", len(EDGES)),
        ("from,to,year", "{u},{v},20{n:02}", "2012", len(EDGES)),
        ("from,to,created_utc", "{u},{v},16000000{n:02}", "1600000012", len(EDGES)),
        ("from,to,date,ts", "{u},{v},2020-09-13,16000000{n:02}", "1600000012", len(EDGES)),
        ("from,to,time_us", "{u},{v},{n}000000", "12", len(EDGES)),
        ("from,to,timestampMs", "{u},{v},16000000{n:02}000", "1600000012", len(EDGES)),
        ("from,to,start,stop", "{u},{v},{n},NA", "12", len(EDGES)),
        ("from,to,start,end", "{u},{v},{n},present", "12", len(EDGES)),
        ("from,to,onset,terminus", "{u},{v},{n},Inf", "12", len(EDGES)),
        ("from,to,start_sec,end_sec", "{u},{v},{n},{n}", "12", len(EDGES)),
        ("from,to,start,end", "{u},{v},{n},{n}.0", "12", len(EDGES)),
        ("from,to,start_time,end_time", "{u},{v},{n},20", "20", 0),
        ("from,to,created,deleted", "{u},{v},2030-01-{n:02},2030-02-01", "2030-02-01", 0),
    ],
)
def test_no_time_is_lost(header, row, time, edges):
    last, _, said = outcome(table(header, row))
    assert (str(last.time).split()[0], last.edges, said) == (time, edges, "")


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("from,to,date,time", "{u},{v},2030-01-01,09:30.5", "09:30.5' is not"),
        ("from,to,start,end", "{u},{v},{n},0", "the end is before the start"),
        ("from,to,created_at", "{u},{v},2030-01-01 09:{n:02} CET", "give 'time_format'. If a col"),
        ("from,to,sent", "{u},{v},{n}. März 2030", "'1. März 2030' is not"),
        ("from,to,month", "{u},{v},2030-{n:02}", "'2030-01' is not"),
        ("from,to,dt", "{u},{v},203001{n:02}", "may be dates"),
        ("from,to,date", "{u},{v},2030{n:02}", "time_format='%Y%m'"),
    ],
)
def test_a_named_time_that_cannot_be_read_is_not_dropped(header, row, message):
    with pytest.raises(se.InputError, match=message):
        edges_of(table(header, row))


@pytest.mark.parametrize("times", ["<[2010.0, 2012.0]>", "[2010.0, 2012.0]"])
def test_gephis_timeset_is_refused_by_name_unless_it_is_left_out(times):
    source = table("Source,Target,timeset", f'{{u}},{{v}},"{times}"')
    with pytest.raises(se.InputError, match=r"timeset.*'columns'"):
        edges_of(source)
    assert outcome(source, columns="source,target")[1] == EDGES


@pytest.mark.parametrize(
    ("header", "row"),
    [("", "{u}\tpp\t{v}"), ("", "{n},{u},{v},x"), ("who,how,whom,why", "{u},mail,{v},work")],
)
def test_every_offer_of_a_refusal_gives_the_right_graph(header, row):
    offers = offers_for(table(header, row), header=bool(header))
    assert offers
    for offer in offers:
        assert outcome(table(header, row), header=bool(header), **offer)[1] == EDGES


@pytest.mark.parametrize(
    ("content", "form"),
    [
        (",a,b,c,d\na,0,1,1,0\nb,1,0,1,0\nc,1,1,0,1\nd,0,0,1,0\n", "adjacency matrix"),
        ("0 1 1 0\n1 0 1 0\n1 1 0 1\n0 0 1 0\n", "adjacency matrix"),
        ("a b c d\nb c\nc d e\n", "adjacency list"),
    ],
)
def test_another_shape_of_graph_is_named_and_gets_no_offer(content, form):
    with pytest.raises(se.InputError, match=form) as refused:
        edges_of(saved(content))
    assert "columns" not in str(refused.value)


def test_a_name_with_a_comma_is_one_name():
    assert edges_of(saved('from,to\n"Lee, Ann","Li, Bo"\n')) == {("Lee, Ann", "Li, Bo"): 1}


def test_the_header_of_a_truth_says_where_the_groups_are():
    truth = saved("id,name,group\n1,Ann,a\n2,Bo,a\n3,Cy,b\n")
    assert read_labels(truth, Reading()) == {"1": "a", "2": "a", "3": "b"}
    with pytest.warns(se.StreamEvalWarning, match="'Sales' and 'sales' look alike"):
        read_labels(saved("1,Sales\n2,sales\n"), Reading())


def test_a_row_that_is_not_text_can_be_skipped():
    source = saved(b"from,to\na,b\nZo\xeb,b\nc,\0\nb,c\n")
    with pytest.warns(se.StreamEvalWarning, match="2 with bytes that are not text"):
        assert edges_of(source, bad_rows="skip") == {("a", "b"): 1, ("b", "c"): 1}


@pytest.mark.parametrize(
    "content",
    ["1 2 3\n4 5 6\n", "ann bo\ncy di ed\n", "A\t1,2,3\nB\t4,5\n", "group,members\nA,1 2\nB,3 4\n"],
)
def test_one_group_to_a_line_is_refused(content):
    with pytest.raises(se.InputError, match="one group to a line"):
        read_labels(saved(content), Reading())


def test_two_columns_that_could_hold_the_groups_are_refused():
    with pytest.raises(se.InputError, match=r"could be in \['sex', 'class'\]"):
        read_labels(saved("id,sex,class\n1,F,a\n2,F,a\n3,F,b\n"), Reading())


CELLS = st.text('ab ,;"\né', max_size=5).map(lambda text: f"x{text}x")


@given(
    st.lists(st.lists(CELLS, min_size=2, max_size=4), min_size=1, max_size=8),
    st.sampled_from(",;é"),
)
def test_rows_come_back_as_the_csv_module_wrote_them(rows, delimiter):
    rows = [[f"from {row[0]}", f"to {row[1]}", *row[2:]] for row in rows]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, lineterminator="\n").writerows(rows)
    as_typed = {"delimiter": delimiter, "header": False, "missing": "", "split_targets": ""}
    found = edges_of(saved(written.getvalue()), columns="source,target", **as_typed)
    assert found == Counter(tuple(row[:2]) for row in rows)
    last_line = written.getvalue().count("\n") + 1
    with pytest.raises(se.InputError, match=f"line {last_line}: the target is missing"):
        edges_of(saved(f"{written.getvalue()}lone\n"), columns="source,target", **as_typed)


@pytest.mark.parametrize(
    ("row", "first"),
    [("{t} {u} {v}", "time,source,target"), ("{t}\tCONN\t{u}\t{v}\tup", "time,_,source,target,op")],
)
def test_offers_are_few_and_the_likeliest_comes_first(row, first):
    pairs = (random.Random(seed).sample(range(40), 2) for seed in range(200))
    rows = (row.format(t=at // 9 * 20, u=u, v=v) for at, (u, v) in enumerate(pairs))
    offers = offers_for(saved("\n".join(rows)))
    assert (offers[0], len(offers) <= 4) == ({"columns": first}, True)


def test_signed_ratings_are_offered_as_weights_with_a_condition():
    source = saved("1,2,4,1300000000\n2,3,-10,1300000100\n3,1,2,1300000200\n")
    offer = {"columns": "source,target,weight,time", "where": "weight > 0"}
    assert offer in offers_for(source)
    assert edges_of(source, **offer) == {("1", "2"): 4, ("1", "3"): 2}


def test_a_doubled_delimiter_has_a_way_out():
    source = saved("1::2::1300000000\n2::3::1300000100\n")
    with pytest.raises(se.SettingError, match="give ':', since the empty cells"):
        edges_of(source, delimiter="::")
    assert edges_of(source, delimiter=":") == {("1", "2"): 1, ("2", "3"): 1}


def test_a_length_of_time_is_not_joined_to_the_day_unasked():
    offers = offers_for(table("from,to,date,talk_time", "{u},{v},2030-01-01,00:{n:02}:10"))
    assert [offer["columns"].partition("time=")[2] for offer in offers] == [
        "date+talk_time",
        "date",
    ]


def test_a_day_and_a_time_of_day_can_be_given_by_position():
    source = table("", "x 2030-01-{n:02} 09:30 {u} {v}")
    last, edges, _ = outcome(source, columns="_,day,time,source,target")
    assert (str(last.time), edges) == ("2030-01-12 09:30:00+00:00", EDGES)


@pytest.mark.parametrize(
    "content", ["from,to,n\n1,2,5\n", "Quelle;Ziel;Gewicht\n1;2;5\n", "1 2 5.0\n"]
)
def test_weights_as_other_programs_write_them(content):
    assert edges_of(saved(content)) == {("1", "2"): 5}


@pytest.mark.parametrize(
    "content",
    [
        "mentor,mentee\nAnn,Bo\nBo,Cy\n",  # in another case
        "user,mentions\nann,bo\nbo,cy\n",  # with a usual word
        "winner,loser\n" + "ann,bo\nbo,cy\n" * 10,  # the only pair that meets nobody else
    ],
)
def test_a_first_row_that_may_be_a_header_is_not_taken_for_an_edge(content):
    source = saved(content)
    assert offers_for(source) == [{"header": True}, {"header": False}]
    assert [len(edges_of(source, header=header)) for header in (True, False)] == [2, 3]


def test_a_table_as_pandas_prints_it():
    printed = "  source target  weight\n0    ann     bo       5\n1     bo     cy       2\n"
    assert edges_of(saved(printed)) == {("ann", "bo"): 5, ("bo", "cy"): 2}


def test_a_first_row_like_the_others_is_an_edge():
    assert len(edges_of(saved("ed,fay\nann,bo\nbo,cy\n"))) == 3


def test_ups_and_downs_of_the_same_pairs_are_ops():
    assert edges_of(saved("from,to,action\na,b,up\nb,c,up\nb,a,down\n")) == {("b", "c"): 1}


def test_a_file_of_which_no_row_is_text_is_not_called_empty():
    with pytest.raises(se.InputError, match=r"line 2: this is not UTF-8 text.*cp1252"):
        edges_of(saved("from,to\nJosé,Ann\n".encode("cp1252")))


def test_a_second_day_and_clock_are_not_dropped_in_silence():
    header = "from,to,start_date,start_time,end_date,end_time"
    offers = offers_for(table(header, "{u},{v},2030-01-01,09:{n:02},2030-01-02,10:00"))
    times = [offer["columns"].partition("time=")[2] for offer in offers]
    assert times == ["start_date+start_time", "end_date+end_time"]


def test_an_hour_is_joined_to_its_date():
    source = saved("date,hour,from,to\n2030-01-01,9,a,b\n2030-01-01,15,b,c\n")
    reports = list(se.run(source, every="1h"))
    assert [report.time.hour for report in reports] == list(range(9, 16))


def test_a_time_in_parts_is_not_cut_to_one_of_them():
    source = saved("from,to,Year,Month\na,b,2029,Dec\nb,c,2030,Jan\n")
    [offer] = offers_for(source)
    assert [report.time for report in se.run(source, every=1, **offer)] == [2029, 2030]


def test_quarters_are_not_ignored():
    with pytest.raises(se.InputError, match="the time '2029-Q4' is not"):
        edges_of(saved("from,to,quarter\na,b,2029-Q4\nb,c,2030-Q1\n"))


def test_following_ends_with_unfollowing():
    rows = "a,b,2030-01-01,2030-01-03\nb,c,2030-01-04,\n"
    assert edges_of(saved(f"from,to,followed_at,unfollowed_at\n{rows}")) == {("b", "c"): 1}


def test_named_decimals_are_the_weight_only_if_they_are_an_amount():
    rows = "ann,bo,0.5\nbo,cy,0.25\n"
    weighted = {("ann", "bo"): 0.5, ("bo", "cy"): 0.25}
    assert edges_of(saved(f"person,contact,similarity\n{rows}")) == weighted
    source = saved(f"person,contact,distance\n{rows}")
    found = [edges_of(source, **offer) for offer in offers_for(source)[:2]]
    assert found == [weighted, dict.fromkeys(weighted, 1)]
