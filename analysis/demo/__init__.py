"""Works out what the demo says about a dialogue, and about a dataset as a whole."""
