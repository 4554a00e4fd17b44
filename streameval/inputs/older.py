"""Finds the layout with which an older release read a source.

Those releases guessed it, and did not write the guess down. But their checkpoint holds the graph
that came of it, so the layouts are tried until one gives that graph.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from streameval.batch import Batch, joined
from streameval.errors import InputError, Option
from streameval.events import Op
from streameval.inputs.cells import Roles, Table
from streameval.inputs.decoder import Decoder
from streameval.inputs.formats.opening import open_table
from streameval.inputs.layout import find_layout, given_roles
from streameval.inputs.reading import Reading
from streameval.inputs.search import Search
from streameval.migrations import Witness

_ROLES = ("end", "time", "weight", "op", "source", "target") * 2  # other ends free other columns
_OTHER_SPLITS: list[dict[str, Any]] = [{"header": False}, *({"delimiter": one} for one in "\t;,| ")]


class Fit(NamedTuple):
    """How much of each thing in a checkpoint a layout explains, from 0 to 1, the surest first."""

    ids: float = 0
    clock: float = 0
    skipped_rows: float = 0
    weights: float = 0

    @property
    def is_enough(self) -> bool:
        """Whether the layout gives the run's vertices and times."""
        return self.ids == self.clock == 1


_PERFECT, _IMPOSSIBLE = Fit(1, 1, 1, 1), Fit(ids=-1)


def as_it_was_read(source: Any, reading: Reading, witness: Witness) -> tuple[Table, Roles]:
    """Open a source with the layout that its run had, or refuse it if none fits."""
    table = open_table(source, reading)
    roles, fit = _best_layout(table, reading, witness)
    if table.live:  # which cannot be opened again, and may start where the last left off
        return table, roles
    for options in _OTHER_SPLITS:
        if fit.is_enough or not table.delimiter:
            break
        with suppress(ValueError):  # the other options or the file rule it out
            other = open_table(source, replace(reading, **options))
            other_roles, other_fit = _best_layout(other, reading, witness)
            if other_fit > fit:
                table, roles, fit = other, other_roles, other_fit
    if not fit.is_enough:
        raise InputError(
            f"the run cannot go on: {table.name} is not the input with which an older release "
            "began it, or cannot be read as it was then; give that file unchanged, or use a new ",
            Option("out"),
        )
    return table, roles


def _best_layout(table: Table, reading: Reading, witness: Witness) -> tuple[Roles, Fit]:
    """Try today's likely layouts, and then other columns for one role after another."""
    given = given_roles(table, reading)
    best: Roles = {"source": 0, "target": 1} | given
    with suppress(InputError):
        best = find_layout(table, reading, is_settled=True)

    def others() -> Iterator[Roles]:
        yield from Search(table, given, reading).layouts()
        for role in (role for role in _ROLES if role not in given):
            for at in (None, *(at for at in range(table.width) if at not in given.values())):
                # The role leaves its column, and takes the new one from any role that has it.
                roles = {one: own for one, own in best.items() if one != role and own != at}
                roles |= {} if at is None else {role: at}
                needs_time = () if "time" in roles else ("end", "day")
                yield {one: own for one, own in roles.items() if one not in needs_time}

    best_fit = _fit(table, best, reading, witness)
    for roles in others():
        if best_fit == _PERFECT:
            break
        if (fit := _fit(table, roles, reading, witness)) > best_fit:
            best, best_fit = roles, fit
    return best, best_fit


def _fit(table: Table, roles: Roles, reading: Reading, witness: Witness) -> Fit:
    """Say how well a layout explains the checkpoint's ids, clock, skipped rows and weights."""
    takes_ends = not reading.has_items and witness.window == witness.half_life == math.inf
    if not {"source", "target"} <= roles.keys() or ("end" in roles and not takes_ends):
        return _IMPOSSIBLE
    # A bad row further down may be what stopped the run.
    decoder = Decoder(replace(table, read=table.ahead), roles, replace(reading, bad_rows="skip"))
    try:
        with warnings.catch_warnings(action="ignore"):
            events = joined([batch.spelt_out() for batch in decoder.batches()])
    except InputError:
        return _IMPOSSIBLE
    taken = events
    if not table.live:  # a row without a time stays behind the one above it
        timed = np.maximum.accumulate(np.where(np.isnan(events.times), 0, np.arange(len(events))))
        taken = events[np.argsort(events.times[timed], kind="stable")]
    taken = taken[: witness.events]
    if taken.keys is not None:
        taken = taken[taken.keys == witness.key]
    unknown_ids = witness.ids - {*events.sources, *events.targets}
    fit = Fit(
        ids=1 - len(unknown_ids) / max(len(witness.ids), 1),
        clock=np.fmax.reduce(taken.times, initial=-math.inf) == witness.latest,
        skipped_rows=np.isin(taken.ops, (Op.BAD_ROW, Op.EMPTY_INTERVAL)).sum() == witness.skipped,
        weights=_share_of_weights(taken, witness),
    )
    if not table.live or fit == _PERFECT:
        return fit
    # A few rows of a long stream show only whether it had times, and intervals.
    has_ends = events.ends is not None and not np.isnan(events.ends).all()
    are_usable = np.mean(events.ops != Op.BAD_ROW) > 0.5
    is_timed_alike = bool(are_usable) and events.dated == witness.dated
    return Fit(clock=is_timed_alike, skipped_rows=has_ends == witness.has_ends)


def _share_of_weights(events: Batch, witness: Witness) -> float:
    """Say for how many of the checkpoint's edges some events add up to the same weight."""
    ages = np.nan_to_num(witness.clock - events.times, posinf=0, neginf=0)
    counts = (ages >= 0) & (ages < witness.window)
    if events.ends is not None:
        counts &= ~(events.ends <= witness.clock)
    amounts = events.weights * 0.5 ** (np.abs(ages) / witness.half_life)
    weights = dict.fromkeys(witness.weights, 0.0)
    columns = (column[counts] for column in (events.ops, events.sources, events.targets, amounts))
    for op, source, target, amount in zip(*columns, strict=True):
        pair = frozenset((source, target))
        if pair in weights and op <= Op.SET:
            # A removal without a weight has NaN, and takes all.
            after = {Op.ADD: weights[pair] + amount, Op.REMOVE: weights[pair] - amount}
            weights[pair] = np.fmax(after.get(op, amount), 0)
    agree = [math.isclose(weights[pair], own) for pair, own in witness.weights.items()]
    return float(np.mean(agree or 1))
