"""The kinds of run other than a report, each a graph of the same steps."""
