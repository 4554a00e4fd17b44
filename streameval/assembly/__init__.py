"""The one place where a source, the loop and the outlets are put together into a run."""
