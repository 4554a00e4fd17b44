"""Searches for the rule and settings that serve a graph or a stream best."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from streameval._base.batches import Batch
from streameval._base.times import Duration
from streameval.analysis.inputs import events_of, parted
from streameval.io.output.progress import progress
from streameval.monitor import Monitor, observer_of
from streameval.results import Report
from streameval.rules import RULES, Given, Nearest, Rule, rule_flags
from streameval.rules.traits import Survey
from streameval.stream.loop import Loop
from streameval.stream.schedule import Schedule

if TYPE_CHECKING:
    import pandas as pd

_VERTICES_SAMPLED = 2000
_VERTICES_PER_REPORT = 20
_EDGES_PER_VERTEX = 10


@dataclass(frozen=True)
class Trial:
    """A rule with its means over all reports, each report weighted by its vertices."""

    rule: Rule
    clusters: float
    modularity: float
    performance: float
    noise_ratio: float
    ari: float | None = None

    @property
    def merits(self) -> tuple[float, ...]:
        """The objectives, each the better the greater."""
        return self.modularity, self.performance, -self.noise_ratio, self.ari or 0.0

    @property
    def balance(self) -> float:
        """One number that is low if any measure is poor, so that calling all noise cannot win."""
        return max(self.modularity, 0) * self.performance * (1 - self.noise_ratio)


@dataclass(frozen=True)
class Tuning:
    """What `tune` has found. Each figure is a mean over the reports, weighted by their vertices.

    >>> print(tune(nx.ring_of_cliques(4, 5)).front.clusters[0])
    4.0
    """

    _trials: list[Trial] = field(repr=False)
    _front: list[Trial] = field(repr=False)

    @property
    def rule(self) -> Rule:
        """The recommended rule.

        >>> graph = nx.barbell_graph(4, 0)
        >>> Monitor.from_networkx(graph, tune(graph).rule).quality().clusters
        2
        """
        return self._front[0].rule

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each setting that was tried, with its `rule` and its `flags`.

        >>> tune(nx.barbell_graph(4, 0)).trials["flags"].tolist()[-1].startswith("--rule")
        True
        """
        return _table(self._trials)

    @property
    def front(self) -> pd.DataFrame:
        """The trials that no other beats on every measure, the most advisable first.

        >>> found = tune(nx.barbell_graph(4, 0))
        >>> found.front.rule[0] == found.rule
        True
        """
        return _table(self._front)

    def to_dict(self) -> dict[str, Any]:
        """Return what `tune --format json` prints.

        >>> list(tune(nx.barbell_graph(4, 0)).to_dict())
        ['recommended', 'front', 'trials']
        """
        front, trials = (list(map(_fields, own)) for own in (self._front, self._trials))
        return {"recommended": rule_flags(self.rule), "front": front, "trials": trials}

    def __repr__(self) -> str:
        """Give the advice."""
        return f"<Tuning of {len(self._trials)} settings, which recommends {self.rule}>"


def tune(
    source: Any,
    *,
    every: Duration | None = None,
    every_events: int | None = None,
    lateness: Duration = 0,
    project: Duration | None = None,
    max_partners: int | None = None,
    **options: Any,
) -> Tuning:
    """Try about a hundred rules and settings, as `streameval tune` does. Each costs a run.

    It recommends the best ARI or, without a truth, the best product of modularity, performance and
    the share that is not noise.

    Args:
        source: What `run` takes, or a networkx graph.
        every: As for `run`.
        every_events: As for `run`.
        lateness: As for `run`.
        project: As for `run`.
        max_partners: As for `run`.
        **options: The settings of `Monitor`, such as `window` and `truth`, and the input options.

    >>> print(tune(nx.barbell_graph(4, 0), truth={v: v // 4 for v in range(8)}).front.ari[0])
    1.0
    """
    schedule = Schedule.of(every, every_events, lateness, project, max_partners)
    settings, reading = parted(options | {"has_items": project is not None})
    trials: list[Trial] = []
    with progress("reading") as advance:
        opened, batches = events_of(source, reading, Monitor(**settings), schedule)
        search = Search(batches, schedule.fitted(opened.extent), settings)
        rules = search.candidates()
        for rule in rules:
            advance("settings", len(trials), len(rules))
            trials.append(search.trial(rule, first=not trials))
    return Tuning(trials, pareto_front(trials))


