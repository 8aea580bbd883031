"""Makes clips, and zip archives of them."""

import io
import json
import wave
import zipfile

import numpy as np


def wav(pitch=440, seconds=0.05, rate=8000):
    """A tone. Clips of different pitches have different contents."""
    samples = 9000 * np.sin(2 * np.pi * pitch * np.arange(int(rate * seconds)) / rate)
    with wave.open(file := io.BytesIO(), "wb") as clip:
        clip.setparams((1, 2, rate, 0, "NONE", ""))
        clip.writeframes(samples.astype("<i2").tobytes())
    return file.getvalue()


def encoded(format, subtype, seconds=1):
    """The tone in one of libsndfile's other formats."""
    import soundfile

    samples, rate = soundfile.read(io.BytesIO(wav(seconds=seconds)))
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=format)
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def log(paths, prefix="d"):
    """A native file with a dialogue of one turn for each text, which names that clip."""
    turns = [{"text": text, "intent": "music", "audio": path} for text, path in paths.items()]
    records = [{"id": f"{prefix}{number}", "turns": [turn]} for number, turn in enumerate(turns)]
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
