"""Looks for the roles that neither the user nor the format has given.

Each role gets a list of choices. A name that the cells bear out gives one choice, and so do cells
that could be nothing else. In any other case the list has every column that could be meant, the
likeliest first, and the table will be refused.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, permutations, product
from typing import TypeAlias

from streameval.events import OP_WORDS
from streameval.inputs import columns as names
from streameval.inputs.cells import ENDS, Roles, Table
from streameval.inputs.columns import ENDINGS, OWNERS, THINGS, Column, columns_of, has_word
from streameval.inputs.notations import formatted_date, is_open_end, with_colons
from streameval.inputs.reading import Reading
from streameval.inputs.selection import Selection

Pair: TypeAlias = tuple[Column, Column]  # a source and a target
Choice: TypeAlias = dict[str, Column]  # the empty one does without the role

_MOST_COLUMNS = 60  # beyond these, only a column whose name claims a role is looked at
_MOST_CHOICES = 4
_SMALL_NUMBERS = (-10_000, 10_000)
_CHANCE_IDS = (-100_000, 100_000)  # such numbers meet in two columns by chance
_MANY_SHARED = 8
_VAGUE_TIMES = ("year", "month", "week", "day", "step", "frame", "period", "snapshot", "start")
# A time with such a word is about a user or about the row's later fate, not about when it happened.
_ASIDES = f"{OWNERS} {ENDINGS} updated modified"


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
        self.columns = columns_of(replace(table, head=head) if len(head.numbers) else table)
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
        may_have_index = bool(self._table.header) and self._table.width > 2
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
            if names.differ_by(start.name, end.name, names.INTERVALS) and _may_last(start, end):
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
        return list(by_graph.values())[:_MOST_CHOICES]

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
        if pairs and list(pairs[0]) == [column for column in likely if not column.numbers]:
            return pairs[:1]  # two columns of names, and then only numbers
        if most >= _MANY_SHARED and not any(map(_things_in, pairs)):
            return sharing
        most_values = max((len(column.values) for column in self._possible_ends), default=0)

        def likelihood(pair: Pair) -> tuple[int, bool, bool, int]:
            """Nothing is sure now, so this only puts the offers in order."""
            return _things_in(pair), 2 * shared[pair] > most_values, pair == pairs[0], shared[pair]

        return sorted(pairs, key=likelihood, reverse=True)

    def _agrees_with_given(self, pair: Pair) -> bool:
        ends = zip(ENDS, pair, strict=True)
        return all(self._given.get(role, column.at) == column.at for role, column in ends)

    # The time

    def _times(self, rest: list[Column], pair: Pair) -> list[Choice]:
        if "time" in self._given:
            return with_day(self.columns[self._given["time"]], self.columns)[:1]
        clocks = [with_day(column, self.columns) for column in rest if column.role == "time"]
        if with_days := [choice for choices in clocks if "day" in choices[0] for choice in choices]:
            return with_days
        starts = self._starts(rest, pair)
        if "end" in self._given:
            return starts
        return _with_ends(starts, rest)

    def _starts(self, rest: list[Column], pair: Pair) -> list[Choice]:
        # `sent_at` may be in a format that needs an option, but `time_of_day` may just be "noon".
        named = [one for one in rest if one.role == "time" and (not one.rest or one.form != "word")]
        dated = list(filter(self._has_times, rest))
        found = [one for one in rest if one in named or (one in dated and not _names_another(one))]
        doubtful = [one for one in found if self._may_be_no_time(one, pair, is_named=one in named)]
        if sure := [one for one in found if one not in doubtful]:
            # `time` may be a duration, if another name for a time has the dates.
            borne_out = [one for one in sure if one in named and one in dated]
            return _choices("time", _finest(borne_out or sure))

        rest_of_numbers = [one for one in rest if one.numbers and one not in found]
        vague = [one for one in rest_of_numbers if one.name.lower() in _VAGUE_TIMES]
        loose = [one for one in self._loose(rest, pair) if one not in found + vague]
        if _are_weights(self._loose(rest, pair), pair):
            loose = []
        doubtful += [one for one in loose if one.may_have_times and not one.name]
        if vague:
            return _choices("time", vague + doubtful)
        return _open_choices("time", doubtful, loose)

    def _has_times(self, column: Column) -> bool:
        if time_format := self._reading.time_format:
            return any(not math.isnan(formatted_date(cell, time_format)) for cell in column.cells)
        return column.has_times

    def _may_be_no_time(self, column: Column, pair: Pair, *, is_named: bool) -> bool:
        """Say whether what looks like a time may be another's, or be ids or amounts."""
        if has_word(column.name, _ASIDES):
            return True
        if is_named or self._reading.time_format or not column.numbers:
            return False
        says_nothing = column.name and not has_word(column.name, "created sent posted utc unix")
        return bool(says_nothing) and _is_usual(pair)

    # The weight and the op

    def _loose(self, rest: list[Column], pair: Pair) -> list[Column]:
        """Return the columns of numbers that need explaining. Beside usual ends, none does."""
        if _is_usual(pair):
            return []
        unnamed = [one for one in rest if one.numbers and not has_word(one.name, THINGS)]
        return [one for one in unnamed if not self._has_other_role(one)]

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
            return _choices("weight", plain or outright)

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
            return _choices("weight", sure + doubtful)
        return _open_choices("weight", doubtful, loose)

    def _ops(self, rest: list[Column], pair: Pair) -> list[Choice]:
        named = [one for one in rest if one.role == "op"]
        # Under `action`, other words may be likes, or follows and unfollows.
        unexplained = [one for one in named if one.at not in self._kinds]
        sure = [one for one in named if not one.cells or _has_an_op(one)]
        sure += [one for one in unexplained if one.name.lower() == "op" and one not in sure]
        if sure:
            return _choices("op", sure)
        # Words or signs for ops, under any name, may take edges away.
        worded = [one for one in rest if one.has_ops and not one.numbers]
        signed = [one for one in rest if one.has_ops and "-1" in one.values]
        return _open_choices("op", unexplained + worded, [] if _is_usual(pair) else signed)


