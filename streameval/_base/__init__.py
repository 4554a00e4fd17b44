"""What every layer stands on: values, times, batches, settings and the stored container."""
