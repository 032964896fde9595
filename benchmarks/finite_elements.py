"""Mesh stiffness and crack loss against plane-strain finite elements, on gears beyond those of checks_teeth.py.

Whole spur gears of six-node triangles are held at their bores and loaded with Hertzian pressure along the line of
action. One pair of checks_teeth.py, whose figures came from another program, checks this one.
"""

import math
from itertools import pairwise

import numpy as np
from checks_teeth import FE, FE_PAIRS, LINE_LOAD, pair_of, show, single_and_double
from matplotlib.path import Path
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import Delaunay, KDTree

from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.spec.faults import Crack
from geartwin.simulation.spec.gearbox import Gearbox

YOUNG, POISSON = 206e9, 0.3
GRADING = 0.1  # growth of the elements with distance
SIDES = np.array([[0, 1], [1, 2], [2, 0]])


def resampled(line, size):
    """Points of a polyline, as complex numbers, about `size` apart; its ends are kept."""
    steps = np.append(0, np.cumsum(abs(np.diff(line)) / size((line[1:] + line[:-1]) / 2)))
    return np.interp(np.linspace(0, steps[-1], math.ceil(steps[-1]) + 1), steps, line)


def dense(line, times):
    return np.interp(np.linspace(0, len(line) - 1, times * len(line)), np.arange(len(line)), line)


def outline(tooth, size, crack):
    """The toothed edge, with the crack as a thin slit in the first tooth."""
    side = dense(tooth.outline[0] + 1j * tooth.outline[1], 8)
    left, tip = -side.conj(), dense(np.array([-side[-1].conj(), side[-1]]), 30)
    land = dense(np.array([side[0], left[0] * np.exp(-2j * math.pi / tooth.teeth)]), 10)
    parts = [[left, tip, side[::-1], land] for _ in range(round(abs(tooth.teeth)))]
    if crack:
        at = abs(side - crack[0]).argmin()
        faces = resampled(dense(np.array(crack), 200), size)
        opening = -1j * (crack[1] - crack[0]) * np.linspace(1e-3, 0, len(faces))
        slit = [*(faces + opening), *faces[-2::-1]]
        parts[0][2:3] = [side[:at:-1], *map(np.array, pairwise(slit)), side[at - 1 :: -1]]
    turned = (part * np.exp(-2j * math.pi * n / tooth.teeth) for n, own in enumerate(parts) for part in own)
    return np.concatenate(
        [
            part[:1] if len(part) == 2 else resampled(part, size)[:-1]
            for part in turned
            if abs(part[0] - part[-1]) > 1e-7
        ]
    )


def plane(points):
    return np.column_stack((points.real, points.imag))


def triangulate(edge, held, size):
    """Nodes and six-node triangles between the toothed edge and the held circle. The circle's nodes come first."""
    circle = resampled(
        held * np.exp(2j * math.pi * np.linspace(0, 1, 999)), lambda at: np.minimum(size(at), held / 12)
    )[:-1]
    width, cells, inner = 2.1 * max(held, abs(edge).max()), np.zeros(1, complex), []
    while len(cells):
        done = size(cells) > width
        inner.append(cells[done])
        cells, width = (
            (cells[~done, None] + width / 4 * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])).ravel(),
            width / 2,
        )

    def solid(points):
        return Path(plane(edge)).contains_points(plane(points)) ^ Path(plane(circle)).contains_points(plane(points))

    inner, bounds = np.concatenate(inner), np.append(circle, edge)
    distance, nearest = KDTree(plane(bounds)).query(plane(inner))
    spacing = np.maximum(abs(bounds - np.roll(bounds, 1)), abs(bounds - np.roll(bounds, -1)))
    nodes = np.append(bounds, inner[solid(inner) & (distance > 0.75 * np.minimum(spacing[nearest], size(inner)))])
    corners = Delaunay(plane(nodes)).simplices
    a, b, c = nodes[corners].T
    corners = corners[solid((a + b + c) / 3) & (abs(((b - a).conj() * (c - a)).imag) > 1e-6 * abs(b - a) * abs(c - a))]
    sides, middles, uses = np.unique(
        np.sort(corners[:, SIDES].reshape(-1, 2)), axis=0, return_inverse=True, return_counts=True
    )
    outer = np.column_stack((sides, len(nodes) + np.arange(len(sides))))[uses == 1]
    elements = np.column_stack((corners, len(nodes) + middles.reshape(-1, 3)))
    return np.append(nodes, nodes[sides].mean(1)), elements, outer, (outer[:, :2] < len(circle)).all(1)


