"""This is the server outside Streamlit: it guards every request, signs people in, and serves clips and the API."""
