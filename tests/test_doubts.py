"""A reading that may be wrong stops before the first report, with a flag for either answer."""

import json
import shutil
import tarfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from commands import edges_of, lines_in, refusal, saved, streameval_command
from offers import offers_for

import streameval as se


def answers(content, **options):
    """Return the edges that each offer gives, as sorted text such as `a-b b-c`."""
    source = saved(content)
    found = (edges_of(source, **options | offer) for offer in offers_for(source, **options))
    return [" ".join(sorted(map("-".join, edges))) for edges in found]


@pytest.mark.parametrize(
    ("rows", "split", "whole"),
    [
        ("a,x;y\nb,y;z\n", "a-x a-y b-y b-z", "a-x;y b-y;z"),
        ("a,b;\nb,c;\n", "a-b b-c", "a-b; b-c;"),
        ("a,x|y\nb,x\n", "a-x a-y b-x", "a-x|y b-x"),
        ('a,"b, c"\nb,c\n', "a-b a-c b-c", "a-b, c b-c"),
        ("a,x@m y@m\n", "a-x@m a-y@m", "a-x@m y@m"),
        ("a,b c\nb,a c\nc,a\n", "a-b a-c b-c", "a c-b a-b c a-c"),
        ("a,['x']\n", "a-x", "['x']-a"),
        ("a,\"('x', 'y')\"\n", "a-x a-y", "('x', 'y')-a"),
        ("a,['x' 'y']\n", "a-x a-y", "['x' 'y']-a"),
        ('a,"c(""x"", ""y"")"\n', "a-x a-y", 'a-c("x", "y")'),
        ('a,"{1,2}"\n', "1-a 2-a", "a-{1,2}"),
    ],
)
def test_lists_in_a_cell(rows, split, whole):
    assert answers(f"from,to\n{rows}") == [split, whole]


def test_a_list_far_down_in_a_file_and_one_among_sources():
    rows = "from,to\n" + "a,b\nb,c\n" * 500
    assert answers(f"{rows}a,b;c\n") == ["a-b a-c b-c", "a-b a-b;c b-c"]
    assert answers(f"{rows}a;b,c\n") == ["a-b a;b-c b-c"]


@pytest.mark.parametrize(
    "rows", ['"Lee, Ann","Lee, Bo"\n"Bo, Li","Lee, Ann"\n', 'a,"http://x/p,1"\nb,"http://x/p,2"\n']
)
def test_names_and_links_with_commas_are_no_lists(rows):
    assert len(edges_of(saved(f"from,to\n{rows}"))) == 2


def test_users_and_items_that_share_numbers():
    content = "user_id,item_id\n1,2\n2,3\n"
    assert answers(content) == ["source:1-target:2 source:2-target:3", "1-2 2-3"]
    assert answers(content.replace("user_id,item_id", "reviewer,asin"), header=True) == answers(
        content
    )
    assert edges_of(saved(f"{content}3,3\n"), project="all") == {("2", "3"): 1}


def test_two_counts_under_unknown_names_may_be_two_kinds():
    apart = "source:1-target:1 source:1-target:3 source:2-target:2 source:2-target:3"
    assert answers("voter,motion\n1,1\n1,3\n2,2\n2,3\n") == [apart, "1-3 2-3"]


@pytest.mark.parametrize(
    "content",
    [
        "answerer,asker\n1,1\n1,7\n4,7\n",  # numbers with gaps
        "answerer,asker\n1,1\n1,3\n2,3\n3,2\n",  # one count for both
        "rater,ratee\n1,1\n1,3\n2,2\n2,3\n",  # names that belong together
    ],
)
def test_a_loop_alone_does_not_make_two_kinds(content):
    assert len(edges_of(saved(content))) == 2


@pytest.mark.parametrize(
    "rows", ["Mary,Ann\nAnn,Mary Ann\n", "Mary Ann,Ann Mary\nMary,Ann\nAnn,Mary Ann\n"]
)
def test_double_names_are_no_lists(rows):
    assert ("Ann", "Mary Ann") in edges_of(saved(f"from,to\n{rows}"))


def test_the_command_spells_a_hint_as_a_flag_and_python_as_a_keyword():
    source = saved("from,to,time\nAnn,bo,1\nann,cy,soon\n")
    assert "give --time-format. To skip such rows, use --bad-rows skip" in refusal("run", source)
    with pytest.raises(se.InputError, match=r"give 'time_format'\. .* use bad_rows='skip'"):
        edges_of(source)
    assert "give --fold-case" in streameval_command("run", source, "--bad-rows", "skip").stderr


