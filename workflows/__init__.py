"""Does what users ask of the pages and the commands. No module here imports torch until it needs a model."""
