"""Flat, typed data structures that know nothing of graphs."""
