"""A seeded stream in which planted groups are born, grow, merge, split and die.

Scenario files depend on every draw, so the draws must never change. They all come from
`random.random`, the one method whose sequence Python promises to keep.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, count, product
from math import comb
from typing import Literal, TypeAlias, TypeVar

from streameval._base.values import exact_decimal
from streameval.events import Event

Turn: TypeAlias = Literal["born", "grow", "merge", "split", "die"]
_Pair: TypeAlias = tuple[int, int]
_Item = TypeVar("_Item")
_TRIES = 20
_LOOKS_PER_EVENT = 50  # a look at a pair that makes no event takes about this much less time


@dataclass(frozen=True, kw_only=True)
class Planted:
    """Groups whose members are linked at random, among stray edges.

    Attributes:
        groups: The number of groups at step 0.
        size: The members of a group at its birth.
        density: The chance that two members of a group are linked.
        noise: Stray edges for each vertex.
        churn: The share of the edges that each step moves elsewhere.
        steps: How many steps follow step 0.
        story: What happens at which step. `grow` adds half of `size` to the smallest group,
            `merge` joins the two smallest, `split` halves the largest, `die` ends the oldest.
        prefix: What stands before the number in each vertex's name.
    """

    seed: int = 0
    groups: int = 4
    size: int = 10
    density: float = 0.8
    noise: float = 0.3
    churn: float = 0.02
    steps: int = 0
    story: Mapping[int, Turn] = field(default_factory=dict)
    prefix: str = "v"

    def events(self, start: float = 0, pace: float = 1) -> Iterator[Event]:
        """Yield the events, those of step `n` at the time `start + n * pace`."""
        world = _World(self)
        for step in range(self.steps + 1):
            time = float(exact_decimal(start) + step * exact_decimal(pace))
            for op, (u, v) in world.step(step):
                yield Event(op, f"{self.prefix}{u}", f"{self.prefix}{v}", time=time)

    def effort(self, limit: float) -> float:
        """Return about how many events it would make, or else some number over a limit."""
        sizes = [self.size] * self.groups
        pairs, vertices = self.groups * comb(self.size, 2), self.groups * self.size
        effort, done = pairs + vertices * (1.0 + self.noise), 0
        for step, turn in sorted(self.story.items()):
            effort += (
                self._steady_effort(step - done, pairs, vertices) + vertices / _LOOKS_PER_EVENT
            )
            if effort > limit:
                return effort
            sizes, before, done = self._sizes_after(turn, sizes), pairs, step
            pairs, vertices = sum(comb(size, 2) for size in sizes), sum(sizes)
            effort += abs(pairs - before) + self.size * (1 + self.noise)
        return effort + self._steady_effort(self.steps - done, pairs, vertices)

    def _steady_effort(self, steps: int, pairs: int, vertices: int) -> float:
        edges, strays = pairs * self.density, vertices * self.noise
        looks = edges + vertices + 5 * strays + 10
        return steps * (2 * self.churn * (edges + strays) + looks / _LOOKS_PER_EVENT)

    def _sizes_after(self, turn: Turn, sizes: list[int]) -> list[int]:
        """A death counts as the smallest group's, which errs on the safe side."""
        sizes = sorted(sizes)
        if turn == "born" or not sizes:
            return [*sizes, self.size]
        if turn == "grow":
            return [sizes[0] + (self.size + 1) // 2, *sizes[1:]]
        if turn == "merge":
            return [sum(sizes[:2]), *sizes[2:]]
        half = sizes[-1] // 2
        return [*sizes[:-1], half, sizes[-1] - half] if turn == "split" else sizes[1:]


class _World:
    def __init__(self, plan: Planted) -> None:
        self._plan = plan
        self._random = random.Random(plan.seed).random
        self._names = count()
        self._groups: list[list[int]] = []
        self._group_of: dict[int, list[int]] = {}
        self._edges: dict[_Pair, None] = {}
        self._changes: list[tuple[str, _Pair]] = []

    def step(self, step: int) -> list[tuple[str, _Pair]]:
        self._changes = []
        if step:
            self._churn()
        for _ in range(0 if step else self._plan.groups):
            self._grow(self._new_group([]), self._plan.size)
        self._turn(self._plan.story.get(step))
        self._add_strays()
        return self._changes

    def _turn(self, turn: Turn | None) -> None:
        by_size = sorted(self._groups, key=len) if turn else []
        if turn == "born":
            self._grow(self._new_group([]), self._plan.size)
        elif turn == "grow" and by_size:
            self._grow(by_size[0], (self._plan.size + 1) // 2)
        elif turn == "merge" and len(by_size) > 1:
            self._merge(by_size[0], by_size[1])
        elif turn == "split" and by_size and len(by_size[-1]) > 1:
            self._split(by_size[-1])
        elif turn == "die" and by_size:
            dead = self._groups.pop(0)
            for vertex in dead:
                del self._group_of[vertex]
            self._remove([pair for pair in self._edges if not {*pair} <= self._group_of.keys()])

    def _new_group(self, members: list[int]) -> list[int]:
        self._groups.append(members)
        self._group_of |= dict.fromkeys(members, members)
        return members

    def _grow(self, group: list[int], newcomers: int) -> None:
        new = [next(self._names) for _ in range(newcomers)]
        self._link_some([*product(group, new), *combinations(new, 2)])
        group += new
        self._group_of |= dict.fromkeys(new, group)

    def _merge(self, one: list[int], other: list[int]) -> None:
        self._link_some(list(product(one, other)))
        self._groups.remove(other)
        one += other
        self._group_of |= dict.fromkeys(other, one)

    def _split(self, group: list[int]) -> None:
        leavers = self._new_group(group[len(group) // 2 :])
        del group[len(group) // 2 :]
        self._remove(
            [pair for pair in map(_ordered, product(group, leavers)) if pair in self._edges]
        )

    def _churn(self) -> None:
        """Move edges within their groups. Strays just go, since they are made up afterwards."""
        for pair in [pair for pair in self._edges if self._random() < self._plan.churn]:
            self._remove([pair])
            group = self._group_of[pair[0]]
            tries = (self._link(self._pick(group), self._pick(group)) for _ in range(_TRIES))
            if self._is_inside(pair) and not any(tries):
                self._link(*pair)  # the group has little room elsewhere

    def _add_strays(self) -> None:
        vertices = list(self._group_of)
        strays = sum(not self._is_inside(pair) for pair in self._edges)
        for _ in range(round(self._plan.noise * len(vertices)) - strays):
            pair = self._pick(vertices), self._pick(vertices)
            if not self._is_inside(pair):
                self._link(*pair)

    def _is_inside(self, pair: _Pair) -> bool:
        return self._group_of[pair[0]] is self._group_of[pair[1]]

    def _link_some(self, pairs: list[_Pair]) -> None:
        for u, v in pairs:
            if self._random() < self._plan.density:
                self._link(u, v)

    def _link(self, u: int, v: int) -> bool:
        pair = _ordered((u, v))
        if u == v or pair in self._edges:
            return False
        self._edges[pair] = None
        self._changes.append(("add", pair))
        return True

    def _remove(self, pairs: list[_Pair]) -> None:
        for pair in pairs:
            del self._edges[pair]
            self._changes.append(("remove", pair))

    def _pick(self, items: Sequence[_Item]) -> _Item:
        return items[int(self._random() * len(items))]


def _ordered(pair: _Pair) -> _Pair:
    return min(pair), max(pair)
