"""Mesh stiffness against finite elements and ISO 6336-1, and its convergence.

The finite-element figures are this project's own computation, not a published benchmark: linear plane strain, whole
gears held at their bores, six-node triangles (115,000 unknowns a gear), Hertzian pressure on the flanks, 300 N/mm.
They leave out contact beyond the theoretical path, so the stiffness that they are compared with does too.
"""

import math

import numpy as np

from geartwin.simulation.mesh.cracks import intensity
from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.mesh.stiffness import mesh_stiffness
from geartwin.simulation.spec import faults as spec
from geartwin.simulation.spec.gearbox import Gearbox

LINE_LOAD = 3e5  # N/m
FE = "plane-strain finite elements (our own)"
ISO = "ISO 6336-1, method B"

# Teeth, module, face width, bores, profile shifts; then single and double contact stiffness in N/m.
FE_PAIRS = {
    "A": (((25, 30), 2e-3, 0.02, (0.02, 0.02), (0, 0)), 2.605e8, 3.649e8),
    "B": (((16, 24), 4.5e-3, 0.014, (0.03, 0.03), (0.1817, 0.1715)), 1.753e8, 2.412e8),
    "C": (((40, 80), 3e-3, 0.03, (0.06, 0.1), (0, 0)), 4.273e8, 6.031e8),
}
# Pair, depth, angle in degrees; the share of stiffness lost in single contact, and in double contact as the cracked
# tooth enters and leaves; K in Pa √m.
FE_CRACKS = [
    ("A", 0.4e-3, 45, (0.0231, 0.0052, 0.0151), 8.45e6),
    ("A", 0.8e-3, 45, (0.0624, 0.0128, 0.0402), 9.71e6),
    ("A", 1.4e-3, 45, (0.1299, 0.0257, 0.0817), 11.0e6),
    ("B", 2.5e-3, 70, (0.0975, 0.0226, 0.0668), 7.53e6),
    ("C", 1.5e-3, 60, (0.0751, 0.0120, 0.0534), 7.6e6),
]


def pair_of(teeth, module, face_width, bores=(None, None), shifts=(0, 0), **stage):
    """A pinion and a wheel with perfect teeth, unless `stage` says otherwise."""
    driver, driven = (
        {"name": name, "teeth": count, "bore": bore, "profile_shift": shift}
        for name, count, bore, shift in zip(("pinion", "wheel"), teeth, bores, shifts, strict=True)
    )
    stage = {"name": "main", "module": module, "face_width": face_width, "accuracy_grade": None, **stage}
    return gear_pairs(Gearbox(stages=[{**stage, "driver": driver, "driven": driven}]), 0)[0]


def mid_zones(pair, faults=()):
    """Stiffness in the middle of tooth 1's single contact, and of the double contacts in which it enters and leaves."""
    result = mesh_stiffness(pair, LINE_LOAD * pair.face_width, faults)
    positions = pair.contact_ratio / 2 + np.array([0, -0.5, 0.5])
    return np.interp(positions, result.positions, result.theoretical, period=None if faults else 1)


def single_and_double(pair, faults=()):
    return mid_zones(pair, faults)[:2]


def finite_elements():
    rows = []
    for gears, *expected in FE_PAIRS.values():
        found = single_and_double(pair_of(*gears))
        label = f"{gears[0][0]}/{gears[0][1]} teeth"
        for zone, ours, theirs in zip(("single", "double"), found, expected, strict=True):
            rows.append((f"{zone} contact stiffness, {label}", FE, ours / theirs - 1, 0.05, f"{ours:.4g} N/m"))
        ratio = found[1] / found[0]
        rows.append((f"double over single, {label}", FE, ratio * expected[0] / expected[1] - 1, 0.03, f"{ratio:.3f}"))
    return rows


def cracks():
    rows = []
    for name, depth, angle, loss, fe_intensity in FE_CRACKS:
        pair, crack = pair_of(*FE_PAIRS[name][0]), spec.Crack(gear="pinion", depth=depth, angle=math.radians(angle))
        ours = 1 - mid_zones(pair, (crack,)) / mid_zones(pair)
        k = LINE_LOAD * intensity(pair, 0, crack, np.array([depth]), np.array([np.mean(pair.path)]))[0, 0]
        label = f"stiffness lost to a {1e3 * depth:g} mm crack, {pair.driver.teeth} teeth"
        single, entering, leaving = ours / loss - 1
        note = (
            f"{ours[0]:.2%} lost; K {k / fe_intensity - 1:+.1%}; in double contact {entering:+.0%} and {leaving:+.0%}"
        )
        rows.append((label, FE, single, 0.15, note))
    return rows


