"""When reports come, from one graph and from many."""

import pickle
import random
import tracemalloc
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from commands import as_csv, contacts
from harness import RULES, WATCHED, random_events

import streameval as se
from streameval.inputs.formats import files
from streameval.inputs.sources import source

pytestmark = pytest.mark.engine


def events_at(*times):
    return [se.Event("add", index, index + 1, time=time) for index, time in enumerate(times)]


def moments(reports):
    return [(report.time, report.events) for report in reports]


@pytest.mark.parametrize("kind", [list, iter])
@pytest.mark.parametrize(
    ("times", "options", "expected"),
    [
        ([10, 10, 11, 30], {"every": 10}, [(10, 2), (20, 3), (30, 4)]),
        ([-15, 1], {"every": 10}, [(-10, 1), (0, 1), (1, 2)]),
        ([0.25, 0.3, 0.31], {"every": 0.1}, [(0.3, 2), (0.31, 3)]),
        ([5, None, 12], {"every": 10}, [(10, 2), (12, 3)]),
        ([1, 2, 3, 4], {"every_events": 2}, [(2, 2), (4, 4)]),
        ([None] * 3, {"every_events": 2}, [(None, 2), (None, 3)]),
        ([12, 9, 14, 16, 31], {"every": 10, "lateness": 5}, [(10, 1), (20, 4), (30, 4), (31, 5)]),
        ([], {}, []),
    ],
)
def test_when_reports_come(times, options, expected, kind):
    assert moments(se.run(kind(events_at(*times)), **options)) == expected


def test_a_tick_waits_for_the_lateness_and_no_longer():
    operator = se.KeyedOperator(every=10, lateness=5)
    answers = [moments(operator.process("k", event)) for event in events_at(1, 15, 10, 16)]
    assert answers == [[], [], [], [(10, 2)]]


def test_the_first_late_event_warns_and_all_apply():
    monitor = se.Monitor()
    with pytest.warns(se.StreamEvalWarning, match="event 2 .* 8 older .*'lateness'") as caught:
        assert moments(se.run(events_at(1, 12, 4, 3), monitor, every=10)) == [(10, 1), (12, 4)]
    assert (len(caught), monitor.late) == (1, 2)


@pytest.mark.parametrize(
    ("last", "interval"), [(1000, 10), (47_000, 500), (20, 1), (0.5, 0.005), ("1970-01-05", 3600)]
)
def test_a_file_gets_about_a_hundred_reports_at_a_round_interval(last, interval):
    dated = isinstance(last, str)
    second = list(se.run(events_at("1970-01-01" if dated else 0, last)))[1].time
    assert (second.timestamp() if dated else second) == interval


def test_a_gap_of_too_many_reports_names_both_rows():
    Path("e.csv").write_text("t,u,v\n1700000000,a,b\n0,b,c\n")
    with pytest.raises(se.InputError, match=r"line 2: the gap from the time 0 \(e.csv, line 3\)"):
        list(se.run("e.csv", every="1h"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": 1, "every_events": 1}, "choose one"),
        ({"every": 1}, "no times for 'every'"),
        ({"monitor": se.Monitor(window=1)}, "no times for a window"),
        ({"monitor": se.Monitor(alerts=["born for 1m"])}, "no times for an alert"),
        ({"colums": "source,target"}, "did you mean 'columns'"),
    ],
)
def test_runs_that_cannot_work_are_refused_at_the_call(options, message):
    Path("e.csv").write_text("a,b\n")
    with pytest.raises(se.StreamEvalError, match=message):
        se.run("e.csv", **options)


def test_an_unsorted_file_is_replayed_by_time_and_then_by_line(monkeypatch):
    monkeypatch.setattr(source, "BYTES_IN_MEMORY", 1)
    Path("e.csv").write_text("t,op,u,v\n2,-,a,b\n2,+,a,b\n1,+,a,b\n")
    assert [report.edges for report in se.run("e.csv", every_events=1)] == [1, 0, 1]


def test_a_row_with_several_targets_is_one_row():
    Path("e.csv").write_text("from,to\na,b;c;d\nb,c\nc,d;e\n")
    reports = se.run("e.csv", split_targets=";", every_events=2)
    assert [(report.events, report.edges) for report in reports] == [(2, 4), (3, 6)]


