"""The options of a run. Each is declared once, and the command line and `run` take it from here.

To add one, give a field to the group that it belongs to, and use it. `Reading` and `Live` have
theirs in `inputs`, `Schedule` in `schedule.py`, and each rule in its own module.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from streameval._base.settings import Setting, described, picked, refuse_unknown, settings_of
from streameval._base.times import has_unit, read_duration
from streameval._base.values import (
    checked_path,
    count_setting,
    is_path,
    number_setting,
    shown,
    suggestion,
)
from streameval.errors import Option, SettingError
from streameval.history.folder import RunFolder
from streameval.inputs.cells import folded
from streameval.inputs.labels import labels_in, settings_as_read
from streameval.inputs.reading import Reading
from streameval.inputs.sources.choice import Live
from streameval.monitor import Monitor, core_of
from streameval.rules import RULES, SETTINGS, Given, Rule, checked_rule, rule_named
from streameval.stream.schedule import Schedule

RuleName = StrEnum("RuleName", list(RULES))  # type: ignore[misc]

RULE_OPTIONS = {"rule": Setting(RuleName, "The rule; auto by default."), **SETTINGS}
GRAPH_OPTIONS = {
    "window": Setting(timedelta, "Keep only what is this recent: 300, 90s, 5m, 1h, 7d.", "D"),
    "half_life": Setting(timedelta, "Let weights halve in this time.", "D"),
    "forget_below": Setting(float, "With a half-life, drop lighter edges (0.01).", "W"),
    "max_weight": Setting(float, "The weight of a perfect edge in performance (1).", "W"),
    "unweighted": Setting(bool, "Count each edge as 1 in the measures.", flag="--unweighted"),
}
COMPARING_OPTIONS = {
    "truth": Setting(Path, "A file of vertices and their true groups.", "FILE"),
    "constraints": Setting(Path, "A YAML file of rules for the clusters to obey.", "FILE"),
    "attributes": Setting(Path, "A table of vertices' attributes, such as their teams.", "FILE"),
}
ALERTING_OPTIONS = {
    "confirm": Setting(int, "Announce a change once it has lasted N reports (1).", "N"),
    "alert": Setting(list[str], "Such as 'modularity < 0.15 for 2'.", "RULE"),
}
MONITOR_OPTIONS = RULE_OPTIONS | GRAPH_OPTIONS | COMPARING_OPTIONS | ALERTING_OPTIONS


def _path(_: str, path: Any) -> Path:
    return checked_path(path)


def _size(name: str, size: object) -> int:
    parts = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if parts is None:
        problem = f" must be a size, such as 500MB, 2GB or 0, not {shown(size)}"
        raise SettingError(Option(name), problem)
    number, prefix, is_binary = parts.groups()
    return int(float(number) * (1024 if is_binary else 1000) ** " kmgt".index(prefix or " "))


@dataclass(frozen=True, kw_only=True)
class KeyOptions:
    """The options for a stream of many graphs."""

    key: str | None = described("Keep a graph for each value in this column.", "COLUMN")
    max_keys: int | None = described(
        "Beyond N keys at once, a new key's rows are bad.",
        "N",
        check=partial(count_setting, least=1),
    )
    drop_idle: float | None = described(
        "Finish and forget a key after D of silence.", "D", kind=timedelta, check=read_duration
    )
    shared_clock: bool = described(
        "Let any key's events move all keys' clocks.", default=False, flag="--shared-clock"
    )


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """The options that say where reports go, apart from the caller or the terminal."""

    out: Path | None = described(
        "Keep reports, their graphs and a checkpoint here.", "DIR", check=_path
    )
    resume: bool = described(
        "Go on from the checkpoint in --out, if any.", default=False, flag="--resume"
    )
    checkpoint_every: float | None = described(
        "The time between checkpoints (30).", "SECONDS", check=partial(number_setting, zero=True)
    )
    keep: int | None = described(
        "The most room for past graphs (1GB if live, else no limit); 0 keeps none.",
        "SIZE",
        kind=str,
        check=_size,
    )
    members: Path | None = described(
        "Write the final node,cluster,role table here.", "FILE", check=_path
    )
    serve: str | None = described(
        "Serve the live page, /metrics and /latest; beyond loopback, set STREAMEVAL_TOKEN.",
        "[HOST:]PORT",
    )
    webhook: str | None = described(
        "Post each alert here, as JSON.", "URL", envvar="STREAMEVAL_WEBHOOK"
    )
    output_topic: str | None = described("Also send reports to kafka://HOST:PORT/TOPIC.", "URL")


_EVENT_DURATIONS = ("window", "half_life", "project", "every")
# By their headings in `--help`.
RUN_OPTIONS: dict[str, Mapping[str, Setting]] = {
    "Input": settings_of(Reading),
    "Clusters": RULE_OPTIONS,
    "Graph": GRAPH_OPTIONS,
    "Reports": settings_of(Schedule),
    "Watching": COMPARING_OPTIONS | ALERTING_OPTIONS,
    "Keys": settings_of(KeyOptions),
    "Output": settings_of(OutputOptions),
    "Live sources": settings_of(Live),
}


@dataclass(frozen=True)
class RunOptions:
    """All that a user has said about a run, checked.

    Attributes:
        monitor: The one that is fed or, with keys, that each key starts as a copy of.
        side_files: The files that have been read for it, which no output may overwrite.
    """

    monitor: Monitor
    reading: Reading
    live: Live
    schedule: Schedule
    keys: KeyOptions
    outputs: OutputOptions
    side_files: tuple[Path, ...]

    @classmethod
    def of(cls, options: Mapping[str, Any], monitor: Monitor | None = None) -> Self:
        """Return options by the flags' names, with `_` for `-`, or refuse them."""
        refuse_unknown(options, [name for group in RUN_OPTIONS.values() for name in group])
        given = {name: value for name, value in options.items() if value is not None}
        outputs = picked(OutputOptions, given)
        implied: dict[str, Any] = {"has_items": "project" in given}
        durations = (name for name in _EVENT_DURATIONS if has_unit(given.get(name)))
        implied["duration_with_unit"] = next(durations, None)
        if outputs.out and outputs.resume:
            implied |= RunFolder(outputs.out).reading_so_far()
        reading = picked(Reading, given | implied)
        if monitor is None:
            monitor = Monitor(rule_among(given, reading), **monitor_arguments(given, reading))
        elif name := next((name for name in given if name in MONITOR_OPTIONS), None):
            raise SettingError(Option(name), " cannot be used with a monitor; set it on that")
        elif reading.fold_case:
            _fold_ids(checked_monitor(monitor))
        paths = (given.get(name) for name in ("partition", *COMPARING_OPTIONS))
        return cls(
            checked_monitor(monitor),
            reading,
            picked(Live, given),
            Schedule.of(given),
            picked(KeyOptions, given),
            outputs,
            tuple(Path(path) for path in paths if is_path(path)),
        )

    def __post_init__(self) -> None:
        """Refuse options that make no sense together, before anything is read."""
        keys = self.keys
        if keys.key is None and (keys.max_keys or keys.drop_idle):
            both = Option("max_keys"), " and ", Option("drop_idle")
            raise SettingError(*both, " cannot be used without ", Option("key"))
        if keys.shared_clock and self.schedule.every is None:
            raise SettingError(
                Option("shared_clock"), " needs reports by time; give ", Option("every")
            )
        for name in ("resume", "checkpoint_every"):
            if self.outputs.out is None and getattr(self.outputs, name):
                raise needs_folder(name)


