"""Makes the plan of fixes, words it, and sets each real gain beside its forecast."""
