"""Which column of an edge list plays which role.

The user's word comes first, and then the format's. Any role that is left is searched for. A table
is read only if the search finds one layout and no rival.
"""

from __future__ import annotations

from dataclasses import replace

from streameval._base.values import counted, shown
from streameval.errors import InputError, Option
from streameval.inputs import refusals
from streameval.inputs.cells import ENDS, Roles, Table, each
from streameval.inputs.columns import columns_of
from streameval.inputs.reading import Reading
from streameval.inputs.search import Search
from streameval.inputs.selection import comparable
from streameval.inputs.timing import with_day


def find_layout(table: Table, reading: Reading, *, is_settled: bool = False) -> Roles:
    """Return the position of each role, or refuse to guess.

    A source that `is_settled` belongs to a run that has been accepted, and is not refused again.
    """
    given = given_roles(table, reading)
    # Where a format gives the ends, as GraphML does, a header may still name the other roles.
    has_ends = all(end in given for end in ENDS)
    if has_ends and (not table.header or reading.names_both_ends):
        return _finished(table, _with_evident_day(table, given, reading))

    search = Search(table, given, reading)
    layouts = search.layouts()
    if reading.settled_roles in layouts and (is_settled or reading.is_legacy):
        return _finished(table, reading.settled_roles)
    if layouts and (is_settled or reading.is_legacy):
        return _finished(table, layouts[0])

    if not search.has_usual_ends:
        refusals.check_shape(table, search.columns)
    refusals.check_for_timesets(table, search.columns)
    if layouts and "time" in layouts[0].keys() - given.keys() and "day" not in layouts[0]:
        refusals.check_for_parts_of_times(table, search.columns, layouts[0])
    is_sure = len(layouts) == 1 and search.is_evident(layouts[0])
    # A live source cannot show that its intervals will never have a length.
    if not is_sure or (table.live and _are_instants(table, layouts[0])):
        raise refusals.unclear(table, reading, layouts)
    if table.delimiter and not table.header and reading.header is None:
        refusals.check_first_row(table, search.columns)
    return _finished(table, layouts[0])


def describe(table: Table, roles: Roles, reading: Reading) -> str:
    """Say how a table is read, in the notation of `--columns`."""
    if reading.is_by_position:
        table = replace(table, header=None)
    description = f"{table.name}: {table.form}; columns {refusals.notation(table, roles)}"
    used = {*roles.values(), *(table.find(name, roles) for name in reading.kind_columns)}
    ignored = [name for at, name in enumerate(table.header or ()) if name and at not in used]
    if ignored:
        description += f"; ignoring {shown(ignored)}"
    return description


def given_roles(table: Table, reading: Reading) -> dict[str, int]:
    """Return the roles that the user and the format have given."""
    wanted = dict(reading.wanted)
    time = str(wanted.get("time"))
    if "+" in time and time not in (table.header or ()):  # as in `time=date+clock`
        wanted["day"], _, wanted["time"] = time.partition("+")
    if reading.key is not None:
        wanted["key"] = str(reading.key)
    roles = {}
    for role, column in wanted.items():
        roles[role] = column if isinstance(column, int) else table.position_of(column, {})

    last_needed = max(roles.get(role, -1) for role in (*ENDS, "time"))
    if reading.is_by_position and last_needed >= table.width:
        problem = f"it has {counted(table.width, 'column')}, fewer than ", Option("columns")
        raise refusals.showing_start(table, problem, ["Check that, and ", Option("delimiter")])
    if table.is_graph and all(end in roles for end in ENDS):
        roles = {"op": table.declared["op"]} | roles  # which tells its lone vertices from edges
    elif table.is_graph or not reading.wanted:
        roles = dict(table.declared) | roles
    if len(set(roles.values())) < len(roles):
        raise InputError(
            f"{table.name}: one column has two roles; choose one in ",
            Option("columns"),
            ", where _ leaves a column to ",
            Option("key"),
        )
    return roles


def _with_evident_day(table: Table, given: Roles, reading: Reading) -> Roles:
    """A time of day that the user has named still needs the column of days beside it."""
    if "time" not in given or "day" in given or reading.is_by_position:
        return given
    columns = columns_of(table)
    choice, *rivals = with_day(columns[given["time"]], columns)
    if rivals:
        return given
    return {**given, **{role: column.at for role, column in choice.items()}}


def _finished(table: Table, roles: Roles) -> Roles:
    """Intervals that all have no length are plain times."""
    if "end" in roles and "time" not in roles:
        problem = f"{table.name} has ends but no starts; name the time in "
        raise InputError(problem, Option("columns"))
    if not table.live and _are_instants(table, roles):
        return {role: at for role, at in roles.items() if role != "end"}
    return roles


def _are_instants(table: Table, roles: Roles) -> bool:
    """Say whether every interval that can be seen beforehand ends as it starts."""
    if "end" not in roles:
        return False
    for rows in table.ahead():
        starts, ends = (each(rows.column(roles[role]), comparable) for role in ("time", "end"))
        if (starts != ends).any():
            return False
    return True
