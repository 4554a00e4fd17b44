"""`streameval tune`."""

import json
from typing import Any

from streameval.analysis.tuning import Search, Trial, pareto_front
from streameval.cli.options import (
    InputOptions,
    MonitorOptions,
    PageFormat,
    PageFormatOption,
    ScheduleOptions,
    SourceArgument,
    TruthOption,
)
from streameval.cli.tables import aligned
from streameval.cli.terminal import progress, say
from streameval.io.labels import read_labels
from streameval.io.output.lines import number_text
from streameval.io.reading import Reading
from streameval.io.sources.source import TableSource
from streameval.monitor import Monitor
from streameval.rules import rule_flags
from streameval.stream.loop import check_times
from streameval.stream.schedule import Schedule


def tune(
    source: SourceArgument,
    reading: InputOptions,
    scope: MonitorOptions,
    timing: ScheduleOptions,
    truth: TruthOption = None,
    form: PageFormatOption = PageFormat.table,
) -> None:
    """Try many rules and settings on a stream or a graph, and recommend one."""
    schedule, options = Schedule.of(**timing.given()), Reading(**reading.given())
    settings = scope.settings()
    settings["truth"] = truth and read_labels(truth, options)
    opened = TableSource(source, options)
    say(opened.layout)
    check_times(opened, Monitor(**settings), schedule)
    trials: list[Trial] = []
    with progress("reading") as advance:
        batches = opened.events()
        search = Search(batches, schedule.fitted(opened.extent), settings)
        rules = search.candidates()
        for rule in rules:
            advance("settings", len(trials), len(rules))
            trials.append(search.trial(rule, first=not trials))
    front = pareto_front(trials)
    if form != PageFormat.table:
        lists = {"front": list(map(_fields, front)), "trials": list(map(_fields, trials))}
        print(json.dumps({"recommended": rule_flags(front[0].rule), **lists}, allow_nan=False))
        return
    rows = [_fields(trial) for trial in front]
    names = [name for name, value in rows[0].items() if name != "flags" and value is not None]
    cells = [[*(number_text(row[name]) for name in names), row["flags"]] for row in rows]
    print(f"Of {len(trials)} settings, no other beats these {len(front)} on every measure:\n")
    print(aligned([[*names, "flags"], *cells], left=(len(names),)))
    reason = "ARI" if "ari" in names else "modularity x performance x (1 - noise ratio)"
    print(f"\nRecommended, for the best {reason}:\n{rule_flags(front[0].rule)}")
    if not front[0].balance:
        say("Hint: no setting found any structure. With a stream, try a longer --window.")


def _fields(trial: Trial) -> dict[str, Any]:
    measured = {name: value for name, value in vars(trial).items() if name != "rule"}
    return {"flags": rule_flags(trial.rule), **measured}
