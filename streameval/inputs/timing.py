"""Which columns say when a row happened: a time, a day with a time of day, or an interval.

As in `search`, one choice means that it is sure.
"""

from __future__ import annotations

import math
import re
from itertools import permutations

from streameval.inputs import columns as names
from streameval.inputs.columns import (
    DETAILS,
    ENDINGS,
    OWNERS,
    THINGS,
    Choice,
    Column,
    choices_of,
    has_word,
    open_choices,
)
from streameval.inputs.notations import formatted_date, is_open_end, with_colons, written_date

# A time with such a word is about a user or about the row's later fate, not about when it happened.
_ASIDES = f"{OWNERS} {ENDINGS} updated modified"
# Beside `time`, these still mean a moment. Other words may mean a duration, as in `travel_time`.
_MOMENTS = (
    "start begin end stop event step local utc unix of day call contact message created sent "
    "posted clock hour uhrzeit heure hora s sec seconds ms us ns"
)
_STEPS = "year jahr month week day step timestep tick round wave frame period snapshot"
_VAGUE_NAMES = f"{_STEPS} start since seconds dt"
_CLOCK = re.compile(r"\d\d?:\d\d")
_WIDEST_ZONE = 14 * 3600


def starts_among(
    columns: list[Column], loose: list[Column], time_format: str | None, *, has_usual_ends: bool
) -> list[Choice]:
    """Return the choices for the time, where `loose` has the numbers that need explaining."""
    dated = [column for column in columns if _has_times(column, time_format)]
    sure, doubtful = [], []
    for column in columns:
        if _is_named(column):
            is_doubtful = column not in dated and _may_be_a_duration(column)
        elif column in dated and column.role != "weight" and not has_word(column.name, THINGS):
            is_doubtful = has_usual_ends and not time_format and _may_be_ids(column)
        else:
            continue
        if is_doubtful or has_word(column.name, _ASIDES):
            doubtful.append(column)
        else:
            sure.append(column)
    if not sure:
        return _vague_starts(columns, doubtful, loose)
    # `time` may be a duration, if another name for a time has the dates.
    borne_out = [column for column in sure if _is_named(column) and column in dated]
    return choices_of("time", _one_if_alike(borne_out or sure))


def with_day(time: Column, columns: list[Column]) -> list[Choice]:
    """Return the choices for a time, which may be a time of day beside a column of days."""
    are_clocks = [_CLOCK.match(with_colons(cell)) for cell in time.cells]
    if not any(are_clocks) or (time.numbers and not all(are_clocks)):
        return [{"time": time}]
    days = [column for column in columns if column is not time and _has_days(column, time)]
    if not days:
        return [{"time": time}]
    day = min(days, key=lambda day: day.rest != time.rest)  # `end_date` goes with `end_time`
    if time.numbers:  # `0930` is a time of day, but `930` could be any number
        is_padded = any(len(cell) > 2 and cell[0] == "0" for cell in time.cells)
        is_sure = is_padded or names.names_the_hour(time.name)
    else:
        is_sure = time.rest == day.rest or _means_a_moment(time)
    joined = {"day": day, "time": time}
    return [joined] if is_sure else [joined, {"time": day}]


def may_be_a_clock(column: Column) -> bool:
    """Say whether a column's name, or else its cells, could be those of a time of day."""
    if names.names_the_hour(column.name) and column.lies_within((0, 23)):
        return True
    if column.role or has_word(column.name, DETAILS):
        return column.role == "time"
    return bool(column.cells) and all(map(_CLOCK.match, column.cells)) and column.is_like_dates


def with_ends(starts: list[Choice], columns: list[Column]) -> list[Choice]:
    """Return the choices for a time, and those for an interval."""
    times = [choice["time"] for choice in starts if choice]
    paired, hinted = [], []
    for start, end in permutations(columns, 2):
        if names.differ_by(start.name, end.name, names.INTERVALS):
            # Under plain names, cells that do not fit are bad rows. `start_lat` is not plain.
            is_plain = start.role != "source" and len(start.rest) < 2 and start.has_a_value
            if is_plain or may_last(start, end):
                paired.append({"time": start, "end": end})
        elif start in times and may_last(start, end):
            is_later_time = not end.name and end.has_times and start.at < end.at
            if is_later_time or has_word(end.name, ENDINGS):
                hinted.append({"time": start, "end": end})
    # A pair such as `start,end` is sure, unless another column is named as the time.
    if len(paired) == 1 and all(not one.role or one in paired[0].values() for one in times):
        return paired
    return starts + paired + hinted


