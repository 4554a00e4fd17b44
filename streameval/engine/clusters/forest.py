"""Components of cores under density rules, kept as a spanning forest of their close edges.

Every core has a `level` greater than its parent's, so a neighbour at a lower level is never a
descendant and can stand in for a lost parent at once. Otherwise a lost tree edge costs a walk to
the nearest replacement or, at most, over the smaller of the two sides, as does a merge. Edges
outside the forest are free to lose. Once the walks since the last read have cost more than
building a component afresh would, it is left to that, so a batch costs at most a few passes.
"""

from __future__ import annotations

from streameval.engine.clusters.cores import Cores
from streameval.engine.containers.worklist import Worklist
from streameval.engine.graph.edges import Graph
from streameval.engine.graph.triangles import Triangles
from streameval.engine.graph.vertices import Vertices

# How many neighbours an orphan asks before the search begins; a hub must not ask them all.
_ADOPTION_TRIES = 64
# The room between levels lets a few vertices move down without all their descendants.
_GAP = 256
# Building a component afresh costs about as much as this many walks over it.
_PATIENCE = 2


class Forest(Cores):
    """Cores have `min_neighbors` close edges or, where `cliques` is given, sit in a tight group."""

    def __init__(
        self, graph: Graph, vertices: Vertices, min_neighbors: int, cliques: Triangles | None
    ) -> None:
        super().__init__(graph, vertices)
        self._min_neighbors = min_neighbors
        self._cliques = cliques
        self._near = Worklist()  # both are empty between walks
        self._far = Worklist()
        self._reserved = Worklist()  # numbers of clusters that have lost all cores since a read
        # A core that is being demoted. Walks pass through it, but it gains no tree edge.
        self._leaving = -1
        self._spent = 0

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        Cores.reserve_vertices(self, capacity)
        self._near.reserve(capacity)
        self._far.reserve(capacity)
        self._reserved.reserve(capacity + 1)

    def settle(self) -> None:
        """Bring every stale vertex up to date."""
        Cores.settle(self)
        self._free_reserved()
        self._spent = 0

    def flip(self, edge: int, close: bool) -> None:
        """Make an edge close, or no longer close, and merge or split components to match."""
        graph = self._graph
        Cores.flip(self, edge, close)
        u = graph.half[2 * edge].vertex
        v = graph.half[2 * edge + 1].vertex
        if not close:
            self._sever(u, v)
        elif graph.vertex[u].component >= 0 and graph.vertex[v].component >= 0:
            self._join(u, v)
            return
        self._doubt(u)
        self._doubt(v)

    def _doubt(self, vertex: int) -> None:
        """Have an end of a flipped edge reviewed, unless it is a core and plainly stays one."""
        graph = self._graph
        if (
            graph.vertex[vertex].component < 0
            or graph.vertex[vertex].close_degree < self._min_neighbors
        ):
            self.stale.push(vertex)

    def _review(self, vertex: int) -> None:
        graph = self._graph
        if self._qualifies(vertex):
            if graph.vertex[vertex].component < 0 and self._vertices.entered[vertex]:
                self._promote(vertex)
        elif graph.vertex[vertex].component >= 0:
            self._demote(vertex)
        else:
            self.changed.push(vertex)

    def _retire(self, component: int, last: int) -> None:
        if self._graph.vertex[last].anchor == component or self._reserved.holds[component]:
            self._reserved.push(component)
        else:
            self.components.give(component)

    def _number_for(self, founder: int) -> int:
        """A cluster that is built afresh gets its number back, so that no member need move."""
        former = self._graph.vertex[founder].anchor
        if former >= 0 and self._reserved.holds[former] and not self._bulk[former]:
            return former
        if self.components.count == len(self._bulk):
            self._free_reserved()
        return self.components.take()

    def _free_reserved(self) -> None:
        while self._reserved.size:
            component = self._reserved.pop()
            if not self._bulk[component]:
                self.components.give(component)

    def _qualifies(self, vertex: int) -> bool:
        close = self._graph.vertex[vertex].close_degree
        return close >= self._min_neighbors or (
            self._cliques is not None
            and close >= 2
            and close == self._graph.vertex[vertex].degree
            and self._cliques.in_clique(vertex)
        )

    def _promote(self, first: int) -> None:
        """Promote a vertex and then, breadth first so that trees are shallow, those it reaches."""
        graph = self._graph
        wave = self._near
        wave.push(first)
        done = 0
        while done < wave.size:
            vertex = wave.items[done]
            done += 1
            parent = self._best_parent(vertex, graph.vertex[vertex].close_degree, self._far)
            self._hang(vertex, parent, True)
            start = graph.vertex[vertex].start
            for slot in range(start, start + graph.vertex[vertex].close_degree):
                other = graph.slot[slot].neighbor
                if graph.vertex[other].component >= 0:
                    self._join(vertex, other)
                elif not wave.holds[other] and self._qualifies(other):
                    wave.push(other)
        wave.clear()

    def _demote(self, vertex: int) -> None:
        graph = self._graph
        self._leaving = vertex
        start = graph.vertex[vertex].start
        for slot in range(start, start + graph.vertex[vertex].close_degree):
            self._sever(vertex, graph.slot[slot].neighbor)
        self._leaving = -1
        self.relabel(vertex, -1)

    def _join(self, u: int, v: int) -> None:
        """Take account of a close edge between two cores."""
        graph = self._graph
        if graph.vertex[u].component != graph.vertex[v].component:
            if self._bulk[graph.vertex[u].component] < self._bulk[graph.vertex[v].component]:
                self._hang(u, v, True)
            else:
                self._hang(v, u, True)
        elif graph.vertex[u].level + _GAP < graph.vertex[v].level:
            self._adopt(v, u)
        elif graph.vertex[v].level + _GAP < graph.vertex[u].level:
            self._adopt(u, v)

    def _sever(self, u: int, v: int) -> None:
        """Take an edge out of the forest, if it is in it, and replace it or split the tree."""
        graph = self._graph
        if graph.vertex[u].parent != v:
            if graph.vertex[v].parent != u:
                return
            u, v = v, u
        graph.vertex[u].parent = -1
        tries = min(graph.vertex[u].close_degree, _ADOPTION_TRIES)
        parent = self._best_parent(u, tries, self._far)
        if parent >= 0 and graph.vertex[parent].level < graph.vertex[u].level:
            self._adopt(u, parent)
        elif self._spent > _PATIENCE * self._bulk[graph.vertex[u].component]:
            self._dissolve(u, v)
        else:
            self._reconnect(u, v)

    def _reconnect(self, orphan: int, former_parent: int) -> None:
        """Walk two trees in step, until an edge between them shows or the smaller one ends."""
        graph = self._graph
        near, far = self._near, self._far
        near.push(orphan)
        far.push(former_parent)
        lead = 0  # the work of the near walk, less that of the far one
        near_done = far_done = 0
        while near_done < near.size and far_done < far.size:
            u, v = near.items[near_done], far.items[far_done]
            if lead + graph.vertex[u].close_degree > graph.vertex[v].close_degree:
                lead -= self._spread(far, v)
                far_done += 1
                continue
            lead += self._spread(near, u)
            near_done += 1
            is_power_of_two = not near_done & (near_done - 1)
            if is_power_of_two and near_done < near.size and self._graft(near_done):
                return
        self._move(near if near_done == near.size else far)

    def _graft(self, done: int) -> bool:
        """Look for a way out of the orphan's tree from the part walked so far, and take it."""
        graph = self._graph
        walk = self._near
        frontier = graph.vertex[walk.items[done]].level  # the rest of the tree lies below it
        for index in range(done, walk.size):
            frontier = min(frontier, graph.vertex[walk.items[index]].level)
        for index in range(done):
            top = walk.items[index]
            parent = self._best_parent(top, graph.vertex[top].close_degree, walk)
            if parent >= 0 and graph.vertex[parent].level <= frontier:
                self._near.clear()
                self._far.clear()
                self._hang(top, parent, False)
                return True
        return False

    def _move(self, tree: Worklist) -> None:
        """Hang a tree that has been walked whole on any close core outside it, or split it off."""
        top = tree.items[0]
        parent = -1
        for index in range(tree.size):
            vertex = tree.items[index]
            parent = self._best_parent(vertex, self._graph.vertex[vertex].close_degree, tree)
            if parent >= 0:
                top = vertex
                break
        self._near.clear()
        self._far.clear()
        self._hang(top, parent, True)

    def _dissolve(self, u: int, v: int) -> None:
        """Leave the cores of two trees to be promoted afresh, at the next read."""
        walk = self._near
        walk.push(u)
        walk.push(v)
        done = 0
        while done < walk.size:
            self._spread(walk, walk.items[done])
            done += 1
        self._spent -= _PATIENCE * self._bulk[self._graph.vertex[u].component]
        while walk.size:
            vertex = walk.pop()
            self._graph.vertex[vertex].parent = -1
            self.relabel(vertex, -1)
            self.stale.push(vertex)

    def _best_parent(self, vertex: int, tries: int, excluded: Worklist) -> int:
        """Return the possible parent nearest to a root among the first close neighbours, or -1."""
        graph = self._graph
        best = -1
        if vertex == self._leaving:
            return best
        start = graph.vertex[vertex].start
        for slot in range(start, start + tries):
            other = graph.slot[slot].neighbor
            if graph.vertex[other].component < 0 or other == self._leaving or excluded.holds[other]:
                continue
            if best < 0 or graph.vertex[other].level < graph.vertex[best].level:
                best = other
        return best

    def _spread(self, walk: Worklist, vertex: int) -> int:
        """Add the tree neighbours of a vertex to a walk, and return the work that took."""
        graph = self._graph
        start = graph.vertex[vertex].start
        for slot in range(start, start + graph.vertex[vertex].close_degree):
            other = graph.slot[slot].neighbor
            if graph.vertex[other].parent == vertex or graph.vertex[vertex].parent == other:
                walk.push(other)
        self._spent += graph.vertex[vertex].close_degree
        return graph.vertex[vertex].close_degree

    def _hang(self, top: int, parent: int, whole: bool) -> None:
        """Make `top` the root of its tree, and put that under `parent` or in a new component.

        Unless the whole tree is to be levelled and labelled anew, only those vertices give way
        that are no longer below their parents.
        """
        graph = self._graph
        component = graph.vertex[parent].component if parent >= 0 else self._number_for(top)
        vertex = top
        while vertex >= 0:
            above = graph.vertex[vertex].parent
            graph.vertex[vertex].parent = parent
            parent = vertex
            vertex = above
        walk = self._far
        walk.push(top)
        done = 0
        while done < walk.size:
            vertex = walk.items[done]
            done += 1
            parent = graph.vertex[vertex].parent
            if whole:
                graph.vertex[vertex].level = graph.vertex[parent].level + _GAP if parent >= 0 else 0
                self.relabel(vertex, component)
            elif graph.vertex[vertex].level <= graph.vertex[parent].level:
                graph.vertex[vertex].level = graph.vertex[parent].level + 1
            elif vertex != top:  # whose former parent is now its child
                continue
            start = graph.vertex[vertex].start
            self._spent += 0 if whole else graph.vertex[vertex].close_degree
            for slot in range(start, start + graph.vertex[vertex].close_degree):
                if graph.vertex[graph.slot[slot].neighbor].parent == vertex:
                    walk.push(graph.slot[slot].neighbor)
        walk.clear()

    def _adopt(self, child: int, parent: int) -> None:
        """Give a vertex a parent at a lower level, and bring it near."""
        graph = self._graph
        graph.vertex[child].parent = parent
        graph.vertex[child].level = min(
            graph.vertex[child].level, graph.vertex[parent].level + _GAP
        )
