"""The options that commands share, in groups."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, make_dataclass
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from streameval.errors import SettingError
from streameval.files import read_constraints
from streameval.io.labels import read_attributes, read_labels, with_numbers
from streameval.io.options import Reading
from streameval.rules import RULES, SETTINGS, Given, Rule, rule_named, traits_of
from streameval.rules.traits import Setting
from streameval.stream.schedule import Schedule

RuleName = StrEnum("RuleName", list(RULES))  # type: ignore[misc]
Format = StrEnum("Format", ["table", "jsonl", "csv"])
PageFormat = StrEnum("PageFormat", ["table", "json", "jsonl"])


def option(
    panel: str, text: str, metavar: str | None = None, flag: str | None = None, **more: Any
) -> Any:
    """Return an option that `--help` lists under a panel."""
    flags = [flag] if flag else []
    return typer.Option(
        *flags, help=text, metavar=metavar, rich_help_panel=panel, show_default=False, **more
    )


def source_argument(text: str) -> Any:
    """Return the argument that names a source."""
    return typer.Argument(help=text, show_default=False)


SourceArgument = Annotated[str, source_argument("A file of edges, or - for standard input.")]
FormatOption = Annotated[Format, option("Output", "How to print reports.", flag="--format")]
PageFormatOption = Annotated[PageFormat, option("Output", "How to print it.", flag="--format")]
TruthOption = Annotated[
    Path | None, option("Watching", "A file of vertices and their true groups.", "FILE")
]


@dataclass
class InputOptions:
    """How to read the source."""

    columns: Annotated[
        str | None,
        option(
            "Input",
            "Roles by position (time,source,target; also weight, op, and _ to skip one) "
            "or by name (source=from,target=to).",
            "ROLES",
        ),
    ] = None
    delimiter: Annotated[str | None, option("Input", "The character between cells.", "C")] = None
    header: Annotated[bool | None, option("Input", "Whether a row names the columns.")] = None
    decimal: Annotated[str | None, option("Input", "The decimal mark.", ".|,")] = None
    time_format: Annotated[
        str | None, option("Input", "A strptime format, such as '%d/%m/%Y %H:%M'.", "F")
    ] = None
    time_unit: Annotated[
        str | None, option("Input", "The unit of times that are numbers.", "s|ms|us|ns")
    ] = None
    encoding: Annotated[str, option("Input", "The encoding, if not UTF-8.", "E")] = "utf-8"
    bad_rows: Annotated[
        str, option("Input", "Stop at a bad row (the default), or count it.", "fail|skip")
    ] = "fail"
    split_targets: Annotated[
        str | None, option("Input", "The character between several targets in a cell.", "C")
    ] = None

    def reading(self) -> Reading:
        """Return the options, checked."""
        return Reading.of(asdict(self))


def _rule_option(name: str, setting: Setting) -> tuple[str, Any, None]:
    kind = {Fraction: float, Mapping: Path}.get(setting.kind, setting.kind)
    declared = option("Clusters", setting.text, setting.metavar, setting.flag)
    return name, Annotated[(kind if isinstance(kind, type) else str) | None, declared], None


_RuleSettings: Any = make_dataclass(
    "_RuleSettings",
    [
        _rule_option("rule", Setting(RuleName, "The rule; nearest by default.")),
        *(_rule_option(name, setting) for name, setting in SETTINGS.items()),
    ],
)


class RuleOptions(_RuleSettings):  # type: ignore[misc]
    """What makes a cluster."""

    def build(self, reading: Reading) -> Rule:
        """Return the rule, refusing options that belong to another."""
        settings: dict[str, Any] = {
            name: read_labels(value, reading) if isinstance(value, Path) else value
            for name, value in vars(self).items()
            if value is not None
        }
        return rule_named(settings.pop("rule", None), settings)


def rule_flags(rule: Rule) -> str:
    """Return the options that choose a rule."""
    flags = [f"--rule {traits_of(rule).name}"]
    for name, value in () if isinstance(rule, Given) else asdict(rule).items():
        flag = name.replace("_", "-")
        if name == "attach":
            flags.append("--attach" if value else "--no-attach")
        elif value is not False and value != "cosine":
            flags.append(
                f"--{flag}" if value is True else f"--{flag} {str(value).removesuffix('.0')}"
            )
    return " ".join(flags)


@dataclass
class MonitorOptions:
    """What the graph holds, and how it is measured."""

    window: Annotated[
        str | None, option("Graph", "Keep only what is this recent: 300, 90s, 5m, 1h, 7d.", "D")
    ] = None
    half_life: Annotated[str | None, option("Graph", "Let weights halve in this time.", "D")] = None
    forget_below: Annotated[
        float | None, option("Graph", "With a half-life, drop lighter edges (0.01).", "W")
    ] = None
    unweighted: Annotated[
        bool, option("Graph", "Count each edge as 1 in the measures.", flag="--unweighted")
    ] = False
    max_weight: Annotated[
        float | None, option("Graph", "The weight of a perfect edge in performance (1).", "W")
    ] = None

    def settings(self) -> dict[str, Any]:
        """Return the keyword arguments of `Monitor`."""
        if self.forget_below is not None and self.half_life is None:
            raise SettingError("forget_below applies only with --half-life")
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return {"weighted": not given.pop("unweighted"), **given}


@dataclass
class WatchOptions:
    """What the clusters are compared with."""

    truth: TruthOption = None
    constraints: Annotated[
        Path | None, option("Watching", "A YAML file of rules for the clusters to obey.", "FILE")
    ] = None
    attributes: Annotated[
        Path | None, option("Watching", "For constraints: a table of vertices' attributes.", "FILE")
    ] = None

    def settings(self, reading: Reading) -> dict[str, Any]:
        """Return the keyword arguments of `Monitor`."""
        if self.attributes and not self.constraints:
            raise SettingError("attributes applies only with --constraints")
        constraints = read_constraints(self.constraints) if self.constraints else []
        attributes = read_attributes(self.attributes, reading) if self.attributes else {}
        return {
            "truth": self.truth and read_labels(self.truth, reading),
            "constraints": constraints,
            "attributes": with_numbers(attributes, constraints, reading),
        }


@dataclass
class ScheduleOptions:
    """When to report."""

    every: Annotated[
        str | None, option("Reports", "Report at each multiple of this duration.", "D")
    ] = None
    every_events: Annotated[int | None, option("Reports", "Report after each N rows.", "N")] = None
    lateness: Annotated[
        str, option("Reports", "How long to wait for older events from a live source (0).", "D")
    ] = "0"

    def build(self) -> Schedule:
        """Return the options, checked."""
        return Schedule.of(self.every, self.every_events, self.lateness)
