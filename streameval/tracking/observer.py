"""The one way to read a monitor in bulk: clusters under their lasting ids, reports and state."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from streameval._base.times import Time
from streameval._base.values import warn_of_unmatched_truth
from streameval.engine.inspector import Inspector
from streameval.engine.journal import Journal
from streameval.results import Agreement, Cluster, Report, Role, Violation
from streameval.tracking.alerts import AlertRule, ClusterRule
from streameval.tracking.census import Census
from streameval.tracking.conditions import Wording
from streameval.tracking.draft import Draft
from streameval.tracking.identities import Tracker
from streameval.tracking.moment import Frame, Moment
from streameval.tracking.violations import Watcher


class Observer:
    """Keeps the trackers up with the engine. Only `report` changes any later answer.

    Clusters go by the engine's own numbers, as in `inspector`, unless ids are spoken of.

    Attributes:
        doubts_truth: Whether it has yet to see if the truth matches any vertex.
        census: The figures of the clusters, if any rule needs them.
    """

    def __init__(
        self,
        inspector: Inspector,
        confirm: int,
        watcher: Watcher | None,
        rules: list[Wording],
        half_life: float | None,
    ) -> None:
        self.inspector, self.watcher = inspector, watcher
        self.doubts_truth = True
        self.draft = Draft()
        self.census: Census | None = None
        self.alerts = [self._judge(rule, rules, half_life) for rule in rules]
        self._tracker = Tracker(inspector, confirm, self.draft)
        self._journal: Journal | None = None
        self._renamed: set[int] = set()  # the clusters whose ids may have changed since a frame
        self._described: dict[int, Cluster] = {}
        self._described_version = -1

    def id_of(self, cluster: int) -> int | None:
        """Return the id that a cluster has or would inherit."""
        self._catch_up()
        return self._tracker.id_of(cluster)

    def cluster_with(self, lasting_id: int) -> int | None:
        """Return the cluster that has or would inherit an id."""
        self._catch_up()
        return self._tracker.cluster_with(lasting_id)

    def describe(self, cluster: int) -> Cluster:
        """Return a cluster as users see it. Until the next change, that is done only once."""
        if self._described_version != self.inspector.version():
            self._described, self._described_version = {}, self.inspector.version()
        if cluster not in self._described:
            self._described[cluster] = self.inspector.describe(cluster, self.id_of(cluster))
        return self._described[cluster]

    def memberships(self) -> Iterator[tuple[Hashable, int | None, Role]]:
        """Yield each vertex with its cluster's id and its role. New clusters get the next ids."""
        inspector, spare_ids = self.inspector, count(self._tracker.next_id)
        own = {cluster: self.id_of(cluster) for cluster in inspector.clusters()}
        ids = {cluster: next(spare_ids) if id_ is None else id_ for cluster, id_ in own.items()}
        for vertex in inspector.vertices():
            yield vertex, ids.get(inspector.cluster_of(vertex)), inspector.role(vertex)

    def moment(self) -> Moment:
        """Return the graph and its clusters as arrays."""
        return Moment([self._frame(self.inspector.journal(False), self.inspector.clusters())])

    def take_frame(self, *, whole: bool) -> tuple[Frame, bool]:
        """Just after a report, return the change since the last call, and whether it is all."""
        if self._journal is None:
            self._journal, whole = self.inspector.journal(True), True
        elif whole:
            self._journal.start_over()
        renamed, self._renamed = self._renamed, set()
        standing = list(filter(self.inspector.size, renamed))
        return self._frame(self._journal, self.inspector.clusters() if whole else standing), whole

    def agreement(self) -> Agreement:
        """Return the agreement with the true groups, and warn once if they match no vertex."""
        inspector = self.inspector
        found = inspector.agreement()
        if self.doubts_truth and (truth := inspector.truth()) and inspector.quality()[0]:
            self.doubts_truth = False
            if not found.scored:
                warn_of_unmatched_truth(next(iter(truth)), inspector.vertices()[0])
        return found

    def agreement_if_any(self) -> Agreement | None:
        """Return the agreement, or None if there are no true groups."""
        return None if self.inspector.truth() is None else self.agreement()

    def violations(self) -> tuple[Violation, ...]:
        """Return the constraints that do not hold."""
        self._catch_up()
        self.inspector.begin()
        found = self.watcher.violations(self._tracker.id_of) if self.watcher else ()
        self.inspector.end()
        return found

    def report(self, time: Time | None, clock: float, events: int) -> Report:
        """Give new clusters their ids, and judge the alerts."""
        self._catch_up()
        self._described_version = -1
        renamed = self._tracker.unconfirmed() if self.census or self._journal else set()
        self._renamed |= renamed if self._journal else set()
        fields: tuple[Any, ...] = (
            *self.inspector.quality(),
            time,
            events,
            self._tracker.commit(),
            self.agreement_if_any(),
            self.watcher and self.violations(),
        )
        report = Report(*fields)
        if self.census:
            self.census.update(renamed, self._tracker.id_of, report.changes)
        alerts = [alert for rule in self.alerts for alert in rule.check(report, clock)]
        return replace(report, alerts=tuple(alerts)) if alerts else report

    def state(self) -> dict[str, Any]:
        """Return what the trackers remember, as plain data."""
        alerts = [rule.state() for rule in self.alerts]
        census = self.census and self.census.state()
        return {"identities": self._tracker.state(), "alerts": alerts, "census": census}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up a state, once the graph is back."""
        self._tracker.restore(state["identities"])
        if self.census:
            self.census.restore(state["census"])
        for rule, remembered in zip(self.alerts, state["alerts"], strict=True):
            rule.restore(remembered)

    def _judge(self, rule: Wording, rules: list[Wording], half_life: float | None) -> AlertRule:
        if not rule.is_about_clusters:
            return AlertRule(rule, self.draft)
        conditions = (one for each in rules for one in each.conditions if one.field == "has")
        names = [name for one in conditions for name in one.names]
        self.census = self.census or Census(self.inspector, self.draft, names)
        return ClusterRule(rule, self.draft, self.census, half_life)

    def _frame(self, journal: Journal, clusters: list[int]) -> Frame:
        self._catch_up()
        ids = [-1 if own is None else own for own in map(self._tracker.id_of, clusters)]
        changes = *journal.take_edges(), *journal.take_vertices()
        return Frame(*changes, clusters, ids, *self.inspector.scale())

    def _catch_up(self) -> None:
        """Tell the trackers of the vertices that have moved."""
        self.inspector.begin()
        if moves := self.inspector.take_moves():
            self._tracker.note(moves)
            if self.watcher:
                self.watcher.note(moves)
            if self.census:
                self.census.note(moves)
        self.inspector.end()
