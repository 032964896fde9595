"""YAML files in, validated descriptions out, with errors that name the line."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from geartwin.file_checks import check_file
from geartwin.readers.yaml_text import child, line_of, load_yaml
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec.model import BadKeyError, path_text
from geartwin.simulation.spec.quantities import UNITS_REQUIRED

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    """A YAML file's mapping, with the `root` node that knows its lines. It may also be one `line` of a table."""

    path: Path
    content: Mapping[str, Any]
    line: int = 1
    root: Any = field(default=None, repr=False)

    def validate(self, model: type[Model], **replacements: Any) -> Model:
        """The content as a model, with some top-level keys replaced. Quantities must have units."""
        try:
            return model.model_validate({**self.content, **replacements}, context=self._context())
        except ValidationError as error:
            raise self._explain(error.errors(include_url=False)[0]) from None

    def error(self, at: tuple[str | int, ...], message: str) -> InputError:
        """An error about the key at a path. If the message starts with a quoted value below it, that gives the line."""
        path, node, line = self._locate(at)
        if message.startswith('"'):
            line = line_of(node, message.split('"')[1]) or line
        return InputError(f"{self._place(line)}{path_text(path)}{': ' if path else ''}{message}")

    def _context(self) -> dict[str, bool] | None:
        return UNITS_REQUIRED

    def _place(self, line: int) -> str:
        return f"{self.path}:{line}: "

    def _locate(self, at: tuple[str | int, ...]) -> tuple[tuple[str | int, ...], Any, int]:
        """The part of a pydantic location that is in the file (it also names union members), its node and line."""
        value: Any = self.content
        path: tuple[str | int, ...] = ()
        node, line = self.root, self.line
        for part in at:
            keys = value if isinstance(value, Mapping) else range(len(value)) if isinstance(value, list) else ()
            if part in keys:
                node, line = child(node, part) or (None, line)
                value, path = value[part], (*path, part)
        return path, node, line

    def _explain(self, problem: ErrorDetails) -> InputError:
        at, context = problem["loc"], problem.get("ctx", {})
        cause = context.get("error")
        if isinstance(cause, InputError):
            return self.error(at + (cause.at if isinstance(cause, BadKeyError) else ()), str(cause))
        if problem["type"] == "missing":
            return self.error(
                at[:-1], f"{at[-1]} is missing. Add it." if isinstance(at[-1], str) else "too few values."
            )
        if problem["type"] == "too_short" and not problem["input"]:
            return self.error(at, "the list is empty. Add to it.")
        if problem["type"] == "union_tag_not_found":
            return self.error(at, "kind is missing. Add it.")
        if problem["type"] == "union_tag_invalid":
            kinds = [kind.strip(" '") for kind in context["expected_tags"].split(",")]
            return self.error((*at, "kind"), f'"{context["tag"]}" is not a kind. {suggest(context["tag"], kinds)}')
        path, _, line = self._locate(at)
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
    check_file(path)
    content, root = load_yaml(path)
    if not isinstance(content, Mapping):
        raise InputError(f"{path}:1: expected keys with values, such as `stages:` or `recordings:`.")
    return Document(path, content, root=root)
