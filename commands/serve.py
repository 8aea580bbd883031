"""Starts the app, and its background jobs."""

import os
import runpy
import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from commands.options import DatasetName, Db, Device, open_dataset
from commands.printing import remark
from workflows import tasks
from workflows.workspace import open_store

app = Typer()
_LOOPBACK = ["127.0.0.1", "localhost", "::1"]


@app.command("app")
def serve(
    port: Annotated[int | None, Option(min=1, max=65535, help="Default: 8501, or the next free one.")] = None,
    host: Annotated[str, Option(help="The address to listen on, and to be reached at.")] = _LOOPBACK[0],
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
    device: Device = None,
    db: Db = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="The dataset to open. Default: the newest.")] = None,
) -> None:
    """Start the app."""
    store = open_store(db)
    os.environ["GISNN_DB"] = str(store.path)
    store.close()
    if dataset:
        os.environ["GISNN_DATASET"] = dataset
    if device:
        from gisnn.devices import choose_device

        os.environ["GISNN_DEVICE"] = str(choose_device(device))
    settings = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if not browser:
        settings.append("--server.headless=true")
    if host not in _LOOPBACK:
        remark(f"There is no sign-in: whoever can reach {host} can read and change this workspace.")
        settings += [f"--server.allowedHosts={name}" for name in (host, *_LOOPBACK[:2])]
    sys.argv = ["streamlit", "run", str(Path(__file__).parents[1] / "app.py"), *settings]
    runpy.run_module("streamlit", run_name="__main__")


@app.command(hidden=True)
def work(job: int, db: Db = None, dataset: DatasetName = "default") -> None:
    """Run a job that the app has recorded."""
    tasks.work(open_dataset(db, dataset), job)
