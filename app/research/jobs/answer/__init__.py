"""A short answer. One researcher aims its own searches, reads, and answers as soon as it can."""
