"""The one rule that says whether a sample's history helped or misled a model.

It helped where the model is right with it and wrong without it, and it adds MARGIN or more to the label's probability.
It misled where the model is right without it and wrong with it, and it takes MARGIN or more from that probability.
"""

MARGIN = 0.25
"""How far the history must move the label's probability. Less than this is within the luck of a seed."""
