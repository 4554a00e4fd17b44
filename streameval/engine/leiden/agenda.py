"""Which part to review next, and whether there is time for it.

A part is due once enough has changed at it, or in the whole graph, since the scale of modularity
moves for untouched parts too. Changes earn the credit that reviews spend. So the cost of reviews
follows the change, and when all parts fall due at once they are spread over the next events.
"""

from __future__ import annotations

from streameval.engine.containers.chains import Chains
from streameval.engine.containers.columns import floats, grown

# A part is due when this share of its volume has changed, or that share of the graph's. Neither is
# round, lest whole-number weights meet it exactly and rounding decide.
_PATIENCE = 0.30103
_PATIENCE_WITH_GRAPH = 0.50119
# In halves of edges that a review reads: the credit for a changed half, and the most that is kept.
_WAGE = 20.085
_SAVINGS = 2.0**14
# A small graph has too few changes to find its way by, and is cheap to review, so its changes
# count for more: twice as much at this many edges, and never over ten times.
_FEW_EDGES = 10_000.0
_MOST_HASTE = 10.0


class Agenda:
    """All parts: first those that have changed much, then those longest without a review.

    Attributes:
        churn: The shares of the graph's volume that have changed, summed over all time.
        reviewed_at: For each part, the churn at its last review.
        drift: For each part, the shares of its volume that have changed since.
    """

    def __init__(self) -> None:
        self.order = Chains()
        self.order.reserve_chains(1)
        self.churn = 0.0
        self.credit = _SAVINGS
        self.reviewed_at = floats()
        self.drift = floats()
        self._haste = 1.0

    def reserve(self, capacity: int) -> None:
        """Make room for `capacity` parts."""
        self.order.reserve_items(capacity)
        self.reviewed_at = grown(self.reviewed_at, capacity)
        self.drift = grown(self.drift, capacity)

    def enter(self, part: int) -> None:
        """Put a part at the end, as just reviewed."""
        self.order.append(0, part)
        self.reviewed_at[part] = self.churn
        self.drift[part] = 0

    def leave(self, part: int) -> None:
        """Take a part off."""
        self.order.remove(0, part)

    def note_size(self, edges: int) -> None:
        """Take account of the graph's size, before any of a moment's changes."""
        self._haste = min(1 + _FEW_EDGES / max(edges, 1), _MOST_HASTE)

    def note_drift(self, part: int, share: float) -> None:
        """Take account of a change to a share of a part's volume."""
        before = self.drift[part]
        self.drift[part] += share * self._haste
        if before <= _PATIENCE < self.drift[part]:
            self.order.remove(0, part)
            self.order.append(0, part)
            self.order.first[0] = part

    def note_churn(self, share: float, halves: float) -> None:
        """Take account of a change to a share of the graph's volume, in so many halves of edges."""
        self.churn += share * self._haste
        self.credit = min(self.credit, _SAVINGS) + _WAGE * halves * self._haste

    def take_due(self) -> int:
        """Return a part to review now, or -1. The review must be paid from `credit`."""
        part = self.order.first[0]
        if part < 0 or self.credit < 0:
            return -1
        waited = self.churn - self.reviewed_at[part]
        if self.drift[part] <= _PATIENCE and waited <= _PATIENCE_WITH_GRAPH:
            return -1
        self.leave(part)
        self.enter(part)
        return part