def test_lists_and_marks_are_looked_for_among_items():
    assert answers('user,tags\na,"[x,y]"\nb,"[y,z]"\n', project="all") == ["a-b", ""]
    with pytest.warns(se.StreamEvalWarning, match="2 with a mark for nothing"):
        assert answers("user,tag\na,[]\nb,[]\nc,x\nd,x\n", project="all") == ["c-d", "a-b c-d"]


@pytest.mark.parametrize(
    "mark", ["NA", "N/A", "NULL", "NaN", "-", "[deleted]", "{}", "#N/A", "-1", "none", "['']"]
)
def test_a_mark_for_nothing_is_a_bad_row_unless_it_is_meant(mark):
    with pytest.warns(
        se.StreamEvalWarning, match=r"1 with a mark for nothing \(the first is line 3"
    ):
        skipped, kept = answers(f"from,to\n1,2\n{mark},2\n")
    assert skipped == "1-2"
    assert set(kept.split()) == {"1-2", "-".join(sorted([mark, "2"]))}


@pytest.mark.parametrize("last", ["1,-2", "-2,1", "1,x"])
def test_minus_one_is_an_id_among_negative_numbers_or_names(last):
    assert ("-1", "1") in edges_of(saved("from,to\n1,-1\n" + "1,2\n" * 300 + last))


def test_marks_of_ones_own_are_folded_like_the_ids():
    source = saved("from,to\nAnon,bo\nbo,cy\n")
    with pytest.warns(se.StreamEvalWarning, match="1 with a mark"):
        assert edges_of(source, missing="anon", fold_case=True, bad_rows="skip") == {
            ("bo", "cy"): 1
        }


def test_a_number_and_its_text_look_alike():
    with pytest.warns(se.StreamEvalWarning, match="'2' and 2 look alike"):
        list(se.run([(1, "2"), (2, "3")]))


def test_marks_of_ones_own_replace_the_usual_ones():
    source = saved("from,to\nNA,ZA\nZA,?\n0,ZA\n")
    with pytest.warns(se.StreamEvalWarning, match="2 with a mark"):
        assert edges_of(source, missing="?, 0", bad_rows="skip") == {("NA", "ZA"): 1}
    assert edges_of([("NA", "ZA")]) == {("NA", "ZA"): 1}  # Python has None for that
    with pytest.raises(se.InputError, match="row 0: the target '-1' is a mark"):
        edges_of([(1, -1)], missing=[-1])


@pytest.mark.parametrize(
    ("cell", "times"),
    [
        ("1700000000000", [1_700_000_000, 1_700_000_000_000]),
        ("1700000000000000", [1_700_000_000, 1_700_000_000_000_000]),
        ("20300131", [datetime(2030, 1, 31, tzinfo=UTC), 20_300_131]),
        (
            "20300131140500",
            [datetime(2030, 1, 31, 14, 5, tzinfo=UTC), 20_300_131_140.5, 20_300_131_140_500],
        ),
        ("45358.5", [45_358.5]),
        ("1.2.2030", [datetime(2030, 2, 1, tzinfo=UTC), datetime(2030, 1, 2, tzinfo=UTC)]),
        (
            "1/2/30 2:05 PM",
            [datetime(2030, 2, 1, 14, 5, tzinfo=UTC), datetime(2030, 1, 2, 14, 5, tzinfo=UTC)],
        ),
    ],
)
def test_times_that_can_be_read_in_several_ways(cell, times):
    source = saved(f"from,to,date\na,b,{cell}\n")
    assert [next(se.run(source, **offer)).time for offer in offers_for(source)] == times


def test_a_negative_weight_is_offered_a_condition():
    assert answers("from,to,w\na,b,2\nb,c,-1\n") == ["a-b"]
    assert answers("a,b,2\nb,c,-1\n", columns="source,target,weight") == ["a-b"]


def test_a_file_in_which_every_row_is_bad_is_refused_though_bad_rows_are_skipped():
    with pytest.warns(se.StreamEvalWarning), pytest.raises(se.InputError, match="every row"):
        se.run(saved("from,to,t\na,b,soon\n"), bad_rows="skip")


def test_a_live_source_is_judged_on_its_first_rows():
    early = streameval_command("run", "-", stdin="from,to\na,b\nb,NA\n", status=2)
    assert (early.stdout, "--missing ''" in early.stderr) == ("", True)
    assert "--time-format %d/%m/%Y" in refusal("run", "-", stdin="u,v,t\na,b,01/01/2030\n")
    assert "end=end" in refusal("run", "-", stdin="u,v,start,end\na,b,1,1\n")


