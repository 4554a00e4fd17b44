"""Stories about a graph: scenario files, and the generator that they share with the demo.

Their libraries load on use, so importing stays quick.
"""

from __future__ import annotations

import os

from streameval.errors import ExpectationError
from streameval.results import Report


def replay(path: str | os.PathLike[str], *, verify: bool = False) -> list[Report]:
    """Play a scenario file and return its reports, at the cost of its events.

    Args:
        path: A YAML scenario.
        verify: Whether to call `Monitor.verify` after every step.

    Raises:
        ExpectationError: An `AssertionError` that lists every expectation that failed.
        InputError: The file has a mistake.

    >>> _ = Path("s.yaml").write_text("{version: 1, steps: [{clique: a b c, expect: {edges: 3}}]}")
    >>> replay("s.yaml")[-1].clusters
    1
    """
    __tracebackhide__ = True  # pytest then shows the scenario's lines, and not ours
    from streameval.scenario.player import Player

    effects = list(Player(path).play(verify=verify))
    if misses := [miss for effect in effects for miss in effect.misses]:
        raise ExpectationError("\n".join(misses))
    return [report for effect in effects for report in effect.reports]
