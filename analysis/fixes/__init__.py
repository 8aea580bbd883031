"""Proposes fixes, and measures in trial trainings what each would buy."""
