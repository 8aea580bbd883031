"""Defines the commands that start the app and run its background jobs."""

import os
import runpy
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from commands.options import Commands, Db, Device, open_dataset
from commands.printing import remark
from db.data.datasets import Dataset
from db.workspace.accounts import all_accounts
from workflows import standby, tasks
from workflows.workspace import open_store

app = Commands()


@app.command("app")
def serve(
    port: Annotated[int | None, Option(min=1, max=65535, help="Default: 8501, or the next free one.")] = None,
    host: Annotated[str, Option(help="The address to listen on. Off loopback it needs accounts.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
    device: Device = None,
    db: Db = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="The dataset to open. Default: the newest.")] = None,
) -> None:
    """Start the app."""
    from web.addresses import is_loopback

    store = open_store(db)
    if not is_loopback(host) and not all_accounts(store):
        remark(f"On {host} the app serves nothing until there is an account: gisnn user add NAME --role admin")
    os.environ["GISNN_DB"] = store.backend.location
    store.close()
    if dataset:
        os.environ["GISNN_DATASET"] = dataset
    if device:
        from gisnn.inference.devices import choose_device

        os.environ["GISNN_DEVICE"] = str(choose_device(device))
    settings = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if not browser:
        settings.append("--server.headless=true")
    sys.argv = ["streamlit", "run", str(Path(__file__).parents[1] / "app.py"), *settings]
    runpy.run_module("streamlit", run_name="__main__")


@app.command(hidden=True)
def work(dataset: Dataset, job: int) -> None:
    """Run a job that the app has recorded."""
    tasks.work(dataset, job)


@app.command("stand-by", hidden=True)
def stand_by(db: Db = None) -> None:
    """Wait for a job from the app, with the libraries loaded."""
    if told := standby.await_job():
        tasks.work(open_dataset(db, told[1]), told[0])