def test_later_doubts_do_not_stop_a_live_source():
    rows = "from,to,w\n" + "a,b,1\n" * 300 + 'b,NA,1\nc,a;b,1\na,b,"1,234"\nb,c,1\n'
    done = streameval_command("run", "-", "--format", "jsonl", stdin=rows)
    last = json.loads(done.stdout.splitlines()[-1])
    assert (last["events"], last["edges"]) == (304, 3)
    assert "2 skipped (bad row: 2)" in done.stderr


OLDER_READINGS = Path(__file__).parent / "stored" / "format-2" / "readings.tar.xz"
OLDER_CASES = """
    marks-and-lists users-and-items unit-in-a-name year open-ends fractions rising-weights
    half-seconds no-header two-times exponents empty-rows pipe-rising-weights pipe-no-ends
""".split()  # noqa: SIM905
OLDER_FLAGS = ("--every-events", 20, "--out", "run", "--resume")


def unpack_older_run(case):
    """Each has a source, a run that 0.1 stopped half way, and the reports of its whole run."""
    with tarfile.open(OLDER_READINGS) as archive:
        archive.extractall("all", filter="data")
    shutil.copytree(f"all/{case}", ".", dirs_exist_ok=True)
    return next(Path().glob("rows.*"))


@pytest.mark.filterwarnings("ignore::streameval.StreamEvalWarning")
@pytest.mark.parametrize("case", OLDER_CASES)
def test_a_run_of_an_older_format_is_read_as_it_was(case):
    source = unpack_older_run(case)
    if case.startswith("pipe"):
        streameval_command("run", "-", *OLDER_FLAGS, stdin=source.read_text())
    else:
        options = {"every_events": 20, "out": "run", "resume": True, "checkpoint_every": 0}
        assert next(se.run(source, **options)).events > 60
        list(se.run(source, **options))  # now from a checkpoint of the current format
    expected = list(map(json.loads, lines_in("whole.jsonl")))
    found = list(map(json.loads, lines_in("run/reports.jsonl")))
    assert [{name: one[name] for name in expected[0]} for one in found] == expected


def test_an_older_run_takes_no_layout_that_its_graph_belies():
    source = unpack_older_run("year")
    source.write_text("from,to\nx,y\n")
    assert "give that file unchanged" in refusal("run", source, *OLDER_FLAGS)


def test_targets_on_the_lines_of_one_cell():
    source = saved('from,to\na,"b\nc"\nb,d\n')
    assert list(edges_of(source, **offers_for(source)[-1])) == [("a", "b"), ("a", "c"), ("b", "d")]


def test_an_empty_list_of_targets_can_only_be_skipped():
    source = saved('{"from": "a", "to": ["b"]}\n{"from": "b", "to": []}\n', "e.jsonl")
    assert offers_for(source) == [{"bad_rows": "skip"}]


@pytest.mark.parametrize("name", ["day", "time_min", "year"])
def test_a_duration_with_a_unit_is_refused_where_times_count_a_larger_one(name):
    source = saved(f"{name},source,target\n1,a,b\n2,b,c\n90,c,d\n")
    with pytest.raises(se.InputError, match="write 'window' as a plain number"):
        list(se.run(source, window="7d"))
    assert list(se.run(source, window=7))[-1].edges == 1
    assert list(se.run(source, window="7d", time_unit="s"))[-1].edges == 3


@pytest.mark.parametrize(
    ("groups", "options", "noise"),
    [
        ("1 1 NA 2 2 NA", {}, 2),
        ("0 0 NA 2 2 NA", {"missing": "0"}, 2),
        ("EU EU NA AS AS NA", {"missing": "NA"}, 2),
        ("EU EU NA AS AS NA", {"missing": ""}, 0),
    ],
)
def test_a_mark_for_nothing_as_a_group(groups, options, noise):
    source = saved("a,b\nb,c\nc,d\nd,e\ne,f\n")
    rows = "".join(map("{},{}\n".format, "abcdef", groups.split()))
    given = {"rule": "given", "partition": saved(f"node,group\n{rows}", "groups.csv")}
    [report] = se.run(source, **given, **options)
    assert report.noise_ratio == noise / 6
    if "EU" in groups:
        with pytest.raises(se.InputError, match=r"missing='NA' if .* missing='' if"):
            list(se.run(source, **given))
