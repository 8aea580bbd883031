"""The workspace as a whole: opening, migrating and backing it up, its accounts, and its jobs."""
