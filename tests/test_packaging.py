"""An installed copy does the main job from an empty folder. Its dependencies are borrowed from this environment."""

import json
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import zipfile

import pytest

from gisnn import formats
from tests.browser.driving import Server
from tests.conftest import ROOT
from tests.toy import toy_dialogues

PIP = [sys.executable, "-m", "pip", "--quiet"]


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree as a repository of its own."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("clone")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm copy"):
        run("git", *command.split(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, clone, cwd=folder)  # by way of the sdist
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_source_file_under_one_name(wheel, clone):
    held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    bundled = ["analysis", "commands", "db", "drawing", "pages", "web", "workflows", ".streamlit", "app.py", "cli.py"]
    expected = set(run("git", "ls-files", "gisnn", cwd=clone).split())
    assert held == expected | {f"gisnn/_app/{name}" for name in run("git", "ls-files", *bundled, cwd=clone).split()}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_imports_trains_and_serves(source, wheel, clone, tmp_path):
    environment, work = tmp_path / "environment", tmp_path / "work"
    run(sys.executable, "-m", "venv", "--without-pip", environment, cwd=tmp_path)
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    what = wheel if source == "wheel" else f"git+{clone.as_uri()}"
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(environment / "bin/python", *PIP[1:], "install", *options, what, cwd=tmp_path)
    work.mkdir()
    where = run(environment / "bin/python", "-c", "import gisnn; print(gisnn.__file__)", cwd=work)
    assert where.startswith(str(environment))

    gisnn = environment / "bin/gisnn"
    (work / "toy.jsonl").write_bytes(formats.write(toy_dialogues(), "native").data)
    run(gisnn, "import", "toy.jsonl", cwd=work)
    run(gisnn, "train", cwd=work)
    assert json.loads(run(gisnn, "evaluate", "--json", cwd=work))["accuracy"] == 1
    server = Server(tmp_path / "workspace.db", [gisnn, "--no-browser", "--port"])
    try:
        assert b"<html" in urllib.request.urlopen(f"{server.url}/explore").read()
        assert {one.laddr.ip for one in server.process.net_connections() if one.status == "LISTEN"} == {"127.0.0.1"}
    finally:
        server.kill()
