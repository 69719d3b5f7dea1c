"""Programs that build the data files that ship in the package. They are not installed."""
