"""`streameval evaluate`."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from streameval._base.values import shown, suggestion
from streameval.analysis.evaluation import (
    BASELINES,
    Sampling,
    baseline_partition,
    check_baseline,
    evaluation_of,
)
from streameval.cli.options import (
    InputOptions,
    MonitorOptions,
    PageFormat,
    PageFormatOption,
    RuleOptions,
    SourceArgument,
    WatchOptions,
    option,
)
from streameval.cli.tables import aligned
from streameval.cli.terminal import progress, say
from streameval.errors import SettingError
from streameval.io.labels import read_labels
from streameval.io.output.lines import number_text, printable
from streameval.io.reading import Reading
from streameval.io.sources.source import TableSource
from streameval.measures.inputs import Cover
from streameval.monitor import Monitor, observer_of
from streameval.rules import Given, rule_flags, traits_of
from streameval.stream.loop import Loop, check_times
from streameval.stream.schedule import Schedule

_NOT_OVERALL = ("per_cluster", "verdict", "violations")
_CLUSTER_COLUMNS = {
    "size": "size",
    "cores": "cores",
    "volume": "volume",
    "density": "density",
    "conductance": "conductance",
    "graph_conductance": "graph cond.",
    "resilience_range": "resilience",
    "relative_resilience": "relative",
    "stability": "stability",
}
_MEMBERS_SHOWN = 3


def evaluate(
    graph: SourceArgument,
    reading: InputOptions,
    clusters: RuleOptions,
    scope: MonitorOptions,
    watch: WatchOptions,
    against: Annotated[
        list[str] | None,
        option("Evaluation", "Baselines: leiden, louvain, girvan-newman, partition files.", "A,B"),
    ] = None,
    risk: Annotated[
        float, option("Evaluation", "The chance of disconnection in resilience (0.1).", "P")
    ] = 0.1,
    trials: Annotated[int, option("Evaluation", "Samples for each resilience (200).", "N")] = 200,
    drop: Annotated[
        float, option("Evaluation", "The share of edges that stability drops (0.1).", "SHARE")
    ] = 0.1,
    stability_trials: Annotated[int, option("Evaluation", "Samples for stability (10).", "N")] = 10,
    seed: Annotated[int, option("Evaluation", "For samples and for Louvain (0).", "N")] = 0,
    top: Annotated[int, option("Output", "How many clusters the page lists (20).", "N")] = 20,
    form: PageFormatOption = PageFormat.table,
) -> None:
    """Judge the clusters of one graph by every measure, beside baselines."""
    if not 0 <= risk <= 1:
        raise SettingError(f"risk must be a chance from 0 to 1, not {risk}")
    options = Reading(**reading.given())
    settings = scope.settings() | watch.settings(options)
    monitor = Monitor(clusters.build(options), **settings)
    names = [name.strip() for entry in against or () for name in entry.split(",") if name.strip()]
    partitions = {name: _read_baseline(name, options) for name in names if _is_file(name)}
    source = TableSource(graph, options)
    say(source.layout)
    check_times(source, monitor, Schedule())
    sampling = Sampling(risk, trials, drop, stability_trials, seed)
    with progress("reading") as advance:
        [report] = Loop(monitor, Schedule()).run(source.events())
        if isinstance(monitor.rule, Given):
            vertices = observer_of(monitor).inspector.vertices()
            Cover(monitor.rule.partition, dict.fromkeys(vertices))  # warns of unknown vertices
        for name in names:
            check_baseline(name, report.nodes, report.edges)
        own = str(clusters.partition or traits_of(monitor.rule).name)
        main = evaluation_of(
            monitor, sampling, lambda done, total: advance("clusters", done, total)
        )
        baselines: dict[str, dict[str, Any]] = {}
        for name in names:
            advance(f"baseline {len(baselines) + 1}", 0, None)
            rival = _rival(monitor, settings, name, partitions.get(name), seed)
            baselines[name] = evaluation_of(rival, sampling, lambda *_: None)
    if form != PageFormat.table:
        page = {"rule": rule_flags(monitor.rule), "sampling": asdict(sampling), **main}
        print(json.dumps(page | {"baselines": baselines}, allow_nan=False))
    else:
        print(printable(f"{source.name}, clustered by {rule_flags(monitor.rule)}"))
        print(_page([(own, main), *baselines.items()], sampling, max(top, 0)))


def _is_file(name: str) -> bool:
    """Scripts that name a partition file `leiden` are older than that baseline."""
    return name not in BASELINES or (name == "leiden" and Path(name).is_file())


def _read_baseline(name: str, reading: Reading) -> Mapping[Hashable, Hashable]:
    if not Path(name).exists():
        raise SettingError(
            f"against must name {', '.join(BASELINES)} or a partition file, "
            f"not {shown(name)}{suggestion(name, BASELINES)}"
        )
    return read_labels(name, reading)


def _rival(
    monitor: Monitor,
    settings: dict[str, Any],
    name: str,
    partition: Mapping[Hashable, Hashable] | None,
    seed: int,
) -> Monitor:
    """Return a monitor of the same graph, clustered as a baseline has it."""
    graph = monitor.to_networkx()
    if partition is None:
        partition = baseline_partition(
            name, graph, "weight" if settings["weighted"] else None, seed
        )
    Cover(partition, graph)  # warns of unknown vertices
    timeless = {**settings, "window": None, "half_life": None}
    return Monitor.from_networkx(graph, Given(partition), **timeless)


def _page(columns: list[tuple[str, dict[str, Any]]], sampling: Sampling, top: int) -> str:
    main = columns[0][1]
    overall = [["", *(name for name, _ in columns)]] + [
        [field, *(_text(values[field]) for _, values in columns)]
        for field in main
        if field not in _NOT_OVERALL
    ]
    parts = ["", aligned(overall)]
    verdicts = [f"{name}: {values['verdict']}" for name, values in columns if values.get("verdict")]
    parts += ["", *map(printable, verdicts)] if verdicts else []
    if violations := main.get("violations"):
        rows = [
            [one["constraint"], _text(one["cluster"]), _some(one["vertices"])] for one in violations
        ]
        parts += ["", aligned([["violated", "cluster", "vertices"], *rows], left=(0, 2))]
    if listed := main["per_cluster"][:top]:
        rows = [
            [str(row["id"] if row["label"] is None else row["label"])]
            + [_text(row[field]) for field in _CLUSTER_COLUMNS]
            + [_some(row["members"])]
            for row in listed
        ]
        heading = ["cluster", *_CLUSTER_COLUMNS.values(), "members"]
        parts += ["", aligned([heading, *rows], left=(0, len(heading) - 1))]
        if hidden := len(main["per_cluster"]) - len(listed):
            parts.append(f"... and {hidden:,} smaller; see --top, or --format json")
        parts += [
            "",
            "a..b gives bounds. Resilience: random removals of edges that leave a cluster whole",
            f"with a chance of {1 - sampling.risk:g}. Stability: its best match,",
            f"+- standard error, after {sampling.drop:.0%} of all edges are dropped.",
        ]
    return "\n".join(parts)


def _text(value: Any) -> str:
    if isinstance(value, dict) and "mean" in value:
        return f"{value['mean']:.2f} +-{value['error']:.2f}"
    if isinstance(value, dict | tuple):
        low, high = (value["lower"], value["upper"]) if isinstance(value, dict) else value
        return number_text(low) if low == high else f"{number_text(low)}..{number_text(high)}"
    return f"{value:,.0f}" if isinstance(value, float) and value >= 10 else number_text(value)


def _some(vertices: list[Hashable]) -> str:
    more = ", ..." if vertices[_MEMBERS_SHOWN:] else ""
    return ", ".join(str(vertex)[:20] for vertex in vertices[:_MEMBERS_SHOWN]) + more
