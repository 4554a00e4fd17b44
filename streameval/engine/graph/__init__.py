"""The graph itself: its vertices, its edges and its triangles."""
