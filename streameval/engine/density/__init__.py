"""Which edges are close under the density rules."""
