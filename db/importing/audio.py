"""Gives turns the clips, the `audio` and the `nbest` of a file, and takes them back.

As with labels, the latest file's hold. An import that repeats a stored clip has a row for it too, so the clip stays
until each import that gave it is undone.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from db.data.clips import digests_of
from db.data.imports import Ranges, among
from db.queries.expressions import inlined, parts
from db.schema.audio import audio_keys, clips, turn_clips
from db.schema.data import imports, turns
from db.workspace.store import Store
from gisnn.dialogue import ORIGINAL, Dialogue, Turn
from gisnn.formats.audio.finding import Account, Found
from gisnn.formats.audio.holders import Clip
from gisnn.formats.audio.keys import AUDIO, KEYS, NBEST, clip_path, texts_in

_TOGETHER_BYTES = 2**24
_unused = ~exists().where(turn_clips.c.clip_id == clips.c.id)

Earlier = dict[str, dict[str, str]]
"""Earlier holds the digests of the clips of imports that are being replaced, by their turn's path and then its text."""


class FileAudio:
    """FileAudio gathers what one file says of its turns' audio, which is written once its import has an id."""

    def __init__(
        self,
        connection: Connection,
        account: Account,
        dialogues: Sequence[Dialogue],
        found: Found,
        earlier: Earlier,
        *,
        writes: bool,
    ) -> None:
        self.connection, self.account, self.found, self.writes = connection, account, found, writes
        self.turns = [turn for one in dialogues for turn in one.turns if AUDIO in turn.meta or NBEST in turn.meta]
        self.carried = _carried(self.turns, earlier)
        self.of_new_turns: dict[int, Turn] = {}
        self.links: dict[int, Clip | str] = {}  # by turn; a digest where the clip is stored already
        self.keys: list[tuple[int, dict[str, Any], dict[str, Any] | None]] = []  # turn, given, what it came with
        self.changed = False
        self._with_clips: set[int] = set()  # the identities of the file's turns whose stored ones have a clip

    def compare(self, given: dict[int, Turn]) -> None:
        """Compares the file's turns with the stored ones of these ids."""
        given = {id: turn for id, turn in given.items() if AUDIO in turn.meta or NBEST in turn.meta}
        has_log = exists().where(audio_keys.c.turn_id == turns.c.id)
        for part in parts(list(given)):
            digests = digests_of(self.connection, part)
            query = select(turns.c.id, turns.c.meta, has_log).where(turns.c.id.in_(inlined(part)))
            for turn_id, meta, is_logged in self.connection.execute(query):
                is_same = self._compare_clip(turn_id, given[turn_id], digests.get(turn_id))
                self._compare_keys(turn_id, given[turn_id], meta or {}, is_logged=is_logged, same_clip=is_same)

    def count(self) -> set[str]:
        """Accounts for each of the file's turns that names a clip, and gives the digests of the clips that they get."""
        for turn in self.turns:
            if path := clip_path(turn.meta):
                is_stored = id(turn) in self._with_clips or id(turn) in self.carried
                self.account.count(path, self.found.of(turn), is_stored=is_stored)
        return {_digest(clip) for turn in self.turns if (clip := self._clip(turn))}

    def write(self, store: Store, import_id: int) -> None:
        if not self.writes:  # A dry run writes all its files but the last, and need not copy their clips.
            return
        new = {id: clip for id, turn in self.of_new_turns.items() if (clip := self._clip(turn))}
        link_clips(store, self.connection, import_id, new | self.links)
        rows: list[tuple[int, int | None, Any]] = [(id, None, first) for id, _, first in self.keys if first is not None]
        rows += [(id, import_id, given) for id, given, _ in self.keys]
        store.backend.insert_rows(self.connection, audio_keys, ("turn_id", "import_id", "given"), rows)
        _refresh_keys(self.connection, [id for id, _, _ in self.keys])

    def _clip(self, turn: Turn) -> Clip | str | None:
        return clip if isinstance(clip := self.found.of(turn), Clip) else self.carried.get(id(turn))

    def _compare_clip(self, turn_id: int, turn: Turn, stored: str | None) -> bool:
        """Says whether the file has the very clip that the stored turn has."""
        if stored:
            self._with_clips.add(id(turn))
        if not (clip := self._clip(turn)) or (stored and isinstance(clip, Clip) and not clip.holder.was_given):
            return False
        self.links[turn_id] = clip
        if _digest(clip) != stored:
            self.changed = True
            self.account.replaced += bool(stored)
            self.account.added += not stored
        return _digest(clip) == stored

    def _compare_keys(
        self, turn_id: int, turn: Turn, meta: dict[str, Any], *, is_logged: bool, same_clip: bool
    ) -> None:
        given: dict[str, Any] = {}
        # An export may have given the same clip another path.
        if (path := clip_path(turn.meta)) and (not same_clip or path == clip_path(meta)):
            given[AUDIO] = path
        if texts := texts_in(turn.meta.get(NBEST)):
            given[NBEST] = texts
        stored = {AUDIO: clip_path(meta), NBEST: texts_in(meta.get(NBEST))}
        differs = any(value != stored[key] for key, value in given.items())
        if differs or (given and is_logged):
            self.keys.append((turn_id, given, None if is_logged else {key: meta[key] for key in KEYS if key in meta}))
        self.changed |= differs
        self.account.changed_keys += differs


