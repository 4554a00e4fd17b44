"""Leiden as a stage of the pipeline: an edge is close if both of its ends are in one part.

The parts follow the events at once, since a read must not change them. The edges are flipped at
the next read. The later stages then find the connected pieces of each part, which are the clusters.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streameval.engine.clusters.closeness import Closeness
from streameval.engine.clusters.cores import Cores
from streameval.engine.containers import records
from streameval.engine.containers.heap import Pile
from streameval.engine.containers.sums import ExactSums
from streameval.engine.graph.edges import Graph
from streameval.engine.graph.vertices import Vertices
from streameval.engine.leiden.agenda import Agenda
from streameval.engine.leiden.links import Links
from streameval.engine.leiden.moves import Moves
from streameval.engine.leiden.parts import Parts
from streameval.engine.leiden.review import SEEDS, Review
from streameval.engine.scores.tallies import Tallies


def _share(change: float, whole: float) -> float:
    return change / whole if change < whole else 1.0


class ByModularity(Closeness):
    """Collects the changes of one moment, and then lets vertices move and parts be reviewed."""

    def __init__(
        self, graph: Graph, cores: Cores, vertices: Vertices, tallies: Tallies, resolution: float
    ) -> None:
        super().__init__(graph, cores)
        self.follows_weights = True
        self._vertices = vertices
        self._tallies = tallies
        self._agenda = Agenda()
        self._parts = Parts(self._agenda)
        links = Links(self._parts, resolution)
        self._moves = Moves(graph, tallies, self._parts, links)
        self._review = Review(graph, tallies, self._parts, links, self._moves)
        self._strength = ExactSums()
        self._touched = Pile()

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self._parts.reserve_vertices(capacity)
        self._moves.reserve_vertices(capacity)
        self._review.reserve_vertices(capacity)
        self._strength.reserve(capacity)

    def prefetch(self, vertex: int) -> None:
        """Start to fetch what an edge at a vertex changes."""
        records.prefetch(self._graph.vertex[vertex])
        records.prefetch(self._strength.value[vertex])
        records.prefetch(self._parts.of[vertex])
        records.prefetch(self._parts.member[vertex])
        records.prefetch(self._moves.moved.holds[vertex])

    def reweighed(self, edge: int, before: float) -> None:
        """Note an edge whose weight has changed."""
        graph, moved = self._graph, self._moves.moved
        before = self._tallies.counted(before)
        after = self._tallies.counted(graph.weights.value[edge])
        if before == after:
            return
        u = graph.half[2 * edge].vertex
        v = graph.half[2 * edge + 1].vertex
        inside = self._parts.of[u] == self._parts.of[v] >= 0
        self._touch(u, before, after, inside)
        self._touch(v, before, after, inside)
        if inside and not (before or moved.holds[u] or moved.holds[v]):
            self._cores.flip(edge, True)

    def conclude(self, rescaled: float) -> None:
        """Act on the changes since the last call, which are those of one moment."""
        if not self._touched.size:
            return
        self._agenda.note_size(self._graph.edges.count)
        self._take_changes(rescaled if self._tallies.weighted else 1.0)
        self._moves.settle()
        part = self._agenda.take_due()
        while part >= 0:
            self._agenda.credit -= self._review.run(part)
            self._moves.settle()
            part = self._agenda.take_due()

    def settle(self) -> None:
        """Flip the edges of the vertices that have moved. Cuts go first, or parts would merge."""
        graph, parts, moved = self._graph, self._parts, self._moves.moved
        for index in range(moved.size):
            vertex = moved.items[index]
            start = graph.vertex[vertex].start
            for slot in range(start + graph.vertex[vertex].close_degree - 1, start - 1, -1):
                if parts.of[graph.slot[slot].neighbor] != parts.of[vertex]:
                    self._cores.flip(graph.slot[slot].half >> 1, False)
        while moved.size:
            vertex = moved.pop()
            start = graph.vertex[vertex].start
            stop = start + graph.vertex[vertex].degree
            graph.prefetch_for(moved)
            graph.prefetch_far_ends(start + graph.vertex[vertex].close_degree, stop)
            for slot in range(start + graph.vertex[vertex].close_degree, stop):
                if parts.of[graph.slot[slot].neighbor] == parts.of[vertex]:
                    self._cores.flip(graph.slot[slot].half >> 1, True)

    def state(self, places: NDArray[np.int32]) -> dict[str, Any]:
        """Return the parts in the agenda's order, with their members by their places."""
        parts, agenda = self._parts, self._agenda
        order = agenda.order.listed(0)
        members = [parts.members.listed(part) for part in order]
        vertices = np.fromiter(chain.from_iterable(members), np.intc)
        return {
            "sizes": np.fromiter(map(len, members), np.int32),
            "births": np.asarray(parts.birth)[order].astype(np.int64),
            "drifts": np.asarray(agenda.drift)[order],
            "reviewed_at": np.asarray(agenda.reviewed_at)[order],
            "members": places[vertices],
            "leads": np.asarray(parts.member)["lead"][vertices],
            "churn": agenda.churn,
            "credit": agenda.credit,
            "seed": self._review.seed,
        }

    def restore(self, state: Any) -> None:
        """Take up a state, once its edges are back and its vertices numbered by their places.

        Without one, the parts are found afresh. After a change of rule it has only `labels`.
        """
        if state is None:
            self.conclude(1.0)
            return
        parts, agenda = self._parts, self._agenda
        linked = []
        self._touched.sort()
        while self._touched.size:
            linked.append(self._touched.pop())
        if "labels" in state:
            self._start_from(state["labels"].tolist(), linked)
            return
        _check_partition(state, linked)
        agenda.churn, agenda.credit = float(state["churn"]), float(state["credit"])
        self._review.seed = int(state["seed"])
        seats = zip(state["members"].tolist(), state["leads"].tolist(), strict=True)
        for index, size in enumerate(state["sizes"].tolist()):
            part = parts.open()
            parts.birth[part] = state["births"][index]
            parts.births = max(parts.births, parts.birth[part] + 1)
            agenda.drift[part] = state["drifts"][index]
            agenda.reviewed_at[part] = state["reviewed_at"][index]
            for vertex, lead in islice(seats, size):
                self._seat(vertex, part, lead)

    def _start_from(self, labels: list[int], linked: list[int]) -> None:
        """Open a part for each label, and let each vertex look around to learn its lead."""
        part_of: dict[int, int] = {}
        for vertex in linked:
            label = labels[vertex]
            if label not in part_of:
                part_of[label] = self._parts.open()
            self._seat(vertex, part_of[label], 0.0)
            self._moves.weaken(vertex, 0.0)
        self._moves.settle()

    def _seat(self, vertex: int, part: int, lead: float) -> None:
        self._parts.put(vertex, part)
        self._parts.reweigh(vertex, self._strength.value[vertex])
        self._parts.member[vertex].is_touched = self._parts.member[vertex].is_opposed = False
        self._parts.member[vertex].lead = lead
        self._moves.moved.push(vertex)

    def _touch(self, vertex: int, before: float, after: float, inside: bool) -> None:
        self._strength.exchange(vertex, before, after)
        self._parts.member[vertex].is_opposed |= (after > before) != inside
        if self._parts.member[vertex].is_touched:
            return
        if self._parts.of[vertex] < 0:
            self._parts.member[vertex].entered = self._vertices.entered[vertex]
        self._parts.member[vertex].is_touched = True
        self._touched.push(vertex, self._parts.member[vertex].entered)

    def _take_changes(self, factor: float) -> None:
        changed = halves = 0.0
        self._touched.sort()
        while self._touched.size:
            vertex = self._touched.pop()
            strength = self._strength.value[vertex]
            change = abs(strength - factor * self._parts.member[vertex].strength)
            changed += change
            halves += max(self._graph.vertex[vertex].degree * _share(change, strength), 1.0)
            self._parts.member[vertex].lead *= factor
            self._update(vertex, strength, change)
        self._agenda.note_churn(_share(changed, self._parts.total.value[0]), halves)

    def _update(self, vertex: int, strength: float, change: float) -> None:
        parts = self._parts
        if parts.of[vertex] < 0:
            parts.put(vertex, parts.open())
            parts.member[vertex].lead = 0
        parts.reweigh(vertex, strength)
        parts.note_change(vertex, change)
        if not strength:
            parts.put(vertex, -1)
        elif parts.member[vertex].is_opposed:
            self._moves.weaken(vertex, change)
        parts.member[vertex].is_touched = parts.member[vertex].is_opposed = False


def _check_partition(state: Mapping[str, Any], linked: list[int]) -> None:
    sizes = state["sizes"]
    numbers = [state["leads"], state["drifts"], state["reviewed_at"], [state["churn"]]]
    if not (
        sorted(state["members"].tolist()) == sorted(linked)
        and sizes.sum() == len(state["leads"]) == len(linked)
        and (sizes > 0).all()
        and len(sizes) == len(state["births"]) == len(state["drifts"]) == len(state["reviewed_at"])
        and np.isfinite(np.concatenate([*numbers, [state["credit"]]])).all()
        and 0 < state["seed"] < SEEDS
    ):
        raise ValueError("its partition is inconsistent")
