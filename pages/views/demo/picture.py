"""The big picture: how intents flow from turn to turn."""

from collections import Counter

import plotly.graph_objects as go
import streamlit as st
from plotly.colors import hex_to_rgb

from analysis.flows import Flows
from drawing.language import _
from pages.views import address, charts
from pages.views.demo.showing import Demo
from pages.views.markup import notice
from workflows.picture import big_picture

_INTENTS_DRAWN = 8


def picture_section(demo: Demo) -> None:
    with st.spinner(_("Reading the dataset")):
        picture = demo.remembered(big_picture)
    if not picture:
        notice(_("No dialogue in this dataset has a second user turn, so there are no shifts to show."))
        return
    st.html(demo.stage.draw("picture", picture=picture, part="summary"))
    left, right = st.columns([3, 2], gap="medium")
    right.html(demo.stage.draw("picture", picture=picture, part="accuracy"))
    with left.container(gap="xxsmall"):
        scope = address.switch("flows", _("Flows"), {"all": _("All turns"), "shifts": _("Shifts only")})
        charts.show(_diagram(picture.flows, demo.stage.colours, shifts_only=scope == "shifts"), height=430)
        notice(_("From one turn's intent, on the left, to the next turn's. A wider band is more turns."), "quiet")


def _diagram(flows: Flows, colours: dict[str, str], *, shifts_only: bool) -> go.Figure:
    pairs = flows.shifts if shifts_only else flows.pairs
    sizes: Counter[str] = Counter()
    for pair, count in pairs.items():
        sizes.update(dict.fromkeys(pair, count))
    names = [name for name, _count in sizes.most_common(_INTENTS_DRAWN)]
    places, rest = {name: at for at, name in enumerate(names)}, len(names)
    bands: Counter[tuple[int, int]] = Counter()
    for (before, after), count in pairs.items():
        bands[places.get(before, rest), places.get(after, rest)] += count
    tints = [*(colours[name] for name in names), "#999999"]
    dark = st.context.theme.type == "dark"
    sankey = go.Sankey(
        domain={"y": [0.03, 1]},
        valueformat=",d",
        textfont={"size": 15, "weight": 600, "shadow": "none", "color": "#e8e9f0" if dark else "#1d2030"},
        node={
            "label": [*map(charts.plain, names), _("all the rest")] * 2,
            "color": tints * 2,
            "pad": 18,
            "line_width": 0,
        },
        link={
            "source": [before for before, _after in bands],
            "target": [rest + 1 + after for _before, after in bands],
            "value": list(bands.values()),
            "color": ["rgba({}, {}, {}, 0.35)".format(*hex_to_rgb(tints[before])) for before, _after in bands],
            "hovertemplate": "%{source.label} → %{target.label}",
        },
    )
    return go.Figure(sankey).update_traces(node_hovertemplate="%{label}")
