from streamlit.testing.v1 import AppTest


def page():
    from drawing.language import speaking
    from gisnn.errors import InputError
    from pages.views.markup import notice

    with speaking("zh"):
        notice("Starting, <now>")
        notice(InputError("Only an admin can do that."), "error")


def test_a_notice_translates_an_error_and_never_a_users_words():
    words, error = (one.proto.body for one in AppTest.from_function(page, default_timeout=60).run().get("html"))
    assert ">Starting, &lt;now&gt;<" in words
    assert "管理员" in error
