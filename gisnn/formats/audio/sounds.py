"""Tells by its content whether a file is a sound, and decodes those that a browser cannot play."""

import io
import re
from typing import NamedTuple

from gisnn.formats import limits

# Browsers play these, by libsndfile's names for the format and its encoding. Whatever else it reads is decoded.
# That includes FLAC, in a short file of which Chromium fails to seek.
_PLAYED = {
    ("WAV", "PCM_U8"): "audio/wav",
    ("WAV", "PCM_16"): "audio/wav",
    ("MP3", "MPEG_LAYER_III"): "audio/mpeg",
    ("OGG", "VORBIS"): "audio/ogg",
    ("OGG", "OPUS"): "audio/ogg",
}
_WAV = "audio/wav"
_LOWEST_RATE, _HIGHEST_RATE = 3_000, 192_000  # Chromium refuses a lower rate
_HEAD_BYTES = 4_096
# Browsers play these too, and libsndfile does not read them. Each has the mark of a codec that browsers know.
_CONTAINERS = {
    (".m4a", ".mp4", ".3gp"): ("audio/mp4", re.compile(rb"mp4a|Opus")),
    (".webm", ".mkv"): ("audio/webm", re.compile(rb"A_OPUS|A_VORBIS")),
    (".aac",): ("audio/aac", re.compile(rb"\A\xff[\xf0\xf1\xf8\xf9]")),
}
# These are whole files with a codec that neither reads: AMR, WeChat's SILK, Speex, and any other in WAV or MP4.
_OTHER_CODEC = re.compile(
    rb"#!AMR|\x02?#!SILK|OggS.{24}Speex|RIFF.{4}WAVEfmt .{4}[^\x01\xfe].{,200}?data|.{4}ftyp.*?smhd", re.DOTALL
)
_NO_LENGTH = re.compile(rb"RIFF.{4}WAVE(?:(?!data).){,200}data\0\0\0\0", re.DOTALL)


class Sound(NamedTuple):
    """A Sound says how a file is sent to a browser: with which content type, and whether `as_wav` comes first."""

    content_type: str
    decoded: bool = False


class NoSound(Exception):
    """NoSound reports a file that cannot be played. Its `fault` is a key of `gisnn.formats.audio.finding.FAULTS`."""

    def __init__(self, fault: str) -> None:
        self.fault = fault


def sound_of(data: bytes) -> Sound:
    """Recognises a sound, or raises NoSound."""
    import soundfile  # here, since most imports have no clips

    try:
        with soundfile.SoundFile(io.BytesIO(whole := _with_length(data))) as file:
            if not len(file.read(1)) or not _LOWEST_RATE <= file.samplerate <= _HIGHEST_RATE:
                raise NoSound("unreadable")
            if whole is data and (content_type := _PLAYED.get((file.format, file.subtype))):
                return Sound(content_type)
            if 2 * file.frames * file.channels > limits.DECODED_CLIP_BYTES:
                raise NoSound("oversized")
            return Sound(_WAV, decoded=True)
    except soundfile.SoundFileError:
        return _other_sound(data)


def as_wav(data: bytes) -> bytes:
    """Gives a sound as a WAV file of 16-bit samples."""
    import soundfile

    with soundfile.SoundFile(io.BytesIO(_with_length(data))) as file:
        samples, rate = file.read(file.frames, "float32"), file.samplerate
    soundfile.write(decoded := io.BytesIO(), samples.clip(-1, 1), rate, "PCM_16", format="WAV")
    return decoded.getvalue()


def _other_sound(data: bytes) -> Sound:
    import puremagic

    try:
        kinds = puremagic.magic_string(data[:_HEAD_BYTES]) if data else []
    except puremagic.PureError:
        kinds = []
    found = {kind.extension for kind in kinds if kind.byte_match.strip(b"\0")}
    for extensions, (content_type, codec) in _CONTAINERS.items():
        if found.intersection(extensions) and codec.search(data):
            return Sound(content_type)
    if _OTHER_CODEC.match(data) or found & {".wma", ".asf"}:
        raise NoSound("unplayable")
    raise NoSound(
        "unreadable" if not data or found & {".wav", ".mp3", ".flac", ".ogg", ".m4a", ".mp4", ".webm"} else "other"
    )


def _with_length(data: bytes) -> bytes:
    """A recorder that streams leaves a WAV file's length at 0. This says instead that it runs to the file's end."""
    if (found := _NO_LENGTH.match(data)) and len(data) > found.end():
        return data[: found.end() - 4] + (len(data) - found.end()).to_bytes(4, "little") + data[found.end() :]
    return data
