"""Which samples to label next, and how far annotators agree."""
