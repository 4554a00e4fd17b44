"""A batch in the form that the engine reads row by row."""

from __future__ import annotations

from math import inf, nan

import numpy as np

from streameval.batch import Batch, Row
from streameval.engine.containers.columns import ints32
from streameval.engine.names import Names
from streameval.engine.pipeline import Pipeline
from streameval.engine.weights.ledger import Ledger

EDGES_IN_CACHE = 2**14
_ROWS_AHEAD = 32


class Tape:
    """Columns as buffers. `sources` and `targets` are places in `names`."""

    def __init__(self, batch: Batch) -> None:
        self.ops = batch.ops.data
        self.weights = batch.weights.data
        self.times = batch.times.data
        self.counted = batch.counted.view("u1").data
        if batch.names is None:
            self.names = Names(batch.sources.tolist() + batch.targets.tolist())
            sources, targets = np.arange(2 * len(batch)).reshape(2, -1)
        else:
            self.names, sources, targets = Names(batch.names), batch.sources, batch.targets
        self.sources = np.ascontiguousarray(sources, np.int32).data
        self.targets = np.ascontiguousarray(targets, np.int32).data
        self.has_ends = batch.ends is not None
        self.dated = batch.dated
        self._batch = batch
        self._edges_in_cache = EDGES_IN_CACHE
        self._rewirings = 0
        self._ends = ints32(2 * _ROWS_AHEAD)
        self._repeats = batch.names is not None

    def row(self, index: int) -> Row:
        """Return one event."""
        return Row(
            self.ops[index],
            self.names.keys[self.sources[index]],
            self.names.keys[self.targets[index]],
            self.weights[index],
            self.times[index],
            self.counted[index] != 0,
            self.dated,
            self._batch.where(index),
            nan if self._batch.ends is None else float(self._batch.ends[index]),
        )

    def greatest_time(self, start: int, stop: int) -> float:
        """Return the greatest time that some rows have, or minus infinity."""
        return float(np.fmax.reduce(self._batch.times[start:stop], initial=-inf))

    def prefetch(self, pipeline: Pipeline, ledger: Ledger, start: int, stop: int) -> int:
        """Fetch what the next rows will read, so that cache misses overlap. Return their end."""
        graph, vertices = pipeline.graph, pipeline.vertices
        stop = min(start + _ROWS_AHEAD, stop)
        if self._repeats:
            self.names.settle_in(vertices)
        if graph.edges.issued <= self._edges_in_cache:
            return stop
        for row in range(start, stop):
            self.names.prefetch(vertices, self.sources[row])
            self.names.prefetch(vertices, self.targets[row])
        # Rows that only change weights leave the vertices alone, under most rules.
        are_rewiring = 4 * (graph.rewirings - self._rewirings) > stop - start
        self._rewirings = graph.rewirings
        ends = 0
        for row in range(start, stop):
            u = self._ends[ends] = self.names.find(vertices, self.sources[row])
            v = self._ends[ends + 1] = self.names.find(vertices, self.targets[row])
            if u >= 0 and v >= 0:
                graph.prefetch(u, v, are_rewiring)
                ends += 2
        for end in range(0, ends, 2):
            edge = graph.prefetch_edge(self._ends[end], self._ends[end + 1])
            if edge >= 0:
                ledger.prefetch(edge)
            if pipeline.forecast is not None:
                pipeline.forecast.prefetch(self._ends[end], self._ends[end + 1])
        for end in range(ends if are_rewiring else 0):
            graph.prefetch_ends_of_block(self._ends[end])
            pipeline.tallies.prefetch(self._ends[end])
        for end in range(ends if are_rewiring or pipeline.closeness.follows_weights else 0):
            pipeline.closeness.prefetch(self._ends[end])
        return stop
