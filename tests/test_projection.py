"""Sources that act on items, against a join written out by hand."""

import random
import tracemalloc
from collections import Counter

import pytest
from commands import as_csv, edges_of, refusal, reports_of, saved, streameval_command

import streameval as se

pytestmark = [pytest.mark.engine, pytest.mark.filterwarnings("ignore:a row has more than")]

HEADER = "source,target,time\n"


def shares(count, seed=0):
    rng = random.Random(seed)
    return [(rng.randrange(12), rng.randrange(6), index // 3) for index in range(count)]


def joined(rows, within, most):
    pairs, cut_short = Counter(), 0
    for index, (source, item, time) in enumerate(rows):
        earlier = [row for row in reversed(rows[:index]) if row[1] == item and row[0] != source]
        partners = list(dict.fromkeys(other for other, _, when in earlier if time - when <= within))
        pairs.update(tuple(sorted([source, other])) for other in partners[:most])
        cut_short += len(partners) > most
    return pairs, cut_short


@pytest.mark.parametrize(("within", "most"), [(0, 200), (4, 200), (9, 3), (5, 1), ("all", 5)])
def test_the_graph_is_that_of_the_join(within, most):
    rows, options = shares(400), {"project": within, "max_partners": most}
    pairs, _ = joined(rows, 999 if within == "all" else within, most)
    assert edges_of(rows, columns="source,target,time", **options) == pairs
    assert edges_of(iter([se.Event("add", u, v, time=t) for u, v, t in rows]), **options) == pairs


def test_rows_are_counted_and_so_are_those_cut_short():
    rows = shares(300)
    run = ("run", saved(as_csv(rows, HEADER)), "--project", 9, "--max-partners", 2, "--every", 10)
    errors = streameval_command(*run).stderr
    assert f"{joined(rows, 9, 2)[1]} cut short" in errors
    assert errors.count("raise --max-partners") == 1
    reports = reports_of(*run)
    assert reports[-1]["events"] == 300
    assert reports_of("run", "-", *run[2:], "--lateness", 3, stdin=as_csv(rows, HEADER)) == reports


def test_a_snapshot_and_other_keys_change_nothing():
    rows, options = shares(300), {"every": 7, "project": 5, "max_partners": 3}
    whole, parts = (se.KeyedOperator(se.Monitor(window=20), **options) for _ in range(2))
    sources, items, times = zip(*rows, strict=True)
    reports = []
    for source, item, time in rows:
        reports += parts.process("a", se.Event("add", source, item, time=time))
        parts.process("b", se.Event("add", "other", item, time=time))
        parts = se.KeyedOperator.from_bytes(parts.to_bytes()) if time % 9 == 0 else parts
    assert reports == whole.process_batch("a", sources, items, time=times)


def test_the_limit_is_the_decimal_that_was_typed_and_weights_are_not_used():
    source = saved("source,target,time,weight\na,x,0.1,-5\nb,x,0.4,\nc,x,0.7001,9\n")
    assert edges_of(source, project=0.3) == {("a", "b"): 1}


def test_what_cannot_be_projected_is_refused():
    source = saved("source,target,op\na,x,add\na,x,remove\nb,x,add\n")
    assert "line 3: only an add" in refusal("run", source, "--project", "all")
    assert "no times for --project" in refusal("run", source, "--project", 5)
    assert "only with --project" in refusal("run", source, "--max-partners", 5)
    assert reports_of("run", source, "--project", "all", "--bad-rows", "skip")[0]["edges"] == 1
    operator = se.KeyedOperator(project="all")
    with pytest.raises(se.EventError, match=r"row 1 .*only an add"):
        operator.process_batch("k", ["a", "b"], ["x", "x"], op=["add", "remove"])
    assert operator.keys() == []


def test_memory_follows_the_rows_within_the_limit():
    operator, sizes = se.KeyedOperator(project=50), []
    tracemalloc.start()
    for first in range(0, 20_000, 2000):
        times = range(first, first + 2000)
        operator.process_batch("k", [0] * 2000, [f"item {time}" for time in times], time=times)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < 1.2 * sizes[1]


def test_a_keyed_run_shows_each_monitor_at_its_report():
    rows = [{"u": 1, "v": time, "t": time, "school": "ab"[time % 2]} for time in range(2, 8)]
    seen = []

    def look(report, monitor):
        seen.append((report.key, monitor.neighbors(1)))

    list(se.run(rows, key="school", every_events=2, on_report=look))
    assert seen == [("a", [2, 4]), ("b", [3, 5]), ("a", [2, 4, 6]), ("b", [3, 5, 7])]
