"""The solver's matrices and force vectors against the equations that sympy derives from energies and geometry."""

import math

import numpy as np
import sympy

import geartwin as gt
from geartwin.simulation.dynamics.train import assemble
from geartwin.simulation.equations.train import equations_of_motion


def pair(name, driver, driven, **more):
    gears = {"driver": {"name": f"{name}_in", "teeth": driver}, "driven": {"name": f"{name}_out", "teeth": driven}}
    return {"name": name, "module": "2 mm", "face_width": "20 mm", **gears, **more}


def planetary(teeth=(27, 35, 99), **more):
    gears = {name: {"name": name, "teeth": count} for name, count in zip(("sun", "planet", "ring"), teeth, strict=True)}
    return {"kind": "planetary", "name": "set", "module": "3 mm", "face_width": "30 mm", **gears, **more}


MODES = {"modes": [{"frequency": "900 Hz"}, {"frequency": "2 kHz"}]}
TRAINS = {
    "spur": {"stages": [pair("main", 29, 44)]},
    "helical": {"stages": [pair("main", 29, 44, helix_angle="15 deg")]},
    "two-stage": {
        "stages": [
            pair("first", 23, 61, helix_angle="-20 deg", angle="30 deg"),
            pair("second", 19, 47, helix_angle="12 deg", angle="-110 deg"),
        ],
        "housing": MODES,
    },
    "bevel and planetary": {
        "stages": [pair("bevel", 19, 71, kind="bevel", mesh_stiffness="3e8 N/m"), planetary(planets=4)]
    },
    "planetary, carrier driving": {
        "stages": [planetary((24, 30, 84), fixed="sun", input="carrier"), pair("last", 50, 21, helix_angle="8 deg")]
    },
}


def derived_matrices(equations, names):
    """In the order of `names`: M, C, K, the load vector, and each mesh's four force vectors."""
    values = {symbol: sympy.Float(parameter.value) for symbol, parameter in equations.parameters.items()}
    positions = [equations.coordinates[name] for name in names]
    rows = dict(zip(positions, np.eye(len(names)), strict=True))
    for symbol, terms in equations.definitions.items():
        rows[symbol] = sum(float(slope.xreplace(values)) * rows[variable] for variable, slope in terms.items())

    def column(variable, at=None):
        slopes = (equations.equations[name].get(variable, sympy.S.Zero) for name in names)
        return np.array([float(slope.xreplace(values | (at or {}))) for slope in slopes])

    def force_and_moment(force, arm):
        at_zero, at_one = (column(force, {arm: sympy.Float(place)}) for place in (0, 1))
        return at_zero, at_one - at_zero

    velocities = [equations.rates[q] for q in positions]
    ports = {}
    for name, contact in equations.contacts.items():
        normal, tilt = force_and_moment(contact.force, contact.across)
        ports[name] = rows[contact.approach], normal, *force_and_moment(contact.friction, contact.along), tilt
    return (
        np.column_stack([column(equations.rates[velocity]) for velocity in velocities]),
        np.column_stack([column(velocity) for velocity in velocities]),
        sum(np.outer(column(variable), row) for variable, row in rows.items()),
        -column(equations.torque),
        ports,
    )


def differences(gearbox):
    """The largest difference in each matrix or vector. Entries are scaled by the diagonal, so that small ones count."""
    structure = assemble(gearbox)
    mass, damping, stiffness, load, ports = derived_matrices(equations_of_motion(gearbox), structure.assembly.names)
    masses, springs, dampers = structure.assembly.matrices()

    def apart(derived, assembled):
        scale = np.sqrt(np.maximum(np.diag(assembled), 1e-9))
        return np.abs((derived - assembled) / np.outer(scale, scale)).max()

    found = {"mass": apart(mass, np.diag(masses)), "damping": apart(damping, dampers)}
    found |= {"stiffness": apart(stiffness, springs), "load": np.abs(load - structure.load).max()}
    for mesh in structure.meshes:
        stage = gearbox.stages[mesh.stage]
        helix = mesh.pair.base_helix_angle if stage.kind == "parallel" else 0.0
        friction = math.copysign(stage.friction, mesh.order) / math.cos(helix)  # the solver's ports hold μ
        scaled = np.array(ports[mesh.name]) * np.array([1, 1, friction, friction, 1])[:, None]
        found[mesh.name] = np.abs(scaled - mesh.ports[[0, 0, 1, 2, 3]]).max()
    return found


def checks():
    """Rows of (check, source, error, limit, note)."""
    source = "Lagrange's equations, derived by sympy"
    note = "worst entry of M, C, K and the normal, friction and tilt force vectors"
    return [
        (f"assembled matrices, {name}", source, float(max(differences(gt.Gearbox(**train)).values())), 1e-9, note)
        for name, train in TRAINS.items()
    ]
