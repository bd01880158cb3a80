"""A package, since pytest would otherwise keep the browser, and its event loop, for the whole session."""
