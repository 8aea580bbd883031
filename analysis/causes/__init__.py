"""Counts, in the training split, what makes a sample hard. No function here looks at any model's errors."""
