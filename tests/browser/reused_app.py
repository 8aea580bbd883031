"""Runs the app as `gisnn` does, but lets one test after another give it a workspace, so that it starts only once.

Its standard input is a connection. It takes each message there as its new environment, and answers when it has.
"""

import os
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path


def follow(tests):
    with suppress(EOFError, OSError):
        while True:
            environment = tests.recv()
            from workflows.workspace import served_store

            for thread in threading.enumerate():
                if thread.name.startswith("ScriptRunner"):  # a page of the last test is still being drawn
                    thread.join()
            for name in os.environ.keys() - environment.keys():
                del os.environ[name]
            os.environ.update(environment)
            served_store.cache_clear()
            tests.send(None)
    os._exit(0)  # the tests have ended


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[2])
    import cli

    threading.Thread(target=follow, args=[Connection(0)], daemon=True).start()
    cli.start()
