"""Writes the outcome of checks as JUnit XML, which CI servers show as tests."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Literal["passed", "failure", "error"]  # an error kept the check from being made
    message: str
    details: str = ""


def junit_xml(suite: str, group: str, checks: Sequence[Check]) -> bytes:
    """Gives the report. `group` says what the checks are of, and tells them from those in a build's other reports.

    GitLab keeps one of the tests with the same group and name, and shows a failure's text without its message.
    """
    named = Counter[str]()
    counts = {f"{kind}s": str(sum(one.outcome == kind for one in checks)) for kind in ("failure", "error")}
    root = Element("testsuites", counts, tests=str(len(checks)))
    parent = SubElement(root, "testsuite", root.attrib, name=_legal(suite))
    for check in checks:
        named[name := _legal(check.name)] += 1
        name += f" ({named[name]})" if named[name] > 1 else ""
        case = SubElement(parent, "testcase", classname=f"gisnn.{_legal(group)}", name=name)
        if check.outcome != "passed":
            text = _legal(f"{check.message}\n{check.details}".rstrip())
            SubElement(case, check.outcome, message=_legal(check.message)).text = text
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _legal(text: str) -> str:
    """Spells out the characters that XML cannot hold even when they are escaped."""
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
