"""The partition: which vertex is in which part, and each part's volume."""

from __future__ import annotations

from streameval.engine.containers.chains import Chains
from streameval.engine.containers.columns import grown, ints32, ints64, no_members, padded
from streameval.engine.containers.sums import ExactSums
from streameval.engine.containers.worklist import IdPool
from streameval.engine.leiden.agenda import Agenda


class Parts:
    """Every vertex that has an edge is in one part, if need be alone.

    Attributes:
        of: Each vertex's part.
        member: Each vertex's record.
        volume: Each part's sum of strengths.
        total: The sum of all volumes.
        birth: For each part, how many were opened before it.
    """

    def __init__(self, agenda: Agenda) -> None:
        self.of = ints32()
        self.member = no_members
        self.members = Chains()
        self.volume = ExactSums()
        self.total = ExactSums(1)
        self.birth = ints64()
        self.births = 0
        self._numbers = IdPool()
        self._agenda = agenda

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self.of = padded(self.of, capacity, -1)
        self.member = grown(self.member, capacity)
        self.members.reserve_items(capacity)

    def open(self) -> int:
        """Return a new part, which must get a member or be closed."""
        part = self._numbers.take()
        if part == len(self.birth):
            self.birth = grown(self.birth, 2 * part + 4)
            self.volume.reserve(len(self.birth))
            self.members.reserve_chains(len(self.birth))
            self._agenda.reserve(len(self.birth))
        self.birth[part] = self.births
        self.births += 1
        self._agenda.enter(part)
        return part

    def close_if_empty(self, part: int) -> None:
        """Free a part's number, unless it has members."""
        if self.members.first[part] < 0:
            self._agenda.leave(part)
            self._numbers.give(part)

    def put(self, vertex: int, part: int) -> None:
        """Move a vertex to a part, or to none."""
        before = self.of[vertex]
        self.of[vertex] = part
        if before >= 0:
            self.members.remove(before, vertex)
            self.volume.add(before, -self.member[vertex].strength)
            self.close_if_empty(before)
        if part >= 0:
            self.members.append(part, vertex)
            self.volume.add(part, self.member[vertex].strength)

    def reweigh(self, vertex: int, strength: float) -> None:
        """Change the strength of a vertex that is in a part."""
        before = self.member[vertex].strength
        self.volume.exchange(self.of[vertex], before, strength)
        self.total.exchange(0, before, strength)
        self.member[vertex].strength = strength

    def note_change(self, vertex: int, weight: float) -> None:
        """Bring the review of a vertex's part nearer, for so much weight that has changed there."""
        if weight:
            part = self.of[vertex]
            self._agenda.note_drift(part, weight / max(self.volume.value[part], weight))
