"""Lays out the app's navigation. `streamlit run app.py` and `gisnn` both start here."""

import streamlit as st
from starlette.middleware import Middleware

from drawing.language import _, pgettext
from pages.views import language, shell
from web import api, clips
from web.admission import Admission


def main() -> None:
    language.begin()
    shell.begin()
    for_annotators, for_admins = shell.offered_to("annotator"), shell.offered_to("admin")
    pages = [
        st.Page("pages/overview.py", title=_("Overview"), icon=":material/dashboard:", default=True),
        st.Page("pages/explore.py", title=_("Explore"), icon=":material/search:"),
        st.Page("pages/errors.py", title=pgettext("page", "Errors"), icon=":material/troubleshoot:"),
        st.Page("pages/label.py", title=pgettext("page", "Label"), icon=":material/label:", visibility=for_annotators),
        st.Page("pages/demo.py", title=_("Demo"), icon=":material/forum:"),
        st.Page("pages/models.py", title=_("Models"), icon=":material/network_node:"),
        st.Page("pages/data.py", title=_("Data"), icon=":material/database:", visibility=for_admins),
    ]
    page = st.navigation(pages)
    language.switch()
    shell.show(page)


# This takes a callable because, beside a script, Streamlit would serve a first deep link without this file.
app = st.App(
    main,
    lifespan=shell.lifespan,
    middleware=[Middleware(Admission, lambda: st.get_option("server.address"))],
    routes=[*api.ROUTES, *clips.ROUTES],
    on_script_error=shell.report,
)
