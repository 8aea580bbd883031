"""The commands, by subject. They parse, call `workflows` and print."""