def stiffness_matrix(nodes, elements):
    corners = nodes[elements[:, :3]]
    area = ((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag / 2
    slopes = 1j * (np.roll(corners, -2, 1) - np.roll(corners, -1, 1)) / (2 * area[:, None])
    shear, lame = YOUNG / (2 + 2 * POISSON), YOUNG * POISSON / (1 + POISSON) / (1 - 2 * POISSON)
    law = np.array([[lame + 2 * shear, lame, 0], [lame, lame + 2 * shear, 0], [0, 0, shear]])
    blocks = 0
    for point in (1 - np.eye(3)) / 2:
        gradient = np.hstack((slopes * (4 * point - 1), 4 * (slopes[:, SIDES] * point[SIDES[:, ::-1]]).sum(2)))
        strain = np.zeros((len(elements), 3, 12))
        strain[:, 0, ::2] = strain[:, 2, 1::2] = gradient.real
        strain[:, 1, 1::2] = strain[:, 2, ::2] = gradient.imag
        blocks = blocks + strain.swapaxes(1, 2) @ law @ strain * abs(area[:, None, None]) / 3
    dofs = (2 * elements[:, :, None] + np.arange(2)).reshape(-1, 12)
    return sparse.csc_array((blocks.ravel(), (dofs.repeat(12, 1).ravel(), np.tile(dofs, 12).ravel())))


def compliances(pair, side, crack=None, one_tooth=False, grading=GRADING):
    """One gear's 3 × 3 compliance per face width: single contact, then the entering and the leaving pair.

    With `one_tooth`, all three loads are on the cracked tooth.
    """
    tooth, pitch = pair.sections[side], pair.base_pitch
    driver = np.mean(pair.path) + np.array([0, -pitch / 2, pitch / 2])
    rolls = pair.line_of_action - driver if side else driver
    lowest = rolls if one_tooth else np.array([rolls[0], rolls[1:].min(), rolls[1:].min()])
    x, y, angle = tooth.flank(lowest)
    normals = np.exp(1j * angle)
    points = x + 1j * y + (rolls - lowest) * normals
    radii = driver * (1 - driver / pair.line_of_action)
    widths = np.sqrt(8 * LINE_LOAD * np.array([1, 0.5, 0.5]) * radii * (1 - POISSON**2) / (math.pi * YOUNG))
    start = complex(*tooth.critical_point)
    ends = crack and (start, start - crack.depth * complex(math.sin(crack.angle), math.cos(crack.angle)))
    spots = [*zip(points, widths / 12, strict=True), (start, pair.module / 8), (-start.conjugate(), pair.module / 8)]
    spots += [(ends[1], crack.depth / 100)] if crack else []

    def size(at):
        return np.min([least + grading * abs(at - spot) for spot, least in spots], axis=0)

    edge = outline(tooth, lambda at: np.minimum(size(at), 0.3 * pair.module), ends)
    nodes, elements, outer, held = triangulate(edge, pair.bores[side] / 2, size)
    simpson = np.bincount(outer.ravel(), (abs(np.diff(nodes[outer[:, :2]])) * [1, 1, 4]).ravel(), len(nodes))
    distances = abs(nodes - points[:, None])
    pressures = simpson * np.sqrt(np.maximum(1 - (distances / widths[:, None]) ** 2, 0))
    forces = (pressures / pressures.sum(1, keepdims=True) * normals[:, None]).view(float)
    free = np.isin(np.arange(len(nodes)), np.setdiff1d(elements, outer[held])).repeat(2)
    matrix = stiffness_matrix(nodes, elements)[free][:, free]
    factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    moved = np.zeros_like(forces)
    moved[:, free] = factors.solve(forces[:, free].T).T
    return (moved.view(complex)[:, np.where(simpson > 0, distances, np.inf).argmin(1)] * normals.conj()).real


def ring_pair(sun, planet, module):
    teeth = {"sun": sun, "planet": planet, "ring": sun + 2 * planet}
    stage = {"kind": "planetary", "name": "set", "module": module, "face_width": 0.02}
    return gear_pairs(Gearbox(stages=[stage | {name: {"name": name, "teeth": n} for name, n in teeth.items()}]), 0)[1]


def compare(pair, depth=None, angle=45):
    """Our errors in single and double stiffness, their ratio, and the loss to a crack `depth` root thicknesses deep."""
    driver, driven = compliances(pair, 0), compliances(pair, 1)
    total = driver + driven
    theirs = pair.face_width * np.array([1 / total[0, 0], np.linalg.inv(total[1:, 1:]).sum()])
    ours = single_and_double(pair)
    errors = [*(ours / theirs - 1), ours[1] / ours[0] * theirs[0] / theirs[1] - 1]
    if depth:
        crack = Crack(gear=pair.driver.name, depth=depth * pair.sections[0].root_thickness, angle=math.radians(angle))
        loss = 1 - total[0, 0] / (compliances(pair, 0, crack) + driven)[0, 0]
        errors.append((1 - single_and_double(pair, (crack,))[0] / ours[0]) / loss - 1)
    return theirs, errors


def cases():
    """By name: a pair, and a crack's depth in root thicknesses and its angle in degrees."""
    steep = {"pressure_angle": "25 deg", "rack_tip_radius": 0.25}
    return {
        "19/48, module 3": (pair_of((19, 48), 3e-3, 0.02), 0.1, 60),
        "32/96, module 1.5": (pair_of((32, 96), 1.5e-3, 0.02), 0.3, 45),
        "14/21, shifts 0.4 and 0.2": (pair_of((14, 21), 5e-3, 0.02, shifts=(0.4, 0.2)), 0.45, 35),
        "45/70, shifts −0.3": (pair_of((45, 70), 2e-3, 0.02, shifts=(-0.3, -0.3)),),
        "35/50 at 17.5°": (pair_of((35, 50), 2e-3, 0.02, pressure_angle="17.5 deg"),),
        "22/35 at 25°": (pair_of((22, 35), 2.5e-3, 0.02, **steep), 0.2, 75),
        "70/90 at 25°, large bores": (pair_of((70, 90), 2e-3, 0.02, (0.11, 0.15), **steep),),
        "60/61, large bores": (pair_of((60, 61), 2e-3, 0.02, (0.1, 0.1)), 0.3, 60),
        "29/44, small bores": (pair_of((29, 44), 2e-3, 0.02, (0.012, 0.012)), 0.25, 45),
        "29/44": (pair_of((29, 44), 2e-3, 0.02), 0.75, 60),
        "internal 36/99": (ring_pair(27, 36, 2e-3),),
        "internal 21/60": (ring_pair(18, 21, 3e-3),),
    }


def checks():
    """Rows of (check, source, error, limit, note). Errors and limits are fractions."""
    gears, *tabled = FE_PAIRS["A"]
    error = max(compare(pair_of(*gears))[0] / tabled - 1, key=abs)
    rows = [("these finite elements, 25/30 teeth", "the other program's", error, 0.01, "the worse of both zones")]
    for name, case in cases().items():
        single, double, ratio, *loss = compare(*case)[1]
        note = f"single {single:+.1%}, double {double:+.1%}"
        rows.append((f"stiffness, {name}", FE, max(single, double, key=abs), 0.05, note))
        rows.append((f"double over single, {name}", FE, ratio, 0.03, ""))
        if loss:
            note = f"{case[1]:.0%} of the root's thickness deep, at {case[2]}°"
            rows.append((f"stiffness lost to a crack, {name}", FE, loss[0], 0.15, note))
    return [(*row[:2], float(row[2]), *row[3:]) for row in rows]


if __name__ == "__main__":
    show(checks())
