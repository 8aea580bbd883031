import re

from typer.main import get_command

import cli
from tests.conftest import ROOT

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


def commands(group, prefix="gisnn"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        elif not command.hidden:
            yield f"{prefix} {name}", command


def test_every_command_has_help_and_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name, command in commands(get_command(cli.app)) if not command.help or name not in manual] == []


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
