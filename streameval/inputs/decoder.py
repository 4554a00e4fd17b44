"""One pass over a table, which stops at a doubt, and stops at a bad row or skips it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Hashable, Iterator
from dataclasses import replace

import numpy as np

from streameval._base.values import counted
from streameval.batch import Batch, checked_batch
from streameval.errors import EmptyInputError, InputError, Option, warn
from streameval.events import Op
from streameval.inputs.cells import Roles, Rows, Table
from streameval.inputs.converter import Converter, Stretch
from streameval.inputs.doubts import IdDoubts, LookAlikes, UnitDoubts
from streameval.inputs.reading import Reading

EARLY_ROWS = 100_000  # whose ids are looked at closely
_WITNESSES = 3  # so many live times outvote a stray one


class Decoder:
    """Reads a table's rows as checked batches of events, once.

    A file is judged on all its rows as they pass, and a live source by `passes_head` beforehand.

    Args:
        is_settled: Whether the run has been accepted already, so that no doubt may stop it.

    Attributes:
        left_out: The number of rows so far that have failed a condition.
    """

    def __init__(
        self, table: Table, roles: Roles, reading: Reading, *, is_settled: bool = False
    ) -> None:
        if reading.is_legacy:  # older releases knew no doubts, no marks, and no units in names
            unit = None if reading.time_format else reading.time_unit or "s"
            reading, is_settled = replace(reading, missing="", time_unit=unit), True
        self.left_out = 0
        self._table, self._skips = table, reading.bad_rows == "skip"
        self._may_be_void = reading.is_legacy
        self._converter = Converter(table, roles, reading)
        self._id_doubts = self._unit_doubts = None
        if not is_settled and not table.is_graph:
            self._id_doubts = IdDoubts(table, roles, reading)
        if not is_settled and "time" in roles and not self._converter.unit:
            self._unit_doubts = UnitDoubts(table, roles, reading)
        self._skipped: Counter[str] = Counter()
        self._first_skipped: dict[str, str] = {}
        # The vertices that a matrix has, as long as no entry has named them.
        self._lone: dict[Hashable, None] = {}
        if table.matrix_size and not reading.has_items and "key" not in roles:
            sides = zip(self._converter.prefixes, table.matrix_size, strict=True)
            self._lone = {f"{prefix}{at + 1}": None for prefix, size in sides for at in range(size)}

    def passes_head(self) -> bool:
        """Raise any doubt that the first rows give, and say whether they would be read."""
        stretch = self._converter.convert(self._table.head)
        stops = {} if self._skips else stretch.rows.faults
        for row in sorted(row for row, fault in stops.items() if fault.is_doubt):
            raise self._refusal(stretch.rows, row)
        if self._id_doubts:
            self._id_doubts.examine(stretch, is_early=True)
        self._doubt_unit(stretch.batch, judge_from=_WITNESSES if self._skips else 1)
        if self._table.live:  # whose later rows may have an effect, if these have none
            self._converter.doubt_order_of_dates(stretch.rows)
            return not stops
        adds_nothing = self._converter.is_void(stretch.batch) | (stretch.batch.ops == Op.REMOVE)
        if len(stretch.batch) and adds_nothing.all():
            return False
        for row in sorted(row for row, fault in stops.items() if fault.answers):
            raise self._refusal(stretch.rows, row)  # such as that of a negative weight
        return not stops

    def batches(self) -> Generator[Batch]:
        """Yield every row as an event. A bad one ends this, or else becomes `Op.BAD_ROW`."""
        look_alikes, is_live = LookAlikes(), self._table.live
        rows_read, has_effect = 0, self._may_be_void
        try:
            for rows in self._table.read():
                stretch = self._converter.convert(rows)
                is_early = rows_read < EARLY_ROWS
                rows_read += len(stretch.rows.numbers)
                self.left_out += len(rows.numbers) - len(stretch.rows.numbers)
                if self._id_doubts and not is_live:
                    self._id_doubts.examine(stretch, is_early=is_early)
                yield from self._stop_or_skip(stretch)
                if is_early:
                    look_alikes.examine(stretch)
                self._doubt_unit(stretch.batch, judge_from=_WITNESSES if is_live else None)
                if self._lone or not has_effect:
                    real = stretch.batch[~self._converter.is_void(stretch.batch)].spelt_out()
                    has_effect |= len(real) > 0
                    for vertex in {*real.sources, *real.targets} if self._lone else ():
                        self._lone.pop(vertex, None)
                yield stretch.batch
        finally:
            if self._skipped:
                total = counted(self._skipped.total(), "bad row")
                warn(f"{self._table.name}: skipped {total}: {'; '.join(self._causes())}")
        if self._lone:
            yield checked_batch(list(self._lone), list(self._lone), op=Op.ADD_NODE)
        elif not (has_effect and rows_read):
            raise self._nothing_to_read(rows_read)
        if self._unit_doubts:
            self._unit_doubts.judge()

    def _doubt_unit(self, batch: Batch, judge_from: int | None) -> None:
        """Take account of some times, and judge their unit once there are so many of them."""
        if (doubts := self._unit_doubts) and batch.dated is False:
            doubts.include(batch.times)
            if judge_from and doubts.count >= judge_from:
                self._unit_doubts = None
                doubts.judge()

    def _stop_or_skip(self, stretch: Stretch) -> Iterator[Batch]:
        """Count the bad rows. At one that may not be skipped, yield those before it, and refuse."""
        rows, batch, is_live = stretch.rows, stretch.batch, self._table.live
        for row, fault in sorted(rows.faults.items()):
            if not (self._skips or (is_live and fault.is_doubt)):
                yield batch[np.isin(batch.origins, rows.numbers[:row])]
                raise self._refusal(rows, row)
            self._skipped[fault.cause] += 1
            if fault.cause not in self._first_skipped:
                spot = self._first_skipped[fault.cause] = self._table.spot(int(rows.numbers[row]))
                if is_live:  # whose end, and so the summary, may never come
                    place = f"{self._table.name}, {spot}"
                    warn(f"skipping {place}, and others like it: ", *fault.message)

    def _refusal(self, rows: Rows, row: int) -> InputError:
        # If no row at the start of a source can be read, skipping would leave nothing.
        is_start = rows.numbers[0] in self._table.head.numbers[:1]
        is_hopeless = is_start and len(rows.faults) == len(rows.numbers) > 1
        place = self._table.place(int(rows.numbers[row]))
        return rows.faults[row].refusal(place, may_be_skipped=not is_hopeless)

    def _causes(self) -> list[str]:
        return [
            f"{count:,} with {cause} (the first is {self._first_skipped[cause]})"
            for cause, count in self._skipped.most_common()
        ]

    def _nothing_to_read(self, rows: int) -> EmptyInputError:
        name, causes = self._table.name, self._causes()
        if others := rows - self._skipped.total():
            causes.append(f"{others:,} with a self-loop, a zero weight or no duration")
        if causes:
            return EmptyInputError(
                f"{name}: every row would be skipped: {'; '.join(causes)}. Check that the columns "
                "have the right roles, and give them with ",
                Option("columns"),
                " if not",
            )
        if self.left_out:
            problem = f"{name}: none of its {counted(self.left_out, 'row')} passes "
            return EmptyInputError(problem, Option("where"), "; check that")
        return EmptyInputError(f"{name} has a header but no rows; there is nothing to read")
