"""Imports what forked processes need, once for all of them."""

import gc
from importlib import import_module

import cli
from workflows.models.runs import warm_up

gc.disable()
for name in ("tests.conftest", "gisnn.training", "streamlit.web.cli"):
    import_module(name)
cli.application()
warm_up()
gc.enable()
