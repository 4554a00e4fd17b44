"""Which vertices are cores, and of which component."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from streameval.engine.containers.columns import grown, ints64
from streameval.engine.containers.worklist import IdPool, Worklist
from streameval.engine.graph.edges import Graph
from streameval.engine.graph.vertices import Vertices


class Cores:
    """Gives each core the number of its `component`; subclasses say what makes one.

    Earlier stages put in `stale` the vertices that may have become or ceased to be cores. This
    stage puts in `changed` the vertices whose own component, or whose close cores, have changed.
    """

    def __init__(self, graph: Graph, vertices: Vertices) -> None:
        self.partition: dict[Hashable, Hashable] = {}  # the user's own labels, if any
        self.stale = Worklist()
        self.changed = Worklist()
        self._graph = graph
        self._vertices = vertices
        self.components = IdPool()
        self._bulk = ints64()  # by component: its cores and their close halves, so a walk's cost

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self._bulk = grown(self._bulk, capacity + 1)
        self.stale.reserve(capacity)
        self.changed.reserve(capacity)

    def settle(self) -> None:
        """Bring every stale vertex up to date."""
        while self.stale.size:
            self._review(self.stale.pop())

    def flip(self, edge: int, close: bool) -> None:
        """Make an edge close, or no longer close."""
        graph = self._graph
        graph.set_close(edge, close)
        for half in range(2 * edge, 2 * edge + 2):
            component = graph.vertex[graph.half[half].vertex].component
            if component >= 0:
                self._bulk[component] += 1 if close else -1

    def relabel(self, vertex: int, component: int) -> None:
        """Put a vertex in a component, or in none."""
        graph = self._graph
        before = graph.vertex[vertex].component
        if before == component:
            return
        graph.vertex[vertex].component = component
        if component >= 0:
            self._bulk[component] += 1 + graph.vertex[vertex].close_degree
        if before >= 0:
            self._bulk[before] -= 1 + graph.vertex[vertex].close_degree
            if not self._bulk[before]:
                self._retire(before, vertex)
        self.changed.push(vertex)
        start = graph.vertex[vertex].start
        for slot in range(start, start + graph.vertex[vertex].close_degree):
            if graph.vertex[graph.slot[slot].neighbor].component < 0:
                self.changed.push(graph.slot[slot].neighbor)

    def assign(self, key: Hashable, name: Hashable) -> None:
        """Change or, with None, remove a label, whether or not its vertex is in the graph."""
        if name is None:
            self.partition.pop(key, None)
        else:
            self.partition[key] = name
        vertex = self._vertices.find(key)
        if vertex >= 0:
            self.stale.push(vertex)

    def name(self, component: int) -> Hashable:  # noqa: ARG002
        """Return the user's label for a component, if it has one."""
        return None

    def _review(self, vertex: int) -> None:
        """Make a vertex a core or not. Its number may have been freed since it became stale."""
        raise NotImplementedError

    def _retire(self, component: int, last: int) -> None:  # noqa: ARG002
        """Free the number of a component whose last core has left."""
        self.components.give(component)


class GivenCores(Cores):
    """Every vertex that the user has labelled is a core, and each label is a component."""

    def __init__(
        self, graph: Graph, vertices: Vertices, partition: Mapping[Hashable, Hashable]
    ) -> None:
        super().__init__(graph, vertices)
        self.partition = dict(partition)
        self._component_named: dict[Hashable, int] = {}
        self._names: dict[int, Hashable] = {}

    def name(self, component: int) -> Hashable:
        """Return the user's label for a component."""
        return self._names[component]

    def _review(self, vertex: int) -> None:
        name = self.partition.get(self._vertices.keys[vertex])  # a free number has no key
        if name is not None and name not in self._component_named:
            component = self.components.take()
            self._component_named[name] = component
            self._names[component] = name
        self.relabel(vertex, self._component_named.get(name, -1))

    def _retire(self, component: int, last: int) -> None:
        del self._component_named[self._names.pop(component)]
        Cores._retire(self, component, last)
