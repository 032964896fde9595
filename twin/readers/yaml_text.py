"""YAML 1.2 to and from plain values, at the speed of libyaml."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from geartwin.simulation.errors import InputError
from geartwin.simulation.spec import limits

# PyYAML's own rules are those of YAML 1.1, in which `no` is false, 5e7 is text, 010 is 8 and 1:30 is 90.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]{0,40})",
    "float": r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?|\.inf)|\.nan",
    "merge": r"<<",
}
_TAG_PREFIX = "tag:yaml.org,2002:"
_TEXT_TAG = f"{_TAG_PREFIX}str"
_RESOLVERS = {None: [(f"{_TAG_PREFIX}{tag}", re.compile(rf"(?:{form})\Z")) for tag, form in _SCALARS.items()]}


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers = _RESOLVERS


class _Dumper(yaml.CSafeDumper):
    yaml_implicit_resolvers = _RESOLVERS


def dump_yaml(content: Any) -> str:
    """Plain values as YAML, with the keys in their own order."""
    return str(yaml.dump(content, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True))


def load_yaml(path: Path) -> tuple[Any, Any]:
    """A file's values, and the tree of nodes that knows their lines."""
    if (size := path.stat().st_size) > limits.YAML_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit for YAML is {limits.YAML_BYTES:,}.")
    source = path.read_bytes().replace("\xa0".encode(), b" ")  # no-break spaces come with text from web pages
    try:
        _check_structure(path, source)
        loader = _Loader(source)
        root = loader.get_single_node()
        return root and loader.construct_document(root), root
    except yaml.MarkedYAMLError as error:
        raise InputError(_explain(path, source, error)) from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not text in UTF-8. Save it so.") from None


def child(node: Any, key: str | int) -> tuple[Any, int] | None:
    """The node under a key or an index, and the line, from 1, where that is written."""
    if isinstance(node, yaml.SequenceNode) and isinstance(key, int):
        return node.value[key], node.value[key].start_mark.line + 1
    pairs = reversed(node.value) if isinstance(node, yaml.MappingNode) else ()  # merged keys come first
    return next(((value, name.start_mark.line + 1) for name, value in pairs if name.value == str(key)), None)


def line_of(node: Any, text: str) -> int | None:
    """The first line at or below a node on which this text is a value."""
    if isinstance(node, yaml.CollectionNode):
        members = [value for _, value in node.value] if isinstance(node, yaml.MappingNode) else node.value
        return next(filter(None, (line_of(member, text) for member in members)), None)
    return node.start_mark.line + 1 if node and node.value == text else None


def _explain(path: Path, source: bytes, error: yaml.MarkedYAMLError) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    text = b"".join(source.splitlines()[line : line + 1]).decode(errors="replace")
    opened = error.context_mark.line if error.context_mark else line
    if text.lstrip(" ").startswith("\t"):
        remedy = "Indent with spaces, not tabs."
    elif "alias" in str(error.context):
        remedy = 'Put a pattern that starts with * in quotes, as in "*.csv".'
    elif "escape" in str(error.problem) or "hexdecimal" in str(error.problem):
        remedy = "Put text with backslashes in single quotes."
    else:
        remedy = f'Mend "{text.strip():.60}"' + (f", or what starts on line {opened + 1}." if opened < line else ".")
    return f"{path}:{line + 1}: this is not valid YAML ({error.problem}). {remedy}"


@dataclass
class _Collection:
    anchor: str | None
    start: int
    is_mapping: bool
    members: int = 0
    key_lines: dict[str, int] = field(default_factory=dict)


def _check_structure(path: Path, source: bytes) -> None:
    """Refuse tags and repeated keys, and count the values as if aliases were written out, without building anything."""
    nodes = 0
    inside: list[_Collection] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(source, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            closed = inside.pop()
            sizes[closed.anchor] = nodes - closed.start + 1
        if not isinstance(event, yaml.NodeEvent):
            continue
        line = event.start_mark.line + 1
        if (tag := getattr(event, "tag", None)) not in (None, _TEXT_TAG):
            raise InputError(f"{path}:{line}: the tag {tag.replace(_TAG_PREFIX, '!!')} is not understood. Remove it.")
        nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if inside and (parent := inside[-1]).is_mapping:
            parent.members += 1
            if parent.members % 2 and isinstance(event, yaml.ScalarEvent):
                if first := parent.key_lines.get(event.value):
                    raise InputError(f'{path}:{line}: "{event.value}" is repeated from line {first}. Keep one.')
                parent.key_lines[event.value] = line
        if isinstance(event, yaml.CollectionStartEvent):
            inside.append(_Collection(event.anchor, nodes, isinstance(event, yaml.MappingStartEvent)))
            sizes[event.anchor] = limits.YAML_NODES  # an alias to a collection from inside it never ends
        if len(inside) > limits.YAML_DEPTH:
            raise InputError(f"{path}:{line}: nested deeper than the limit of {limits.YAML_DEPTH} levels.")
        if nodes > limits.YAML_NODES:
            raise InputError(
                f"{path}:{line}: with aliases written out, {nodes:,} values; the limit is {limits.YAML_NODES:,}."
            )
