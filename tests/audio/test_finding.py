"""Which file a turn's path means, and what is said of those that give no clip."""

import io
import os
import stat
import wave
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gisnn import formats
from gisnn.errors import InputError
from gisnn.formats import limits
from gisnn.formats.audio.finding import Found, Search
from gisnn.formats.audio.paths import Wanted
from gisnn.formats.audio.sounds import as_wav, sound_of
from tests.audio.conftest import clip_count, heard
from tests.sounds import encoded, log, wav, zipped

ONE, TWO = wav(300), wav(500)


def outcomes(archive, *holders):
    """Each turn's clip by its file's name, or its fault."""
    reading = formats.read(archive, "week.zip")
    found = Found([reading], holders)
    return [getattr(one := found.of(dialogue.turns[0]), "name", one) for dialogue in reading.dialogues]


def among(paths, names):
    files = {name: wav(100 + number) for number, name in enumerate(names)}
    return outcomes(zipped({"log.jsonl": log({f"第{at}句": path for at, path in enumerate(paths)})} | files))


@pytest.mark.parametrize(
    ("paths", "names", "expected"),
    [
        (["clips/1.wav", "./clips//2.wav", "clips\\3.wav"], ["clips/1.wav", "clips/2.wav", "clips/3.wav"], None),
        (["1.wav"], ["week/clips/1.wav"], None),
        (["clips/1.wav"], ["1.wav"], None),
        (["clips/1.wav"], ["renamed/1.wav"], None),
        (["CLIPS/A.WAV"], ["clips/a.wav"], None),
        (["17", "18.amr", "utt.19"], ["17.wav", "18.wav", "utt.19.wav"], None),
        (["noend"], ["noend"], None),
        (["cafe\u0301.wav"], ["caf\u00e9.wav"], None),
        (["/data/asr/mon/1.wav", "D:\\asr\\tue\\1.wav"], ["mon/1.wav", "tue/1.wav"], None),
        (["https://files.invalid/rec/%E6%AD%8C.wav?sign=1"], ["rec/歌.wav"], None),
        (["a.wav", "A.wav"], ["a.wav", "A.wav"], None),
        (["a.wav", "A.wav"], ["a.wav"], ["a.wav", "missing"]),
        (["mon/1.wav", "tue/1.wav", "mon/2.wav"], ["tue/1.wav", "tue/2.wav"], ["missing", "tue/1.wav", "missing"]),
        (["mon/1.wav", "tue/1.wav"], ["1.wav"], ["ambiguous", "ambiguous"]),
        (["1.wav"], ["mon/1.wav", "tue/1.wav"], ["ambiguous"]),
        (["../1.wav", "a/../../1.wav", "..\\1.wav"], ["1.wav", "../1.wav"], ["outside"] * 3),
        (["/1.wav"], ["/1.wav", "2.wav"], ["missing"]),
        (["https://files.invalid/1.wav", "http://[/1"], ["2.wav"], ["address", "address"]),
        (["1.wav"], ["__MACOSX/1.wav", "._1.wav", "2.wav"], ["missing"]),
    ],
)
def test_a_path_means_the_one_file_that_fits_it(paths, names, expected):
    assert among(paths, names) == (expected or names)


def test_each_log_of_an_archive_has_the_clips_beside_it():
    files = {"w/mon/log.jsonl": log({"一": "clips/1.wav", "二": "clips/2.wav", "三": "../all/3.wav"}, "m")}
    files |= {"w/tue/log.jsonl": log({"四": "clips/1.wav"}, "t"), "w/all/3.wav": ONE}
    files |= {"w/mon/clips/1.wav": ONE, "w/tue/clips/1.wav": TWO, "w/tue/clips/2.wav": TWO}
    assert outcomes(zipped(files)) == ["w/mon/clips/1.wav", "missing", "w/all/3.wav", "w/tue/clips/1.wav"]


