"""From close edges to clusters, under every rule."""
