"""Pictures of the graph at some reports, in bounded number and of bounded size."""

from __future__ import annotations

import heapq
import json
import time
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

from streameval._base.storage import write_atomically
from streameval.monitor import Monitor, observer_of
from streameval.runs.folder import RunFolder

KEYS_WITH_SNAPSHOTS = 16
SNAPSHOTS_PER_KEY = 64
MOST_VERTICES = 400  # beyond that, clusters stand as nodes
MOST_CLUSTERS = 150
MOST_EDGES = 2500

_SECONDS_BETWEEN_LATEST = 2
_SHARE_OF_TIME = 0.02


class Snapshots:
    """Keeps every n-th report's graph, doubling n whenever there are too many, and the latest.

    Attributes:
        counts: For the keys that have snapshots, in order of their first reports, how many
            reports they have had.
    """

    def __init__(self, folder: RunFolder) -> None:
        self.counts: dict[Hashable, int] = {}
        self._folder = folder
        self._latest_due: dict[Hashable, float] = {}

    def take(self, key: Hashable, monitor: Monitor) -> None:
        """Take account of a key's next report."""
        if key not in self.counts and len(self.counts) == KEYS_WITH_SNAPSHOTS:
            return
        index = self.counts.get(key, 0)
        self.counts[key] = index + 1
        stride = 1 << (index // SNAPSHOTS_PER_KEY).bit_length()
        if index % stride == 0:
            if stride > 1 and index == SNAPSHOTS_PER_KEY * stride // 2:
                for thinned in range(stride // 2, index, stride):
                    self._path(key, thinned).unlink(missing_ok=True)
            self._write(key, index, monitor)
        elif time.monotonic() >= self._latest_due.get(key, 0):
            self.take_latest(key, monitor)

    def take_latest(self, key: Hashable, monitor: Monitor) -> None:
        """Keep the graph at a key's latest report."""
        if key in self.counts:
            started = time.monotonic()
            self._write(key, "latest", monitor)
            pause = max(_SECONDS_BETWEEN_LATEST, (time.monotonic() - started) / _SHARE_OF_TIME)
            self._latest_due[key] = started + pause

    def _path(self, key: Hashable, name: int | str) -> Path:
        return self._folder.snapshot(list(self.counts).index(key), name)

    def _write(self, key: Hashable, name: int | str, monitor: Monitor) -> None:
        picture = (
            _of_clusters(monitor)
            if monitor.quality().nodes > MOST_VERTICES
            else _of_vertices(monitor)
        )
        picture["edges"] = sorted(
            heapq.nlargest(MOST_EDGES, picture["edges"], key=lambda e: e[::-1])
        )
        snapshot = {"key": key, "report": self.counts[key] - 1, **picture}
        self._folder.snapshots.mkdir(exist_ok=True)
        write_atomically(self._path(key, name), json.dumps(snapshot).encode(), durably=False)


def _ids(monitor: Monitor, clusters: Iterable[int]) -> list[int]:
    """Clusters that are pending, and so have no id, get negative ones."""
    ids = map(observer_of(monitor).id_of, clusters)
    return [-1 - index if own is None else own for index, own in enumerate(ids)]


def _of_vertices(monitor: Monitor) -> dict[str, Any]:
    inspector = observer_of(monitor).inspector
    place = {vertex: index for index, vertex in enumerate(inspector.vertices())}
    clusters = inspector.clusters()
    ids = {
        vertex: lasting_id
        for cluster, lasting_id in zip(clusters, _ids(monitor, clusters), strict=True)
        for vertex in inspector.members(cluster)
    }
    return {
        "of": "vertices",
        "nodes": [[str(vertex), ids.get(vertex), monitor.role(vertex)] for vertex in place],
        "edges": [
            [place[u], place[v], float(f"{monitor.weight(u, v):.3g}")]
            for u in place
            for v in monitor.neighbors(u)
            if place[u] < place[v]
        ],
    }


def _of_clusters(monitor: Monitor) -> dict[str, Any]:
    inspector = observer_of(monitor).inspector
    place = {cluster: index for index, cluster in enumerate(inspector.clusters()[:MOST_CLUSTERS])}
    return {
        "of": "clusters",
        "nodes": list(zip(map(inspector.size, place), _ids(monitor, place), strict=True)),
        "edges": [
            [*sorted((place[one], place[other])), float(f"{weight:.3g}")]
            for (one, other), weight in inspector.weights_between().items()
            if one in place and other in place
        ],
    }
