"""Agreement with true groups, from a contingency table that is kept by delta.

Its sums are exact, so a term that is taken out leaves no trace, and no result depends on the order
of the moves.
"""

from __future__ import annotations

from collections.abc import Hashable
from math import log2

from streameval.engine.containers.columns import grown, ints32, ints64, padded
from streameval.engine.containers.sums import ExactSums
from streameval.engine.containers.worklist import IdPool
from streameval.results import Agreement

_INFORMATION = 0
_SCORE = 1


def _information(count: int) -> float:
    return count * log2(count) if count > 1 else 0.0


class Margin:
    """One side of the table: the clusters, or the true groups.

    Attributes:
        pairs: The pairs of vertices that are in one part.
        sums: The information, n log n over the parts, and the score, which sums over vertices the
            share of their mates that the other side keeps too.
    """

    def __init__(self) -> None:
        self.pairs = 0
        self.sums = ExactSums(2)
        self.size = ints64()
        self._pairs_kept = ints64()

    def change(self, part: int, step: int, pairs_kept_step: int) -> None:
        """Add a vertex to a part (step 1), or take one out (-1)."""
        if part >= len(self.size):
            self.size = grown(self.size, 2 * part + 4)
            self._pairs_kept = grown(self._pairs_kept, 2 * part + 4)
        self._book(self.size[part], self._pairs_kept[part], -1)
        self.size[part] += step
        self._pairs_kept[part] += pairs_kept_step
        self._book(self.size[part], self._pairs_kept[part], 1)

    def _book(self, size: int, pairs_kept: int, sign: int) -> None:
        self.pairs += sign * (size * (size - 1) // 2)
        self.sums.add(_INFORMATION, sign * _information(size))
        self.sums.add(_SCORE, sign * (2.0 * pairs_kept / (size - 1) if size > 1 else size))


class Contingency:
    """Counts scored vertices by cluster and true group. A move and a read each cost O(1)."""

    def __init__(self, truth: dict[Hashable, Hashable]) -> None:
        self.truth = truth
        self._group = ints32()  # by vertex
        self._group_numbers = IdPool()
        self._group_named: dict[Hashable, int] = {}
        self._cells: dict[int, int] = {}
        self._clusters = Margin()
        self._groups = Margin()
        self._cell_information = ExactSums(1)
        self._scored = self._unclustered = self._pairs_in_both = 0
        self._result: Agreement | None = None

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self._group = padded(self._group, capacity, -1)

    def arrive(self, vertex: int, key: Hashable, cluster: int) -> None:
        """Count a vertex in, if it has a true group."""
        name = self.truth.get(key)
        if name is not None:
            if name not in self._group_named:
                self._group_named[name] = self._group_numbers.take()
            self._group[vertex] = self._group_named[name]
            self._count(cluster, self._group[vertex], 1)

    def depart(self, vertex: int, key: Hashable, cluster: int) -> None:
        """Count a vertex out."""
        group = self._group[vertex]
        if group >= 0:
            self._group[vertex] = -1
            self._count(cluster, group, -1)
            if not self._groups.size[group]:
                self._group_numbers.give(self._group_named.pop(self.truth[key]))

    def move(self, vertex: int, before: int, after: int) -> None:
        """Count a vertex in another cluster."""
        if self._group[vertex] >= 0:
            self._count(before, self._group[vertex], -1)
            self._count(after, self._group[vertex], 1)

    def scores_of(self, vertex: int, cluster: int) -> tuple[float | None, float | None]:
        """Return the precision and the recall of one vertex."""
        group = self._group[vertex]
        if group < 0:
            return None, None
        kept = self._cells[cluster << 32 | group] - 1 if cluster >= 0 else 0
        cluster_mates = self._clusters.size[cluster] - 1 if cluster >= 0 else 0
        group_mates = self._groups.size[group] - 1
        return (
            float(kept) / cluster_mates if cluster_mates else 1.0,
            float(kept) / group_mates if group_mates else 1.0,
        )

    def agreement(self) -> Agreement:
        """Return every measure."""
        if self._result is None:
            self._result = self._measure() if self._scored > 1 else Agreement(self._scored)
        return self._result

    def _count(self, cluster: int, group: int, step: int) -> None:
        self._result = None
        self._scored += step
        if cluster < 0:  # a cluster of one has no pairs and no information
            self._unclustered += step
            self._groups.change(group, step, 0)
            return
        cell = cluster << 32 | group
        before = self._cells.get(cell, 0)
        after = before + step
        if after:
            self._cells[cell] = after
        else:
            del self._cells[cell]
        pairs = step * min(before, after)
        self._pairs_in_both += pairs
        self._cell_information.add(0, -_information(before))
        self._cell_information.add(0, _information(after))
        self._clusters.change(cluster, step, pairs)
        self._groups.change(group, step, pairs)

    def _measure(self) -> Agreement:
        scored, clusters, groups = self._scored, self._clusters, self._groups
        pairs, both = scored * (scored - 1) // 2, self._pairs_in_both
        either = clusters.pairs + groups.pairs - both
        # Entropies, times the number of vertices.
        of_clusters = _information(scored) - clusters.sums.value[_INFORMATION]
        of_groups = _information(scored) - groups.sums.value[_INFORMATION]
        unexplained = clusters.sums.value[_INFORMATION] - self._cell_information.value[0]
        mutual = max(of_groups - unexplained, 0.0)
        return Agreement(
            scored,
            float(pairs - either + both) / pairs,
            _adjusted_rand(pairs, clusters.pairs, groups.pairs, both),
            2 * mutual / (of_clusters + of_groups) if of_clusters + of_groups else 1.0,
            (clusters.sums.value[_SCORE] + self._unclustered) / scored,
            groups.sums.value[_SCORE] / scored,
            float(both) / either if either else 1.0,
            unexplained / scored,
        )


def _adjusted_rand(pairs: int, in_clusters: int, in_groups: int, in_both: int) -> float:
    """These products outgrow 64 bits, so they stay Python's integers."""
    chance = in_clusters * in_groups
    room = pairs * (in_clusters + in_groups) - 2 * chance
    return 2 * (in_both * pairs - chance) / room if room else 1.0
