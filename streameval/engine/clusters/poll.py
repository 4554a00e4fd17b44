"""The votes at a hub, which has too many neighbours to ask them all again."""

from __future__ import annotations


class Poll:
    """Counts votes by cluster. A vote and a read each cost O(1)."""

    def __init__(self) -> None:
        self._votes: dict[int, int] = {}
        self._clusters_with: dict[int, set[int]] = {}
        self._most = 0

    def vote(self, cluster: int, step: int) -> None:
        """Give (step 1) or take (-1) one vote."""
        before = self._votes.pop(cluster, 0)
        if before:
            self._clusters_with[before].remove(cluster)
            if not self._clusters_with[before]:
                del self._clusters_with[before]
        after = before + step
        if after:
            self._votes[cluster] = after
            self._clusters_with.setdefault(after, set()).add(cluster)
        if after > self._most or self._most not in self._clusters_with:
            self._most = after

    def winner(self) -> int:
        """Return the cluster that has strictly the most votes, or -1."""
        leaders = self._clusters_with.get(self._most, ())
        if len(leaders) != 1:
            return -1
        # A set that was once large is slow to go through, so it is replaced.
        (winner,) = leaders
        self._clusters_with[self._most] = {winner}
        return winner
