"""Verify: checks the claims of someone else's text, each against what it cites and otherwise against a search."""