def test_a_file_in_time_order_is_streamed_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(source, "BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(files, "PIECE_BYTES", 2**12)
    monkeypatch.setattr("streameval.inputs.decoder.EARLY_ROWS", 100)

    def peak(rows):
        Path("e.csv").write_text("t,u,v\n" + "".join(f"{t},u{t},v{t}\n" for t in range(rows)))
        tracemalloc.start()
        assert list(se.run("e.csv", se.Monitor(window=10), every=10**9))[-1].events == rows
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(1000) * 1.5 > peak(12_000)


def test_each_key_gets_the_reports_that_it_would_get_alone():
    rows = contacts(3000, keys="abc")
    Path("all.csv").write_text(as_csv(rows))
    together = [r.to_dict() for r in se.run("all.csv", se.Monitor(window=50), every=40, key="key")]
    for key in "abc":
        Path("one.csv").write_text(as_csv(row for row in rows if row[-1] == key))
        alone = [
            {"key": key, **r.to_dict()} for r in se.run("one.csv", se.Monitor(window=50), every=40)
        ]
        assert [report for report in together if report["key"] == key] == alone


@pytest.mark.filterwarnings("ignore:.*older than the clock")
@pytest.mark.parametrize(
    "schedule", [{"every": 7}, {"every": 7, "lateness": 4}, {"every_events": 9, "lateness": 4}]
)
@pytest.mark.parametrize("rule", [se.Nearest(), se.Leiden()], ids=str)
def test_batches_and_snapshots_change_no_report(schedule, rule):
    rng = random.Random(1)
    steady, restarted = (
        se.KeyedOperator(se.Monitor(rule, window=30, confirm=2), **schedule) for _ in "ab"
    )
    rows = [(time + rng.randrange(7), *rest) for time, *rest in contacts(900)]
    for start in range(0, len(rows), 30):
        key, stretch = rng.choice(["x", ("y", 1)]), rows[start : start + 30]
        singly = [
            r for t, u, v, w, _ in stretch for r in steady.process(key, se.Event("add", u, v, w, t))
        ]
        times, sources, targets, weights, _ = zip(*stretch, strict=True)
        assert restarted.process_batch(key, sources, targets, weights, times) == singly
        restarted = pickle.loads(pickle.dumps(se.KeyedOperator.from_bytes(restarted.to_bytes())))
    assert restarted.finish() == steady.finish()


def test_a_watermark_releases_held_events_and_expires_silent_keys():
    operator = se.KeyedOperator(se.Monitor(window=10), every=10, lateness=100)
    operator.process("k", se.Event("add", "a", "b", time=5))
    assert [(report.time, report.edges) for report in operator.advance(25)] == [(10, 1), (20, 0)]
    assert operator.finish() == []


def test_a_batch_with_a_gap_is_refused_whole():
    operator = se.KeyedOperator(every=10)
    with pytest.raises(se.EventError, match=r"row 2 .* gap"):
        operator.process_batch("k", [1, 2, 3], [4, 5, 6], time=[15, 25, 1e9])
    assert operator.keys() == []


def test_a_refused_event_leaves_no_key_behind():
    operator = se.KeyedOperator(se.Monitor(window=10))
    with pytest.raises(se.EventError, match="negative"):
        operator.process("k", se.Event("add", "a", "b", -1, 0))
    assert operator.keys() == []


@pytest.mark.parametrize("lateness", [0, 5])
def test_an_event_after_a_gap_is_refused_without_a_trace(lateness):
    operator = se.KeyedOperator(every=10, lateness=lateness)
    operator.process_batch("k", [1, 1], [2, 2], time=[1, 20])
    before = operator.to_bytes()
    with pytest.raises(se.EventError, match="gap from the time 20"):
        operator.process("k", se.Event("add", 2, 3, time=1e12))
    with pytest.raises(se.EventError, match="the watermark: the gap"):
        operator.advance(1e12)
    assert operator.to_bytes() == before


def test_late_events_in_a_batch_do_not_make_a_key_as_recent_as_the_watermark():
    operator = se.KeyedOperator(every=10)
    operator.process("k", se.Event("add", 1, 2, time=1))
    operator.advance(100)
    with pytest.warns(se.StreamEvalWarning, match="late"):
        operator.process_batch("k", [1, 1, 1], [2, 2, 2], time=[2, 4, 3])
    operator.drop_idle(4)
    assert operator.keys() == ["k"]
    operator.drop_idle(5)
    assert operator.keys() == []


@pytest.mark.filterwarnings("ignore:the truth matches no vertex", "ignore:.*as a late one")
@pytest.mark.parametrize(
    "prepare",
    [
        lambda _: None,
        lambda template: (template.assign(5, "new"), template.set_truth(4, "new")),
        lambda template: template.report(),
        lambda template: template.advance(30),
        lambda template: template.remove_edge(1, 2, time=0),
        lambda template: template.add_edge(1, 2, time=0),
    ],
    ids=["unused", "relabelled", "reported", "advanced", "skipped", "fed"],
)
def test_each_key_starts_as_the_template_and_shares_nothing_with_others(prepare):
    template = se.Monitor(RULES["given"], window=12, **WATCHED | {"alerts": ["edges < 99 for 3"]})
    prepare(template)
    saved = template.to_bytes()
    operator = se.KeyedOperator(template, every_events=1)
    for key in range(3):
        alone = se.Monitor.from_bytes(saved)
        for event in islice(random_events(random.Random(key), vertices=12), 40):
            alone.apply(event)
            assert operator.process(key, event) == [replace(alone.report(), key=key)]
    assert template.to_bytes() == saved


@pytest.mark.parametrize("memory", ["window", "half_life"])
def test_the_default_interval_is_never_longer_than_the_window_or_the_half_life(memory):
    events = [se.Event("add", 1, 2, time=time) for time in (0, 10_000)]
    assert [report.time for report in se.run(events, **{memory: 70})][:3] == [0, 70, 140]
    assert [report.time for report in se.run(events, **{memory: 700})][:3] == [0, 100, 200]
    with pytest.raises(se.SettingError, match=r"every must be given.*over 100,000") as refused:
        se.run(events, **{memory: 0.01})
    assert refused.value.setting == "every"
