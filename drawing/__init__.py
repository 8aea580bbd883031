"""Makes escaped HTML, with its styles and wording. It needs no Streamlit, so a page and a file can share it."""
