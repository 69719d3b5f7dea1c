"""The listener's journal of every play and verdict, and how it is merged with each export. See docs/history.md."""