def with_day(time: Column, columns: list[Column]) -> list[Choice]:
    """Return the choices for a time, which may be a time of day beside a column of days."""
    are_clocks = [re.match(r"\d\d?:\d\d", with_colons(cell)) for cell in time.cells]
    if not any(are_clocks) or (time.numbers and not all(are_clocks)):
        return [{"time": time}]
    days = [one for one in columns if one is not time and has_word(one.name, "date day")]
    for day in sorted(days, key=lambda day: day.rest != time.rest):  # `end_date` for `end_time`
        joined = {"day": day, "time": time}
        if not time.numbers:
            return [joined]
        has_own_clock = any(":" in cell.removesuffix("T00:00:00") for cell in day.cells)
        if (day.form == "date" and not has_own_clock) or day.lies_within(names.DIGIT_DATES):
            # `0930` is a time of day, but `930` could be any number.
            if any(len(cell) > 2 and cell[0] == "0" for cell in time.cells):
                return [joined]
            return [joined, {"time": day}]
    return [{"time": time}]


def _choices(role: str, columns: Iterable[Column]) -> list[Choice]:
    return [{role: column} for column in columns][:_MOST_CHOICES]


def _open_choices(role: str, likely: list[Column], possible: list[Column]) -> list[Choice]:
    """Return the choices for a role that no column is sure to have."""
    unlikely = [column for column in possible if column not in likely]
    return [*_choices(role, likely), {}, *_choices(role, unlikely)]


def _is_index(column: Column) -> bool:
    """Say whether a column is the numbers that a DataFrame gives its rows."""
    is_unnamed = column.name.lower() in ("", "unnamed: 0", "index")
    return column.at == 0 and is_unnamed and all(map(str.isdecimal, column.cells))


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


def _names_another(column: Column) -> bool:
    """Say whether a name shows that what look like Unix times are weights or ids."""
    return column.role == "weight" or has_word(column.name, THINGS)


def _finest(times: list[Column]) -> list[Column]:
    """Keep one of several plain names for the time: `date` beside `timestamp` says less."""
    if not all(one.role and one.has_times and not one.rest for one in times):
        return times
    usual_first = sorted(times, key=lambda one: one.name.lower() not in ("time", "timestamp", "t"))
    return [max(usual_first, key=lambda one: len(one.values))]


def _with_ends(starts: list[Choice], rest: list[Column]) -> list[Choice]:
    """Return the choices for a time, and those for an interval."""
    times = [choice["time"] for choice in starts if choice]
    paired, hinted = [], []
    for start, end in permutations(rest, 2):
        if names.differ_by(start.name, end.name, names.INTERVALS):
            # Under plain names, cells that do not fit are bad rows. `start_lat` is not plain.
            is_plain = start.role != "source" and len(start.rest) < 2 and start.has_a_value
            if is_plain or _may_last(start, end):
                paired.append({"time": start, "end": end})
        elif start in times and _may_last(start, end):
            is_later_time = not end.name and end.has_times and start.at < end.at
            if is_later_time or has_word(end.name, ENDINGS):
                hinted.append({"time": start, "end": end})
    # A pair such as `start,end` is sure, unless another column is named as the time.
    if len(paired) == 1 and all(not one.role or one in paired[0].values() for one in times):
        return paired
    return starts + paired + hinted


def _may_last(start: Column, end: Column) -> bool:
    """Ends are of the same kind as starts, unless they are open, and hardly ever before them."""
    closed = [pair for pair in zip(start.rows, end.rows, strict=True) if not is_open_end(pair[1])]
    end_form = Column(last for _, last in closed).form
    if start.form not in ("number", "date") or end_form not in (start.form, ""):
        return False
    if start.role == "source" and not (start.has_times or start.lies_within(names.YEARS)):
        return False  # `from` and `to` are more often vertices
    spans = [numbers for pair in closed if len(numbers := Column(pair).numbers) == 2]
    return 10 * sum(first > last for first, last in spans) <= len(spans)


def _is_like_weights(column: Column, pair: Pair) -> bool:
    """Say whether a column follows the ends with decimals or, after names, with small numbers."""
    has_decimals = any("." in cell or "," in cell for cell in column.cells)
    follows_names = not (pair[0].numbers or pair[1].numbers)
    is_last = column.at > max(pair[0].at, pair[1].at)
    return is_last and (has_decimals or (follows_names and column.lies_within(_SMALL_NUMBERS)))


def _are_weights(loose: list[Column], pair: Pair) -> bool:
    """Say whether just one column needs explaining, and it can be nothing but the weight."""
    return len(loose) == 1 and _is_like_weights(loose[0], pair) and not loose[0].may_have_times


def _has_too_many_zeros(column: Column) -> bool:
    """A payment of 0 is a contact, but no weight. So a `value` may have none."""
    allowed = 0 if column.name.lower() == "value" else len(column.numbers) / 2
    return column.numbers.count(0) > allowed


def _has_an_op(column: Column) -> bool:
    return any(cell.lower() in OP_WORDS for cell in column.values)