def needs_folder(name: str) -> SettingError:
    """Return the error for an option that was given without a run folder."""
    return SettingError(Option(name), " needs a run folder; name one with ", Option("out"))


def checked_monitor(monitor: object) -> Monitor:
    """Return a user's monitor, or a new one for None, or refuse what is neither."""
    if not isinstance(monitor, Monitor | None):
        problem = f" must be a Monitor, as in Monitor(rule), not {shown(monitor)}"
        raise SettingError(Option("monitor"), problem)
    return monitor or Monitor()


def rule_among(options: Mapping[str, Any], reading: Reading) -> Rule | None:
    """Return the rule that some options ask for, or None if they say nothing of it."""
    rule = options.get("rule")
    settings = {name: options[name] for name in SETTINGS if name in options}
    if rule is None and not settings:
        return None
    if not isinstance(rule, str | None):
        for name in settings:
            raise SettingError(Option(name), f" cannot be used with {rule}; set it on that")
        if isinstance(rule, Given):
            return Given(labels_in("partition", rule.partition, reading))
        return checked_rule(rule)
    if rule is not None and rule not in RULES:
        problem = f" must be one of {', '.join(RULES)}, not {shown(rule)}{suggestion(rule, RULES)}"
        raise SettingError(Option("rule"), problem)
    if "partition" in settings:
        settings["partition"] = labels_in("partition", settings["partition"], reading)
    return rule_named(rule, settings)


def monitor_arguments(options: Mapping[str, Any], reading: Reading) -> dict[str, Any]:
    """Return the keyword arguments of `Monitor` that some options ask for. Files are read."""
    if "forget_below" in options and "half_life" not in options:
        raise SettingError(Option("forget_below"), " applies only with ", Option("half_life"))
    as_they_are = "window", "half_life", "forget_below", "max_weight", "confirm"
    arguments = {name: options[name] for name in as_they_are if name in options}
    arguments["weighted"] = not options.get("unweighted")
    arguments["alerts"] = options.get("alert", ())
    about_vertices = {name: options[name] for name in COMPARING_OPTIONS if name in options}
    return settings_as_read(arguments | about_vertices, reading)


def _fold_ids(monitor: Monitor) -> None:
    """Let a user's own monitor know its vertices as `fold_case` spells them, or refuse it."""
    settings = core_of(monitor).current_settings()
    named = [getattr(one, end, None) for one in settings.constraints for end in "uv"]
    named += [*chain(*settings.attributes.values()), *getattr(settings.rule, "partition", ())]
    for vertex in (vertex for vertex in named if folded(vertex) != vertex):
        problem = f" makes {shown(folded(vertex))} of the monitor's {shown(vertex)}; spell it so"
        raise SettingError(Option("fold_case"), problem, ", or give the settings as options")
    truth = dict(settings.truth or {})
    for vertex in (vertex for vertex in truth if folded(vertex) != vertex):
        monitor.set_truth(vertex, None)
    for vertex, group in labels_in("truth", truth, Reading(fold_case=True)).items():
        monitor.set_truth(vertex, group)
