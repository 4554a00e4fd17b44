"""Where a run's reports go."""
