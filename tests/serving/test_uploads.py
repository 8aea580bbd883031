"""Tests that one dropped file makes one run."""

from io import BytesIO

import streamlit as st

from pages.views.models.uploads import file_drop


def test_a_callback_that_comes_twice_takes_the_file_once(monkeypatch):
    drawn, taken, file = {}, [], BytesIO(b"weights")
    file.name = "model.safetensors"
    monkeypatch.setattr(st, "session_state", {"model-0": file})
    monkeypatch.setattr(st, "file_uploader", lambda _label, **options: drawn.update(options))
    file_drop("Add a model", lambda *upload: taken.append(upload), name="model")
    drawn["on_change"]()
    drawn["on_change"]()
    assert taken == [(b"weights", "model.safetensors")]
