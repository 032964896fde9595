"""The base of every description: frozen, strict about keys, and addressable by path."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, model_validator

from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec.uncertain import Uncertain


class BadKeyError(InputError):
    """Raised in a validator to put the blame on a key below the model: `at` is the path to it."""

    def __init__(self, at: tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.at = at


def path_text(path: tuple[str | int, ...]) -> str:
    """("stages", 0, "module") as "stages[0].module"."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")


class Spec(BaseModel):
    """A validated, hashable description. Field docstrings become the YAML reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)

    __slots__ = ("_hash",)

    def __hash__(self) -> int:
        """Kept, since descriptions are the keys of every cache. A slot is neither copied nor pickled."""
        try:
            return int(object.__getattribute__(self, "_hash"))
        except AttributeError:
            object.__setattr__(self, "_hash", hash(tuple(self.__dict__[key] for key in type(self).model_fields)))
            return hash(self)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key in given:
                if key not in cls.model_fields:
                    raise BadKeyError((key,), f'"{key}" is not a known key. {cls._hint(key)}')
        return given

    @classmethod
    def _hint(cls, key: str) -> str:
        """A key that is right but indented too little is told where it goes."""
        homes = [f'"{name}"' for name, field in cls.model_fields.items() if _takes(field.annotation, key)]
        return f"It belongs under {' or '.join(homes)}." if homes else suggest(key, cls.model_fields)

    def uncertain(self) -> dict[str, Uncertain]:
        """Every range or distribution in it, by a path such as "stages[0].module"."""
        return {path_text(path): value for path, value in _uncertain(self.__dict__.items(), ())}

    def value_at(self, path: str) -> Any:
        """The value at a path."""
        value: Any = self
        for part in _parts(path):
            value = value[part] if isinstance(part, int) else getattr(value, part)
        return value

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """A copy with the values at these paths replaced. They are in SI and are not validated."""
        copy = self
        for path, value in values.items():
            copy = _replaced(copy, _parts(path), value)
        return copy


def _takes(annotation: Any, key: str) -> bool:
    if isinstance(annotation, type) and issubclass(annotation, Spec):
        return key in annotation.model_fields
    return any(_takes(each, key) for each in get_args(annotation))


def _parts(path: str) -> list[Any]:
    return [int(part) if part.isdigit() else part for part in re.findall(r"\w+", path)]


def _uncertain(children: Iterable[tuple[Any, Any]], path: tuple[str | int, ...]) -> Iterator[tuple[Any, Uncertain]]:
    for key, child in children:
        if isinstance(child, Uncertain):
            yield (*path, key), child
        elif isinstance(child, tuple):
            yield from _uncertain(enumerate(child), (*path, key))
        elif Spec in type(child).__mro__:  # pydantic's own isinstance is slow
            yield from _uncertain(child.__dict__.items(), (*path, key))


def _replaced(node: Any, parts: list[Any], value: Any) -> Any:
    if not parts:
        return value
    key, *rest = parts
    if isinstance(key, int):
        return (*node[:key], _replaced(node[key], rest, value), *node[key + 1 :])
    return node.model_copy(update={key: _replaced(getattr(node, key), rest, value)})
