"""Pages for the browser: the sixteen song test, and the map of a library."""
