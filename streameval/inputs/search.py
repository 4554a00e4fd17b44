"""Looks for the roles that neither the user nor the format has given.

Each role gets a list of choices. A name that the cells bear out gives one choice, and so do cells
that could be nothing else. In any other case the list has every column that could be meant, the
likeliest first, and the table will be refused.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations, permutations, product
from typing import TypeAlias

from streameval.events import OP_WORDS, Op
from streameval.inputs import columns as names
from streameval.inputs import timing
from streameval.inputs.cells import ENDS, Roles, Table
from streameval.inputs.columns import (
    MOST_CHOICES,
    OWNERS,
    THINGS,
    Choice,
    Column,
    choices_of,
    columns_of,
    has_word,
    open_choices,
)
from streameval.inputs.reading import Reading
from streameval.inputs.selection import Selection

Pair: TypeAlias = tuple[Column, Column]  # a source and a target

_MOST_COLUMNS = 60  # beyond these, only a column whose name claims a role is looked at
_SMALL_NUMBERS = (-10_000, 10_000)
_CHANCE_IDS = (-100_000, 100_000)  # such numbers meet in two columns by chance
_MANY_SHARED = 8


class Search:
    """The layouts that a table's names and first rows allow.

    Attributes:
        columns: All of the table's.
        has_usual_ends: Whether two of them have names such as `source` and `target`.
    """

    def __init__(self, table: Table, given: Roles, reading: Reading) -> None:
        self._table, self._given, self._reading = table, given, reading
        # The rows that are left out have no say, as far as names tell which they are.
        known = [one for one in reading.conditions if table.find(one.column, {}) is not None]
        head = Selection(table, reading, known, {}).kept(table.head)
        seen = replace(table, head=head) if len(head.numbers) else table
        if names.are_placeholders(table.header or []):
            seen = replace(seen, header=None)
        self.columns = columns_of(seen)
        self._kinds = {table.find(name, {}) for name in reading.kind_columns}
        self._free = self._free_columns()
        self._possible_ends = self._columns_for_ends()
        self._named_pairs = self._pairs_by_names()
        self.has_usual_ends = any(map(_is_usual, self._named_pairs))

    def layouts(self) -> list[Roles]:
        """Return every layout that is worth considering, the likeliest first."""
        # A record's weight or op may first turn up after the rows that have been seen.
        late = [role for role in ("weight", "op") if role in self._table.spare]
        fallbacks = {role: self._table.position_of(role, {}) for role in late}
        layouts: list[Roles] = []
        for pair in self._pairs():
            rest = [column for column in self._free if column not in pair]
            for time in self._times(rest, pair):
                left = [column for column in rest if column not in time.values()]
                for weight, op in product(self._weights(left, pair), self._ops(left, pair)):
                    chosen = {"source": pair[0], "target": pair[1]} | time | weight | op
                    roles = fallbacks | {role: column.at for role, column in chosen.items()}
                    roles |= self._given
                    if len(set(roles.values())) == len(roles) and roles not in layouts:
                        layouts.append(roles)
        return layouts

    def is_evident(self, roles: Roles) -> bool:
        """Say whether names show a layout's ends, or else no column is left that could be one."""
        source, target = pair = self.columns[roles["source"]], self.columns[roles["target"]]
        if pair in self._named_pairs:
            return True
        if any(map(self._has_other_role, pair)):
            return False
        if (source.role == "source" or target.role == "target") and _share_vertices(pair):
            return True
        explained = {*roles.values(), *self._kinds}
        if self._reading.weights:
            explained |= {column.at for column in self._free if column.role == "weight"}
        return all(column.at in explained or not column.cells for column in self._free)

    def _free_columns(self) -> list[Column]:
        """Return those that may get a role. What the user says overrules what the names say."""
        role_at = {at: role for role, at in self._given.items()}
        may_have_index = len(self.columns) > 2 and any(column.name for column in self.columns)
        free = []
        for column in self.columns:
            if column.at in role_at:
                column.role, column.rest = role_at[column.at], []
                continue
            if column.role in self._given or (self._reading.weights and column.at in self._kinds):
                column.role = None
            is_in_view = column.at < _MOST_COLUMNS or column.role
            if is_in_view and not (may_have_index and _is_index(column)):
                free.append(column)
        return free

    def _has_other_role(self, column: Column) -> bool:
        """Say whether a column is the time, the weight or the op, rather than an end."""
        if column.role == "time" or (column.role == "weight" and column.numbers):
            return True
        if column.role or len(self.columns) < 3:
            return False
        is_the_time = [other for other in self._free if other.has_times] == [column]
        return is_the_time or (column.has_ops and not column.numbers)

    # The source and the target

    def _columns_for_ends(self) -> list[Column]:
        usable = [column for column in self._free if column.may_have_ids]
        # `from,to` and `start,end` may be times, if other columns can be the ends.
        for start, end in permutations(self._free, 2):
            if names.differ_by(start.name, end.name, names.INTERVALS) and timing.may_last(
                start, end
            ):
                others = [column for column in usable if column not in (start, end)]
                if sum(not self._has_other_role(column) for column in others) > 1:
                    usable = others
        given = [self.columns[self._given[end]] for end in ENDS if end in self._given]
        return sorted(given + usable, key=lambda column: column.at)

    def _pairs(self) -> list[Pair]:
        pairs = self._named_pairs or self._pairs_by_cells()
        # The `source` of a tweet is an app. It is never a target, while another column's cells are.
        for source, target in self._named_pairs:
            if not source.shared_with(target):
                rivals = [pair for pair in self._pairs_by_cells() if {source, target} & {*pair}]
                pairs = list(filter(_share_vertices, rivals)) + pairs
        # Ids and names of the same things give the same graph, so one pair of them is enough.
        by_graph: dict[tuple[int, ...], Pair] = {}
        for source, target in pairs:
            ids = source.rows + target.rows
            by_graph.setdefault(tuple(map(ids.index, ids)), (source, target))
        return list(by_graph.values())[:MOST_CHOICES]

    def _pairs_by_names(self) -> list[Pair]:
        usable = [column for column in self._possible_ends if column.role != "time"]
        pairs = list(filter(self._agrees_with_given, permutations(usable, 2)))
        claimed = [(u, v) for u, v in pairs if (u.role, v.role) == ENDS]
        # Beside `source` and `target`, a column such as `source_label` only describes a vertex.
        if plain := [(u, v) for u, v in claimed if not u.rest and not v.rest]:
            return plain
        # `src_ip` goes with `dst_ip`. Other names pair up only if they have no such partner.
        found = [(u, v) for u, v in claimed if u.rest == v.rest]
        alike = [(u, v) for u, v in pairs if u.at < v.at and names.are_ends(u.name, v.name)]
        for others in (claimed, alike):
            taken = {column for pair in found for column in pair}
            found += [pair for pair in others if taken.isdisjoint(pair)]
        return found

    def _pairs_by_cells(self) -> list[Pair]:
        likely = [column for column in self._possible_ends if not self._has_other_role(column)]
        usable = likely if len(likely) > 1 else self._possible_ends
        pairs = list(filter(self._agrees_with_given, map(_directed, combinations(usable, 2))))
        shared = {(u, v): u.shared_with(v) for u, v in pairs}
        most = max(shared.values(), default=0)
        # The pupils at two ends have many more values in common than their classes have.
        sharing = [pair for pair in pairs if 2 * shared[pair] >= most > 0]
        sharing.sort(key=lambda pair: shared[pair], reverse=True)
        if beyond_chance := list(filter(_share_vertices, sharing)):
            return beyond_chance
        # Two columns of names, or of whole numbers, stand out from the numbers after them.
        of_names = [column for column in likely if not column.numbers]
        of_ids = [column for column in likely if not column.has_decimals]
        if pairs and list(pairs[0]) in (of_names, of_ids):
            return pairs[:1]

        # Nothing is sure from here on. It only remains to choose the offers, and their order.
        if most >= _MANY_SHARED and not any(map(_things_in, pairs)):
            return sharing
        most_values = max((len(column.values) for column in self._possible_ends), default=0)

        def likelihood(pair: Pair) -> tuple[int, bool, bool, int]:
            return _things_in(pair), 2 * shared[pair] > most_values, pair == pairs[0], shared[pair]

        return sorted(pairs, key=likelihood, reverse=True)

    def _agrees_with_given(self, pair: Pair) -> bool:
        ends = zip(ENDS, pair, strict=True)
        return all(self._given.get(role, column.at) == column.at for role, column in ends)

    # The other roles

    def _times(self, rest: list[Column], pair: Pair) -> list[Choice]:
        if "time" in self._given:
            return timing.with_day(self.columns[self._given["time"]], self.columns)[:1]
        others = [column for column in self.columns if column not in pair]
        clocks = [timing.with_day(one, others) for one in filter(timing.may_be_a_clock, rest)]
        if with_days := [choice for choices in clocks if "day" in choices[0] for choice in choices]:
            return with_days
        loose = self._loose(rest, pair)
        if _are_weights(loose, pair):
            loose = []
        time_format = self._reading.time_format
        starts = timing.starts_among(rest, loose, time_format, has_usual_ends=_is_usual(pair))
        if "end" in self._given:
            return starts
        return timing.with_ends(starts, rest)

    def _loose(self, rest: list[Column], pair: Pair) -> list[Column]:
        """Return the columns of numbers that need explaining. Beside usual ends, none does."""
        if _is_usual(pair):
            return []
        numeric = [one for one in rest if one.numbers and not has_word(one.name, THINGS)]
        return [one for one in numeric if not self._has_other_role(one)]

    def _weights(self, rest: list[Column], pair: Pair) -> list[Choice]:
        if "weight" in self._given or self._reading.weights:
            return [{}]
        choices = self._weight_choices(rest, pair)
        if self._reading.has_items:  # projection uses no weights, so a doubt does no harm
            return choices[:1]
        return choices

    def _weight_choices(self, rest: list[Column], pair: Pair) -> list[Choice]:
        named = [one for one in rest if one.role == "weight"]
        if outright := [one for one in named if has_word(one.name, "weight weights")]:
            plain = [one for one in outright if one.name.lower() == "weight"]
            return choices_of("weight", plain or outright)

        # Names such as `count` and `value` need numbers below them.
        named = [one for one in named if one.has_a_value or not one.cells]
        doubtful = list(filter(_has_too_many_zeros, named))
        sure = [one for one in named if one not in doubtful]
        loose = self._loose(rest, pair)
        if _are_weights(loose, pair):
            sure += loose
        else:
            doubtful += [one for one in loose if _is_like_weights(one, pair)]
        if sure:
            return choices_of("weight", sure + doubtful)
        return open_choices("weight", doubtful, loose)

    def _ops(self, rest: list[Column], pair: Pair) -> list[Choice]:
        sure, doubtful = [], []
        for column in (one for one in rest if one.role == "op"):
            has_an_op = not column.cells or any(cell.lower() in OP_WORDS for cell in column.values)
            if not has_an_op and column.at in self._kinds:
                continue
            # Under `action` there may be likes, follows and unfollows, or votes.
            if column.name.lower() == "op" or (has_an_op and _removes_what_was_added(column, pair)):
                sure.append(column)
            else:
                doubtful.append(column)
        if sure:
            return choices_of("op", sure)
        # Words or signs for ops, under any name, may take edges away.
        worded = [one for one in rest if one.has_ops and not one.numbers and one not in doubtful]
        signed = [one for one in rest if one.has_ops and "-1" in one.values]
        return open_choices("op", doubtful + worded, [] if _is_usual(pair) else signed)


