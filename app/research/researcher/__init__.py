"""One researcher: search, rank and read, step after step."""
