"""What events do to the weights, and what time does."""
