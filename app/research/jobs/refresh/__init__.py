"""A refresh. Code finds what differs in the sources, the analyst tells news from rewording, and the author edits."""