def link_clips(store: Store, connection: Connection, import_id: int, links: Mapping[int, Clip | str]) -> None:
    """Gives these turns their clips, and copies in those that the workspace lacks."""
    ids = _clip_ids(connection, {_digest(clip) for clip in links.values()})
    new = {clip.digest: clip for clip in links.values() if isinstance(clip, Clip) and clip.digest not in ids}
    rows, size = [], 0
    for number, clip in enumerate(new.values(), 1):
        rows.append((clip.digest, *clip.sound, clip.data()))
        if (size := size + clip.size) > _TOGETHER_BYTES or number == len(new):
            store.backend.insert_rows(connection, clips, ("digest", "content_type", "decoded", "data"), rows)
            rows, size = [], 0
    ids |= _clip_ids(connection, new)
    linked = [(turn_id, ids[_digest(clip)], import_id) for turn_id, clip in links.items()]
    store.backend.insert_rows(connection, turn_clips, ("turn_id", "clip_id", "import_id"), linked)
    if linked:
        store.backend.survey(connection, clips, turn_clips)


def clips_before_replacing(connection: Connection, dataset_id: int, import_ids: Collection[int]) -> Earlier:
    """Gives the clips that undoing these imports may take, so that the file that replaces them can keep them."""
    owned = connection.scalars(
        select(imports.c.own_turns).filter_by(dataset_id=dataset_id).where(imports.c.id.in_(import_ids))
    )
    going = among(turns.c.id, [pair for ranges in owned for pair in ranges]) | turn_clips.c.import_id.in_(import_ids)
    query = select(turns.c.text, turns.c.meta, clips.c.digest).select_from(turn_clips.join(turns).join(clips))
    earlier: Earlier = defaultdict(dict)
    for text, meta, digest in connection.execute(query.where(going).order_by(turn_clips.c.id)):
        if path := clip_path(meta):
            earlier[path][str(meta.get(ORIGINAL, text))] = digest
    return earlier


def undo_audio(connection: Connection, import_ids: Collection[int], owned: Ranges) -> None:
    """Takes back what these imports gave the turns that stay. One that they `owned` keeps its clip."""
    given = turn_clips.c.import_id.in_(import_ids)
    connection.execute(update(turn_clips).where(given, among(turn_clips.c.turn_id, owned)).values(import_id=None))
    connection.execute(delete(turn_clips).where(given))
    changed = delete(audio_keys).where(audio_keys.c.import_id.in_(import_ids)).returning(audio_keys.c.turn_id)
    _refresh_keys(connection, list(set(connection.scalars(changed))))


def unused_clips(connection: Connection) -> set[str]:
    return set(connection.scalars(select(clips.c.digest).where(_unused)))


def drop_unused_clips(connection: Connection) -> None:
    connection.execute(delete(clips).where(_unused))


def _carried(said: Sequence[Turn], earlier: Earlier) -> dict[int, str]:
    """Gives, by a turn's identity, the earlier clip of its path.

    Another log may use the same paths, so the text must be the same too, unless it is for most of the turns.
    """
    known = [(turn, texts) for turn in said if (texts := earlier.get(clip_path(turn.meta) or ""))] if earlier else []
    same = {id(turn): texts[turn.heard] for turn, texts in known if turn.heard in texts}
    if 2 * len(same) <= len(known):
        return same
    return {id(turn): min(texts.values()) for turn, texts in known if len(set(texts.values())) == 1} | same


def _refresh_keys(connection: Connection, turn_ids: Sequence[int]) -> None:
    """Brings the `audio` and `nbest` in these turns' metadata into step with `audio_keys`.

    A turn that no longer names a clip loses the one that it was supplied with.
    """
    query = select(turns.c.id, turns.c.meta, audio_keys.c.given).join_from(audio_keys, turns).order_by(audio_keys.c.id)
    for part in parts(turn_ids):
        metas: dict[int, dict[str, Any]] = {}
        for id, meta, given in connection.execute(query.where(audio_keys.c.turn_id.in_(inlined(part)))):
            metas.setdefault(id, {key: value for key, value in (meta or {}).items() if key not in KEYS}).update(given)
        change = update(turns).where(turns.c.id == bindparam("turn"))
        connection.execute(change, [{"turn": id, "meta": meta or None} for id, meta in metas.items()])
        unnamed = [id for id, meta in metas.items() if not clip_path(meta)]
        connection.execute(delete(turn_clips).where(turn_clips.c.turn_id.in_(unnamed)))


def _clip_ids(connection: Connection, digests: Iterable[str]) -> dict[str, int]:
    query = select(clips.c.digest, clips.c.id)
    found = (connection.execute(query.where(clips.c.digest.in_(part))) for part in parts(list(digests)))
    return {digest: id for rows in found for digest, id in rows}


def _digest(clip: Clip | str) -> str:
    return clip if isinstance(clip, str) else clip.digest
