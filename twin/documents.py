"""YAML files in, validated descriptions out, with errors that name the line."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError, events
from ruamel.yaml.error import MarkedYAMLError

from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec import limits
from geartwin.simulation.spec.model import BadKeyError, path_text
from geartwin.simulation.spec.quantities import UNITS_REQUIRED

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    """A YAML file's mapping, which remembers its lines. It may also be one `line` of a table."""

    path: Path
    content: Mapping[str, Any]
    line: int = 1

    def validate(self, model: type[Model], **replacements: Any) -> Model:
        """The content as a model, with some top-level keys replaced. Quantities must have units."""
        try:
            return model.model_validate({**self.content, **replacements}, context=self._context())
        except ValidationError as error:
            raise self._explain(error.errors(include_url=False)[0]) from None

    def error(self, at: tuple[str | int, ...], message: str) -> InputError:
        """An error about the key at a path."""
        path, line = self._locate(at)
        return InputError(f"{self._place(line)}{path_text(path)}{': ' if path else ''}{message}")

    def _context(self) -> dict[str, bool] | None:
        return UNITS_REQUIRED

    def _place(self, line: int) -> str:
        return f"{self.path}:{line}: "

    def _locate(self, at: tuple[str | int, ...]) -> tuple[tuple[str | int, ...], int]:
        """The part of a pydantic location that is in the file (it also names union members), and its line."""
        node: Any = self.content
        path: tuple[str | int, ...] = ()
        line = self.line - 1
        for part in at:
            keys = node if isinstance(node, Mapping) else range(len(node)) if isinstance(node, list) else ()
            if part in keys:
                line = (getattr(getattr(node, "lc", None), "data", None) or {}).get(part, [line])[0]
                node, path = node[part], (*path, part)
        return path, line + 1

    def _explain(self, problem: ErrorDetails) -> InputError:
        at, context = problem["loc"], problem.get("ctx", {})
        cause = context.get("error")
        if isinstance(cause, InputError):
            return self.error(at + (cause.at if isinstance(cause, BadKeyError) else ()), str(cause))
        if problem["type"] == "missing":
            return self.error(
                at[:-1], f"{at[-1]} is missing. Add it." if isinstance(at[-1], str) else "too few values."
            )
        if problem["type"] == "union_tag_not_found":
            return self.error(at, "kind is missing. Add it.")
        if problem["type"] == "union_tag_invalid":
            kinds = [kind.strip(" '") for kind in context["expected_tags"].split(",")]
            return self.error((*at, "kind"), f'"{context["tag"]}" is not a kind. {suggest(context["tag"], kinds)}')
        path, line = self._locate(at)
        reason = cause or "but " + problem["msg"].replace("Input", "it").replace("tuple", "list") + "."
        value = "empty" if problem["input"] is None else f"{problem['input']!s:.80}"
        return InputError(f"{self._place(line)}{path_text(path)} is {value}, {reason}")


class Arguments(Document):
    """Keyword arguments, checked as a file's keys are, except that a bare number is in SI."""

    def __init__(self, content: Mapping[str, Any]) -> None:
        super().__init__(Path(), content)

    def _context(self) -> None:
        return None

    def _place(self, line: int) -> str:
        return ""


def read_document(path: str | Path) -> Document:
    """Read a YAML 1.2 file. Repeated keys and files past the limits are refused."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    if (size := path.stat().st_size) > limits.YAML_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit for YAML is {limits.YAML_BYTES:,}.")
    source = path.read_bytes()
    try:
        _refuse_expansion(path, source)
        content = YAML().load(source)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}:{line}: this is not valid YAML: {error.problem}.") from None
    except (YAMLError, UnicodeError) as error:
        raise InputError(f"{path} is not YAML text in UTF-8 ({str(error).splitlines()[0]}). Save it so.") from None
    if not isinstance(content, Mapping):
        raise InputError(f"{path}:1: expected keys with values, such as `stages:`.")
    return Document(path, content)


def _refuse_expansion(path: Path, source: bytes) -> None:
    """Count nodes as if aliases were written out, without building them."""
    nodes = 0
    open_collections: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in YAML().parse(source):
        nodes += sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        if isinstance(event, events.CollectionStartEvent):
            open_collections.append((event.anchor, nodes))
            sizes[event.anchor] = limits.YAML_NODES  # an alias to a collection from inside it never ends
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = nodes - start
        place = f"{path}:{event.start_mark.line + 1}"
        if len(open_collections) > limits.YAML_DEPTH:
            raise InputError(f"{place}: nested deeper than the limit of {limits.YAML_DEPTH} levels.")
        if nodes > limits.YAML_NODES:
            raise InputError(
                f"{place}: with aliases written out, {nodes:,} values; the limit is {limits.YAML_NODES:,}."
            )
