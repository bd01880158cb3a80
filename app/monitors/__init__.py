"""Asking a thread's question again, now or on a schedule."""