def test_an_archive_from_chinese_windows_has_gbk_names_and_backslashes():
    name = "录音\\放歌.wav".encode("gbk")
    archive = zipped({"log.csv": "文本,录音\n放歌,录音/放歌.wav\n".encode("gbk"), "x" * len(name): ONE})
    assert outcomes(archive.replace(b"x" * len(name), name)) == ["录音/放歌.wav"]


def test_a_link_in_an_archive_is_not_followed():
    link = zipfile.ZipInfo("1.wav")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert outcomes(zipped({"log.jsonl": log({"一": "1.wav"}), link: "../1.wav"})) == ["outside"]


def test_no_path_or_link_reaches_outside_a_folder(load, store, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    (private := tmp_path / "private").mkdir()
    (secret := private / "secret.wav").write_bytes(TWO)
    (folder / "1.wav").write_bytes(ONE)
    (folder / "2.wav").write_bytes(ONE)
    (folder / "inner.wav").symlink_to(folder / "1.wav")
    (folder / "link.wav").symlink_to(secret)
    (folder / "loop.wav").symlink_to(folder / "loop.wav")
    (folder / "linked").symlink_to(private)
    os.mkfifo(folder / "pipe.wav")
    good = {"一": "1.wav", "二": str(folder / "2.wav"), "三": "inner.wav"}
    bad = [
        "../private/secret.wav",
        str(secret),
        secret.as_uri(),
        "link.wav",
        "linked/secret.wav",
        "loop.wav",
        "pipe.wav",
    ]
    code, said = load("log.jsonl", log(good | {path: path for path in bad}), "--audio", folder)
    assert code == 0
    assert "lead out of the zip archive or folder: 2 ('../private/secret.wav', 'link.wav')." in said
    assert heard(store) == dict.fromkeys(good, ONE) | dict.fromkeys(bad)
    assert clip_count(store) == 1


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "C:", "1.wav", "~", "file://", "%2e", " "]), max_size=7))
def test_any_path_gives_a_file_of_the_archive_or_a_fault(pieces):
    holder = formats.read(zipped({"a/1.wav": ONE, "../1.wav": TWO}), "a.zip", clips_alone=True).clips
    [outcome] = Search().among([holder], [Wanted("".join(pieces))]).values()
    assert outcome in ("missing", "outside", "address") or outcome.data() == ONE


def test_files_that_give_no_clip_are_counted_and_named_and_their_turns_stay(load, store, monkeypatch):
    monkeypatch.setattr(limits, "CLIP_BYTES", 5_000)
    files = {"good.mp3": ONE, "page.wav": b"<html><script>alert(1)</script></html>", "empty.wav": b""}
    files |= {"cut.wav": ONE[:30], "long.wav": wav(seconds=1), "phone.wav": b"#!AMR\n" + bytes(64)}
    files["g722.wav"] = ONE[:20] + b"\x8f\x02" + ONE[22:]
    files |= {"chat.silk": b"\x02#!SILK_V3" + bytes(64), "bare.pcm": b"\xff\xf1" + ONE[44:]}
    paths = [*files, "gone.wav"]
    code, said = load("week.zip", files | {"spare.wav": TWO, "log.jsonl": log({path: path for path in paths})})
    assert code == 0
    for sentence in (
        "Clips found: 1 of the 10 that the turns name.",
        "Clips that no turn names, which are passed over: 1 ('spare.wav').",
        "Clips that are not among the files: 1 ('gone.wav').",
        " MB: 1 ('long.wav').",
        "Clips that are empty or damaged: 2 ('empty.wav', 'cut.wav').",
        "SILK, Speex or WMA: 3 ('phone.wav', 'g722.wav', 'chat.silk'). Convert them to WAV",
        "cannot play without a header: 1 ('bare.pcm').",
        "Files that are not audio: 1 ('page.wav').",
        "Turns without their clips: 9.",
    ):
        assert sentence in said
    assert heard(store) == dict.fromkeys(paths) | {"good.mp3": ONE}
    assert load("converted.zip", {"chat.wav": TWO, "chat.silk": files["chat.silk"], "bare.wav": TWO})[0] == 0
    assert heard(store) == dict.fromkeys(paths) | {"good.mp3": ONE, "chat.silk": TWO, "bare.pcm": TWO}


