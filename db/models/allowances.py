"""Keeps, on this machine and outside any workspace, which outside models their owner has allowed to be called.

A workspace can come from anybody, so nothing in one makes a function run or a URL be called. An allowance is for one
run's origin, in one workspace at one place, until a backup is restored into it. Its file also holds the token.
"""

import json
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from sqlalchemy import Connection, select

from db.models.about import About, record_from
from db.schema.workspace import workspace
from gisnn.files import replacing
from gisnn.outside.origin import Access, Origin
from gisnn.predictor import Capabilities


def capabilities_here(connection: Connection, stored: Capabilities, about: About) -> Capabilities:
    """Gives a run's capabilities, in which an outside model is callable only where it has been allowed."""
    if about.outside is None:
        return stored
    allowed = access_to(connection, about.outside) is not None
    return replace(stored, callable=allowed, explains=allowed)


def access_to(connection: Connection, origin: Origin) -> Access | None:
    """Gives what it takes to call the model, or None if this workspace may not call it."""
    found = _read(origin) if origin.callable else {}
    return record_from(Access, found) if found and _place(connection) in found["places"] else None


def earlier_access(origin: Origin) -> Access | None:
    """Gives what the model was last allowed with on this machine, in whichever workspace."""
    return record_from(Access, found) if (found := _read(origin)) else None


def allow(connection: Connection, origin: Origin, access: Access) -> None:
    _write(origin, asdict(access) | {"places": sorted({*_read(origin).get("places", ()), _place(connection)})})


def disallow(connection: Connection, origin: Origin) -> None:
    """Takes this workspace's allowance back. The file, and so the token, goes with the last one."""
    found, workspace_of = _read(origin), _place(connection).partition(":")[0]
    if places := [place for place in found.get("places", ()) if place.partition(":")[0] != workspace_of]:
        _write(origin, found | {"places": places})
    else:
        _path(origin).unlink(missing_ok=True)


def _place(connection: Connection) -> str:
    url = connection.engine.url
    where = str(Path(url.database or "").resolve()) if url.get_backend_name() == "sqlite" else url.render_as_string()
    return f"{_digest(where)}:{_digest(connection.scalar(select(workspace.c.edition)))}"


def _path(origin: Origin) -> Path:
    return user_config_path("gisnn", False) / "allowed" / f"{_digest(asdict(origin))}.json"


def _read(origin: Origin) -> dict[str, Any]:
    try:
        return json.loads(_path(origin).read_bytes())
    except (OSError, ValueError):
        return {}


def _write(origin: Origin, fields: dict[str, Any]) -> None:
    (path := _path(origin)).parent.mkdir(0o700, parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.touch(0o600)
        partial.write_text(json.dumps(fields))


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
