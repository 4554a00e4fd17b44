"""The rule `Leiden`: a partition of high modularity, mended after every event.

The partition must follow from the events alone, while the order of a vertex's neighbours and the
numbers of vertices and parts also depend on reads and restarts. So nothing here depends on those:

- Vertices are taken in order of entry, and ties between parts go to the older.
- Weights are rounded before they are summed, by adding and taking away a `rounder` of twice their
  total. They are then multiples of one power of two, so their sums are exact in any order.
- The changes of one moment, such as contributions that expire together, are acted on together.
"""
