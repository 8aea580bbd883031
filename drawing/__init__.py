"""Escaped HTML, its styles and its wording. It needs no Streamlit, so a page and a file can share it."""
