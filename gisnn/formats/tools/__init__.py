"""The files of annotation tools, dialogue platforms and public corpora."""
