"""Checks the manual against the commands, the files and the schema that it describes."""

import re
import shlex
from dataclasses import fields

import pytest
from typer.main import get_command

import cli
from db.schema import workspace
from gisnn.formats import ReadOptions
from tests.conftest import ROOT
from tests.contents import metadata

PAGES = {path: path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
GISNN = get_command(cli.app)
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def page(name):
    return PAGES[ROOT / "docs" / name]


def section(text, heading):
    return re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", text, re.M | re.S)[1]


def code_spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", FENCED.sub("", text))]


def first_cells(text):
    return re.findall(r"^\| `([^`]+)`", text, re.M)


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


def commands(group=GISNN, words=("gisnn",)):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))
        elif not command.hidden:
            yield " ".join((*words, name)), command


def resolve(words):
    """Gives the name of the command or group that the words call, the command itself, and its arguments."""
    command, at = GISNN, 1
    while at < len(words) and words[at] in getattr(command, "commands", ()):
        command, at = command.commands[words[at]], at + 1
    return " ".join(words[:at]), command, words[at:]


def fault(line, *, whole):
    """Says why the parser refuses a line. A `whole` one must also have every required argument, of the right type."""
    words = shlex.split(line if whole else re.sub(r"[\[\]…]", "", line), comments=True)
    name, command, arguments = resolve(words[: next((at for at, one in enumerate(words) if one in "|>" and one), None)])
    if hasattr(command, "commands"):
        return arguments not in ([], ["--help"]) and f"{name} has no command {arguments[0]}"
    try:
        if whole:
            command.make_context(name, arguments)
            return None
        return command.make_parser(command.context_class(command)).parse_args(arguments)[1]  # the words left over
    except Exception as error:  # Typer does not export the class of its usage errors
        return repr(error)


def synopses():
    """Gives each command's row of the commands page, by the command's whole name."""
    cells = [cell for cell in first_cells(page("commands.md")) if cell.startswith("gisnn ")]
    return {resolve(cell.split())[0]: cell for cell in cells}


def anchors(text):
    """Gives the anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", text), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(path):
    prose = re.sub(r"`[^`]+`", "", FENCED.sub("", PAGES[path]))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        file, _, anchor = link.partition("#")
        yield (path.parent / file).resolve() if file else path, anchor


def test_every_command_has_help_and_a_row_on_the_commands_page():
    assert [name for name, command in commands() if not command.help] == []
    assert set(synopses()) == {name for name, _ in commands()}


def test_every_option_is_in_its_commands_row_or_among_the_shared_ones():
    shared = options_in(" ".join(first_cells(section(page("commands.md"), "Shared options"))))
    reading = {f"--{field.name.replace('_', '-')}" for field in fields(ReadOptions)}
    assert reading - options_in(page("formats.md")) == set()
    rows, missing = synopses(), {}
    for name, command in commands():
        own = [{*one.opts, *one.secondary_opts} for one in command.params if one.opts[0].startswith("--")]
        documented = shared | options_in(rows.get(name, "")) | (reading if reading <= set().union(*own) else set())
        missing[name] = [spellings for spellings in own if not spellings & documented]
    assert {name: options for name, options in missing.items() if options} == {}


def test_every_command_line_in_the_manual_parses():
    text = "\n".join(PAGES.values())
    shell = "\n".join(block for language, block in FENCED.findall(text) if language == "sh").replace("\\\n", " ")
    examples = re.findall(r"^(?:\w+=\S+ )*(gisnn\b.*)", shell, re.M)
    mentions = [span for one in PAGES.values() for span in code_spans(one) if span.startswith("gisnn ")]
    assert len(examples) > 30 and len(mentions) > 60
    faults = {line: fault(line, whole=True) for line in examples} | {one: fault(one, whole=False) for one in mentions}
    assert {line: why for line, why in faults.items() if why} == {}


@pytest.mark.parametrize(
    ("line", "whole"),
    [
        ("gisnn trains", False),
        ("gisnn model lists", False),
        ("gisnn train [--epoch N]", False),
        ("gisnn backup FILE OTHER", False),
        ("gisnn label d1", True),
        ("gisnn train --epochs many", True),
    ],
)
def test_a_wrong_command_line_is_noticed(line, whole):
    assert fault(line, whole=whole)


def test_every_link_and_anchor_resolves_and_every_page_and_image_is_linked():
    found = [(path.name, target, anchor) for path in PAGES for target, anchor in links(path)]
    assert [(name, target) for name, target, _ in found if not target.exists()] == []
    assert [(name, anchor) for name, target, anchor in found if anchor and anchor not in anchors(PAGES[target])] == []
    assert set(ROOT.glob("docs/*.md")) - {target for target, _ in links(ROOT / "README.md")} == set()
    assert set(ROOT.glob("docs/images/*")) - {target for _, target, _ in found} == set()


def test_every_path_on_the_architecture_page_exists():
    spans = code_spans(page("architecture.md"))
    paths = [span for span in spans if re.fullmatch(r"[\w.-]+/[\w./-]*|[\w-]+\.(py|toml|txt)", span)]
    assert len(paths) > 40
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_architecture_page_names_every_table_and_no_other():
    schema, tables = section(page("architecture.md"), "Schema"), {*metadata.tables, workspace.version.name}
    assert sorted(first_cells(schema)) == sorted(tables)
    drawn = re.findall(r"(\w+) \S+--\S+ (\w+)", dict(FENCED.findall(schema))["mermaid"])
    keys = {(key.column.table.name, name) for name, table in metadata.tables.items() for key in table.foreign_keys}
    assert drawn
    assert set(drawn) - keys == set()