def test_a_damaged_entry_or_one_that_could_unpack_without_end_costs_only_its_clip():
    files = {"log.jsonl": log({"一": "1.wav", "二": "2.wav"}), "1.wav": ONE, "2.wav": TWO}
    assert outcomes(zipped(files, zipfile.ZIP_STORED).replace(ONE, ONE[::-1])) == ["unreadable", "2.wav"]
    assert outcomes(zipped(files, zipfile.ZIP_BZIP2)) == ["locked", "locked"]


@pytest.mark.parametrize(
    ("format", "subtype", "expected"),
    [
        ("MP3", "MPEG_LAYER_III", ("audio/mpeg", False)),
        ("FLAC", "PCM_16", ("audio/wav", True)),
        ("OGG", "OPUS", ("audio/ogg", False)),
        *(("WAV", subtype, ("audio/wav", True)) for subtype in ("ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM", "GSM610")),
        ("AU", "ULAW", ("audio/wav", True)),
    ],
)
def test_a_sound_is_known_by_its_content_and_telephony_is_decoded(format, subtype, expected):
    data = encoded(format, subtype)
    assert sound_of(data) == expected
    with wave.open(io.BytesIO(as_wav(data))) as decoded:
        assert decoded.getnframes() / decoded.getframerate() == pytest.approx(1, abs=0.1)


def test_a_wav_file_whose_recorder_never_wrote_its_length_is_played_to_its_end():
    streamed = ONE[:4] + bytes(4) + ONE[8:40] + bytes(4) + ONE[44:]
    assert (sound_of(streamed), as_wav(streamed)) == (("audio/wav", True), ONE)


def test_limits_are_kept_before_any_clip_is_read(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    text = log({"一": "1.wav"})
    with pytest.raises(InputError, match=r"unpacks to more than the limit .* over 20 times its size"):
        formats.read(zipped({"log.jsonl": text, "1.wav": bytes(100_000)}), "a.zip")
    archive = zipped({"log.jsonl": text, "1.wav": wav(seconds=2), "2.wav": TWO}, zipfile.ZIP_STORED)
    assert outcomes(archive) == ["1.wav"]  # Clips do not count towards the limit of a log.
    monkeypatch.setattr(limits, "ALL_CLIPS_BYTES", 10_000)
    with pytest.raises(InputError, match="Import them in parts"):
        outcomes(archive)
    monkeypatch.setattr(limits, "CLIP_FILES", 1)
    with pytest.raises(InputError, match="more files than the limit of 1"):
        outcomes(archive)


def test_a_command_takes_an_archive_of_clips_that_is_over_the_limit_of_a_file(load, store, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 200)
    assert load("week.zip", {"log.jsonl": log({"一": "1.wav"}), "1.wav": ONE})[0] == 0
    assert heard(store) == {"一": ONE}
    code, said = load("logs.zip", {"a.jsonl": log({"一": "1"}), "b.jsonl": log({"二": "2"})})
    assert (code, "larger than the limit" in said) == (1, True)


def test_a_clip_that_changes_while_it_is_imported_is_refused(tmp_path):
    (file := tmp_path / "1.wav").write_bytes(ONE)
    [clip] = Search().among([formats.clips_at(tmp_path)], [Wanted("1.wav")]).values()
    file.write_bytes(TWO)
    with pytest.raises(InputError, match="changed while it was being read"):
        clip.data()


def test_clips_are_no_log_for_other_readers_and_a_loose_one_is_told_where_to_go():
    with pytest.raises(InputError, match="without a file of dialogues"):
        formats.read(zipped({"1.wav": ONE}), "clips.zip")
    with pytest.raises(InputError, match="Put the clips in a zip archive"):
        formats.read(ONE, "1.wav")
