"""A trained model: loading it, running it and explaining its answers."""
