"""Traag, Waltman and van Eck's Leiden algorithm on one part, while all others stand still.

Nodes move between parts, are refined into groups within their parts, and the groups become the
nodes of the next level. The part may so split, hand groups to its neighbours, or merge into one of
them, none of which single moves can do. It costs a few passes over the edges of its members.
"""

from __future__ import annotations

from streameval.engine.containers import records
from streameval.engine.containers.buffers import Column
from streameval.engine.containers.columns import blank, grown, ints32, no_arcs, no_nodes
from streameval.engine.containers.worklist import Stack
from streameval.engine.graph.edges import Graph
from streameval.engine.leiden.links import Links
from streameval.engine.leiden.moves import Moves
from streameval.engine.leiden.parts import Parts
from streameval.engine.scores.tallies import Tallies

# Park and Miller's generator, whose products fit in 63 bits.
_MODULUS = 2**31 - 1
SEEDS = _MODULUS
_MULTIPLIER = 48_271
_INERTIA = 0.6
_MOST_INERTIA = 0.012


class Review:
    """Holds a small graph of its own, whose first nodes are the members or groups of them.

    Behind those stands an outpost for each neighbouring part, which has no arcs and never moves.

    Attributes:
        seed: Each review takes the members in another order, and so tries other groups.
    """

    def __init__(
        self, graph: Graph, tallies: Tallies, parts: Parts, links: Links, moves: Moves
    ) -> None:
        self.seed = 1
        self._graph = graph
        self._tallies = tallies
        self._parts = parts
        self._links = links
        self._moves = moves
        self._members = Stack()
        self._opened = Stack()
        self._place = ints32()  # by vertex: its node
        self._outpost = ints32()  # by part: the node that stands for it, or 0
        self._node = no_nodes
        self._merged = no_nodes  # the next level, while it is being built
        self._arc = no_arcs
        self._merged_arc = no_arcs
        self._home = ints32()  # by node: its part
        self._group = ints32()  # by node
        self._count = 0  # the nodes that can move

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self._place = ints32(capacity)

    def run(self, part: int) -> int:
        """Review a part, and return the number of halves of edges that it has."""
        halves = self._shuffle_members(part)
        self._reserve(halves)
        inertia = self._inertia(self._parts.volume.value[part], self._copy_graph(part))
        self._move_nodes(0.0)
        while self._refine():
            self._aggregate()
            self._move_nodes(inertia)
        self._move_members(part)
        return halves

    def _shuffle_members(self, part: int) -> int:
        members = self._members
        vertex = self._parts.members.first[part]
        while vertex >= 0:
            members.push(vertex)
            self.seed = self.seed * _MULTIPLIER % _MODULUS
            place = self.seed * members.size >> 31
            members.items[members.size - 1] = members.items[place]
            members.items[place] = vertex
            records.prefetch(self._graph.vertex[vertex])
            vertex = self._parts.members.after(part, vertex)
        halves = 0
        for index in range(members.size):
            halves += self._graph.vertex[members.items[index]].degree
        return halves

    def _reserve(self, halves: int) -> None:
        nodes = self._members.size + min(halves, len(self._parts.birth))
        if nodes > len(self._home):
            self._home = ints32(2 * nodes)
            self._group = ints32(2 * nodes)
            self._links.reserve(2 * nodes)
        if self._members.size > len(self._node):
            self._node = grown(self._node, 2 * self._members.size)
            self._merged = grown(self._merged, 2 * self._members.size)
        if halves > len(self._arc):
            self._arc = blank(no_arcs, 2 * halves)
            self._merged_arc = blank(no_arcs, 2 * halves)
        if len(self._parts.birth) > len(self._outpost):
            self._outpost = ints32(len(self._parts.birth))

    def _copy_graph(self, part: int) -> float:
        """Build the first level, and return the weight of its arcs between members."""
        graph, parts, members = self._graph, self._parts, self._members
        self._count = nodes = members.size
        for node in range(members.size):
            self._place[members.items[node]] = node
            self._home[node] = part
            graph.prefetch_block(members.items[node])
        rounder = 2 * parts.volume.value[part]
        uneven = self._tallies.uneven
        arcs = 0
        inside = 0.0
        for node in range(members.size):
            self._node[node].first = arcs
            size = 0.0
            start = graph.vertex[members.items[node]].start
            for slot in range(start, start + graph.vertex[members.items[node]].degree):
                other = graph.slot[slot].neighbor
                home = parts.of[other]
                if home != part and not self._outpost[home]:
                    self._outpost[home] = self._group[nodes] = nodes
                    self._home[nodes] = home
                    nodes += 1
                weight = graph.weights.value[graph.slot[slot].half >> 1] if uneven else 1.0
                weight = weight + rounder - rounder
                self._arc[arcs].target = self._place[other] if home == part else self._outpost[home]
                self._arc[arcs].weight = weight
                arcs += weight != 0
                size += weight
                inside += weight if home == part else 0.0
            self._node[node].last = arcs
            self._node[node].size = size
        for node in range(members.size, nodes):
            self._outpost[self._home[node]] = 0
        return inside

    def _inertia(self, volume: float, inside: float) -> float:
        """Return the least gain that hands a group over: more in a large and well-knit part.

        Without it, clusters flicker between partitions that are all but equally good. The form
        and the constants cost the least modularity for their steadiness, on real streams.
        """
        price = self._links.price(volume)
        cohesion = max(inside / volume - price, 0.0)
        return min(_INERTIA * price * cohesion * cohesion, _MOST_INERTIA)

    def _move_nodes(self, inertia: float) -> None:
        """Go round the nodes until none that has had a neighbour move wants to move itself."""
        for node in range(self._count):
            self._node[node].waits = True
        moved = True
        while moved:
            moved = False
            for node in range(self._count):
                if self._node[node].waits and self._move_node(node, inertia):
                    moved = True

    def _move_node(self, node: int, inertia: float) -> bool:
        parts, links = self._parts, self._links
        self._node[node].waits = False
        if not self._node[node].size:  # too light to show beside the rest of its part
            return False
        links.reserve(len(parts.birth))
        self._sum_links(node, self._home)
        part = links.best_part(self._home[node], self._node[node].size, inertia)
        if part == self._home[node]:
            return False
        if part < 0:
            part = parts.open()
            self._opened.push(part)
        self._rehome(node, part)
        for arc in range(self._node[node].first, self._node[node].last):
            other = self._arc[arc].target
            if other < self._count and self._home[other] != part:
                self._node[other].waits = True
        return True

    def _rehome(self, node: int, part: int) -> None:
        self._parts.volume.add(self._home[node], -self._node[node].size)
        self._parts.volume.add(part, self._node[node].size)
        self._home[node] = part

    def _refine(self) -> bool:
        """Let each node that is still alone join the best group in its part. Say if any did."""
        links = self._links
        for node in range(self._count):
            self._group[node] = node
            self._node[node].group_size = self._node[node].size
            self._node[node].next_in_group = -1
        joined = False
        for node in range(self._count):
            if self._node[node].next_in_group >= 0:
                continue
            self._sum_links(node, self._group)
            choice, best = -1, 0.0
            for index in range(links.count):
                group = links.keys[index]
                if group < self._count and self._home[group] == self._home[node]:
                    gain = links.gain(
                        links.weight[group], self._node[node].size, self._node[group].group_size
                    )
                    if gain > best or (gain == best and group < choice):
                        choice, best = group, gain
                links.weight[group] = 0
            links.count = 0
            if choice >= 0:
                joined = True
                self._group[node] = choice
                self._node[choice].group_size += self._node[node].size
                self._node[node].next_in_group = self._node[choice].next_in_group
                self._node[choice].next_in_group = node
        return joined

    def _aggregate(self) -> None:
        """Make each group a node of the next level."""
        links = self._links
        groups = 0
        for founder in range(self._count):
            if self._group[founder] == founder:
                self._merged[groups].founder = founder
                groups += 1
        for group in range(groups):
            node = self._merged[group].founder
            self._merged[group].size = self._node[node].group_size
            self._home[group] = self._home[node]
            while node >= 0:
                self._group[node] = group
                node = self._node[node].next_in_group
        arcs = 0
        for group in range(groups):
            node = self._merged[group].founder
            while node >= 0:
                self._sum_links(node, self._group)
                node = self._node[node].next_in_group
            self._merged[group].first = arcs
            for index in range(links.count):
                other = links.keys[index]
                self._merged_arc[arcs].target = other
                self._merged_arc[arcs].weight = links.weight[other]
                arcs += other != group
                links.weight[other] = 0
            links.count = 0
            self._merged[group].last = arcs
        for index in range(self._members.size):
            vertex = self._members.items[index]
            self._place[vertex] = self._group[self._place[vertex]]
        self._node, self._merged = self._merged, self._node
        self._arc, self._merged_arc = self._merged_arc, self._arc
        self._count = groups

    def _sum_links(self, node: int, key_of: Column[int]) -> None:
        links = self._links
        count = links.count
        for arc in range(self._node[node].first, self._node[node].last):
            key = key_of[self._arc[arc].target]
            held = links.weight[key]
            links.weight[key] = held + self._arc[arc].weight
            links.keys[count] = key
            count += held == 0
        links.count = count

    def _move_members(self, part: int) -> None:
        """Take back the volumes that the nodes have carried, and move the vertices themselves."""
        for node in range(self._count):
            self._group[node] = self._home[node]
            self._rehome(node, part)
        for index in range(self._members.size):
            vertex = self._members.items[index]
            if self._group[self._place[vertex]] != part:
                self._moves.move(vertex, self._group[self._place[vertex]])
        for index in range(self._opened.size):
            self._parts.close_if_empty(self._opened.items[index])
        self._opened.clear()
        self._members.clear()
