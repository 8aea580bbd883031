"""Opens, migrates and backs up a workspace, and stores its accounts and its jobs."""
