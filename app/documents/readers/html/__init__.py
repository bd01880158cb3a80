"""HTML, whether saved, fetched, or inside another file."""
