"""Larger graphs, larger batches and longer streams."""

import multiprocessing
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import workload
from labelled import afresh
from memory import resident_bytes
from timing import RULES, loaded, medians, micro, name_of, per_event, print_table, seconds_of

import streameval as se

_PLOT = Path(__file__).parent.parent / "docs" / "cost.png"
_VERTICES = (5000, 20_000, 50_000, 200_000)
_BATCH_SIZES = (100, 10_000, 30_000, 100_000, 300_000, 1_000_000)
_MILLION = 10**6


def growth() -> None:
    """The cost of an event against the size of the graph, as a table and in the docs' plot."""

    def event(work: workload.Workload, rule: object) -> float:
        return per_event(loaded(work.loaded, rule), work.changes)

    works = [workload.standard(vertices, events=10_000) for vertices in _VERTICES]
    edges = [work.graph.numberOfEdges() for work in works]
    series = {"NetworKit": medians(*(partial(workload.recompute_seconds, w.graph) for w in works))}
    for rule in RULES:
        series[name_of(rule)] = medians(*(partial(event, work, rule) for work in works))
    print_table(
        ["vertices", *(f"{count:,}" for count in _VERTICES), "200,000 against 20,000"],
        ([name, *map(micro, each), f"{each[3] / each[1]:.1f}"] for name, each in series.items()),
    )
    figure, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    for name, each in series.items():
        axes.loglog(edges, each, marker="o", label=name.strip("`"))
    axes.set(xlabel="edges in the graph", ylabel="seconds from an event to its answer")
    axes.grid(alpha=0.3)
    axes.legend(loc="center right")
    figure.savefig(_PLOT, dpi=110)


def batches() -> None:
    """One batch of additions and removals with a read, against recomputing."""
    work = workload.standard()
    rng = np.random.default_rng(3)
    edges = rng.permutation(np.array(list(work.graph.iterEdges())))

    def batch(rule: object, size: int) -> float:
        monitor = loaded(edges[size // 2 :], rule)
        order = rng.permutation(size)
        ends, ops = edges[order], np.where(order < size // 2, "add", "remove")
        return seconds_of(
            lambda: (monitor.apply_batch(ends[:, 0], ends[:, 1], op=ops), monitor.quality())
        )

    def row(rule: object) -> list[str]:
        recompute, *each = medians(
            partial(workload.recompute_seconds, work.graph),
            *(partial(batch, rule, size) for size in _BATCH_SIZES),
        )
        even = np.exp(np.interp(np.log(recompute), np.log(each), np.log(_BATCH_SIZES)))
        beyond = "over " if each[-1] < recompute else ""
        cells = (f"{seconds / recompute:.2g} R" for seconds in each)
        return [name_of(rule), *cells, f"{beyond}{round(even, -4):,.0f}"]

    print_table(
        ["events", *(f"{size:,}" for size in _BATCH_SIZES), "recomputing wins from"],
        map(row, RULES),
    )


def long_file() -> None:
    """`run` on ten million contacts in classes of 25, against pandas reading them."""
    rng = np.random.default_rng(1)
    sources = rng.integers(0, 5000, 10 * _MILLION)
    targets = sources - sources % 25 + rng.integers(0, 25, len(sources))
    columns = {"time": np.arange(len(sources)) // 10, "source": sources, "target": targets}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "contacts.csv"
        pd.DataFrame(columns).to_csv(path, index=False)

        def run_under(rule: object) -> float:
            return seconds_of(list, se.run(path, se.Monitor(rule, window=20_000), every=10_000))

        rules = [se.Auto(), se.Nearest()]
        runs = [partial(run_under, rule) for rule in rules]
        reading, *times = medians(partial(seconds_of, pd.read_csv, path), *runs, runs=3)
    print_table(
        ["10 million rows", "se.run", "times pandas.read_csv"],
        [
            [name_of(rule), f"{seconds:.1f} s", f"{seconds / reading:.1f}"]
            for rule, seconds in zip(rules, times, strict=True)
        ],
    )


def huge_graph() -> None:
    """The standard workload at ten million edges."""
    work = workload.standard(970_000)
    recompute = workload.recompute_seconds(work.graph)
    monitor = se.Monitor(se.Nearest())
    load = seconds_of(lambda: (monitor.apply_batch(*work.loaded.T), monitor.quality()))
    event = per_event(monitor, work.changes)
    print(
        f"\n{len(work.loaded):,} edges: recomputing {recompute:.1f} s, the load {load:.1f} s, "
        f"an event {micro(event)}, {_saving(monitor)}"
    )


def soak() -> None:
    """Tens of millions of events under a window, among ever new vertices, ending in `verify()`."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for rule, events in ((se.Nearest(), 50 * _MILLION), (se.Leiden(), 20 * _MILLION)):
            pool.apply(_soak, (rule, events))


def _soak(rule: object, events: int) -> None:
    monitor = se.Monitor(rule, window=_MILLION)
    start, seconds, resident = resident_bytes(), 0.0, []
    for sources, targets, times in _drifting_contacts(events):
        seconds += seconds_of(monitor.apply_batch, sources, targets, None, times)
        seconds += seconds_of(monitor.report)
        resident.append((resident_bytes() - start) / _MILLION)
    peaks = ", ".join(f"{max(fifth):.0f}" for fifth in np.array_split(resident, 5))
    print(f"\n{monitor.events:,} events and {len(resident)} reports in {seconds:.0f} s: {monitor}")
    print(f"most MB resident in each fifth: {peaks}; {_saving(monitor)}")
    print(f"modularity over igraph's: {monitor.modularity / afresh(monitor.to_networkx())[0]:.3f}")
    print(f"verify() passed in {seconds_of(monitor.verify):.0f} s", flush=True)


def _drifting_contacts(events: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield contacts among 50,000 people in classes of 25. Every 100 events, a new one comes."""
    rng = np.random.default_rng(1)
    for first in range(0, events, 100_000):
        times = np.arange(first, first + 100_000)
        sources = times // 100 + rng.integers(0, 50_000, len(times))
        classmates = sources - sources % 25 + rng.integers(0, 25, len(times))
        strangers = times // 100 + rng.integers(0, 50_000, len(times))
        yield sources, np.where(rng.random(len(times)) < 0.1, strangers, classmates), times


def _saving(monitor: se.Monitor) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "saved.monitor"
        saving = seconds_of(monitor.save, path)
        loading = seconds_of(lambda: se.Monitor.load(path).quality())
        megabytes = path.stat().st_size / _MILLION
    return f"saving {saving:.1f} s, loading {loading:.1f} s, {megabytes:.0f} MB on disk"
