"""Reads YAML. Every scalar is read as a string, so `no` and `001` stay what they are."""

from collections.abc import Iterable
from typing import Any

import yaml

from gisnn.formats import limits
from gisnn.formats.source import Source
from gisnn.formats.values import shown
from gisnn.messages import Message


class Mapping(dict[str, Any]):
    """A Mapping knows the line on which it, and each of its values, starts."""

    line: int
    lines: dict[str, int]


class _Loader(yaml.CBaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        mapping = Mapping()
        mapping.line, mapping.lines = node.start_mark.line + 1, {}
        for key_node, value_node in node.value:
            key = str(self.construct_object(key_node, deep=True))
            if key in mapping:  # YAML would silently keep only the later one
                problem = Message("the key {key} appears twice", key=shown(key))
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key_node.start_mark)
            mapping[key] = self.construct_object(value_node, deep=True)
            mapping.lines[key] = value_node.start_mark.line + 1
        return mapping


def load_documents(source: Source) -> list[Any]:
    try:
        _check_size(source, yaml.parse(source.text, _Loader))
        return list(yaml.load_all(source.text, _Loader))
    except yaml.MarkedYAMLError as error:
        place = error.problem_mark.line + 1 if error.problem_mark else None
        raise source.error("not valid YAML ({problem}). Correct it.", problem=error.problem, at=place) from None
    except (yaml.YAMLError, UnicodeError):
        raise source.error("it holds a control character, which YAML does not allow. Remove it.") from None


def _check_size(source: Source, events: Iterable[Any]) -> None:
    """Refuses deep nesting and aliases that multiply the data, before anything is built."""
    size = growth = 0
    anchored: dict[str, int] = {}
    opened: list[tuple[str, int]] = []
    for event in events:
        if isinstance(event, yaml.AliasEvent):
            size += anchored.get(event.anchor or "", 0)
            growth += anchored.get(event.anchor or "", 0)
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor or ""] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor or "", size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size_before = opened.pop()
            anchored[anchor] = size - size_before
        line = event.start_mark.line + 1
        if len(opened) > (limit := limits.NESTING):
            raise source.error("the YAML is nested deeper than the limit of {limit} levels.", limit=limit, at=line)
        if growth > (limit := limits.YAML_ALIAS_GROWTH):
            raise source.error("its aliases add more than the limit of {limit:,} characters.", limit=limit, at=line)
