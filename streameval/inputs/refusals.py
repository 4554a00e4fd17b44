"""The errors for a table whose layout is not sure, and the offers in them.

Each offer is tried on the table's first rows before it is made.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from streameval._base.values import shown
from streameval.errors import InputError, Offer, Option, StreamEvalError
from streameval.inputs.cells import HEAD_ROWS, Roles, Table
from streameval.inputs.columns import Column, columns_of, has_word, is_usual_name
from streameval.inputs.decoder import Decoder
from streameval.inputs.reading import ROLES, DoubtError, Reading, either

_EXTRAS = ("weight", "op", "end")  # the roles that a plain layout does without
_OFFERS_FOR_FIRST_ENDS = 4
_ROWS_BEYOND_CHANCE = 20
_WIDEST_EDGE_LIST = 8  # of nothing but numbers, and with as many rows as columns
_SIF_INTERACTIONS = {"pp", "pd", "pr", "rc", "cr", "gl", "pm", "mp"}
_PARTS_OF_TIMES = ("year", "month", "day", "hour", "minute")
_SAVE_AS_LIST = "Save it as a list with one edge and its time to a row"


def unclear(table: Table, reading: Reading, layouts: list[Roles]) -> InputError:
    """Return the error for a table that has no layout, several, or one that is not evident."""
    for name in reading.kind_columns:  # with a wrong name there, no offer could work
        table.position_of(name, dict.fromkeys(ROLES, 0))
    if table.width < 2:
        way_out = ["Name the separator with ", Option("delimiter")]
        return showing_start(table, ["an edge needs two columns"], way_out)

    give_roles = ["Give each column its role with ", Option("columns")]
    if not layouts:
        problem = "it needs two columns of vertices, and dates, fractions or sentences are none"
        way_out = [*give_roles, ", or name another ", Option("delimiter")]
        return showing_start(table, [problem], way_out)
    problem = "it is not clear which column is which"
    offers = [part for offer in _offers(table, reading, layouts) for part in ("\n  ", offer)]
    if not offers:
        return showing_start(table, [problem], give_roles)
    return showing_start(table, [problem], ["Say which, as with:", *offers])


def check_for_timesets(table: Table, columns: list[Column]) -> None:
    """Refuse Gephi's lists of intervals, since the graph would lose its times."""
    for column in columns:
        openings: tuple[str, ...] = ("<[", "<(")
        if has_word(column.name, "timeset interval"):
            openings += ("[", "(")
        if column.cells and all(cell.startswith(openings) for cell in column.cells):
            problem = f"it looks like Gephi's timeset in {shown(column.name)}, which "
            parts = [problem, Option("columns"), " can leave out"]
            raise showing_start(table, parts, [_SAVE_AS_LIST])


def check_for_parts_of_times(table: Table, columns: list[Column], roles: Roles) -> None:
    """Refuse a time such as a `year`, if its other parts have columns of their own."""
    time = columns[roles["time"]]
    parts = [column.name for column in columns if column.name.lower() in _PARTS_OF_TIMES]
    is_a_part = time.name in parts and not time.has_times
    if is_a_part and len(parts) > 1:
        problem = f"its time is spread over {shown(parts)}"
        way_out = f"Join them into one column of dates or, to go by {shown(time.name)} alone, give "
        raise showing_start(table, [problem], [way_out, Offer(columns=notation(table, roles))])


def check_shape(table: Table, columns: list[Column]) -> None:
    """Refuse a graph that is written in another shape than one edge to a row."""
    if table.width > 2 and (shape := _other_shape(table, columns)):
        raise showing_start(table, [f"it looks like {shape}"], [_SAVE_AS_LIST])


def check_first_row(table: Table, columns: list[Column]) -> None:
    """Refuse a first row of words that may be a header of unknown names, as `mentor,mentee` is."""
    first, *rows = zip(*(column.rows for column in columns), strict=True)
    below = Counter(cell for row in rows for cell in row)
    are_words = all(len(cell) > 1 and Column([cell]).form == "word" for cell in first)
    if len(rows) < 2 or not are_words or any(cell in below for cell in first):
        return
    has_own_case = all(map(str.islower, first)) and not any(map(str.islower, below))
    has_own_case |= not any(map(str.islower, first)) and all(map(str.islower, below))
    has_lone_pairs = any(all(below[cell] == 1 for cell in row) for row in rows)
    is_the_one_lone_pair = len(rows) >= _ROWS_BEYOND_CHANCE and not has_lone_pairs
    if has_own_case or is_the_one_lone_pair or any(map(is_usual_name, first)):
        place = table.place(int(table.head.numbers[0]))
        problem = f"{place}: {shown(list(first))} may be a header, since no other row has those"
        answers = [(Offer(header=True), "if it is one"), (Offer(header=False), "if it is an edge")]
        raise DoubtError(problem, *either(answers))


