"""Exact clusters and quality measures for a graph that keeps changing."""

from streameval import constraints, measures
from streameval.assembly.run import run
from streameval.errors import (
    EventError,
    ExpectationError,
    InputError,
    NotFoundError,
    SettingError,
    StreamEvalError,
    StreamEvalWarning,
    VerificationError,
)
from streameval.events import Event
from streameval.io.documents import read_constraints
from streameval.monitor import Monitor
from streameval.results import Agreement, Alert, Change, Cluster, Move, Quality, Report, Violation
from streameval.rules import DenGraph, Given, Leiden, Nearest, Scan
from streameval.scenario import replay
from streameval.stream.keyed import KeyedOperator

__version__ = "0.1.0"

__all__ = [
    "Agreement",
    "Alert",
    "Change",
    "Cluster",
    "DenGraph",
    "Event",
    "EventError",
    "ExpectationError",
    "Given",
    "InputError",
    "KeyedOperator",
    "Leiden",
    "Monitor",
    "Move",
    "Nearest",
    "NotFoundError",
    "Quality",
    "Report",
    "Scan",
    "SettingError",
    "StreamEvalError",
    "StreamEvalWarning",
    "VerificationError",
    "Violation",
    "constraints",
    "measures",
    "read_constraints",
    "replay",
    "run",
]
