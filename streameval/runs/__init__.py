"""What a run leaves in its folder, and in which format."""
