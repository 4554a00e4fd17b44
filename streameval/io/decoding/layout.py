"""Which column of an edge list plays which role."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import zip_longest

from streameval._base.values import counted, shown, suggestion
from streameval.errors import InputError
from streameval.events import OP_WORDS
from streameval.io.cells.dates import is_time_of_day
from streameval.io.cells.headers import names_an_edge, roles_in, words_in
from streameval.io.cells.notation import kind_of
from streameval.io.formats.preamble import KONECT, MATRIX_MARKET, HeaderTest
from streameval.io.formats.table import Table
from streameval.io.reading import Reading

# From 1973 to 2100, in seconds, milliseconds, microseconds and nanoseconds.
_UNIX_TIMES = [(1e8 * scale, 4.1e9 * scale) for scale in (1, 1e3, 1e6, 1e9)]
_1990_OVER_1973 = 6.3
_SMALL_NUMBER = 10_000
_ROWS_SHOWN = 3


@dataclass(frozen=True)
class Layout:
    """The position of each role.

    Attributes:
        day: The column of days, where that of times holds only the time of day.
        open_ended: Whether a row may have more cells than the table has columns.
    """

    roles: dict[str, int]
    day: int | None = None
    open_ended: bool = False

    def describe(self, table: Table) -> str:
        """Say how a table is read, in the notation of `--columns`."""
        header = table.header
        if header is None or self.open_ended:
            return f"{table.name}: {table.form}; columns {_by_position(self.roles)}"
        names = {role: header[at] for role, at in self.roles.items()}
        if self.day is not None:
            names["time"] = f"{header[self.day]}+{names['time']}"
        used = [f"{role}={name}" for role, name in names.items() if name not in table.optional]
        taken = {*self.roles.values(), self.day}
        others = [name for at, name in enumerate(header) if at not in taken and name]
        ignored = [name for name in others if name not in table.optional]
        rest = f"; ignoring {shown(ignored)}" if ignored else ""
        return f"{table.name}: {table.form}; columns {','.join(used)}{rest}"


def header_test(reading: Reading) -> HeaderTest:
    """Return the test for a header: it has the names that the user gave, or else usual ones."""
    names = {name.casefold() for name in reading.wanted.values() if isinstance(name, str)}
    if not names:
        return names_an_edge
    return lambda cells: names_an_edge(cells) or names <= {cell.casefold() for cell in cells}


def find_layout(table: Table, reading: Reading) -> Layout:
    """Return the layout that the user gave or the table shows, or refuse to guess."""
    key = {} if reading.key is None else {"key": _key_column(table, str(reading.key))}
    positions = {role: at for role, at in reading.wanted.items() if isinstance(at, int)}
    if positions:
        if key.get("key") in {at for role, at in positions.items() if role != "key"}:
            raise InputError(
                f"{table.name}: the key's column has another role; put _ for it in --columns"
            )
        if max(positions["source"], positions["target"], positions.get("time", 0)) >= table.width:
            raise _unclear(table, f"it has {counted(table.width, 'column')}, fewer than --columns")
        return Layout(positions | key, open_ended=True)
    roles = {role: _named(table, str(name)) for role, name in reading.wanted.items()} | key
    if table.header and not {"source", "target"} <= roles.keys():
        usual = roles_in(table.header).items()
        roles = {role: at for role, at in usual if at not in roles.values()} | roles
    if not {"source", "target"} <= roles.keys():
        roles = (_declared(table) or _evident(table, roles)) | key
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{table.name}: --columns gives one column two roles; choose one")
    return Layout(dict(sorted(roles.items(), key=lambda item: item[1])), _day_column(table, roles))


def _key_column(table: Table, key: str) -> int:
    """A number that is no column's name counts columns from 1."""
    if key.isdecimal() and key not in (table.header or ()) and 1 <= int(key) <= table.width:
        return int(key) - 1
    return _named(table, key)


def _named(table: Table, name: str) -> int:
    if table.header is None:
        raise _unclear(table, f"it has no header with a column {shown(name)}")
    for names in (table.header, [column.casefold() for column in table.header]):
        for spelling in (name, name.casefold()):
            if spelling in names:
                return names.index(spelling)
    raise InputError(
        f"{table.name} has no column {shown(name)}{suggestion(name, table.header)}; "
        f"its columns are {', '.join(map(shown, table.header[:20]))}"
    )


def _declared(table: Table) -> dict[str, int] | None:
    """Return the roles that a `%` line declares."""
    words = table.banner.lower().replace("%", " ").split()
    if MATRIX_MARKET.match(table.banner) and "complex" not in words:
        roles = ["source", "target"] + ([] if "pattern" in words else ["weight"])
    elif KONECT.match(table.banner):
        if words[0] == "bip":
            raise InputError(
                f"{table.name} is bipartite: the same id means one vertex in its first column and "
                "another in its second. Make the ids distinct, and give --columns source,target"
            )
        roles = ["source", "target", "op" if "dynamic" in words else "weight", "time"]
    else:
        return None
    return {role: at for at, role in enumerate(roles[: max(table.width, 2)])}