def _is_index(column: Column) -> bool:
    """Say whether a column is the numbers that pandas or R gives the rows of a table."""
    if column.at or not all(map(str.isdecimal, column.cells)):
        return False
    if column.name == "X":  # which could also go with `Y`
        return column.numbers == list(range(1, len(column.rows) + 1))
    return column.name.lower() in ("", "unnamed: 0", "index", "...1")


def _is_usual(pair: Pair) -> bool:
    u, v = pair
    return (u.role, v.role) == ENDS or names.names_an_edge([u.name, v.name])


def _directed(pair: Pair) -> Pair:
    """The source comes first, unless a name says otherwise."""
    u, v = pair
    return (v, u) if u.role == "target" or v.role == "source" else (u, v)


def _things_in(pair: Pair) -> int:
    return sum(has_word(column.name, THINGS) for column in pair)


def _share_vertices(pair: Pair) -> bool:
    """Say whether two columns have values in common, and not by chance."""
    are_things = all(one.role in ENDS or has_word(one.name, THINGS, OWNERS) for one in pair)
    return pair[0].shared_with(pair[1]) > 0 and (are_things or not pair[0].lies_within(_CHANCE_IDS))


def _is_like_weights(column: Column, pair: Pair) -> bool:
    """Say whether a column follows the ends with decimals or, after names, with small numbers."""
    follows_names = not (pair[0].numbers or pair[1].numbers)
    is_small = follows_names and column.lies_within(_SMALL_NUMBERS)
    is_last = column.at > max(pair[0].at, pair[1].at)
    return is_last and (column.has_decimals or is_small)


