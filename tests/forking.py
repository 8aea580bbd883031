"""Starts processes that have the libraries imported already, which saves each of them some seconds."""

import multiprocessing
import os
import sys
from contextlib import chdir
from multiprocessing import forkserver
from pathlib import Path

import psutil

import cli

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.preloaded"])


class Forked:
    """A Forked is a process that calls `work`, with this one's environment. It is used as a `psutil.Popen` is.

    It appends its output to `log`, and works in that file's folder.
    """

    def __init__(self, work, *arguments, log):
        with chdir(Path(__file__).parents[1]):  # where it finds the modules to preload
            forkserver.ensure_running()
        self._process = _FORKS.Process(target=_run, args=(dict(os.environ), log, work, arguments))
        self._process.start()

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join()
        return self.poll()

    def kill(self):
        self._process.kill()

    def __getattr__(self, name):
        return getattr(psutil.Process(self._process.pid), name)


def command(*arguments):
    """Runs a `gisnn` command as the whole work of this process."""
    sys.argv = ["gisnn", *map(str, arguments)]
    cli.start()


def set_environment(environment):
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)


def _run(environment, log, work, arguments):
    set_environment(environment)
    os.chdir(log.parent)
    with log.open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    work(*arguments)
