"""Alert rules, and the episodes in which they hold. Rules are parsed, never run as code."""

from __future__ import annotations

import operator
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from streameval._base.times import read_duration
from streameval._base.values import exact_decimal, shown, suggestion
from streameval.constraints import Constraint, kind_of
from streameval.errors import SettingError
from streameval.results import AGREEMENT_FIELDS, CHANGE_KINDS, QUALITY_FIELDS, Alert, Report

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_COUNTS = (*CHANGE_KINDS, "changes", "violations")
_FIELDS = ("time", "events", *QUALITY_FIELDS, *AGREEMENT_FIELDS, *_COUNTS)
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_RULE = re.compile(
    rf"""(?: violated\ (?P<constraint>.+?) | (?P<field>\w+) )
    (?: \ ?(?P<comparison>{"|".join(COMPARISONS)})\ ?(?P<level>{_NUMBER})
      | \ (?P<trend>rises|falls)(?:\ by)?\ (?P<amount>{_NUMBER})(?P<percent>\ ?%)?
        (?:\ over\ (?P<over>[1-9]\d{{0,4}})(?:\ reports?)?)? )?
    (?: \ for\ (?:(?P<reports>[1-9]\d{{0,8}})(?:\ reports?)? | (?P<duration>[\d.][\w.]*[a-z])) )?
    (?: \ until\ (?P<until>{_NUMBER}) )?""",
    re.VERBOSE | re.ASCII,
)
_LONGEST_RULE = 500


class AlertRule:
    """One rule, with what it has to remember. A report costs it O(1), or its changes.

    Args:
        text: `SUBJECT [TEST] [for N | for DURATION] [until LEVEL]`.
        scored: Whether reports will have the fields of agreement.
        constraints: Those that reports will have violations of.
    """

    def __init__(self, text: str, *, scored: bool, constraints: Sequence[Constraint]) -> None:
        self.text = text
        self.firing = False
        words = " ".join(text.split()) if isinstance(text, str) else ""
        parts = _RULE.fullmatch(words) if len(words) <= _LONGEST_RULE else None
        if parts is None:
            raise self._refusal(
                "cannot be read; write it like 'modularity < 0.15 for 2', "
                "'noise_ratio > 0.5 for 10m until 0.4', 'edges falls 20% over 3' or 'merged'"
            )
        self._field = parts["field"] or "violations"
        self._violated = self._constraints_called(parts["constraint"], constraints)
        self._check_field(scored, bool(constraints), bool(parts["comparison"] or parts["trend"]))
        self._comparison = parts["comparison"] or (">=" if parts["trend"] else ">")
        self._level = float(parts["level"] or parts["amount"] or 0)
        self._direction = {"rises": 1, "falls": -1, None: 0}[parts["trend"]]
        self._in_percent = bool(parts["percent"])
        self._reports = int(parts["reports"] or 1)
        self.duration = (
            read_duration("an alert's 'for'", parts["duration"]) if parts["duration"] else 0
        )
        self._until = self._resolving_level(parts["until"])
        self._history: deque[float | None] = deque(maxlen=int(parts["over"] or 1))
        self._streak = 0
        self._since = 0.0

    def check(self, report: Report, clock: float) -> Alert | None:
        """Take account of the next report, and return the alert that it starts or ends."""
        value = self._value(report, clock)
        if self._direction:
            value = self._trend(value)
        holds = value is not None and COMPARISONS[self._comparison](value, self._level)
        self._streak = self._streak + 1 if holds else 0
        if self._streak == 1:
            self._since = clock
        if value is None:
            return None
        if self.firing:
            self.firing = COMPARISONS[self._comparison](value, self._until)
            return None if self.firing else Alert(self.text, "resolved", value)
        self.firing = self._streak >= self._reports and self._has_lasted(clock)
        return Alert(self.text, "firing", value) if self.firing else None

    def state(self) -> list[Any]:
        """Return what it remembers, as plain data."""
        return [self.firing, self._streak, self._since, list(self._history)]

    def restore(self, state: Sequence[Any]) -> None:
        """Take up a state."""
        self.firing, self._streak, self._since, history = state
        self._history.extend(history)

    def _has_lasted(self, clock: float) -> bool:
        if not self.duration or self._since == -float("inf"):
            return not self.duration
        return exact_decimal(clock) - exact_decimal(self._since) >= exact_decimal(self.duration)

    def _value(self, report: Report, clock: float) -> float | None:
        if self._field == "time":
            return None if report.time is None else clock
        if self._field == "violations":
            return sum(found.constraint in self._violated for found in report.violations or ())
        if self._field in _COUNTS:
            return sum(self._field in (change.kind, "changes") for change in report.changes)
        record = report.agreement if self._field in AGREEMENT_FIELDS else report
        value: float | None = getattr(record, self._field)
        return value

    def _trend(self, value: float | None) -> float | None:
        """Return how far a value has moved in the rule's direction."""
        earlier = self._history[0] if len(self._history) == self._history.maxlen else None
        self._history.append(value)
        if value is None or earlier is None or (self._in_percent and not earlier):
            return None
        change = self._direction * (value - earlier)
        # Rounded, so that a fall from 0.3 to 0.2 is one of 0.1.
        return round(100 * change / abs(earlier) if self._in_percent else change, 12) + 0

    def _check_field(self, scored: bool, constrained: bool, tested: bool) -> None:
        field = self._field
        if field not in _FIELDS:
            raise self._refusal(
                f"names the unknown field {shown(field)}{suggestion(field, _FIELDS)}; "
                f"the fields are {', '.join(_FIELDS)}"
            )
        if field in AGREEMENT_FIELDS and not scored:
            raise self._refusal("needs true groups; give a truth")
        if field == "violations" and not constrained:
            raise self._refusal("needs constraints; give some")
        if not tested and field not in _COUNTS:
            raise self._refusal(f"needs a test, as in '{field} < 0.5'")

    def _constraints_called(self, name: str | None, constraints: Iterable[Constraint]) -> set[str]:
        names = {str(one): (None, str(one), kind_of(one)) for one in constraints}
        called = {label for label, aliases in names.items() if name in aliases}
        if name and not called:
            raise self._refusal(
                f"names no constraint{suggestion(name, names)}; use a constraint's name or kind"
            )
        return called

    def _resolving_level(self, until: str | None) -> float:
        level = self._level if until is None else float(until)
        wider = level > self._level if "<" in self._comparison else level < self._level
        if level != self._level and (self._comparison in ("==", "!=") or not wider):
            raise self._refusal(
                "would resolve while it still holds; put the level after 'until' on the safe side"
            )
        return level

    def _refusal(self, problem: str) -> SettingError:
        return SettingError(f"the alert {shown(self.text)} {problem}")
