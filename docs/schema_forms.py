"""What a field of a description accepts in YAML, as JSON Schema and in words.

pydantic's own schema describes the validated values. A file holds what the validators take in: text with units, ranges,
grids and short forms. So each validator that widens a type has an entry here.
"""

import types
from typing import Annotated, Literal, NamedTuple, Union, get_args, get_origin

import annotated_types
from pydantic import BaseModel, BeforeValidator, PlainValidator
from pydantic.fields import FieldInfo

from geartwin.simulation.spec.faults import Fault
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.quantities import Quantity
from geartwin.simulation.spec.uncertain import DISTRIBUTIONS

FAULTS = get_args(get_args(Fault)[0])
NUMBER = r"^\s*[-+−]?(\d+\.?\d*|\.\d+)([eE][-+−]?\d+)?"
STRING, NULL, COLUMN = {"type": "string"}, {"type": "null"}, {"type": ["string", "integer"], "minimum": 1}
BOUNDS = {
    annotated_types.Ge: ("ge", "minimum", "from {}"),
    annotated_types.Gt: ("gt", "exclusiveMinimum", "above {}"),
    annotated_types.Le: ("le", "maximum", "up to {}"),
    annotated_types.Lt: ("lt", "exclusiveMaximum", "below {}"),
    annotated_types.MinLen: ("min_length", "minItems", "{} or more"),
    annotated_types.MaxLen: ("max_length", "maxItems", "at most {}"),
}
PLAIN = {int: ("integer", "whole number"), float: ("number", "number"), bool: ("boolean", "`true` or `false`")}


class Form(NamedTuple):
    schema: dict
    text: str


def either(*schemas):
    return {"anyOf": list(schemas)}


def array(items, **more):
    return {"type": "array", "items": items, **more}


def mapping(properties, required=None):
    required = list(properties) if required is None else required
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def reference(name):
    return {"$ref": f"#/definitions/{name}"}


def prose(text):
    return " ".join((text or "").split())


def _or_named_list(key):
    return lambda form: Form(either(mapping({key: form.schema}), form.schema), f"`{{{key}: […]}}`")


def _one_or_list(form):
    return Form(either(form.schema["items"], form.schema), form.text.removeprefix("list: ") + "; or a list of them")


WIDENED = {
    "_as_grid": _one_or_list,
    "_listed": _one_or_list,
    "_decibels": lambda form: Form(form.schema, "dB"),
    "_counted": lambda form: form,
    "_parallel_unless_said": lambda form: form,
    "_teeth": lambda form: Form(
        either(form.schema["items"], _or_named_list("teeth")(form).schema), "whole number from 1, or `{teeth: […]}`"
    ),
    "_depths": _or_named_list("depths"),
    "_column_alone": lambda form: Form(either(form.schema, COLUMN, NULL), f"{form.text}, or its column alone"),
    "_file_alone": lambda form: Form(either(form.schema, STRING), f"{form.text}, or its file alone"),
    "_channels": lambda form: Form(either(form.schema, COLUMN, array(COLUMN)), f"{form.text}; or a list of columns"),
}