def showing_start(table: Table, problem: Sequence[object], way_out: Sequence[object]) -> InputError:
    """Return an error that shows how a table starts."""
    columns = columns_of(table)[:12]
    rows = list(zip(*(column.rows[:3] for column in columns), strict=True))
    if table.header:
        rows.insert(0, tuple(column.name for column in columns))
    lines = "".join(f"\n  {' | '.join(shown(cell)[1:-1] for cell in row)}" for row in rows)
    return InputError(f"{table.name}: ", *problem, f". It starts:{lines}\n", *way_out)


def notation(table: Table, roles: Roles) -> str:
    """Return a layout as `--columns` takes it: by name, wherever the names allow that."""
    role_at = {at: role for role, at in roles.items() if table.name_of(at) not in table.spare}
    names = {role_at[at]: table.name_of(at) for at in sorted(role_at)}
    header = table.header or []
    if not all(name and "," not in name and header.count(name) == 1 for name in names.values()):
        return ",".join(role_at.get(at, "_") for at in range(max(role_at, default=-1) + 1))
    if "day" in names:
        names["time"] = f"{names.pop('day')}+{names['time']}"
    return ",".join(f"{role}={name}" for role, name in names.items())


def _other_shape(table: Table, columns: list[Column]) -> str | None:
    if _is_matrix(columns):
        return "an adjacency matrix"
    if table.header:
        return None
    rows = zip(*(column.rows for column in columns), strict=True)
    widths = {sum(map(bool, row)) for row in rows}
    # With one target to a row, a SIF file is a list of edges like any other.
    has_interactions = columns[1].values and columns[1].values <= _SIF_INTERACTIONS
    if widths != {3} and (".sif" in table.name.lower() or has_interactions):
        return "Cytoscape's SIF"
    if len(widths) > 2:
        return "an adjacency list"
    return None


def _is_matrix(columns: list[Column]) -> bool:
    """A matrix has its header again in its first column, or else is a square of numbers."""
    first, *others = columns
    if any(column.form not in ("number", "") for column in others):
        return False
    header = [column.name or "".join(column.rows[:1]) for column in others]
    if len(first.cells) > 1 and first.cells == header[: len(first.cells)]:
        return True
    width, height = len(columns), len(first.rows)
    is_square = first.form == "number" and min(width, HEAD_ROWS - 1) <= height <= width
    diagonal = {column.rows[column.at] for column in columns[:height]}
    return is_square and (len(diagonal) == 1 or width > _WIDEST_EDGE_LIST)


def _offers(table: Table, reading: Reading, layouts: list[Roles]) -> Iterator[Offer]:
    """Offer a few layouts with the likeliest ends, and one for any others.

    Each is followed by its source, target and time alone, which may have to skip bad rows.
    """
    by_ends: dict[tuple[int, int], dict[str, Roles]] = {}
    for roles in layouts:
        chosen = by_ends.setdefault((roles["source"], roles["target"]), {})
        is_first_pair = len(by_ends) == 1
        if not chosen or (is_first_pair and len(chosen) < _OFFERS_FOR_FIRST_ENDS):
            plain = {role: at for role, at in roles.items() if role not in _EXTRAS}
            chosen |= {notation(table, roles): roles, notation(table, plain): plain}
    for chosen in by_ends.values():
        for columns, roles in chosen.items():
            offers = _working(table, roles, reading, {"columns": columns})
            if not offers and roles.keys().isdisjoint(_EXTRAS):
                offers = _working(table, roles, reading, {"columns": columns, "bad_rows": "skip"})
            yield from offers


def _working(table: Table, roles: Roles, reading: Reading, options: dict[str, Any]) -> list[Offer]:
    """Return some options if the first rows pass with them, or else with each further answer."""
    try:
        if Decoder(table, roles, replace(reading, **options)).passes_head():
            return [Offer(options)]
    except DoubtError as doubt:
        offers = []
        for answer in doubt.args:
            if isinstance(answer, Offer) and answer.keys() - options.keys():
                offers += _working(table, roles, reading, options | answer)
        return offers
    except StreamEvalError:
        pass  # the rows do not fit, or the options clash
    return []
