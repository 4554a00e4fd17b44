"""The public `run`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from streameval._base.settings import shared_out
from streameval._base.times import Duration
from streameval._base.values import checked_path
from streameval.assembly.job import Job
from streameval.assembly.outputs import Keeping, Services
from streameval.io.reading import Reading
from streameval.io.sources.choice import Input, Live
from streameval.monitor import Monitor
from streameval.results import Report
from streameval.stream.router import KeyLimits, OnReport, Router
from streameval.stream.schedule import Schedule


def run(
    source: Input,
    monitor: Monitor | None = None,
    *,
    every: Duration | None = None,
    every_events: int | None = None,
    lateness: Duration = 0,
    project: Duration | None = None,
    max_partners: int | None = None,
    on_report: OnReport | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    checkpoint_every: float | None = None,
    **reading: Any,
) -> Iterator[Report]:
    """Feed a source to a monitor and yield reports, as `streameval run` does.

    While you hold a report, the monitor stands where it was made, so you can ask it for more.
    The cost is that of the events and the reports.

    Args:
        source: A path or a table, replayed in time order; a list of `Event`s, in its own order;
            or a live source: `"-"`, a pipe, a `kafka://` URL or an iterator. A table is a
            DataFrame, any Arrow stream, a cursor, or a list of tuples, dicts or DataFrames.
        monitor: A new `Monitor()` by default. With a `key`, each key starts as a copy of it.
        every: Report at each multiple of this duration.
        every_events: Report after each so many rows. With neither this nor `every`, there are
            about a hundred reports or, from a live source, one a second.
        lateness: How long to hold events back, so that older ones can overtake them.
        project: Take each row as a source acting on an item, its target, and link the sources that
            act on one item within this duration, or at `"all"` times.
        max_partners: With `project`, the most links that one row makes; 200 by default.
        on_report: Is called with each report and its monitor, which with a `key` is that key's.
        out: A run folder to write, as the reports are taken.
        resume: Go on from the checkpoint in `out`, if there is one. The monitor then takes up
            the saved state, and the reports since that checkpoint come again.
        checkpoint_every: The seconds between checkpoints; 30 by default.
        **reading: The command line's options for input and for live sources, with `_` for `-`,
            such as `columns`, `key`, `time_format`, `bad_rows`, `follow` and `max_keys`. The
            layout in use is logged to `streameval` at level INFO.

    >>> events = [Event("add", u, v, time=t) for t, u, v in [(1, 1, 2), (4, 2, 3), (9, 3, 1)]]
    >>> [(report.time, report.clusters) for report in run(events, every=5)]
    [(5, 0), (9, 1)]
    """
    router = Router(monitor, Schedule.of(every, every_events, lateness, project, max_partners))
    router.on_report = on_report
    folder = None if out is None else checked_path(out)
    keeping = Keeping(out=folder, resume=resume, checkpoint_every=checkpoint_every)
    how, live, limits = shared_out(reading, Reading, Live, KeyLimits)
    return _reports(Job(source, router, how, live, limits, keeping, Services()))


def _reports(job: Job) -> Iterator[Report]:
    with closing(job):
        yield from job.run()
