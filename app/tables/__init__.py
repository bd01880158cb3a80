"""Tables. Each row is a run of its own, in the table's batch, and this package starts them and gathers their cells."""
