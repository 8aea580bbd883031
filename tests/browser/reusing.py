"""Runs the app as `gisnn` does, but lets one test after another give it a workspace, so that it starts only once."""

import multiprocessing
import os
import threading
from contextlib import suppress

from tests.browser.driving import Server
from tests.forking import Forked, command, set_environment
from workflows.workspace import served_store


class ReusedServer(Server):
    """A ReusedServer serves the workspaces of many tests in turn."""

    def spawn(self):
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            return Forked(_serve, theirs, self.workspace, self.port, log=self.log)

    def use(self, workspace):
        """Has the app serve that workspace, with this process's environment. A killed app is started again."""
        self.workspace = workspace
        if self.process.poll() is None:
            self._connection.send(os.environ | {"GISNN_DB": str(workspace)})
            assert self._connection.poll(120), "a page is still being drawn"
            self._connection.recv()
        else:
            self.start()

    def finish(self):
        if self.process.poll() is None:
            self.use(self.workspace)  # which waits for the pages that are being drawn
            self.kill_jobs()
        self._check_log()


def _serve(tests, workspace, port):
    threading.Thread(target=_follow, args=[tests], daemon=True).start()
    command("app", "--no-browser", "--db", workspace, "--port", port)


def _follow(tests):
    """Takes each message from the tests as the new environment, and answers when it has."""
    with suppress(EOFError, OSError):
        while True:
            environment = tests.recv()
            for thread in threading.enumerate():
                if thread.name.startswith("ScriptRunner"):  # a page of the last test is still being drawn
                    thread.join()
            set_environment(environment)
            served_store.cache_clear()
            tests.send(None)
    os._exit(0)  # the tests have ended
