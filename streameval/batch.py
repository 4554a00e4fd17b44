"""Only the name by which an operator's pickle of format 1 refers to the events that it holds."""

from streameval._base.batches import Row

__all__ = ["Row"]
