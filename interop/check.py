"""Loads our exports into Label Studio, doccano and Rasa, edits labels and spans, and reads their exports back.

Run it as `python -m interop.check`. Each tool is installed by pip into an environment of its own, where one of
the `in_*.py` scripts drives it. No server is started.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from gisnn import formats
from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.errors import InputError
from gisnn.spans import Span

HERE = Path(__file__).resolve().parent
MARCH, APRIL = datetime(2024, 3, 1, 8, tzinfo=UTC), datetime(2024, 4, 2, 9, 30, tzinfo=UTC)
# The text whose label is changed in the tool, and the one that gets its first label there.
CHANGED, ADDED, NEW_INTENT = "换一首😀", "嗯", "media/next"
# The text with spans. In the tool, its song is widened to the end of the text.
NAMED, SINGER = "😀放周杰轮的晴天吧", Span(2, 5, "singer", "周杰伦")
AWKWARD = ["057100007911", "09", "1e3", "${x}", "no", "键: 值", "两\n行", "C:\\users", "=1+1"]
DIALOGUES = [
    Dialogue(
        [
            Turn("放晴天", intent="media/play", labels=(Label("radio", "li", MARCH), Label("media/play", "wu", APRIL))),
            Turn("好的", "system"),
            Turn(CHANGED, intent="radio", labels=(Label("radio", "li", MARCH),), meta={"filename": "a.wav"}),
            Turn("下一首", intent=NEW_INTENT, meta={"predicted": "radio", "confidence": 0.6}),
        ],
        "001",
        "test",
        {"city": "杭州"},
    ),
    Dialogue([Turn(ADDED), *(Turn(text, intent="09") for text in AWKWARD)], "d2"),
]
SINGLE_TURNS = [
    Dialogue([turn], f"s{n}") for n, turn in enumerate(t for d in DIALOGUES for t in d.turns if t.is_sample)
]
WITH_SPANS = [
    Turn(NAMED, intent="radio", spans=(SINGER, Span(6, 8, "song"))),
    Turn("停", intent=NEW_INTENT, spans=()),
    Turn("放稻香", intent="radio"),
]
SPANS_TOGETHER, SPANS_APART = [Dialogue(WITH_SPANS, "n")], [Dialogue([turn], turn.text) for turn in WITH_SPANS]
ALL_ASCII = [Dialogue([Turn("C:\\users\\u0041", intent="path")], "a")]


class Tool(NamedTuple):
    """A Tool is a program to check: how to install it, as the arguments of each `pip install`, and what to try."""

    installs: list[list[str]]
    check: Callable[["Runner"], None]


class Runner(NamedTuple):
    python: Path
    script: Path
    folder: Path

    def round_trip(self, dialogues: list[Dialogue], format: str) -> tuple[list[Dialogue], dict[str, Any]]:
        """Gives what comes back from the tool, and the script's account of what the tool held and who edited it."""
        work = Path(tempfile.mkdtemp(dir=self.folder))
        ours = work / f"test_ours{formats.WRITE_FORMATS[format].extension}"  # Rasa knows test stories by this prefix
        ours.write_bytes(formats.write(dialogues, format).data)
        intents = {label.intent for turn in turns_in(dialogues) for label in turn.labels}
        intents |= {turn.intent for turn in turns_in(dialogues) if turn.intent}
        job: dict[str, Any] = {
            "file": str(ours),
            "format": format,
            "changed": CHANGED,
            "added": ADDED,
            "intent": NEW_INTENT,
        }
        job |= {"named": NAMED, "has_spans": any(turn.spans for turn in turns_in(dialogues))}
        (work / "job.json").write_text(json.dumps(job | {"intents": sorted(intents), "home": str(self.folder)}))
        done = subprocess.run([self.python, self.script], cwd=work, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Failure(f"{self.script.name} failed:\n{(done.stdout + done.stderr)[-3000:]}")
        account = json.loads((work / "account.json").read_text())
        reading = formats.read_file(work / account["export"])
        reading.require_clean()
        return reading.dialogues, account


class Failure(Exception):
    """A Failure says how a tool, or its export, differed from what was expected."""


def expect(what: str, found: Any, wanted: Any) -> None:
    if found != wanted:
        raise Failure(f"{what}:\n  found  {found}\n  wanted {wanted}")


def turns_in(dialogues: list[Dialogue]) -> list[Turn]:
    return [turn for dialogue in dialogues for turn in dialogue.turns]


def intents_in(dialogues: list[Dialogue]) -> dict[str, str]:
    return {turn.text: turn.intent for turn in turns_in(dialogues) if turn.intent}


def expect_same_turns(back: list[Dialogue], sent: list[Dialogue]) -> None:
    def shape(dialogues: list[Dialogue]) -> dict[Any, Any]:
        return {one.id: (one.split, [(turn.speaker, turn.text) for turn in one.turns]) for one in dialogues}

    expect("The dialogues", shape(back), shape(sent))


def check_spans(runner: Runner, sent: list[Dialogue], format: str) -> None:
    back, account = runner.round_trip(sent, format)
    expect(f"The words that it marks ({format})", account["marked"], {"singer": "周杰轮", "song": "晴天"})
    wanted = {turn.text: turn.spans for turn in turns_in(sent)} | {NAMED: (SINGER, Span(6, 9, "song"))}
    if format == "rasa-stories":  # its writer drops the metadata that says which turns are not annotated
        wanted = {text: spans or () for text, spans in wanted.items()}
    else:
        expect(f"The intents beside spans ({format})", intents_in(back), intents_in(sent))
    expect(f"The spans ({format})", {turn.text: turn.spans for turn in turns_in(back)}, wanted)


def check_label_studio(runner: Runner) -> None:
    for sent in (SPANS_TOGETHER, SPANS_APART):
        check_spans(runner, sent, "label-studio")
    for sent in (DIALOGUES, SINGLE_TURNS):
        back, account = runner.round_trip(sent, "label-studio")
        expect("The labels in the annotation that it opens", account["shown"], intents_in(sent))
        expect_same_turns(back, sent)
        expect("The intents", intents_in(back), intents_in(sent) | {CHANGED: NEW_INTENT, ADDED: NEW_INTENT})
        labels = {turn.text: turn.labels for turn in turns_in(sent)}
        for text, (who, time) in account["edits"].items():
            labels[text] += (Label(NEW_INTENT, str(who), datetime.fromisoformat(time)),)
        expect("The names and times", {turn.text: turn.labels for turn in turns_in(back)}, labels)


def check_doccano(runner: Runner) -> None:
    check_spans(runner, SPANS_TOGETHER, "doccano")
    back, account = runner.round_trip(DIALOGUES, "doccano")
    expect("The labels that it holds", account["shown"], intents_in(DIALOGUES))
    expect_same_turns(back, DIALOGUES)
    intents = intents_in(DIALOGUES) | {CHANGED: NEW_INTENT, ADDED: NEW_INTENT}
    expect("The intents", intents_in(back), intents)
    # doccano gives every imported label to the account that imported it, and keeps no times.
    own = {text: (Label(intent, account["user"]),) for text, intent in intents.items()}
    labels = {turn.text: turn.labels + own.get(turn.text, ()) for turn in turns_in(DIALOGUES)}
    expect("The names and times", {turn.text: turn.labels for turn in turns_in(back)}, labels)
    expect("The metadata", [back[0].meta, back[0].turns[2].meta.get("filename")], [DIALOGUES[0].meta, "a.wav"])


def check_rasa(runner: Runner) -> None:
    for format in ("rasa", "rasa-stories"):
        check_spans(runner, SPANS_TOGETHER, format)
        for sent in (DIALOGUES, ALL_ASCII):
            back, account = runner.round_trip(sent, format)
            in_rasa = {text: intent.replace("/", ".") for text, intent in intents_in(sent).items()}
            expect(f"The labels that it holds ({format})", account["shown"], in_rasa)
            if sent is DIALOGUES:
                wanted = intents_in(sent) | {CHANGED: NEW_INTENT}
                if format == "rasa":
                    expect_same_turns(back, sent)
                else:  # its writer of stories drops their metadata, which has the real names
                    wanted = {text: intent.replace("/", ".") for text, intent in wanted.items()}
                expect(f"The intents ({format})", intents_in(back), wanted)


# Rasa's readers and writers need only these few of its requirements, and no TensorFlow.
RASA_NEEDS = """jsonpickle<3.1 jsonschema<4.18 networkx<2.7 numpy<1.25 packaging<21 pluggy portalocker<3 pykwalify<1.9
    requests ruamel.yaml<0.17.22 scipy<1.11 setuptools<70.4 structlog<24 tqdm typing-extensions"""
TOOLS = {
    "label-studio": Tool([["label-studio==1.23.2"]], check_label_studio),
    "doccano": Tool([["doccano==1.8.4", "numpy<2", "marshmallow<4", "setuptools<80"]], check_doccano),
    "rasa": Tool([RASA_NEEDS.split(), ["--no-deps", "rasa==3.6.21"]], check_rasa),
}


def environment(folder: Path, interpreter: str, installs: list[list[str]]) -> Path:
    """Makes the environment unless an earlier run has, and gives its Python."""
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    record = folder / "installed.json"
    if not record.exists() or json.loads(record.read_text()) != installs:
        subprocess.run([interpreter, "-m", "venv", folder], check=True)
        for arguments in installs:
            subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *arguments], check=True)
        record.write_text(json.dumps(installs))
    return python


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", metavar="TOOL", help=f"any of {', '.join(TOOLS)}; by default all")
    parser.add_argument("--python", default="python3.10", help="a Python 3.10, the one version that all three support")
    parser.add_argument("--environments", type=Path, help="a folder in which to keep the environments for next time")
    options = parser.parse_args()
    if unknown := set(options.tools) - set(TOOLS):
        parser.error(f"{', '.join(sorted(unknown))} is not one of {', '.join(TOOLS)}.")
    if not shutil.which(options.python):
        parser.error(f"{options.python} was not found. Give the path of a Python 3.10 with --python.")
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.tools or TOOLS:
            work = Path(scratch) / f"{name}-work"
            work.mkdir()
            try:
                folder = (options.environments or Path(scratch)).resolve() / name
                python = environment(folder, options.python, TOOLS[name].installs)
                TOOLS[name].check(Runner(python, HERE / f"in_{name.replace('-', '_')}.py", work))
                print(f"{name}: passed", flush=True)
            except (Failure, InputError, subprocess.CalledProcessError) as error:
                print(f"{name}: FAILED. {error}", flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
