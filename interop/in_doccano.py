"""Imports job.json's file with doccano's own tasks, edits it through doccano's models, and exports it."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

JOB = json.loads(Path("job.json").read_text())
USER = "editor"


def start() -> None:
    """Sets up Django with a database and folders of its own."""
    here = Path.cwd()
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings.base", MEDIA_ROOT=str(here / "media"))
    os.environ.update(DATABASE_URL=f"sqlite:///{here / 'db.sqlite3'}", CELERY_BROKER_URL="memory://")
    sys.path.insert(0, find_spec("backend").submodule_search_locations[0])  # type: ignore[union-attr, index]
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    call_command("create_roles")


def main() -> None:
    start()
    from data_export.celery_tasks import export_dataset
    from data_import.celery_tasks import import_dataset
    from django.contrib.auth.models import User
    from django.core.files import File
    from django_drf_filepond.models import TemporaryUpload
    from django_drf_filepond.utils import _get_file_id
    from label_types.models import CategoryType
    from labels.models import Category, Span
    from projects.models import IntentDetectionAndSlotFillingProject, TextClassificationProject

    user, kind, model = User.objects.create(username=USER), "DocumentClassification", TextClassificationProject
    if JOB["has_spans"]:
        kind, model = "IntentDetectionAndSlotFilling", IntentDetectionAndSlotFillingProject
    project = model.objects.create(name="Intents", project_type=kind, created_by=user)
    project.add_admin()
    path, upload = Path(JOB["file"]), _get_file_id()
    with path.open("rb") as file:
        TemporaryUpload.objects.create(
            upload_id=upload, file_id="1", file=File(file, path.name), upload_name=path.name, upload_type="F"
        )
    if errors := import_dataset(user.id, project.id, "JSONL", [upload], kind, encoding="utf_8")["error"]:
        sys.exit(f"The import gave errors: {errors}")
    shown = {label.example.text: label.label.text for label in Category.objects.all()}
    intent = CategoryType.objects.get(project=project, text=JOB["intent"])
    for example in project.examples.filter(text__in=[JOB["changed"], JOB["added"]]):
        Category.objects.update_or_create(example=example, user=user, defaults={"label": intent})
    units = JOB["named"].encode("utf-16-le")  # the server takes offsets as they come, and its editor counts these
    marked = {
        s.label.text: units[2 * s.start_offset : 2 * s.end_offset].decode("utf-16-le") for s in Span.objects.all()
    }
    Span.objects.filter(label__text="song").update(end_offset=len(units) // 2)
    account = {"export": export_dataset(project.id, "JSONL"), "shown": shown, "user": USER, "marked": marked}
    Path("account.json").write_text(json.dumps(account))


if __name__ == "__main__":
    main()
