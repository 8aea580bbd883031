"""Stores the groups that Discover finds, and what people decide about them."""