def single_stiffness(pair):
    """c′ as ISO 6336-1 defines it: the greatest stiffness of one pair of teeth, per face width, at 300 N/mm."""
    terms = mesh_stiffness(pair, LINE_LOAD * pair.face_width).terms
    return 1 / sum(terms.values()).min() / pair.face_width


def iso():
    example = {"helix_angle": "15.8 deg", "dedendum": 1.4, "rack_tip_radius": 0.39}
    pairs = {f"spur {gears[0][0]}/{gears[0][1]}": pair_of(*gears) for gears, *_ in FE_PAIRS.values()}
    pairs["helical 29/44, 15°"] = pair_of((29, 44), 2e-3, 0.02, helix_angle="15 deg")
    pairs["helical 24/48, 30°"] = pair_of((24, 48), 3e-3, 0.04, helix_angle="30 deg")
    pairs["helical 17/103, 15.8° (example 1 of ISO/TR 6336-30)"] = pair_of(
        (17, 103), 8e-3, 0.1, shifts=(0.145, 0), **example
    )
    rows = []
    for name, pair in pairs.items():
        ours, theirs = single_stiffness(pair), pair.iso_single_stiffness
        rows.append(
            (f"c′, {name}", ISO, ours / theirs - 1, 0.10, f"{ours / 1e9:.2f} against {theirs / 1e9:.2f} N/(mm µm)")
        )
    # ISO's formula knows no bore, and a small one leaves more of the body to twist.
    rig = pair_of((29, 44), 2e-3, 0.02, (0.02, 0.025), helix_angle="15 deg")
    small = single_stiffness(rig) / rig.iso_single_stiffness - 1
    rows[3] = (*rows[3][:4], f"{rows[3][4]}; {small:+.0%} with bores of 20 and 25 mm, which the standard leaves out")
    return rows


def slices():
    rows = []
    for name, helix, changes in (("helical", 15, {}), ("helical", 30, {}), ("crowned spur", 0, {"crowning": 1e-5})):
        gears = {"driver": {"name": "pinion", "teeth": 29, **changes}, "driven": {"name": "wheel", "teeth": 44}}
        stage = {"name": "main", "module": 2e-3, "face_width": 0.02, "helix_angle": f"{helix} deg", **gears}
        pair = gear_pairs(Gearbox(stages=[stage]), 0)[0]
        usual, doubled = (mesh_stiffness(pair, 3000.0, points=200, slices=count).stiffness for count in (8, 16))
        label = f"doubling the slices, {name}" + (f" at {helix}°" if helix else "")
        rows.append((label, "convergence", np.abs(usual / doubled - 1).max(), 0.01, "largest change of the stiffness"))
    return rows


def slices_with_faults():
    pair = pair_of((29, 44), 2e-3, 0.02, helix_angle="15 deg")
    faults = [
        spec.Crack(gear="wheel", depth=1.5e-3, width=0.5),
        spec.MissingTooth(gear="wheel"),
        spec.ChippedTooth(gear="wheel", height=1.5e-3),
        spec.Spall(gear="wheel", length=1e-3),
        spec.Pitting(gear="wheel", area=0.1),
        spec.Wear(gear="wheel", depth=1e-5),
        spec.Misalignment(gear="wheel", gap=1e-5),
        spec.Eccentricity(gear="wheel", offset=3e-5),
    ]

    def change(fault, force):
        usual, doubled = (mesh_stiffness(pair, force, [fault], points=64, slices=count) for count in (8, 16))
        return np.abs(usual.transmission_error - doubled.transmission_error).max() / np.mean(force / doubled.stiffness)

    loaded, light = (max(change(fault, force) for fault in faults) for force in (3000.0, 500.0))
    note = f"largest change of the deflection, at 150 N/mm; {light:.1%} at 25 N/mm, where less of a worn flank touches"
    return [(f"doubling the slices, helical, worst of {len(faults)} faults", "convergence", loaded, 0.01, note)]


def checks():
    """Rows of (check, source, error, limit, note). Errors and limits are fractions."""
    rows = (*finite_elements(), *cracks(), *iso(), *slices(), *slices_with_faults())
    return [(*row[:2], float(row[2]), *row[3:]) for row in rows]


def show(rows):
    for check, _, error, limit, note in rows:
        print(f"{check:62} {error:+8.2%}  limit {limit:4.0%}  {'ok  ' if abs(error) <= limit else 'MISS'}  {note}")


if __name__ == "__main__":
    show(checks())
