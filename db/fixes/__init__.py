"""Stores the plan of fixes, applies and undoes them, and follows the work on them."""
