"""Shows the Discover section of Label."""