def _evident(table: Table, named: dict[str, int]) -> dict[str, int]:
    """Return the roles that the data makes plain, beside those that a header has named."""
    columns = _columns(table)
    roles = {role: at for role, at in named.items() if role not in ("source", "target")}
    rest = [at for at, column in enumerate(columns) if column and at not in roles.values()]
    times = [at for at in rest if _are_times(columns[at])]
    if len(rest) > 2 and len(times) == 1 and "time" not in roles:
        roles["time"] = rest.pop(rest.index(times[0]))
    if len(rest) == 3 and "weight" not in roles and _are_weights(*(columns[at] for at in rest)):
        roles["weight"] = rest.pop()
    if len(rest) < 2 < len(columns):
        raise _unclear(table, "it has no column for one end of the edges", "add that column")
    if len(rest) < 2:
        raise _unclear(table, "an edge needs two columns", "name the separator with --delimiter")
    ends = dict(zip(("source", "target"), rest, strict=False))
    if len(rest) > 2 or any(named.get(role, at) != at for role, at in ends.items()):
        raise _unclear(table, "it is not clear which column is which")
    return roles | ends


def _columns(table: Table) -> list[list[str]]:
    return [[cell for cell in cells if cell] for cells in zip_longest(*table.sample, fillvalue="")]


def _numbers(cells: list[str]) -> list[float]:
    """Return a column's values, or none unless all its cells are plain numbers."""
    try:
        return [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return []


def _are_times(cells: list[str]) -> bool:
    numbers = _numbers(cells)
    if numbers:
        # Large ids can look like early times, so those count only if they are in order.
        least = min(numbers) / (1 if numbers == sorted(numbers) else _1990_OVER_1973)
        return any(low <= least and max(numbers) <= high for low, high in _UNIX_TIMES)
    return 2 * sum(kind_of(cell) == "date" for cell in cells) > len(cells)


def _are_weights(sources: list[str], targets: list[str], cells: list[str]) -> bool:
    numbers = _numbers(cells)
    if not numbers or _are_times(cells):
        return False
    after_names = not _numbers(sources) and not _numbers(targets) and not _are_ops(sources)
    fractions = any("." in cell or "," in cell for cell in cells)
    return fractions or (after_names and max(map(abs, numbers)) < _SMALL_NUMBER)


def _are_ops(cells: list[str]) -> bool:
    return not _numbers(cells) and all(cell.lower() in OP_WORDS for cell in cells)


def _day_column(table: Table, roles: dict[str, int]) -> int | None:
    """Spreadsheets often keep the day and the time of day in two columns."""
    cells = (cell for row in table.sample for cell in row[roles.get("time", len(row)) :][:1])
    if not any(map(is_time_of_day, cells)):
        return None
    names = enumerate(table.header or [])
    return next((at for at, name in names if {"date", "day"} & set(words_in(name))), None)


def _by_position(roles: dict[str, int]) -> str:
    role_at = {at: role for role, at in roles.items()}
    return ",".join(role_at.get(at, "_") for at in range(max(role_at) + 1))


def _guess(table: Table) -> str:
    """Return a `--columns` worth trying."""
    columns = dict(enumerate(_columns(table)))
    rising = {at: _numbers(cells) for at, cells in columns.items()}
    times = [at for at, cells in columns.items() if _are_times(cells)][::-1]
    times += [at for at, numbers in rising.items() if numbers and numbers == sorted(numbers)][::-1]
    ops = [at for at, cells in columns.items() if cells and _are_ops(cells)]
    roles = {"op": ops[0]} if ops else {}
    if times and len(columns) - len(roles) > 2:
        roles["time"] = times[0]
    rest = [at for at in columns if at not in roles.values()]
    varied = [at for at in rest if _numbers(columns[at]) or len(set(columns[at])) > 1]
    roles |= zip(("source", "target"), varied if len(varied) > 1 else rest, strict=False)
    if len(rest) == 3 and _numbers(columns[rest[2]]) and rest[2] not in roles.values():
        roles["weight"] = rest[2]
    return _by_position(roles) if "target" in roles else "source,target"


def _unclear(table: Table, problem: str, way_out: str = "") -> InputError:
    rows = [*filter(None, [table.header]), *table.sample[:_ROWS_SHOWN]]
    lines = "".join(f"\n  {' | '.join(shown(cell)[1:-1] for cell in row[:12])}" for row in rows)
    way_out = way_out or f"say which column is which, for example with --columns {_guess(table)}"
    return InputError(
        f"{table.name}: {problem}. It starts:{lines}\n{way_out[0].upper()}{way_out[1:]}"
    )
