"""Running sums that never drift.

Each sum is held exactly and read as the float nearest to it. What it reads therefore depends on
the amounts now in it alone: not on their order, and not on amounts that have come and gone.
"""

from __future__ import annotations

from math import fsum, nan

from streameval.engine.containers.columns import floats, grown

_SPILLED = nan
_SHRINK = 2.0**-600
_STRETCH = 2.0**600
_LARGE = 2.0**400
_SMALL = 2.0**-400
_ORDINARY_TERMS = 0
_LARGE_TERMS = 1
_SMALL_TERMS = 2


def rounding_error(left: float, right: float) -> float:
    """Return exactly what `left + right` loses to rounding (Knuth's two-sum)."""
    total = left + right
    taken = total - left
    return (left - (total - taken)) + (right - taken)


def is_exact(left: float, right: float) -> bool:
    """Say whether `left + right` loses nothing. Taking the greater off again is always exact."""
    total = left + right
    return total - left == right and total - right == left


class ExactSums:
    """A column of exact sums, each read from `value`.

    Whole-number weights never need more than `value`. Ordinary fractions need a second float, the
    remainder. A sum of wildly different magnitudes spills into a list of floats.
    """

    def __init__(self, size: int = 0) -> None:
        self.value = floats(size)
        self._remainder = floats()
        self._spilled: dict[int, list[float]] = {}

    def reserve(self, capacity: int) -> None:
        """Make room for `capacity` sums."""
        self.value = grown(self.value, capacity)
        if len(self._remainder):
            self._remainder = grown(self._remainder, capacity)

    def add(self, cell: int, amount: float) -> None:
        """Add an amount of either sign."""
        before = self.value[cell]
        if len(self._remainder) or not is_exact(before, amount):
            self._add_with_remainder(cell, amount)
        else:
            self.value[cell] = before + amount

    def exchange(self, cell: int, before: float, after: float) -> None:
        """Take one amount out, and add another."""
        if is_exact(after, -before):
            self.add(cell, after - before)
        else:
            self.add(cell, -before)
            self.add(cell, after)

    def reset(self, cell: int, amount: float) -> None:
        """Replace a sum by one amount."""
        self.value[cell] = amount
        if len(self._remainder):
            self._remainder[cell] = 0
            if self._spilled:
                self._spilled.pop(cell, None)

    def parts(self, cell: int) -> list[float]:
        """Return floats whose exact total is the sum."""
        if cell in self._spilled:
            return list(self._spilled[cell])
        return [self.value[cell], self._remainder[cell] if len(self._remainder) else 0.0]

    def _add_with_remainder(self, cell: int, amount: float) -> None:
        if not len(self._remainder):
            self._remainder = floats(len(self.value))
        high = self.value[cell] + amount
        carry = rounding_error(self.value[cell], amount)
        low = self._remainder[cell] + carry
        # A spilled sum has NaN for its remainder, so it fails this test too.
        if rounding_error(self._remainder[cell], carry) == 0:
            self._remainder[cell] = rounding_error(high, low)
            self.value[cell] = high + low
        else:
            self._add_by_parts(cell, amount)

    def _add_by_parts(self, cell: int, amount: float) -> None:
        rest = [*self.parts(cell), amount]
        parts = []
        while part := fsum(rest):
            parts.append(part)
            rest.append(-part)
        if len(parts) > 2:
            self._spilled[cell] = parts
            self.value[cell], self._remainder[cell] = parts[0], _SPILLED
        else:
            self.reset(cell, parts[0] if parts else 0.0)
            self._remainder[cell] = parts[1] if len(parts) == 2 else 0.0


class SquareSum:
    """A sum of squares that neither drifts, overflows nor underflows.

    As in Blue's Euclidean norm, very large and very small terms are scaled and summed apart.
    """

    def __init__(self) -> None:
        self._sums = ExactSums(3)

    def replace(self, before: float, after: float) -> None:
        """Exchange the square of `before` for the square of `after`."""
        if before != after:
            self._add(before, -1)
            self._add(after, 1)

    def over_square_of(self, whole: float) -> float:
        """Return the sum divided by `whole` squared; no term may exceed `whole`."""
        share = self._sums.value[_ORDINARY_TERMS] / whole / whole
        if self._sums.value[_LARGE_TERMS]:
            share += self._sums.value[_LARGE_TERMS] / (whole * _SHRINK) / (whole * _SHRINK)
        if self._sums.value[_SMALL_TERMS]:
            share += self._sums.value[_SMALL_TERMS] / (whole * _STRETCH) / (whole * _STRETCH)
        return share

    def _add(self, term: float, sign: float) -> None:
        if term > _LARGE:
            self._sums.add(_LARGE_TERMS, sign * (term * _SHRINK) * (term * _SHRINK))
        elif term < _SMALL:
            self._sums.add(_SMALL_TERMS, sign * (term * _STRETCH) * (term * _STRETCH))
        else:
            self._sums.add(_ORDINARY_TERMS, sign * term * term)
