"""The columns of each table with their types, which do not depend on the rows that it has."""

from __future__ import annotations

from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from streameval.history.timeline import NUMBERS
from streameval.results import CHANGE_KINDS


class Kind(NamedTuple):
    """A column's type in a DataFrame, where None leaves it as it comes, and in a Parquet file."""

    dtype: Any
    arrow: Any


_STRINGS = pd.Series([""]).dtype  # `str`, or `object` before pandas 3

COUNT = Kind("int64", pa.int64())
OPTIONAL_COUNT = Kind("Int64", pa.int64())
NUMBER = Kind("float64", pa.float64())
DATE = Kind("datetime64[us, UTC]", pa.timestamp("us", "UTC"))
TEXT = Kind(_STRINGS, pa.string())
TEXT_OR_NONE = Kind(object, pa.string())  # unlike NaN, a missing one equals the next
CHANGE_KIND = Kind(pd.CategoricalDtype(list(CHANGE_KINDS)), pa.string())  # one byte a row
TIME = Kind("time", None)  # stands for DATE or NUMBER, as the run has it
NAME = Kind(None, pa.string())  # of a vertex, an item or a key
NAMES = Kind(object, pa.list_(pa.string()))
CLUSTER_IDS = Kind(object, pa.list_(pa.int64()))
RECORDS = Kind(object, pa.string())  # JSON in a file

_REPORT = {"report": COUNT, "time": TIME}
_FIGURES = {"volume": NUMBER, "density": NUMBER, "conductance": NUMBER}
_TIMES = {"start": TIME, "end": TIME}
_REPORTS = {"start_report": COUNT, "end_report": OPTIONAL_COUNT}

SCHEMAS: dict[str, dict[str, Kind]] = {
    "measures": {
        **_REPORT,
        **dict.fromkeys(NUMBERS, NUMBER),
        **dict.fromkeys(("events", "nodes", "edges", "clusters", "shared"), COUNT),
        **dict.fromkeys(("predicted_pairs", "scored", "violations"), OPTIONAL_COUNT),
        "rule": TEXT_OR_NONE,
    },
    "clusters": {**_REPORT, "cluster": OPTIONAL_COUNT, "size": COUNT, **_FIGURES},
    "membership": {"vertex": NAME, "cluster": COUNT, **_TIMES, **_REPORTS},
    "lifetimes": {
        "cluster": COUNT,
        **_TIMES,
        "began": TEXT,
        "ended": TEXT,
        "origins": CLUSTER_IDS,
        "heirs": CLUSTER_IDS,
        "max_size": COUNT,
        **_REPORTS,
    },
    "changes": {
        **_REPORT,
        "kind": TEXT,
        "before": CLUSTER_IDS,
        "after": CLUSTER_IDS,
        "moved": COUNT,
    },
    "moves": {
        **_REPORT,
        "vertex": NAME,
        "before": OPTIONAL_COUNT,
        "after": OPTIONAL_COUNT,
        "kind": CHANGE_KIND,
    },
    "alerts": {
        **_REPORT,
        "rule": TEXT,
        "state": TEXT,
        "value": NUMBER,
        "cluster": OPTIONAL_COUNT,
        "size": OPTIONAL_COUNT,
        **_FIGURES,
        "members": NAMES,
        "items": RECORDS,
        "clusters": CLUSTER_IDS,
    },
    "violations": {
        **_REPORT,
        "constraint": TEXT,
        "cluster": OPTIONAL_COUNT,
        "vertices": NAMES,
        "found": NUMBER,
    },
    "turning_points": {**_REPORT, "surprise": NUMBER, "clusters": CLUSTER_IDS, "members": NAMES},
    "vertices": {
        "vertex": NAME,
        "cluster": OPTIONAL_COUNT,
        "role": TEXT,
        "degree": COUNT,
        "weight_inside": NUMBER,
        "neighbor_clusters": COUNT,
    },
    "edges": {"source": NAME, "target": NAME, "weight": NUMBER},
    "evidence": {"time": TIME, "vertex": NAME, "item": NAME},
}


def kinds_of(name: str, table: pd.DataFrame) -> dict[str, Kind]:
    """Return a table's schema, with its `key` if it has one, and with its kind of time."""
    is_dated = any(isinstance(dtype, pd.DatetimeTZDtype) for dtype in table.dtypes)
    time = DATE if is_dated else NUMBER
    kinds = {column: time if kind is TIME else kind for column, kind in SCHEMAS[name].items()}
    return {"key": NAME, **kinds} if "key" in table else kinds


def conformed(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return a table with the columns and the types of its schema."""
    kinds = kinds_of(name, table)
    # Names stay as the user gave them. Where there are none, they count as text, as in a file.
    dtypes = {
        column: kind.dtype or (table[column].dtype if len(table) else _STRINGS)
        for column, kind in kinds.items()
    }
    return table[list(kinds)].astype(dtypes)