class Forms:
    """`definitions` gathers the schema of every model that was met, and `fields` the form of each of its keys."""

    def __init__(self):
        self.definitions, self.fields = {}, {}

    def of(self, annotation, metadata=()):
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self.of(arguments[0], (*arguments[1:], *metadata))
        metadata = [part for item in metadata for part in (item.metadata if isinstance(item, FieldInfo) else [item])]
        if plain := next((item.func.__name__ for item in metadata if isinstance(item, PlainValidator)), None):
            return Form(COLUMN, "column number or name") if plain == "_column" else self._health(plain)
        quantity = next((item for item in metadata if isinstance(item, Quantity)), None)
        form = self._quantity(quantity) if quantity else self._bare(annotation, origin, arguments)
        for item in metadata:
            if isinstance(item, BeforeValidator):
                form = WIDENED[item.func.__name__](form)
            elif type(item) in BOUNDS and annotation is not str:
                attribute, keyword, words = BOUNDS[type(item)]
                bound = getattr(item, attribute)
                said = "" if (keyword, bound) == ("minItems", 1) else ", " + words.format(f"{bound:,.7g}")
                form = Form(form.schema | {keyword: bound}, form.text + said)
        return form

    def _bare(self, annotation, origin, arguments):
        if origin in (Union, types.UnionType):
            forms = [self.of(argument) for argument in arguments if argument is not type(None)]
            schemas = [form.schema for form in forms] + [NULL] * (type(None) in arguments)
            return Form(either(*schemas), " or ".join(dict.fromkeys(form.text for form in forms)))
        if origin is Literal:
            return Form({"enum": list(arguments)}, " or ".join(f"`{value}`" for value in arguments))
        if origin is tuple and arguments[-1] is ...:
            item = self.of(arguments[0])
            return Form(array(item.schema), f"list: {item.text}")
        if origin is tuple:
            forms, count = [self.of(argument) for argument in arguments], len(arguments)
            schema = array([form.schema for form in forms], minItems=count, maxItems=count)
            return Form(schema, f"\\[{'; '.join(form.text for form in forms)}\\]")
        if origin is dict:
            item = self.of(arguments[1])
            return Form({"type": "object", "additionalProperties": item.schema}, f"names, each with: {item.text}")
        if annotation is str:
            return Form({"type": ["string", "number"]}, "text")
        if annotation in PLAIN:
            return Form({"type": PLAIN[annotation][0]}, PLAIN[annotation][1])
        return self.model(annotation)

    def model(self, model: type[BaseModel]):
        name = model.__name__
        if model not in self.fields:
            forms = self.fields[model] = {}
            forms |= {key: self.of(field.annotation, field.metadata) for key, field in model.model_fields.items()}
            keys = {key: self._key(model, key, form) for key, form in forms.items()}
            required = [key for key in forms if is_required(model, key)]
            self.definitions[name] = {"description": summary(model), **mapping(keys, required)}
        return Form(reference(name), f"[{name}](#{name.lower()})")

    def _key(self, model, key, form):
        schema = form.schema
        if model in FAULTS:
            schema = either(schema, array(schema, minItems=1))  # a grid
        if model.model_fields[key].annotation is Gearbox:
            schema = either(schema, STRING)
        description = prose(model.model_fields[key].description)
        # Beside a $ref, other keywords are ignored.
        return ({"description": description} if description else {}) | (either(schema) if "$ref" in schema else schema)

    def _quantity(self, quantity):
        name = "quantity" if quantity.si else "number"
        if quantity.si:
            value = either({"type": "string", "pattern": NUMBER + r"\s*[^\s\d.]"}, {"const": 0})
        else:
            value = either({"type": "string", "pattern": NUMBER}, {"type": "number"})
        self.definitions[f"one_{name}"], one = value, reference(f"one_{name}")
        ends, scatter = array(one, minItems=2, maxItems=2), {"type": ["string", "number"]}
        keys = {"between": ends, "uniform": ends, "scatter": scatter}
        spread = [mapping({key: keys.get(key, one) for key in kind.keys}) for kind in DISTRIBUTIONS]
        self.definitions[name] = either(one, *spread)
        low = f"{'from' if quantity.zero else 'above'} {quantity.show(quantity.low)}"
        text = low + (f" up to {quantity.show(quantity.high)}" if quantity.high < 1e30 else "")
        return Form(reference(name), text.replace("*", "\\*"))

    def _health(self, validator):
        faults = [self.model(fault).schema for fault in FAULTS]
        healthy = [{"const": "healthy"}, mapping({"kind": {"const": "healthy"}})]
        self.definitions["health"] = either(*healthy, *faults, array(reference("health")))
        if validator != "_label":
            return Form(reference("health"), "[health state](#health-states)")
        kinds = [*(fault.model_fields["kind"].default for fault in FAULTS), "unknown"]
        part = either(reference("health"), mapping({"kind": {"enum": kinds}, "gear": COLUMN}, []))
        return Form(
            either(part, array(part), {"type": ["string", "integer"]}), "[health state](#health-states) or text"
        )


def is_required(model, key):
    """A `kind` has a default for Python's sake, but only a stage may leave it out of a file."""
    field = model.model_fields[key]
    return field.is_required() or (key == "kind" and field.default != "parallel")


def summary(model):
    """The first paragraph of its docstring, or of its parent's."""
    return prose(next(parent.__doc__ for parent in model.__mro__ if parent.__doc__).split("\n\n")[0])
