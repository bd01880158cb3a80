"""The `table` command."""
