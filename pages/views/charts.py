"""Shows Plotly charts. Plotly reads tags in names, so every name passes through `plain`."""

import re
from html import escape
from typing import Any

import plotly.graph_objects as go
import streamlit as st

RIGHT, WRONG = "#6c63e6", "#f0782c"


def plain(name: str) -> str:
    return escape(name, quote=False)


def wrapped(name: str) -> str:
    """Wraps a name for an axis, where a long one on one line would leave no room for the chart."""
    width, lines = 26 if name.isascii() else 14, [""]
    for word in re.findall(rf"[^._ ]{{1,{width - 1}}}[._ ]?|.", name):
        if len(lines[-1] + word) > width:
            lines.append("")
        lines[-1] += word
    return "<br>".join(map(plain, lines))


def show(figure: go.Figure, *, height: int, **options: Any) -> Any:
    figure.update_layout(height=height, margin={"l": 0, "r": 0, "t": 28, "b": 0})
    figure.update_layout(legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "traceorder": "normal"})
    return st.plotly_chart(figure, config={"displayModeBar": False}, **options)
