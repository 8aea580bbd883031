"""Guards what the API answers with, and checks models against cases."""
