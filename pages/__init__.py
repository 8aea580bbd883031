"""The pages: one file each. They lay out and call; what they share is in `views`."""
