"""A gearbox on one sheet: the train, one of its meshes, its modes, and how a scenario ages it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from geartwin.plots import teeth
from geartwin.plots.damage import draw_damage
from geartwin.plots.modes import draw_campbell, draw_energies, draw_mode, tooth_modes
from geartwin.plots.style import figure, literal
from geartwin.plots.train import draw_train, place_wheels
from geartwin.simulation.errors import InputError
from geartwin.simulation.mesh.stiffness import mesh_stiffness
from geartwin.simulation.spec.faults import Health, ShaftFault, ToothFault
from geartwin.simulation.spec.quantities import TORQUE
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.spec.units import typeset
from geartwin.summaries.loaded import LoadedMesh, LoadedTrain

_LIVES_DRAWN = 8
_PANEL = (4.9, 3.4)  # inches


def plot_gearbox(
    train: LoadedTrain, speeds: Sequence[float] = (), scenario: Scenario | None = None, gear: str | None = None
) -> Figure:
    """The mesh that is drawn is `gear`'s; by default that of a gear which the scenario damages, or else the first.

    For tooth counts alone there are only the train and its mesh frequencies. `speeds` are marked, in rad/s.
    """
    gearbox, modes = train.gearbox, train.modes
    histories = _histories(scenario) if modes and scenario and scenario.life else []
    states = [*(scenario.health_states if scenario else ()), *(h.faults_at(0.98 * h.life) for h in histories[:1])]
    chosen = _choose(train, states, gear)
    count = 2 + 4 * bool(chosen) + 3 * bool(modes)
    rows, columns = -(-count // 3), min(count, 3)
    picture, axes = figure(rows, columns, (columns * _PANEL[0], 0.4 + rows * _PANEL[1]))
    free = list(axes.flat)

    def panel(title: str = "") -> Any:
        axis = free.pop(0)
        axis.set_title(literal(title), loc="left")
        return axis

    draw_train(panel("The train, seen along its shafts"), train)
    if chosen:
        _draw_mesh(panel, gearbox.serial, *chosen)
    draw_campbell(panel("Campbell diagram" if modes else "Mesh frequencies"), gearbox, modes, speeds)
    if modes:
        draw_energies(panel("Where each mode's energy is"), modes)
        for mode in tooth_modes(modes, len(free) - bool(histories)):
            draw_mode(panel(), modes, mode, place_wheels(train))
    if histories:
        draw_damage(
            panel(f"Damage over {len(histories)} of {scenario.life_count if scenario else 0:,} lives"), histories
        )
    for axis in free:
        axis.set_visible(False)
    for axis in axes.flat:
        axis.set_title("", loc="center")
        axis.set_title(axis.get_title("left"), loc="left", fontsize=11)
    load = f" at {typeset(TORQUE.show(train.torque))}" if chosen and train.torque else ""
    picture.suptitle(literal(gearbox.name + load), x=0.005, ha="left", weight="bold", fontsize=14)
    return picture


def _histories(scenario: Scenario) -> list[Any]:
    """A few of the very lives that `simulate` gives."""
    from geartwin.simulation.campaign import unit_history

    numbers = np.unique(np.linspace(0, scenario.life_count - 1, _LIVES_DRAWN).round().astype(int))
    return [unit_history(scenario, number)[0] for number in numbers.tolist()]


def _choose(train: LoadedTrain, states: list[Health], gear: str | None) -> tuple[LoadedMesh, int, Health] | None:
    """A mesh, the gear's side in it, and a fault: the largest of the first kind, of single teeth if there is one."""
    places = {
        g.name: (mesh, side) for stage in train.meshes for mesh in stage[::-1] for side, g in enumerate(mesh.pair.gears)
    }
    if gear and gear not in places:
        raise InputError(f'"{gear}" has no teeth to draw: its stage is a bevel pair, or has no module and face_width.')
    faults = [
        fault
        for state in states
        for fault in state
        if fault.gear in places and gear in (None, fault.gear) and not isinstance(fault, ShaftFault)
    ]
    if not faults:
        gear = gear or next((name for name in train.gearbox.gears if name in places), None)
        return (*places[gear], ()) if gear else None
    first = next((fault for fault in faults if isinstance(fault, ToothFault)), faults[0])
    alike = (fault for fault in faults if (fault.kind, fault.gear) == (first.kind, first.gear))
    largest = max(alike, key=lambda fault: fault.severity)
    return *places[first.gear], (largest.model_copy(update={"planet": 1}),)


def _draw_mesh(panel: Any, serial: int, mesh: LoadedMesh, side: int, faults: Health) -> None:
    pair, name = mesh.pair, mesh.pair.gears[side].name
    state = f"with its {faults[0].kind.replace('_', ' ')}" if faults else "sound"
    teeth.draw_tooth(axis := panel(f"A tooth of {name}"), pair, side, faults)
    axis.set_anchor("N")
    axis.locator_params(nbins=6)
    teeth.draw_stiffness(panel("Compliance of one sound pair, by term"), mesh.stiffness)
    stiffness = mesh_stiffness(pair, mesh.force, faults, points=200)
    teeth.draw_mesh_stiffness(axis := panel(f"Stiffness of {pair.driver.name}/{pair.driven.name}, {state}"), stiffness)
    low, high = stiffness.theoretical.min() / 1e6, stiffness.stiffness.max() / 1e6
    axis.set_ylim(max(0.99 * low - 0.4 * (high - low), 0), 1.01 * high + 0.05 * (high - low))
    teeth.draw_transmission_error(
        panel("Transmission error, with tooth errors"), pair, mesh.force, faults, serial, side
    )