def may_last(start: Column, end: Column) -> bool:
    """Say whether ends are of the kind of their starts, unless open, and hardly ever earlier."""
    closed = [pair for pair in zip(start.rows, end.rows, strict=True) if not is_open_end(pair[1])]
    end_form = Column(last for _, last in closed).form
    if start.form not in ("number", "date") or end_form not in (start.form, ""):
        return False
    if start.role == "source" and not (start.has_times or start.lies_within(names.YEARS)):
        return False  # `from` and `to` are more often vertices
    spans = [numbers for pair in closed if len(numbers := Column(pair).numbers) == 2]
    return 10 * sum(first > last for first, last in spans) <= len(spans)


def _vague_starts(
    columns: list[Column], doubtful: list[Column], loose: list[Column]
) -> list[Choice]:
    """Return the choices for the time, where no column both looks and sounds like one."""
    free = [one for one in columns if not one.role and one not in doubtful]
    free = [one for one in free if not has_word(one.name, DETAILS, _ASIDES, THINGS)]
    # Dates in a form that needs an option are taken, so that the error can ask for that.
    vague = [one for one in free if one.is_like_dates]
    vague += [one for one in free if one.numbers and one.name.lower() in _VAGUE_NAMES.split()]
    for column in free:
        is_hinted = has_word(column.name, _STEPS, "since") or (column in loose and not column.name)
        if column.may_have_times and is_hinted and column not in vague:
            doubtful = [*doubtful, column]
    if vague:
        return choices_of("time", vague + doubtful)
    return open_choices("time", doubtful, loose)


def _is_named(column: Column) -> bool:
    """`sent_at` may be in a format that needs an option, but `time_of_day` may just be "noon"."""
    if column.role != "time":
        return False
    has_digits = any(map(str.isdigit, "".join(column.cells)))
    return not column.rest or not column.cells or has_digits


def _has_times(column: Column, time_format: str | None) -> bool:
    if time_format:
        return any(not math.isnan(formatted_date(cell, time_format)) for cell in column.cells)
    return column.has_times


def _means_a_moment(column: Column) -> bool:
    return set(column.rest) <= set(_MOMENTS.split())


def _may_be_a_duration(column: Column) -> bool:
    is_in_order = column.numbers == sorted(column.numbers)
    return not (is_in_order or column.may_have_times or _means_a_moment(column))


def _may_be_ids(column: Column) -> bool:
    """Under a name that says nothing of times, large numbers may be ids or amounts."""
    says_nothing = column.name and not has_word(column.name, "created sent posted utc unix")
    return bool(column.numbers and says_nothing)


def _has_days(column: Column, clock: Column) -> bool:
    """Say whether a column could hold the days for some times of day."""
    has_own_clock = any(":" in cell.removesuffix("T00:00:00") for cell in column.cells)
    is_named = has_word(column.name, "date day")
    if clock.numbers:
        is_dated = column.form == "date" and not has_own_clock
        return is_named and (is_dated or column.lies_within(names.DIGIT_DATES))
    if has_own_clock:
        return False
    return is_named or (column.form == "date" and not has_word(column.name, _ASIDES))


def _one_if_alike(times: list[Column]) -> list[Column]:
    """Keep one of several columns that say the same, or of which the others say less."""
    if not all(column.has_times for column in times):
        return times
    if all(column.role and not column.rest for column in times):  # as `date` beside `timestamp`
        usual = sorted(times, key=lambda one: one.name.lower() not in ("time", "timestamp", "t"))
        return [max(usual, key=lambda one: len(one.values))]
    if len(times) == 2:
        written, unix = sorted(times, key=lambda one: bool(one.numbers))
        moments = zip(map(written_date, written.cells), unix.numbers, strict=False)
        offset, *others = {moment - number for moment, number in moments} or {math.nan}
        if not others and abs(offset) <= _WIDEST_ZONE and not offset % 900:  # only a zone apart
            return [unix]
    return times
