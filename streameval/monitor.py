"""The public `Monitor`. Single events are handled in `engine.front`, and reads in `queries`."""

from __future__ import annotations

import functools
import os
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from streameval import engine, state, verification
from streameval.batch import batch_of_edges, batch_of_graph, checked_batch
from streameval.constraints import Constraint
from streameval.errors import SettingError, StreamEvalWarning
from streameval.io import storage
from streameval.io.notebook import monitor_html
from streameval.io.unpacking import explained
from streameval.queries import Queries
from streameval.results import Agreement, Report
from streameval.rules import (
    Given,
    Rule,
    checked_rule,
    is_directed,
)
from streameval.times import Duration, Time, read_duration
from streameval.tracking.alerts import AlertRule
from streameval.tracking.identities import Tracker
from streameval.tracking.violations import Watcher, checked_constraints, needed_attributes
from streameval.values import (
    checked_label,
    checked_labels,
    count_setting,
    number_setting,
    vertex_id,
)

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


class Monitor(Queries):
    """A changing graph whose clusters and quality measures are exact after every event.

    An event is recorded at once, and the next read settles what it changed. Clusters never depend
    on batching or on when anyone looked and, except under `Leiden`, not on the order of events.
    Use a monitor from one thread at a time.

    Args:
        rule: What makes a cluster: `Nearest()`, the default, `Leiden`, `Scan`, `DenGraph` or
            `Given`.
        window: Count only the contributions made within this long before the clock.
        half_life: Let each contribution lose half of its weight in this time.
        forget_below: With a half-life, delete edges that have faded below this weight.
        weighted: If false, each edge counts 1 in the measures. `DenGraph` still sees weights.
        max_weight: The weight of a perfect edge in performance, unless some edge is heavier.
        confirm: Announce a birth, death, merge or split once it has lasted this many reports.
        truth: Each vertex's true group, for `agreement`. It may cover only some vertices.
        constraints: What the clusters ought to obey, from `streameval.constraints`.
        attributes: For constraints: `{vertex: {name: value}}`, or a DataFrame indexed by vertex.
        alerts: Rules such as `"modularity < 0.15 for 2"`, which each report is tested against.

    >>> monitor = Monitor()
    >>> monitor.add_edges_from([(1, 2), (2, 3), (3, 1), (4, 5), (5, 6), (6, 4)])
    >>> [sorted(cluster.members) for cluster in monitor.clusters()]
    [[1, 2, 3], [4, 5, 6]]
    >>> monitor.coverage, monitor.modularity, monitor.performance
    (1.0, 0.5, 1.0)
    """

    def __init__(
        self,
        rule: Rule | None = None,
        *,
        window: Duration | None = None,
        half_life: Duration | None = None,
        forget_below: float = 0.01,
        weighted: bool = True,
        max_weight: float = 1.0,
        confirm: int = 1,
        truth: Mapping[Any, Any] | None = None,
        constraints: Iterable[Constraint] = (),
        attributes: Mapping[Any, Mapping[str, Any]] | pd.DataFrame | None = None,
        alerts: Iterable[str] = (),
    ) -> None:
        """Check the settings and start with an empty graph."""
        if window is not None and half_life is not None:
            raise SettingError("a window and a half-life cannot be used together; choose one")
        self._rule = checked_rule(rule)
        self._settings: dict[str, Any] = {
            "window": None if window is None else read_duration("window", window),
            "half_life": None if half_life is None else read_duration("half_life", half_life),
            "forget_below": number_setting("forget_below", forget_below, zero=True),
            "weighted": bool(weighted),
            "max_weight": number_setting("max_weight", max_weight),
        }
        groups = None if truth is None else checked_labels("truth", truth)
        super().__init__(self._rule, **self._settings, truth=groups)
        self._settings["confirm"] = count_setting("confirm", confirm, least=1)
        self._tracker = Tracker(self._inspector, self._settings["confirm"])
        watched = checked_constraints(constraints)
        needed = needed_attributes(watched, attributes)
        self._watcher = Watcher(self._inspector, watched, needed) if watched else None
        self._alerts = [
            AlertRule(text, scored=truth is not None, constraints=watched)
            for text in dict.fromkeys([alerts] if isinstance(alerts, str) else alerts or ())
        ]
        _warn_if_uncompiled()

    @classmethod
    def from_networkx(
        cls,
        graph: nx.Graph[Any],
        rule: Rule | None = None,
        weight: str | None = "weight",
        *,
        time: Time | None = None,
        **settings: Any,
    ) -> Self:
        """Return a monitor that holds a networkx graph, at the cost of one batch.

        Parallel and opposite edges are summed, and vertices without edges are kept.

        Args:
            graph: Any networkx graph; a directed one under `DenGraph(mutual=True)`.
            rule: As for `Monitor`.
            weight: The edge attribute that holds weights. Edges without it weigh 1.
            time: The time of all edges, which a window or a half-life needs.
            **settings: As for `Monitor`.

        >>> import networkx as nx
        >>> Monitor.from_networkx(nx.ring_of_cliques(4, 7)).quality().clusters
        4
        """
        monitor = cls(rule, **settings)
        monitor._apply_checked(
            batch_of_graph(graph, weight, time, directed=is_directed(monitor._rule))
        )
        return monitor

    @property
    def rule(self) -> Rule:
        """The rule that makes the clusters. Under `Given` it holds the current labels."""
        return Given(self._inspector.partition()) if isinstance(self._rule, Given) else self._rule

    def apply_batch(
        self,
        sources: Iterable[Hashable],
        targets: Iterable[Hashable],
        weight: float | Iterable[float | None] | None = None,
        time: Time | Iterable[Time | None] | None = None,
        op: str | Iterable[str | int] | None = None,
    ) -> None:
        """Apply columns of events, exactly as the same calls in row order would. The fast path.

        Columns are lists, numpy arrays or Series; one `weight`, `time` or `op` may stand for a
        whole column. The batch is checked before any of it applies, and is never sorted.

        >>> monitor = Monitor()
        >>> monitor.apply_batch(["a", "b", "a"], ["b", "c", "b"], op=["add", "add", "remove"])
        >>> monitor.neighbors("b")
        ['c']
        """
        self._apply_checked(checked_batch(sources, targets, weight=weight, time=time, op=op))

    def add_edges_from(self, edges: Iterable[Sequence[Any]], *, time: Time | None = None) -> None:
        """Add `(u, v)`, `(u, v, weight)` or `(u, v, {"weight": weight})` tuples, as one batch.

        >>> monitor = Monitor()
        >>> monitor.add_edges_from([("a", "b"), ("a", "b", 2), ("a", "b", {"weight": 4})])
        >>> monitor.weight("a", "b")
        7.0
        """
        self._apply_checked(batch_of_edges(edges, time))

    def assign(self, v: Hashable, label: Hashable) -> None:
        """Under the rule `Given`, change a vertex's label; None removes it. Costs its degree.

        >>> monitor = Monitor(Given({"ann": "sales"}))
        >>> monitor.add_edge("ann", "bo")
        >>> monitor.assign("bo", "sales")
        >>> monitor.coverage, monitor.cluster_of("bo").label
        (1.0, 'sales')
        """
        if not isinstance(self._rule, Given):
            raise SettingError(
                f"assign() needs the rule Given; under {self._rule} the graph decides the clusters"
            )
        self._assign(vertex_id(v), checked_label(label))

    def set_truth(self, v: Hashable, group: Hashable) -> None:
        """Change a vertex's true group, whether or not it is in the graph; None removes it. O(1).

        >>> monitor = Monitor(truth={1: "a", 2: "a", 3: "b"})
        >>> monitor.add_edges_from([(1, 2), (2, 3), (3, 1)])
        >>> monitor.set_truth(3, "a")
        >>> monitor.agreement().ari
        1.0
        """
        self._regroup(vertex_id(v), checked_label(group))

    def report(self) -> Report:
        """Give new clusters their ids, and return the measures and the changes since last time.

        No other read changes anything. The cost is in proportion to what has changed.

        >>> monitor = Monitor()
        >>> monitor.add_edges_from([(1, 2), (2, 3), (3, 1)])
        >>> [(change.kind, change.after) for change in monitor.report().changes]
        [('born', (0,))]
        >>> monitor.add_edge(3, 4)
        >>> monitor.report().changes[0].moves
        (Move(vertex=4, before=None, after=0),)
        """
        self._catch_up()
        self._described_version = -1
        fields: tuple[Any, ...] = (
            *self._inspector.quality(),
            self.time,
            self.events,
            self._tracker.commit(),
            self._agreement_if_any(),
            self._watcher and self.violations(),
        )
        report = Report(*fields)
        if not self._alerts:
            return report
        alerts = [rule.check(report, self._clock) for rule in self._alerts]
        return replace(report, alerts=tuple(filter(None, alerts)))

    def verify(self) -> None:
        """Compute everything again from scratch, and raise `VerificationError` if it differs.

        Clusters, roles and violations must be equal, and measures within 1e-9. Under `Leiden`,
        the clusters must be connected. It costs the whole graph, at the speed of networkx.

        >>> monitor = Monitor()
        >>> monitor.add_edges_from([(1, 2), (2, 3), (3, 1)])
        >>> monitor.verify()
        """
        from streameval import reference

        graph = self.to_networkx(directed=is_directed(self._rule))
        self._catch_up()
        truth = self._inspector.truth()
        held = reference.Outcome(
            self.clusters(),
            {v: self.role(v) for v in graph},
            self.quality(),
            Agreement(0) if truth is None else self._inspector.agreement(),
            Counter((one.constraint, one.vertices, one.found) for one in self.violations()),
        )
        computed = reference.compute(
            graph,
            self.rule,
            held.clusters,
            weighted=self._settings["weighted"],
            max_weight=self._settings["max_weight"],
            truth=truth or {},
            constraints=self._watcher.constraints if self._watcher else (),
            attributes=self._watcher.attributes if self._watcher else {},
        )
        verification.compare(held, computed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_bytes` to a file, which a crash leaves either as it was or complete.

        >>> monitor = Monitor(window="1h")
        >>> monitor.add_edge("ann", "bo", time=0)
        >>> monitor.save("contacts.monitor")
        >>> Monitor.load("contacts.monitor").neighbors("ann")
        ['bo']
        """
        storage.write_atomically(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Return the monitor that `save` wrote, as `from_bytes` does. See `save` for an example."""
        with explained(str(path)):
            data = Path(path).read_bytes()
        with storage.unpacked("monitor", data, str(path)) as saved:
            return cls._from_state(saved)

    def to_bytes(self) -> bytes:
        """Return the whole monitor as versioned, checksummed data. Costs the graph's size.

        Ids and labels must be strings, numbers or tuples of them; `pickle` takes any.

        >>> monitor = Monitor()
        >>> monitor.add_edge(("room", 1), 7, weight=0.5)
        >>> Monitor.from_bytes(monitor.to_bytes()).weight(7, ("room", 1))
        0.5
        """
        return storage.pack("monitor", self._state())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Return a monitor that goes on exactly as the saved one would. It runs no code.

        It costs as much as loading the graph in one batch. See `to_bytes` for an example.
        """
        with storage.unpacked("monitor", data, "the data") as saved:
            return cls._from_state(saved)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as flat data, which opens in either engine mode and in later releases."""
        return self._from_state, (self._state(), storage.FORMAT_VERSION)

    def _recipe(self) -> dict[str, Any]:
        """Return the settings as plain data."""
        truth, watcher = self._inspector.truth(), self._watcher
        attributes = watcher.attributes.items() if watcher else ()
        return {
            **self._settings,
            "rule": state.rule_state(self.rule),
            "truth": None if truth is None else state.mapping_state(truth),
            "constraints": list(
                map(state.constraint_state, watcher.constraints if watcher else ())
            ),
            "attributes": [(name, state.mapping_state(values)) for name, values in attributes],
            "alerts": [rule.text for rule in self._alerts],
        }

    def _state(self) -> dict[str, Any]:
        return {
            "settings": self._recipe(),
            "engine": self._engine_state(),
            "identities": self._tracker.state(),
            "alerts": [rule.state() for rule in self._alerts],
        }

    @classmethod
    def _from_state(cls, saved: Mapping[str, Any], version: int = storage.FORMAT_VERSION) -> Self:
        """Pickles call this by its name, which therefore must stay."""
        storage.check_version(version, "the pickle")
        monitor = cls.__new__(cls)
        Monitor.__init__(monitor, **state.restored_settings(saved["settings"]))
        monitor._restore_engine(saved["engine"])
        monitor._tracker.restore(saved["identities"])
        for rule, remembered in zip(monitor._alerts, saved["alerts"], strict=True):
            rule.restore(remembered)
        return monitor

    def _repr_html_(self) -> str:
        """Show the measures and the largest clusters in a notebook."""
        return monitor_html(repr(self), self.quality(), self._agreement_if_any(), self.clusters())

    def __repr__(self) -> str:
        """Give the rule and the counts."""
        now = self.quality()
        return (
            f"<Monitor {self._rule}: {now.nodes} nodes, {now.edges} edges, {now.clusters} clusters>"
        )


@functools.cache
def _warn_if_uncompiled() -> None:
    if not engine.COMPILED:
        warnings.warn(
            "streameval's engine is running uncompiled: the results are the same, but far slower. "
            "Install it again with a C compiler at hand, and do not import it from its checkout.",
            StreamEvalWarning,
            stacklevel=3,
        )
