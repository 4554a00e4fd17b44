"""What may have been meant otherwise than it is read.

Lists in a cell, users and items that share ids, and times in another unit are refused until an
option settles them. Ids that look alike or rounded only get a warning, as they may well be meant.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from streameval._base.times import RECENT_UNIX_TIMES
from streameval._base.values import shown
from streameval.errors import Offer, Option, warn
from streameval.events import Op
from streameval.inputs.cells import Floats, Roles, Table, folded
from streameval.inputs.columns import (
    SPREADSHEET_DAYS,
    has_word,
    may_be_two_kinds,
    names_an_item,
    names_several,
)
from streameval.inputs.converter import PRINTED_LIST, Stretch, parts_of
from streameval.inputs.notations import formatted_date
from streameval.inputs.reading import UNITS_PER_SECOND, DoubtError, Reading, either

_YEAR_3000 = 32_503_680_000
_ANY_SPREADSHEET_DAYS = (25_569, 73_051)  # from 1970 to 2100
# The formats of dates without separators, by their lengths.
_DIGIT_DATES = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_LARGER_UNITS = "min mins minute minutes hour hours day days week weeks month months year years"
_MOST_COMPARED = 200_000  # ids of one stretch
_EXACT_FLOATS = 2**53
_ROUNDED = "may have been rounded, and so stand for several; export the ids again, as text"


class IdDoubts:
    """Refuses lists in a cell, and users and items that share ids."""

    def __init__(self, table: Table, roles: Roles, reading: Reading) -> None:
        self._names = source, target = [table.name_of(roles[role]) for role in ("source", "target")]
        # In a file of lists of one item each, `['tea']` is as good a name for it as `tea`.
        self._sign_of_a_list = "[,;|]"
        if table.live or not reading.has_items:
            self._sign_of_a_list += r"""|^ *(['"][^'"]|[#@])"""
        self._seeks_lists = reading.split_targets is None
        are_apart = reading.bipartite is not None or reading.has_items or table.bipartite
        self._seeks_shared = not are_apart and names_an_item(source) != names_an_item(target)
        self._seeks_own_numbers = not are_apart and may_be_two_kinds(source, target)
        self._sources: set[Hashable] = set()
        self._targets: set[Hashable] = set()
        # Separators that have turned out to be parts of names. To keep a long file quick, those
        # are not examined again after its early rows.
        self._cleared: set[str] = set()

    def examine(self, stretch: Stretch, *, is_early: bool) -> None:
        """Look at the ids of the next stretch. Unless it is early, only new separators count."""
        if self._seeks_shared:
            self._refuse_shared(stretch)
        elif self._seeks_own_numbers and is_early:
            self._refuse_own_numbers(stretch)
        if is_early:
            self._cleared.clear()
        if self._seeks_lists:
            self._refuse_lists(stretch)

    def _refuse_lists(self, stretch: Stretch) -> None:
        for name, separator, is_target in self._lists(stretch):
            problem = f"{_place_of(name, stretch)}: {shown(name)} looks like a list of vertices"
            answers = [(Offer(split_targets=""), "if it is one name")]
            if is_target:
                answers.insert(0, (Offer(split_targets=separator), "if it is one"))
            else:
                problem += ", but only targets can be split, so each needs a row"
            raise DoubtError(problem, *either(answers))

    def _refuse_shared(self, stretch: Stretch) -> None:
        self._sources.update(stretch.sources)
        self._targets.update(stretch.targets)
        for vertex in stretch.sources + stretch.targets:
            if vertex in self._sources and vertex in self._targets and vertex is not None:
                raise self._doubt_of_kinds(vertex, _place_of(vertex, stretch))

    def _refuse_own_numbers(self, stretch: Stretch) -> None:
        """Under names that say nothing, two kinds show by a count each, and a row such as `1,1`."""
        counts = {_count_of(stretch.sources), _count_of(stretch.targets)}
        if None in counts or len(counts) == 1:
            return
        edges = stretch.batch[stretch.batch.ops == Op.ADD].spelt_out()
        if len(loops := edges[edges.sources == edges.targets]):
            raise self._doubt_of_kinds(loops.sources[0], loops.place(int(loops.origins[0])))

    def _doubt_of_kinds(self, vertex: Hashable, place: str) -> DoubtError:
        source, target = map(shown, self._names)
        answers = [
            (Offer(bipartite=True), "if those are two kinds of vertex"),
            (Offer(bipartite=False), "if it is one vertex"),
        ]
        problem = f"{shown(vertex)} is in both {source} and {target}"
        return DoubtError(f"{place}: {problem}", *either(answers))

    def _lists(self, stretch: Stretch) -> Iterator[tuple[str, str, bool]]:
        """Yield names that look like lists, each with its separator and whether it is a target."""
        joined = _joined(stretch.sources), _joined(stretch.targets)
        for end in (1, 0):
            if not any(bracket in joined[end] for bracket in "[{("):
                continue  # as is usual, and quick to see
            for printed in re.finditer(rf"\0({PRINTED_LIST})(?=\0)", joined[end]):
                name, inside = printed.groups()
                if re.search(self._sign_of_a_list, inside):
                    fallback = " " if "' '" in inside else ","  # numpy prints `['a' 'b']`
                    yield name, next((one for one in ",;|" if one in inside), fallback), end == 1
        for separator in (one for one in ";|, " if one not in self._cleared):
            holders = [end for end in (1, 0) if separator in joined[end]]
            # At both ends, `Lee, Ann` and `Ann Lee` are more likely how names are written.
            is_in_names = separator in ", " and len(holders) == 2
            for end in holders:
                names, known = joined[end].split("\0"), {*stretch.sources, *stretch.targets}
                is_plural = names_several(self._names[end])
                if name := _first_list(names, separator, known, is_in_names, is_plural):
                    yield name, separator, end == 1
                self._cleared.add(separator)


class UnitDoubts:
    """Refuses times that are numbers without a stated unit, if they do not look like seconds."""

    def __init__(self, table: Table, roles: Roles, reading: Reading) -> None:
        self._source, self._name = table.name, table.name_of(roles["time"])
        # Then a few wild times are the business of whoever takes the events.
        self._may_stray = table.live or reading.bad_rows == "skip"
        self._duration = reading.duration_with_unit
        self._is_like_days = has_word(self._name, "date datetime day days")
        self._least, self._most = math.inf, -math.inf
        self.count = self._beyond_3000 = 0

    def include(self, times: Floats) -> None:
        """Take account of the next times, some of which may be NaN."""
        self.count += int(np.count_nonzero(~np.isnan(times)))
        self._beyond_3000 += int(np.count_nonzero(times > _YEAR_3000))
        self._least = float(np.fmin.reduce(times, initial=self._least))
        self._most = float(np.fmax.reduce(times, initial=self._most))
        self._is_like_days |= bool((times[:1000] % 1 > 0).any())

    def judge(self) -> None:
        """Raise a doubt, if the times so far may be dates or be in another unit."""
        problem, answers = "", []
        first, last = (f"{time:.16g}" for time in (self._least, self._most))
        digit_format = _DIGIT_DATES.get(len(first), "")
        are_dates = not any(math.isnan(formatted_date(one, digit_format)) for one in (first, last))
        if are_dates and len(first) == len(last) and "1970" <= first <= last < "2100":
            problem = "may be dates"
            answers.append((Offer(time_format=digit_format), "if they are dates"))
        if self._beyond_3000 > (self.count / 2 if self._may_stray else 0):
            problem = problem or "would be past the year 3000 as seconds"
            units = (u for u, size in UNITS_PER_SECOND.items() if self._most / size < _YEAR_3000)
            answers.append((Offer(time_unit=next(units, "ns")), "if that is their unit"))
        low, high = _ANY_SPREADSHEET_DAYS if self._is_like_days else SPREADSHEET_DAYS
        if low < self._least <= self._most < high:
            problem = "may be a spreadsheet's days, which you would have to format as dates there"
        if problem:
            answers.append((Offer(time_unit="s"), "to take them as seconds"))
            raise DoubtError(f"{self._source}: times such as {last} {problem}", *either(answers))
        is_small = self.count and self._most < RECENT_UNIX_TIMES[0]
        if self._duration and is_small and has_word(self._name, _LARGER_UNITS):
            raise DoubtError(
                f"{self._source}: the times in {shown(self._name)} seem to count a larger unit "
                "than seconds, so write ",
                Option(self._duration),
                " as a plain number in that unit, or give ",
                Offer(time_unit="s"),
                " if they are seconds",
            )


class LookAlikes:
    """Warns once of ids that look alike, and once of rounded ones."""

    def __init__(self) -> None:
        self._spellings: dict[Hashable, Hashable] = {}  # the first one of each plain form
        self._long_numbers: set[int] = set()
        self._warned: set[str] = set()

    def examine(self, stretch: Stretch) -> None:
        """Compare the ids of the next stretch with those before them."""
        names = list(dict.fromkeys(stretch.sources + stretch.targets))[:_MOST_COMPARED]
        last_long = None
        for name in names:
            if isinstance(name, float) and abs(name) >= _EXACT_FLOATS:
                self._warn_once("rounded", name, stretch, _ROUNDED)
            if type(name) is int and self._spellings.setdefault(str(name), name) != name:
                self._warn_once("alike", name, stretch, *_remark_on_twin(name, str(name)))
            if not isinstance(name, str):
                continue
            if "+" in name and re.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d", name):
                remark = f"is in a program's notation for numbers. It {_ROUNDED}"
                self._warn_once("rounded", name, stretch, remark)
            elif len(name) > 15 and re.fullmatch(r"[0-9]{16,30}(\.0)?", name):
                self._long_numbers.add(int(name.removesuffix(".0")))
                last_long = name
            other = self._spellings.setdefault(name if name.isdecimal() else plain_form(name), name)
            if other != name:
                self._warn_once("alike", name, stretch, *_remark_on_twin(name, other))
        if last_long and _are_rounded(self._long_numbers):
            self._warn_once("rounded", last_long, stretch, _ROUNDED)

    def _warn_once(self, kind: str, name: Hashable, stretch: Stretch, *remark: object) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            warn(f"{_place_of(name, stretch)}: the vertex {shown(name)} ", *remark)


def plain_form(name: str) -> str:
    """Return what names have in common that people would take for the same."""
    if address := name.endswith(">") and re.fullmatch(r"[^<>]*<([^<>@\s]+@[^<>\s]+)>", name):
        name = address[1]
    whole, _, fraction = name.rpartition(".")
    return folded(whole if whole and not fraction.strip("0") else name)


def _remark_on_twin(name: Hashable, other: Hashable) -> list[object]:
    spelt = ascii(other[:60]) if isinstance(other, str) else shown(other)
    alike = f"and {spelt} look alike but are two, since ids count as typed"
    if folded(other) == folded(name):
        return [alike, "; if they are one, give ", Offer(fold_case=True)]
    return [alike, "; if they are one, spell them alike"]


def _place_of(vertex: Hashable, stretch: Stretch) -> str:
    """Say where a vertex first stands."""
    batch = stretch.batch
    places = [at for at, one in enumerate(stretch.sources + stretch.targets) if one == vertex]
    rows = np.flatnonzero(np.isin(batch.sources, places) | np.isin(batch.targets, places))
    return batch.place(int(batch.origins[rows[0]] if len(rows) else stretch.rows.numbers[0]))


def _count_of(ids: list[Any]) -> int | None:
    """Return how many ids there are, if they are the numbers from 0 or from 1 without a gap."""
    counting = list(map(str, range(len(ids) + 1)))
    if set(map(str, ids)) in (set(counting[1:]), set(counting[:-1])):
        return len(ids)
    return None


def _joined(ids: list[Any]) -> str:
    """Return the ids that are text, with NUL around each, so that all are searched at once."""
    try:
        return "\0".join(["", *ids, ""])
    except TypeError:
        return _joined([one for one in ids if isinstance(one, str)])


def _first_list(
    names: list[str], separator: str, known: set[Hashable], is_in_names: bool, is_plural: bool
) -> str | None:
    """Return a name whose parts are addresses, tags or vertices, or turn up in other names too.

    Args:
        names: The ids at one end.
        separator: What may stand between the members of a list.
        known: The ids at both ends.
        is_in_names: Whether the separator seems to be a part of many names.
        is_plural: Whether the column's name is like `recipients`.
    """
    places: dict[str, set[int]] = defaultdict(set)  # of each part, within the names so far
    made_of_vertices = 0
    for name in names:
        parts = parts_of(name, separator) if separator in name else []
        if len(parts) == 1 and separator in ";|" and parts[0] in known:
            return name  # a list of one, as `bo;` is
        if len(parts) < 2 or len({"://" in part for part in parts}) > 1:  # as in one link
            continue
        tags = sum("@" in part or part.startswith("#") or "://" in part for part in parts)
        vertices = sum(part in known for part in parts)
        is_prose = separator == " " or ", " in name
        recurs = False
        for at, part in enumerate(parts):
            # Many share a surname, but a member of lists turns up in different places.
            recurs |= bool(places[part] - {at} if is_prose else places[part])
            places[part].add(at)
        if separator == " ":  # which is in many a name, so it takes more to show a list
            # One `Mary Ann` beside a `Mary` and an `Ann` may be chance. A second is not.
            made_of_vertices += not is_in_names and vertices == len(parts)
            is_list = tags == len(parts) or (is_plural and recurs) or made_of_vertices > 1
        elif is_in_names:  # a surname may well be someone else's whole name
            is_list = tags > 1 or vertices > 1
        else:  # the separator is odd in a name, so any sign will do
            is_list = tags > 1 or vertices > 0 or recurs or is_plural
        if is_list:
            return name
    return None


def _are_rounded(numbers: set[int]) -> bool:
    """Spreadsheets keep 15 digits, JavaScript 17, and floats 53 bits."""
    to_15_digits = all(len(str(number).rstrip("0")) <= 15 for number in numbers)
    long = [number for number in numbers if number > 100 * _EXACT_FLOATS]
    as_floats = all(number % 100 == 0 for number in long) or (
        len(long) > 20 and all(float(number) == number for number in long)
    )
    chances = sum(len(str(number)) - 15 for number in numbers)  # of digits to be 0 by chance
    return (to_15_digits and chances > 3) or (len(long) > 1 and as_floats)
