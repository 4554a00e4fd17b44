"""Standard error: messages, progress and Ctrl-C."""

from __future__ import annotations

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn, TextIO

from streameval._base.settings import flag_of, typed
from streameval._base.text import printable
from streameval.errors import Offer, Option, PassingError, StreamEvalError, StreamEvalWarning

BAD_INPUT = 2
OWN_FAULT = 70
TRY_AGAIN = 75
INTERRUPTED = 128 + signal.SIGINT


def say(message: str) -> None:
    """Print to standard error."""
    try:
        print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)
    except OSError:  # nobody is listening, which is no reason to stop
        drop_output(sys.stderr)


class Saying(logging.Handler):
    """Prints what the library logs, such as the layouts in use."""

    def emit(self, record: logging.LogRecord) -> None:
        """Print a message."""
        say(record.getMessage())


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Print a warning without the place in our source."""
    parts = message.args if isinstance(message, StreamEvalWarning) else [message]
    say(f"Warning: {''.join(map(_as_typed, parts))}")


def fail(error: StreamEvalError) -> NoReturn:
    """Print an error and exit."""
    say(f"Error: {''.join(map(_as_typed, error.args))}")
    sys.exit(TRY_AGAIN if isinstance(error, PassingError) else BAD_INPUT)


def _as_typed(part: object) -> str:
    """Return a part of a message, with settings spelt as flags."""
    if isinstance(part, Offer):
        return " ".join(typed(name, value) for name, value in part.items())
    return flag_of(part) if isinstance(part, Option) else str(part)


def drop_output(stream: TextIO) -> None:
    """Give up on a stream, which Python would otherwise flush again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def open_closed_streams() -> None:
    """After `>&-`, the next file to be opened would otherwise become the standard output."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collect a first Ctrl-C or SIGTERM, so that work can stop where its state is whole."""
    caught: list[int] = []

    def note(number: int, _: object) -> None:
        if caught:
            raise KeyboardInterrupt
        caught.append(number)

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
