"""The two deployments: what differs between them is the wake-up, the checkpointer and where paces are kept."""
