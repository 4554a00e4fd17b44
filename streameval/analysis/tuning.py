"""Searches for the rule and settings that serve a graph or a stream best."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from streameval._base.batches import Batch
from streameval.monitor import Monitor, observer_of
from streameval.results import Report
from streameval.rules import RULES, Given, Nearest, Rule
from streameval.rules.traits import Survey
from streameval.stream.loop import Loop
from streameval.stream.schedule import Schedule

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
