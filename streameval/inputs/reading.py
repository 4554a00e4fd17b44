"""What a user can say about how to read a source, and how a reader asks for it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, NamedTuple

from streameval._base.settings import described
from streameval._base.values import checked_key, listed, shown, suggestion
from streameval.errors import InputError, Offer, Option, SettingError
from streameval.events import HEAVIEST_WEIGHT
from streameval.inputs.settled import Settled
from streameval.migrations import Witness

ROLES = ("source", "target", "time", "weight", "op", "end", "key", "day")
UNITS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_CHOICES = {
    "header": (None, True, False),
    "decimal": (None, ".", ","),
    "time_unit": (None, *UNITS_PER_SECOND),
    "bad_rows": ("fail", "skip"),
    "bipartite": (None, True, False),
    "fold_case": (True, False),
}
_COMPARISON = re.compile(r"(?P<column>.+?)(?P<operator>==|!=|<=|>=|<|>)(?P<value>.*)")
_MEMBERSHIP = re.compile(r"(?P<column>.+?) (?P<operator>in|not in) (?P<value>.+)")
# As in `a > 1 and b < 2`, or in `a === 1`.
_ANOTHER_CONDITION = re.compile(r"^[=<>]|\s(and|or|&&?|\|\|?)\s.*[=<>]", re.IGNORECASE)


class Condition(NamedTuple):
    """One of the conditions in `where`. Only `in` and `not in` have more than one value."""

    column: str
    operator: str
    values: list[str]


class DoubtError(InputError):
    """A source can be read in more than one way. Its message has an `Offer` for each."""


def either(answers: Iterable[tuple[Offer, str]]) -> list[object]:
    """Return the end of a message that offers options, each with the case in which it is right."""
    parts: list[object] = []
    for offer, case in answers:
        parts += [", or " if parts else "; give ", offer, f" {case}"]
    return parts


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options for input. None means "see from the data".

    Attributes:
        has_items: Whether the targets are items, to be projected.
        duration_with_unit: An option of the run whose duration has a unit, such as `7d`, if any.
        settled_roles: The layout of the files that a run has read, if it is going on with others.
        settled: What else its files have shown of how they are written.
        is_legacy: Whether a run that a folder of format 1 or 2 holds is going on. Its source is
            read as it was then, and no doubt stops it.
        witness: What that run's checkpoint shows of its layout, which it has not recorded.
    """

    columns: str | Sequence[str] | Mapping[str, str] | None = described(
        "Roles by position (time,source,target; also weight, op, end, and _ to skip one) "
        "or by name (source=from,target=to).",
        "ROLES",
    )
    key: str | None = None
    has_items: bool = False
    is_legacy: bool = False
    duration_with_unit: str | None = field(default=None, compare=False)
    settled_roles: Mapping[str, int] | None = field(default=None, compare=False)
    settled: Settled = field(default_factory=Settled, compare=False)
    witness: Witness | None = field(default=None, compare=False)
    delimiter: str | None = described("The character between cells.", "C")
    header: bool | None = described("Whether a row names the columns.")
    decimal: Literal[".", ","] | None = described("The decimal mark.", ".|,")
    time_format: str | None = described("A strptime format, such as '%d/%m/%Y %H:%M'.", "F")
    time_unit: Literal["s", "ms", "us", "ns"] | None = described(
        "The unit of times that are numbers.", "s|ms|us|ns"
    )
    encoding: str = described("The encoding, if not UTF-8.", "E", default="utf-8")
    bad_rows: Literal["fail", "skip"] = described(
        "Stop at a bad row (the default), or count it.", "fail|skip", default="fail"
    )
    split_targets: str | None = described(
        "The character between several targets in a cell, or '' if a cell is one name.", "C"
    )
    bipartite: bool | None = described("Whether sources and targets are two kinds of vertex.")
    sheet: str | None = described("The sheet of a workbook.", "NAME")
    missing: str | Sequence[str] | None = described(
        "The ids that mean nothing, such as NA,-1 (by default the usual ones), or '' for none.",
        "MARKS",
    )
    fold_case: bool = described(
        "Ids that differ only in letter case or Unicode form are one.",
        default=False,
        flag="--fold-case",
    )
    where: list[str] | str | None = described(
        "Keep only the rows that pass, as in 'kind != follow'. It may be repeated.", "CONDITION"
    )
    weights: str | None = described(
        "The weight by a column's value, as in kind:reply=3,like=1.", "WEIGHTS"
    )

    def __post_init__(self) -> None:
        """Check every option before anything is read."""
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                words = " or ".join(repr(choice) for choice in choices if choice is not None)
                raise SettingError(
                    Option(name), f" must be {words}, not {shown(getattr(self, name))}"
                )
        vars(self)["delimiter"] = _separator("delimiter", self.delimiter)
        if self.split_targets != "":
            vars(self)["split_targets"] = _separator("split_targets", self.split_targets)
        if self.missing is not None and not isinstance(self.missing, str):
            vars(self)["missing"] = [str(mark) for mark in listed("missing", self.missing)]
        if self.where is not None:
            several = [self.where] if isinstance(self.where, str) else listed("where", self.where)
            vars(self)["where"] = several or None
        _ = self.conditions
        if self.weight_by_value and ("weight" in self.wanted or self.has_items):
            rival = "project" if self.has_items else "columns"
            raise SettingError(
                Option("weights"), " and ", Option(rival), " both set the weights; choose one"
            )
        if self.time_format is not None:
            _check_time_format(self.time_format, self.time_unit)
        if any(isinstance(at, str) for at in self.wanted.values()) and self.header is False:
            raise SettingError(
                Option("columns"), " can go by name only with a header; drop ", Offer(header=False)
            )
        try:
            "".encode(self.encoding)  # also refuses codecs that are not for text
        except (LookupError, TypeError, ValueError):
            raise SettingError(
                Option("encoding"),
                f" must name an encoding, such as cp1252, not {shown(self.encoding)}",
            ) from None

    @cached_property
    def wanted(self) -> dict[str, int | str]:
        """The position or the name of the column for each role that `columns` mentions."""
        if self.columns is None:
            return {}
        pairs = _role_pairs(self.columns)
        roles = [role for role, _ in pairs]
        for role in roles:
            if role not in ROLES:
                raise SettingError(
                    Option("columns"),
                    f" has the unknown role {shown(role)}{suggestion(role, ROLES)}; list "
                    f"{', '.join(ROLES)} or _ by position, or use names, as in source=from",
                )
            if roles.count(role) > 1:
                raise SettingError(Option("columns"), f" gives the role {role} twice; keep one")
        by_name = {isinstance(at, str) for _, at in pairs}
        if len(by_name) > 1:
            raise SettingError(
                Option("columns"), " must go all by position or all by name, as in source=from"
            )
        if by_name != {True} and not {"source", "target"} <= set(roles):
            raise SettingError(
                Option("columns"), " needs a source and a target, as in time,source,target"
            )
        return dict(pairs)

    @property
    def is_by_position(self) -> bool:
        """Whether `columns` gives the roles by position."""
        return any(isinstance(at, int) for at in self.wanted.values())

    @property
    def names_both_ends(self) -> bool:
        """Whether `columns` gives the source and the target, so that no other role is sought."""
        return {"source", "target"} <= self.wanted.keys()

    @cached_property
    def marks(self) -> frozenset[str] | None:
        """The cells that mean nothing, if `missing` says which they are."""
        if self.missing is None:
            return None
        marks = self.missing.split(",") if isinstance(self.missing, str) else self.missing
        return frozenset(mark.strip() for mark in marks) - {""}

    @cached_property
    def conditions(self) -> list[Condition]:
        """What `where` asks of a row."""
        return [_condition(text) for text in self.where or ()]

    @cached_property
    def weight_by_value(self) -> tuple[str, dict[str, float]] | None:
        """The column that `weights` names, and the weight for each of its values."""
        return None if self.weights is None else _weight_by_value(self.weights)

    @property
    def kind_columns(self) -> list[str]:
        """The columns that `where` and `weights` name."""
        names = [condition.column for condition in self.conditions]
        if self.weight_by_value:
            names.append(self.weight_by_value[0])
        return names