def _fields(trial: Trial) -> dict[str, Any]:
    measured = {name: value for name, value in vars(trial).items() if name != "rule"}
    return {"flags": rule_flags(trial.rule), **measured}


def _table(trials: list[Trial]) -> pd.DataFrame:
    import pandas as pd

    rows = [{"rule": trial.rule, **_fields(trial)} for trial in trials]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


class Search:
    """Replays one stream under many rules. Each trial costs as much as a run."""

    def __init__(
        self, batches: Iterable[Batch], schedule: Schedule, settings: dict[str, Any]
    ) -> None:
        self._batches = list(batches)
        self._schedule = schedule
        self._settings = settings

    def candidates(self) -> list[Rule]:
        """Return rules whose thresholds lie among the graph's degrees, similarities and weights."""
        survey = self._survey()
        if not survey.weights:
            return [Nearest()]
        rules = (rule for traits in RULES.values() for rule in traits.candidates(survey))
        return list(dict.fromkeys(rules))

    def trial(self, rule: Rule, *, first: bool) -> Trial:
        """Return how one rule does."""
        monitor = Monitor(rule, **self._settings)
        observer_of(monitor).doubts_truth = first
        sums: dict[str, list[float]] = {}
        for report in Loop(monitor, self._schedule).run(self._batches):
            for name, value in _objectives(report).items():
                total = sums.setdefault(name, [0.0, 0.0])
                total[0] += report.nodes * value
                total[1] += report.nodes
        means: dict[str, Any] = {"clusters": 0, "modularity": 0, "performance": 0, "noise_ratio": 1}
        means |= {name: total / count for name, (total, count) in sums.items() if count}
        return Trial(rule, **means)

    def _survey(self) -> Survey:
        """Return some degrees, cosines and weights from the graph at each report."""
        rng = random.Random(0)
        monitor = Monitor(Given({}), **self._settings)
        observer_of(monitor).doubts_truth = False
        degrees: list[int] = []
        cosines, weights = [], []
        for report in Loop(monitor, self._schedule).run(self._batches):
            wanted = _VERTICES_PER_REPORT if degrees else _VERTICES_SAMPLED
            if len(degrees) > 10 * _VERTICES_SAMPLED:
                wanted = 1
            for u in rng.sample(
                observer_of(monitor).inspector.vertices(), min(report.nodes, wanted)
            ):
                around = monitor.neighbors(u)
                degrees.append(len(around))
                for v in rng.sample(around, min(len(around), _EDGES_PER_VERTEX)):
                    others = monitor.neighbors(v)
                    common = len(set(around).intersection(others))
                    cosines.append((common + 2) / math.sqrt((len(around) + 1) * (len(others) + 1)))
                    weights.append(monitor.weight(u, v))
        return Survey(degrees, cosines, weights)


def pareto_front(trials: Sequence[Trial]) -> list[Trial]:
    """Return the trials that no other beats on every objective, the most advisable first."""
    distinct = list({trial.merits: trial for trial in reversed(trials)}.values())[::-1]
    front = [
        trial
        for trial in distinct
        if not any(other is not trial and _is_no_worse(other, trial) for other in distinct)
    ]
    return sorted(front, key=lambda trial: (-(trial.ari or 0), -trial.balance, trial.noise_ratio))


def _is_no_worse(one: Trial, other: Trial) -> bool:
    return all(mine >= theirs for mine, theirs in zip(one.merits, other.merits, strict=True))


def _objectives(report: Report) -> dict[str, float]:
    """Where nothing is clustered, performance counts as 0."""
    values = {
        "clusters": report.clusters,
        "modularity": report.modularity,
        "performance": report.performance or 0.0,
        "noise_ratio": report.noise_ratio,
        "ari": report.agreement.ari if report.agreement else None,
    }
    return {name: value for name, value in values.items() if value is not None}
