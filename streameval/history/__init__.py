"""A run's past as tables, graphs, pictures and files."""
