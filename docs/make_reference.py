"""Writes docs/yaml.md and docs/schema/*.json from the models. Run: python docs/make_reference.py"""

import json
from pathlib import Path

from schema_forms import FAULTS, Forms, is_required, prose, summary

from geartwin.simulation.spec import limits
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.manifest import Manifest
from geartwin.simulation.spec.model import Spec
from geartwin.simulation.spec.quantities import SPEED, TORQUE, quantity_of
from geartwin.simulation.spec.scenario import Scenario
from geartwin.summaries.values import written

DOCS = Path(__file__).parent
FILES = {"gearbox": Gearbox, "scenario": Scenario, "manifest": Manifest}

OPENING = f"""\
# YAML reference

geartwin reads three kinds of YAML file: a [gearbox](#gearbox-file), a [scenario](#scenario-file) and a
[manifest](#manifest-file) of recordings. `geartwin show FILE` checks one. This page and the schemas are generated from
the models in `simulation/spec/` by `python docs/make_reference.py`.

## Values

A quantity needs its unit, and any unit of the right kind will do: `2 mm`, `8 µm`, `20°`, `40 Nm`, `206 GPa`, `10 h`.
A speed of `30 Hz` is 30 turns a second, and `g` is standard gravity. A share is `10 %` or `0.1`. The tables give each
key's limits in its usual unit.

Any quantity may be a distribution. Calibration fits it, `sample` and a life's units draw from it, and elsewhere it
stands for its median.

| written | distribution |
|---|---|
| `{{between: [5e7 N/m, 1e9 N/m]}}` | uniform in the logarithm; plain uniform if the first end is not above 0 |
| `{{uniform: [400 rpm, 800 rpm]}}` | uniform |
| `{{mean: 40 N*m, sd: 2 N*m}}` | normal, cut off at four standard deviations |
| `{{median: 2e-17 m^2/N, scatter: 15 %}}` | lognormal; `scatter` is the standard deviation of the logarithm |

Files are YAML 1.2. Unknown and repeated keys are refused.

## In an editor

[`schema/`](schema) holds a JSON Schema (draft 7) for each kind of file. With the YAML language server, as in VS Code,
this first line gives completion and checks:

```yaml
# yaml-language-server: $schema=path/to/docs/schema/scenario.schema.json
```

The schemas check keys and forms. Only geartwin checks units, a quantity's limits, and whether the gears fit.

## Limits

Anything past these is refused at once, with its size. The tables further down give each key's own range.

| what | at most |
|---|---|
| a gear | {limits.TEETH:,} teeth |
| a gearbox | {limits.STAGES} stages, {limits.PLANETS} planets in each, {limits.SENSORS} sensors, {limits.HOUSING_MODES} housing modes |
| speed and torque | {SPEED.show(limits.SPEED)} and {TORQUE.show(limits.TORQUE).replace("*", "·")} at the input; to simulate, a torque that deflects the teeth by {limits.DEFLECTION:g} modules |
| a ripple's frequency | {limits.RIPPLE:g} of the sample rate |
| the sample rate | {limits.SAMPLE_RATE / 1e6:g} MHz; to simulate, it must be high enough for {limits.STEPS_PER_SAMPLE:,} of the solver's steps to cover a sample |
| a YAML file | {limits.YAML_BYTES / 1e6:g} MB, {limits.YAML_DEPTH} levels, {limits.YAML_NODES:,} values with aliases written out |
| one simulated recording | {limits.DURATION:,g} s, {limits.SAMPLES:,} samples over all channels |
| one scenario | {limits.RECORDINGS:,} recordings, {limits.HEALTH_STATES:,} health states, {limits.LIVES:,} lives, {limits.DATA_SET_BYTES / 1e12:g} TB |
"""  # noqa: E501

HEALTH = """\
## Health states

A health state is `healthy`, one of the faults below, or a list of faults that are present together. Under a scenario's
`faults`, a list in place of any value makes a grid: `{kind: crack, gear: wheel, depth: [0.5 mm, 1 mm]}` is two states.
"""


def default_text(model, key):
    field = model.model_fields[key]
    if is_required(model, key):
        return "**required**"
    default = field.get_default(call_default_factory=True)
    if isinstance(default, Spec) or default in (None, (), {}) or "Default" in (field.description or ""):
        return ""
    if isinstance(default, tuple) and len(default) == 1:
        default = default[0]
    return f"`{str(default).lower() if isinstance(default, bool) else written(default, quantity_of(model, key))}`"


def section(model, forms, told):
    """A model's table. Keys that a model before it in `told` has too, from one parent, are given once."""
    own, shared = forms.fields[model], ""
    for other in told:
        same = [key for key in own if key != "kind" and _defined_in(model, key) is _defined_in(other, key)]
        if len(same) > 5:
            name = other.__name__
            shared = f" It also takes these keys of [{name}](#{name.lower()}): {', '.join(f'`{k}`' for k in same)}."
            own = {key: form for key, form in own.items() if key not in same}
            break
    rows = [
        (
            f"`{key}`",
            form.text,
            default_text(model, key),
            prose(model.model_fields[key].description).replace("|", "\\|"),
        )
        for key, form in sorted(own.items(), key=lambda item: (item[0] != "kind", not is_required(model, item[0])))
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    head = "| key | takes | default | meaning |\n|---|---|---|---|"
    return f"### {model.__name__}\n\n{summary(model)}{shared}\n\n{head}\n{table}"


def _defined_in(model, key):
    return next((parent for parent in model.__mro__ if key in vars(parent).get("__annotations__", {})), None)


def page():
    forms, told, parts = Forms(), [], [OPENING]
    for title, models in [*((f"## {name.title()} file\n", [model]) for name, model in FILES.items()), (HEALTH, FAULTS)]:
        forms.model(models[0])
        parts.append(title)
        for model in list(forms.fields):
            if model not in told and (model in FAULTS) == (models is FAULTS):
                parts.append(section(model, forms, told))
                told.append(model)
    return "\n".join(parts)


def schema(name):
    forms = Forms()
    forms.model(FILES[name])
    top = forms.definitions.pop(FILES[name].__name__)
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"geartwin {name}"}
    # A line for each definition: short enough to compare between versions, and far smaller than fully indented.
    entries = ",\n".join(f"    {json.dumps(key)}: {_json(value)}" for key, value in sorted(forms.definitions.items()))
    keys = "".join(f"  {json.dumps(key)}: {_json(value)},\n" for key, value in (head | top).items())
    return f'{{\n{keys}  "definitions": {{\n{entries}\n  }}\n}}\n'


def _json(value):
    return json.dumps(value, ensure_ascii=False)


def outputs():
    """The text of each file, by its path."""
    return {DOCS / "yaml.md": page()} | {DOCS / "schema" / f"{name}.schema.json": schema(name) for name in FILES}


if __name__ == "__main__":
    for path, text in outputs().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        print(path)
