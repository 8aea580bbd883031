"""An installed copy does the main job from an empty folder. Its dependencies are borrowed from this environment."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from contextlib import closing

import pytest
from playwright.sync_api import expect

from db.data.datasets import dataset_named
from db.models.runs import all_runs
from db.workspace.jobs import open_jobs, recent_jobs
from db.workspace.store import Store
from gisnn import formats
from gisnn.recipes import RECIPES
from tests.browser.driving import choose, settle, visit
from tests.browser.test_safety import expect_a_safe_cold_start
from tests.conftest import ROOT
from tests.store.test_jobs import wait_for
from tests.toy import toy_dialogues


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


def install(what, environment):
    """Installs into a new environment, and gives its folder of packages."""
    venv.create(environment, symlinks=True)
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    run(environment / "bin/python", "-m", "pip", "install", *options, what, cwd=environment)
    return packages


def test_installing_from_git_gives_the_wheels_files_and_command(wheel, clone, tmp_path):
    packages = install(f"git+{clone.as_uri()}", environment := tmp_path / "environment")
    installed = {path.relative_to(packages).as_posix(): path for path in packages.glob("gisnn/**/*") if path.is_file()}
    with zipfile.ZipFile(wheel) as held:
        expected = {name: held.read(name) for name in held.namelist() if name.startswith("gisnn/")}
    assert {name: path.read_bytes() for name, path in installed.items()} == expected
    assert "Start the app" in run(environment / "bin/gisnn", "--help", cwd=tmp_path)


@pytest.mark.long
def test_an_installed_copy_imports_trains_draws_its_pages_and_runs_a_job(wheel, serve, page, workspace, tmp_path):
    install(wheel, environment := tmp_path / "environment")
    where = run(environment / "bin/python", "-c", "import gisnn; print(gisnn.__file__)", cwd=tmp_path)
    assert where.startswith(str(environment))
    gisnn = environment / "bin/gisnn"
    (tmp_path / "toy.jsonl").write_bytes(formats.write(toy_dialogues(), "native").data)
    run(gisnn, "import", "toy.jsonl", cwd=tmp_path)
    run(gisnn, "train", cwd=tmp_path)
    assert json.loads(run(gisnn, "evaluate", "--json", cwd=tmp_path))["accuracy"] == 1

    server = serve([gisnn, "--no-browser", "--port"])
    expect_a_safe_cold_start(server, page)
    expect(page.locator(".g-row").first).to_have_css("text-align", "left")  # a template, a script and a style
    visit(page, f"{server.url}/models")
    choose(page, "Model", RECIPES["linear"].title)
    settle(page)
    page.get_by_text("简体中文").click()
    expect(page.get_by_role("heading", name="模型", exact=True)).to_be_visible()
    settle(page)
    page.locator(".st-key-train button").click()
    with closing(Store(workspace)) as store:
        dataset = dataset_named(store, "default")
        wait_for(lambda: len(recent_jobs(dataset)) > 1 and not open_jobs(dataset))
        assert [run.model for run in all_runs(dataset)] == ["linear", "default"]  # as chosen in the other language
    expect(page.locator('.g-runs [data-pick="2"]')).to_be_visible()
    for path in ("", "demo", "label", "data"):
        visit(page, f"{server.url}/{path}")
        assert not page.inner_text("h1").isascii(), path
        assert page.locator("[data-testid=stException], .g-error[role=alert]").all_inner_texts() == [], path
