"""Runs with streams attached, while processes are killed, frozen and restarted, and services fail or limit calls."""

from evals.chaos.command import main

__all__ = ["main"]
