"""A gearbox: its orders, its meshes, its natural frequencies, and the values that it leaves to defaults."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import click
import numpy as np

from geartwin.simulation.dynamics.sizes import with_defaults
from geartwin.simulation.kinematics import bearing_orders, kinematics
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.quantities import SPEED, TORQUE
from geartwin.simulation.spec.uncertain import Uncertain
from geartwin.summaries.loaded import LoadedMesh, LoadedTrain, is_sized
from geartwin.summaries.values import Leaf, leaves
from geartwin.terminal import print_table

_MESH_KEYS: dict[str, Callable[[LoadedMesh], Any]] = {
    "contact_ratio": lambda mesh: mesh.pair.contact_ratio,
    "overlap_ratio": lambda mesh: mesh.pair.overlap_ratio,
    "centre_distance": lambda mesh: mesh.pair.centre_distance,
    "force": lambda mesh: mesh.force,
    "mesh_stiffness": lambda mesh: mesh.stiffness.theoretical,
    "mean_mesh_stiffness": lambda mesh: mesh.stiffness.theoretical.mean(),
    "mesh_stiffness_with_tip_contact": lambda mesh: mesh.stiffness.stiffness,
    "transmission_error": lambda mesh: mesh.stiffness.transmission_error,
}
_OF_INVOLUTES = ("addendum", "dedendum", "rack_tip_radius", "accuracy_grade")  # which a bevel pair does not use


def summarise_gearbox(train: LoadedTrain) -> dict[str, Any]:
    """In SI, with orders per turn of the input. What tooth counts alone cannot give is None, or empty.

    `mesh_stiffness` is for contact on the theoretical path, as in the literature; the simulator's has tip contact too.
    A planetary stage's own figures are those of a planet on the sun; its `meshes` have the ring's too.
    """
    gearbox, motion = train.gearbox, kinematics(train.gearbox)
    return {
        "name": gearbox.name,
        "ratio": float(1 / motion.shafts[-1]),
        "torque": train.torque,
        "stages": [_stage(train, index) for index in range(len(gearbox.stages))],
        "gears": [
            {"name": name, "teeth": gear.teeth, "rotation": float(gear.rotation)}
            | {"fault_order": float(gear.order * gear.contacts)}
            for name, gear in motion.gears.items()
        ],
        "bearings": [{"shaft": kind.shaft, **bearing_orders(kind)} for kind in gearbox.bearings.types],
        "sensors": [sensor.model_dump(include={"name", "near", "direction"}) for sensor in gearbox.accelerometers],
        "loads": {load.name: float(load.torque) for load in gearbox.loads},
        "natural_frequencies_hz": train.modes.frequencies if train.modes else [],
        "ranges": {path: value.written() for path, value in gearbox.uncertain().items()},
        "defaults": {leaf.path: leaf.value for leaf in _defaults(train)},
    }


def _stage(train: LoadedTrain, index: int) -> dict[str, Any]:
    stage: Any = train.gearbox.stages[index]
    motion, meshes = kinematics(train.gearbox), [_mesh(mesh) for mesh in train.meshes[index]]
    own = {key: meshes[0][key] if meshes else None for key in _MESH_KEYS}
    if stage.kind == "bevel" and is_sized(stage):
        mean = stage.mesh_stiffness * stage.stiffness_factor
        own |= {"mesh_stiffness": [mean], "mean_mesh_stiffness": mean}
    if stage.kind == "planetary":
        own |= {"planets": stage.planets, "carrier_order": float(motion.stages[index].carrier), "meshes": meshes}
    return {
        "name": stage.name,
        "kind": stage.kind,
        "gears": [gear.name for gear in stage.gears],
        "ratio": float(motion.shafts[index] / motion.shafts[index + 1]),
        "mesh_order": float(motion.stages[index].mesh_order),
        **own,
    }


def _mesh(mesh: LoadedMesh) -> dict[str, Any]:
    return {"gears": [gear.name for gear in mesh.pair.gears]} | {key: of(mesh) for key, of in _MESH_KEYS.items()}


def _defaults(train: LoadedTrain) -> list[Leaf]:
    """The numbers, other than 0, that the model takes and the description does not give."""
    if train.structure is None:
        return []
    given = {leaf.path: leaf for leaf in leaves(train.gearbox)}
    return [
        leaf
        for leaf in leaves(with_defaults(train.gearbox))
        if (own := given.get(leaf.path)) and (own.value is None or own.key not in own.owner.model_fields_set)
        if leaf.value and not isinstance(leaf.value, str) and not leaf.path.startswith(("sensors", "tacho"))
        if leaf.key != "relief_length" or dict(leaf.owner)["tip_relief"]
        if leaf.key not in _OF_INVOLUTES or dict(leaf.owner)["kind"] != "bevel"
    ]  # fmt: skip


def print_gearbox(train: LoadedTrain, speed: float | None) -> None:
    """With a `speed` in rad/s, orders are given in Hz too."""
    gearbox, summary = train.gearbox, summarise_gearbox(train)
    ratio, count = summary["ratio"], len(gearbox.stages)
    sense = "against" if ratio < 0 else "with"
    click.secho(f"Gearbox {gearbox.name}", bold=True)
    click.echo(f"{count} stage{'s' * (count > 1)}, ratio {abs(ratio):.5g}; the output turns {sense} the input.")
    click.echo("Sensors: " + ", ".join(f"{sensor.name} (near {sensor.near})" for sensor in gearbox.accelerometers))
    if gearbox.loads:
        click.echo("Loads: " + ", ".join(f"{load.name} {TORQUE.show(load.torque)}" for load in gearbox.loads))
    click.echo()
    _print_orders(gearbox, summary, speed)
    _print_meshes(train, summary)
    if modes := train.modes:
        rows = [
            (n + 1, f"{frequency:,.1f}", modes.leading_part(n), f"{100 * modes.in_meshes[n]:.0f} %")
            for n, frequency in enumerate(modes.frequencies)
        ]
        print_table(["mode", "Hz", "moves most", "strain in the teeth"], rows, "Natural frequencies")
    if ranges := [leaf for leaf in leaves(gearbox) if isinstance(leaf.value, Uncertain)]:
        medians = [
            (leaf, leaf._replace(owner=leaf.owner.with_values({leaf.key: float(leaf.value)}))) for leaf in ranges
        ]
        table = [(leaf.path, leaf.text, median.text) for leaf, median in medians]
        print_table(["key", "given", "taken as"], table, "Ranges, for calibration to fit")
    if defaults := _defaults(train):
        parts = defaultdict(list)
        for leaf in defaults:
            parts[leaf.path.rpartition(".")[0]].append(f"{leaf.key} {leaf.text}")
        lines = [(part, _lines(texts)) for part, texts in parts.items()]
        print_table(["part", "values"], lines, "Defaults that were filled in")
    for stage in gearbox.stages:
        if not is_sized(stage):
            needed = "mesh_stiffness" if stage.kind == "bevel" else "module and face_width"
            click.echo(f'Stage "{stage.name}" can be analysed as it is. To simulate it, give its {needed}.')


def _lines(texts: list[str]) -> str:
    """Broken only between them."""
    return textwrap.fill(", ".join(text.replace(" ", "\xa0") for text in texts), 76).replace("\xa0", " ")


def _print_orders(gearbox: Gearbox, summary: dict[str, Any], speed: float | None) -> None:
    motion, rows = kinematics(gearbox), []
    for stage in summary["stages"]:
        rows.append(
            (f"mesh of {stage['name']} ({stage['kind']}, ratio {abs(stage['ratio']):.5g})", stage["mesh_order"])
        )
        if stage.get("carrier_order"):
            rows.append((f"  carrier, {stage['planets']} planets", abs(stage["carrier_order"])))
        for gear in map(motion.gears.__getitem__, stage["gears"]):
            rows.append((f"  {gear.name}, {gear.teeth} teeth", abs(float(gear.rotation))))
            if stage["kind"] == "planetary":
                rows.append(("    one tooth of it meshing", float(gear.order * gear.contacts)))
    for kind in gearbox.bearings.types:
        shafts = {f"shaft_{n}": abs(order) for n, order in enumerate(motion.shafts)}
        for name, turns in ({kind.shaft: motion.shaft_order(kind.shaft)} if kind.shaft else shafts).items():
            rows += [(f"bearing of {name}: {part}", order * turns) for part, order in bearing_orders(kind).items()]
    columns = ["what", "order", *([f"Hz at {SPEED.show(speed)}"] if speed else [])]
    table = [(what, f"{order:.6g}", f"{order * (speed or 0) / (2 * math.pi):,.6g}") for what, order in rows]
    print_table(columns, [row[: len(columns)] for row in table], "Orders of the input shaft")


def _print_meshes(train: LoadedTrain, summary: dict[str, Any]) -> None:
    rows: list[tuple[Any, ...]] = []
    for stage, meshes in zip(summary["stages"], train.meshes, strict=True):
        if stage["kind"] == "bevel" and stage["mean_mesh_stiffness"]:
            rows.append(("/".join(stage["gears"]), *[None] * 4, stage["mean_mesh_stiffness"] / 1e6, *[None] * 3))
        for pair, force, cycle in meshes:
            geometry = (1e3 * pair.centre_distance, pair.contact_ratio, pair.overlap_ratio, f"{force:,.5g}")
            swing = f"{cycle.theoretical.min() / 1e6:.4g} to {cycle.theoretical.max() / 1e6:.4g}"
            stiffness = (cycle.theoretical.mean() / 1e6, swing, cycle.mean / 1e6)
            error = f"{1e6 * np.ptp(cycle.transmission_error):.3g}"
            rows.append((f"{pair.driver.name}/{pair.driven.name}", *geometry, *stiffness, error))
    if rows:
        columns = ["mesh", "centres,\nmm", "contact\nratio", "overlap\nratio", "force,\nN", "stiffness,\nN/µm"]
        title = "Meshes" + (f" at {TORQUE.show(train.torque)}" if train.torque else "")
        print_table([*columns, "its\nrange", "with tip\ncontact", "TE p-p,\nµm"], rows, title)