def _are_weights(loose: list[Column], pair: Pair) -> bool:
    """Say whether just one column needs explaining, and it can be nothing but the weight."""
    if len(loose) != 1 or loose[0].may_have_times:
        return False
    (column,) = loose
    if column.name and 0 in column.numbers:  # a `score` of 0 is still a reply
        return False
    if column.name and not names.names_an_amount(column.name):
        return False  # neither a `room` nor a `latitude` weighs anything
    return _is_like_weights(column, pair)


def _has_too_many_zeros(column: Column) -> bool:
    """A payment of 0 is a contact, but no weight. So a `value` may have none."""
    allowed = 0 if column.name.lower() == "value" else len(column.numbers) / 2
    return column.numbers.count(0) > allowed


def _removes_what_was_added(column: Column, pair: Pair) -> bool:
    """Say whether most of a column's removals follow an addition, as down votes would not."""
    added, fitting, stray = set(), 0, 0
    for word, *ends in zip(column.rows, pair[0].rows, pair[1].rows, strict=True):
        if OP_WORDS.get(word.lower()) != Op.REMOVE:
            added.add(frozenset(ends))
        elif frozenset(ends) in added or word.lower() in ("remove", "delete"):
            fitting += 1
        else:
            stray += 1
    return fitting >= stray