def _condition(text: object) -> Condition:
    found = _COMPARISON.fullmatch(str(text)) or _MEMBERSHIP.fullmatch(str(text))
    if not found or not isinstance(text, str) or _ANOTHER_CONDITION.search(found["value"]):
        raise SettingError(
            Option("where"),
            " takes one condition at a time: a column, then ==, !=, <, <=, >, >=, in or not in, "
            "then a value, as in 'kind != follow' or 'kind in reply,like'; "
            f"not {shown(text)}",
        )
    values = [found["value"]]
    if found["operator"].endswith("in"):
        values = _unwrapped(found["value"], "()", "[]").split(",")
    column, *values = (_unwrapped(part, "''", '""') for part in (found["column"], *values))
    return Condition(column, found["operator"], values)


def _unwrapped(text: str, *pairs: str) -> str:
    """Return text without the spaces around it, and without one of some pairs of characters."""
    text = text.strip()
    if len(text) > 1 and text[0] + text[-1] in pairs:
        return text[1:-1]
    return text


def _weight_by_value(text: object) -> tuple[str, dict[str, float]]:
    column, _, entries = str(text).partition(":")
    weights: dict[str, float] = {}
    for entry in entries.split(","):
        value, equals, number = (part.strip() for part in entry.rpartition("="))
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if not equals or value in weights or not 0 <= weight <= HEAVIEST_WEIGHT:
            raise SettingError(
                Option("weights"),
                " must be a column, a colon, and each value once with a weight of zero or more, "
                f"as in kind:reply=3,like=1; not {shown(text)}",
            )
        weights[value] = weight
    return column.strip(), weights


