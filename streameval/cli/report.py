"""`streameval report`."""

from pathlib import Path
from typing import Annotated

import typer

from streameval._base.storage import write_atomically
from streameval.errors import InputError
from streameval.io.output.lines import printable
from streameval.runs.folder import RunFolder
from streameval.view.stories import Stories


def report(folder: Annotated[Path, typer.Argument(help="What `run --out` has written.")]) -> None:
    """Write a run's report.html, which needs neither the source nor a network."""
    from streameval.view.page import page_html

    run = RunFolder(folder)
    if not run.reports.is_file():
        raise InputError(
            f"{folder} has no {run.reports.name}; give a folder that `run --out` has written"
        )
    stories = Stories(run)
    stories.read_on()
    write_atomically(run.page, page_html(stories.data(), live=False).encode())
    print(printable(run.page))
