"""No rule makes the browser work out the styles of the whole page again whenever any part of it changes."""

import re

import pytest

from drawing.templating import stylesheet

_COSTLY = {
    "what follows a :has()": r":has\([^(){]*\)(?:\s*[>+~]|\s+[^\s{])",
    "a :has() of the page, or of every element container": r"(?:body|:root|\bdiv|\[data-stale\]):has\(",
    "any element under a part of a class name": r"\[class[*^]=[^\]]*\][\s>]+[:*](?!is\()",
}


@pytest.mark.parametrize("pattern", _COSTLY.values(), ids=list(_COSTLY))
def test_no_selector_is_costly(pattern):
    assert [line for line in stylesheet().splitlines() if re.search(pattern, line)] == []