def _role_pairs(columns: str | Sequence[str] | Mapping[str, str]) -> list[tuple[str, int | str]]:
    if isinstance(columns, Mapping):
        return [(role, str(name)) for role, name in columns.items()]
    pairs: list[tuple[str, int | str]] = []
    for position, entry in enumerate(
        columns.split(",") if isinstance(columns, str) else listed("columns", columns)
    ):
        role, named, name = str(entry).partition("=")
        if role.strip() != "_":
            pairs.append((role.strip().lower(), name.strip() if named else position))
    return pairs


def _separator(name: str, value: str | None) -> str | None:
    if value is None:
        return None
    if name == "split_targets" and value in ("newline", "\n"):
        return "\n"
    character = _DELIMITER_WORDS.get(checked_key(value), value)
    if not isinstance(character, str) or len(character) != 1 or character in '"\r\n\0':
        problem = f" must be one character, or the word tab, not {shown(value)}"
        if name == "delimiter" and re.fullmatch(r"(\W)\1+", str(value)):
            problem += f"; give {shown(value[0])}, since the empty cells between do no harm"
        raise SettingError(Option(name), problem)
    return character


def _check_time_format(time_format: str, time_unit: str | None) -> None:
    if time_unit is not None:
        raise SettingError(
            Option("time_format"),
            " is for dates and ",
            Option("time_unit"),
            " for numbers; choose one",
        )
    try:
        datetime.strptime(datetime.now(UTC).strftime(time_format), time_format)  # noqa: DTZ007
        usable = "%" in time_format
    except Exception:  # a repeated code raises re.error
        usable = False
    if not usable:
        raise SettingError(
            Option("time_format"),
            f" must be made of strptime codes, such as '%d/%m/%Y %H:%M', not {shown(time_format)}",
        )
