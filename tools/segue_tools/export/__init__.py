"""Writing `.segue/`: the idle slot first, then the one header that commits it."""
