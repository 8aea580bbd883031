"""Imports job.json's file through Label Studio's own API, in this process, then edits it and exports it."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

JOB = json.loads(Path("job.json").read_text())
# These are the configurations that docs/tools.md gives.
TEXTS = '<View><Text name="text" value="$text"/><Choices name="intent" toName="text">{}</Choices></View>'
DIALOGUES = (
    '<View><Paragraphs name="dialogue" value="$dialogue" layout="dialogue"/>'
    '<ParagraphLabels name="intent" toName="dialogue">{}</ParagraphLabels></View>'
)
SLOTS = '<{tag} name="slots" toName="{to}"><Label value="singer"/><Label value="song"/></{tag}></View>'


def start() -> None:
    """Sets up Django with a database of its own, and without Label Studio's reports to its makers."""
    settings = {"BASE_DATA_DIR": JOB["home"], "DJANGO_DB": "sqlite", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
    settings |= {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false"}
    os.environ.update({f"LABEL_STUDIO_{key}": value for key, value in settings.items()})
    os.environ.update(DJANGO_SETTINGS_MODULE="label_studio.core.settings.label_studio", XDG_CONFIG_HOME=JOB["home"])
    sys.path.insert(0, find_spec("label_studio").submodule_search_locations[0])  # type: ignore[union-attr, index]
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)


def sign_in(email: str) -> tuple[Any, int]:
    """Gives a function that calls the API as this person, and the person's id."""
    from organizations.models import Organization
    from rest_framework.test import APIClient
    from users.models import User

    user, _ = User.objects.get_or_create(email=email, username=email)
    team = Organization.objects.first() or Organization.create_organization(created_by=user, title="Team")
    team.add_user(user)
    user.active_organization = team
    user.save()
    client = APIClient()
    client.force_authenticate(user)

    def call(method: str, path: str, data: Any = None, format: str = "json") -> Any:
        response = getattr(client, method)(f"/api/{path}", data, **({} if method == "get" else {"format": format}))
        body = response.getvalue()
        if response.status_code >= 300:
            sys.exit(f"{method} {path} gave {response.status_code}: {body.decode()}")
        return json.loads(body)

    return call, user.id


def text_of(task: dict[str, Any], result: dict[str, Any]) -> str:
    data = task["data"]
    return data["dialogue"][int(result["value"]["start"])]["text"] if "dialogue" in data else data["text"]


def first_label(task: dict[str, Any]) -> dict[str, Any] | None:
    """Gives the result that labels the unlabelled text, if this task has that text."""
    if "dialogue" not in task["data"]:
        result = {"to_name": "text", "type": "choices", "value": {"choices": [JOB["intent"]]}}
    else:
        value = {"start": "0", "end": "0", "startOffset": 0, "endOffset": 1, "paragraphlabels": [JOB["intent"]]}
        result = {"to_name": "dialogue", "type": "paragraphlabels", "value": value}
    return result | {"from_name": "intent"} if text_of(task, result) == JOB["added"] else None


def widen_song(result: dict[str, Any]) -> dict[str, str]:
    """Widens the span if it is a song, and gives the words that it had, counted as the editor counts them."""
    value, (slot,) = result["value"], result["value"][result["type"]]
    is_text = result["type"] == "labels"
    start, end, code, size = (
        ("start", "end", "utf-32-le", 4) if is_text else ("startOffset", "endOffset", "utf-16-le", 2)
    )
    units = JOB["named"].encode(code)
    words = units[size * value[start] : size * value[end]].decode(code)
    if slot == "song":
        value |= {end: len(units) // size, "text": units[size * value[start] :].decode(code)}
    return {slot: words}


def main() -> None:
    start()
    (owner, _), (editor, editor_id) = sign_in("owner@example.com"), sign_in("editor@example.com")
    file = Path(JOB["file"])
    config, tag = (DIALOGUES, "Label") if "dialogue" in json.loads(file.read_bytes())[0]["data"] else (TEXTS, "Choice")
    config = config.format("".join(f"<{tag} value={quoteattr(intent)}/>" for intent in JOB["intents"]))
    if JOB["has_spans"]:
        names = {"tag": "Labels", "to": "text"} if tag == "Choice" else {"tag": "ParagraphLabels", "to": "dialogue"}
        config = config.removesuffix("</View>") + SLOTS.format(**names)
    project = owner("post", "projects/", {"title": "Intents", "label_config": config})["id"]
    with file.open("rb") as upload:
        owner("post", f"projects/{project}/import", {"file": upload}, "multipart")
    export = f"projects/{project}/export?exportType=JSON&download_all_tasks=true"
    shown, edits = {}, {}
    marked: dict[str, str] = {}
    for task in owner("get", export):
        opened: Any = max(task["annotations"], key=lambda annotation: annotation["id"], default={"result": []})
        for result in opened["result"]:
            if result["from_name"] == "slots":
                marked |= widen_song(result)
                editor("patch", f"annotations/{opened['id']}/", {"result": opened["result"]})
                continue
            text = text_of(task, result)
            (shown[text],) = result["value"][result["type"]]
            if text == JOB["changed"]:  # as in the editor, only the value changes, and `meta` stays
                result["value"][result["type"]] = [JOB["intent"]]
                saved = editor("patch", f"annotations/{opened['id']}/", {"result": opened["result"]})
                edits[text] = editor_id, saved["updated_at"]
        if result := first_label(task):  # in a copy of the open annotation
            saved = editor("post", f"tasks/{task['id']}/annotations/", {"result": [*opened["result"], result]})
            edits[JOB["added"]] = editor_id, saved["updated_at"]
    Path("theirs.json").write_text(json.dumps(owner("get", export)))
    account = {"export": "theirs.json", "shown": shown, "edits": edits, "marked": marked}
    Path("account.json").write_text(json.dumps(account))


if __name__ == "__main__":
    main()
