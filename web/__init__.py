"""This is what the server does outside Streamlit: it guards every request, signs people in, and serves the API."""
