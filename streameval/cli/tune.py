"""`streameval tune`."""

import json

from streameval._base.display import number_text
from streameval.analysis import tuning
from streameval.cli.options import (
    InputOptions,
    MonitorOptions,
    PageFormat,
    PageFormatOption,
    ProjectionOptions,
    ScheduleOptions,
    SourceArgument,
    TruthOption,
)
from streameval.cli.tables import aligned
from streameval.cli.terminal import say


def tune(
    source: SourceArgument,
    reading: InputOptions,
    scope: MonitorOptions,
    timing: ScheduleOptions,
    projection: ProjectionOptions,
    truth: TruthOption = None,
    form: PageFormatOption = PageFormat.table,
) -> None:
    """Try many rules and settings on a stream or a graph, and recommend one."""
    options = {**reading.given(), **scope.settings(), **timing.given(), **projection.given()}
    found = tuning.tune(source, truth=truth, **options).to_dict()
    if form != PageFormat.table:
        print(json.dumps(found, allow_nan=False))
        return
    rows = found["front"]
    names = [name for name, value in rows[0].items() if name != "flags" and value is not None]
    cells = [[*(number_text(row[name]) for name in names), row["flags"]] for row in rows]
    print(
        f"Of {len(found['trials'])} settings, no other beats these {len(rows)} on every measure:\n"
    )
    print(aligned([[*names, "flags"], *cells], left=(len(names),)))
    reason = "ARI" if "ari" in names else "modularity x performance x (1 - noise ratio)"
    print(f"\nRecommended, for the best {reason}:\n{found['recommended']}")
    if not (rows[0]["modularity"] > 0 and rows[0]["performance"] and rows[0]["noise_ratio"] < 1):
        say("Hint: no setting found any structure. With a stream, try a longer --window.")
