"""Evidence about errors, labels and splits."""
