"""Geometry and stiffness of sound teeth."""

import math

import checks_teeth
import finite_elements
import numpy as np
import pytest
from checks_teeth import FE_PAIRS, pair_of
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import brentq

from geartwin.simulation.errors import InputError
from geartwin.simulation.mesh.accuracy import tolerances, tooth_errors
from geartwin.simulation.mesh.compliance import STRIP_DEPTH
from geartwin.simulation.mesh.course import intact_course
from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.mesh.stiffness import mesh_stiffness
from geartwin.simulation.mesh.table import FORCE_LEVELS, LEVELS, SLIDING, TILT_ARM
from geartwin.simulation.mesh.tabulate import mesh_table
from geartwin.simulation.spec.gearbox import Gearbox

RIG = ((29, 44), 2e-3, 0.02)


def ring_pair(**stage):
    gears = {name: {"name": name, "teeth": teeth} for name, teeth in (("sun", 27), ("planet", 36), ("ring", 99))}
    stage = {"kind": "planetary", "name": "set", "module": 2e-3, "face_width": 0.02, **gears, **stage}
    return gear_pairs(Gearbox(stages=[stage]), 0)[1]


def modified(**pinion):
    gears = {"driver": {"name": "pinion", "teeth": 29, **pinion}, "driven": {"name": "wheel", "teeth": 44}}
    return gear_pairs(Gearbox(stages=[{"name": "main", "module": 2e-3, "face_width": 0.02, **gears}]), 0)[0]


def test_published_and_finite_element_checks_hold():
    assert [row for row in checks_teeth.checks() if not abs(row[2]) <= row[3]] == []


def test_fzg_type_c_has_its_published_geometry():
    pair = pair_of(*FE_PAIRS["B"][0])
    assert pair.centre_distance == pytest.approx(0.0915, abs=1e-6)
    assert math.degrees(pair.working_pressure_angle) == pytest.approx(22.439, abs=1e-3)
    assert pair.contact_ratio == pytest.approx(1.4624, abs=1e-4)


def test_iso_stiffness_reproduces_example_1_of_iso_tr_6336_30():
    pair = pair_of((17, 103), 8e-3, 0.1, shifts=(0.145, 0), helix_angle="15.8 deg", dedendum=1.4)
    assert pair.iso_single_stiffness == pytest.approx(12.37047e9, rel=1e-5)


def test_strip_constant_is_that_of_the_fourier_solution():
    """The surface's response to a wave of pressure, less the beam's bending and shear, summed over wave numbers."""

    def local(x):
        exact = np.sinh(x) ** 2 / (np.sinh(2 * x) + 2 * x) + np.cosh(x) ** 2 / (np.sinh(2 * x) - 2 * x)
        return (exact - 0.75 / x**3 - 0.6 / x) / x

    integral = quad(local, 0.02, 40)[0] + 0.02 * local(0.02) - 0.6 / 40
    assert math.exp(integral + 0.5 - np.euler_gamma) * 2 / 40 == pytest.approx(STRIP_DEPTH, abs=1e-3)


def test_shared_compliance_matches_the_finite_element_cross_compliance():
    for name, cross in (("A", 1.109e-9), ("B", 1.689e-9), ("C", 6.768e-10)):
        pair = pair_of(*FE_PAIRS[name][0])
        assert intact_course(pair).shared / pair.face_width == pytest.approx(cross, rel=0.02)


def test_load_sharing_solves_the_two_pair_equations_with_the_exact_logarithm():
    pair, force = pair_of(*RIG), 3000.0
    whole, result = intact_course(pair), mesh_stiffness(pair, force)

    def approach(position, own):
        compliance = sum(whole.terms.values()) + whole.hertz(own / pair.face_width)
        return (np.interp(position, whole.positions, compliance) * own + whole.shared * (force - own)) / pair.face_width

    share = brentq(lambda own: approach(0.1, own) - approach(1.1, force - own), 1, force - 1)
    assert result.transmission_error[100] == pytest.approx(approach(0.1, share), rel=2e-3)


def test_tripling_the_load_stiffens_by_the_hertzian_logarithm():
    pair = pair_of(*FE_PAIRS["A"][0])
    light, heavy = (1 / mesh_stiffness(pair, force).theoretical[816] for force in (2000, 6000))
    assert light - heavy == pytest.approx(2 * math.log(3) * 0.91 / (math.pi * 206e9 * 0.02), rel=0.1)


@pytest.mark.parametrize("pair", [pair_of(*RIG), ring_pair()], ids=["external", "internal"])
def test_tip_gap_starts_as_that_of_two_cylinders(pair):
    """The corner lies d = l x/r_b along the flank from where the full involute would touch, so the gap is d²/(2ρ)."""
    whole = intact_course(pair)
    for node, side in ((whole.on_path.start - 2, 1), (whole.on_path.stop + 1, 0)):
        beyond = min(abs(whole.positions[node] - end) for end in (0, pair.contact_ratio)) * pair.base_pitch
        top = pair.active_flank(side)[1]
        radius = top * (pair.line_of_action - top) / pair.line_of_action
        assert whole.gaps[node] == pytest.approx((top * beyond / pair.base_radii[side]) ** 2 / (2 * radius), rel=0.03)


def test_whole_overlap_ratio_gives_constant_stiffness():
    helix = math.asin(math.pi * 2e-3 / 0.02)
    result = mesh_stiffness(pair_of(*RIG, helix_angle=helix), 2000)
    assert np.ptp(result.stiffness) < 0.003 * result.mean


def test_long_relief_flattens_the_transmission_error_at_its_design_load():
    """Harris: relief over the double zone, as deep as a single pair deflects, leaves no step. What remains comes
    from the pair being softer at its tips."""
    plain = pair_of(*RIG)
    before = mesh_stiffness(plain, 4000)
    relief = {"tip_relief": float(before.transmission_error.max()), "relief_length": plain.contact_ratio - 1}
    relief["tip_relief"] -= 4000 * intact_course(plain).shared / plain.face_width
    gears = {"driver": {"name": "a", "teeth": 29, **relief}, "driven": {"name": "b", "teeth": 44, **relief}}
    pair = gear_pairs(Gearbox(stages=[{"name": "main", "module": 2e-3, "face_width": 0.02, **gears}]), 0)[0]
    assert np.ptp(mesh_stiffness(pair, 4000).transmission_error) < 0.25 * np.ptp(before.transmission_error)


def test_deep_crowning_deflects_as_a_parabola_on_a_bed_of_springs():
    """Over a gap c (2y/b)², springs k carry F = (2/3) k δ √(δ/c)."""
    flat, crowned = (mesh_stiffness(modified(crowning=crown), 500) for crown in (0.0, 1e-5))
    shared = 500 * intact_course(modified()).shared / 0.02
    plain, deflection = (500 / result.theoretical[845] - shared for result in (flat, crowned))
    assert deflection == pytest.approx((1.5 * plain * math.sqrt(1e-5)) ** (2 / 3), rel=0.05)


def test_stiffness_factor_scales_the_stiffness():
    usual, doubled = (mesh_stiffness(pair_of(*RIG, stiffness_factor=factor), 2000).theoretical for factor in (1, 2))
    assert doubled == pytest.approx(2 * usual, rel=1e-4)


def test_internal_pair_is_as_stiff_as_finite_elements_say_and_has_more_contact():
    assert ring_pair().contact_ratio > pair_of((36, 99), 2e-3, 0.02).contact_ratio
    assert finite_elements.compare(finite_elements.ring_pair(18, 21, 3e-3))[1] == pytest.approx([0, 0, 0], abs=0.02)


def test_friction_reverses_at_the_pitch_point():
    pair = pair_of(*RIG)
    table = mesh_table(pair, 100.0)
    pitch = round(pair.pitch_position * table.cells)
    assert table.cycle[[pitch - 3, pitch + 3], SLIDING] == pytest.approx([-1, 1])


def test_hand_of_helix_mirrors_the_tilt():
    right, left = (mesh_table(pair_of(*RIG, helix_angle=angle), 2000.0).cycle for angle in (0.26, -0.26))
    assert left[:, :LEVELS] == pytest.approx(right[:, :LEVELS], rel=1e-3)
    assert left[:, TILT_ARM] == pytest.approx(-right[:, TILT_ARM], abs=1e-6)


def test_errors_follow_their_grade_and_serial():
    """ISO 1328-1:1995 tabulates, for grade 5, module 2 to 3.5 mm and 50 to 125 mm: 6.0 and 19 µm in pitch."""
    pair, heights = pair_of((30, 400), 2.65e-3, 0.02, accuracy_grade=5), np.array([0.0, 0.5, 1.0])
    assert [1e6 * tolerances(pair, 0)[key] for key in ("pitch", "cumulative")] == pytest.approx([6.0, 19], rel=0.03)
    errors = tooth_errors(pair, 1, 0, 1, heights)
    steps = np.diff(errors[:, 0] + errors[:, 2]) / 2
    assert 3 * steps.std() == pytest.approx(tolerances(pair, 1)["pitch"], rel=0.12)
    coarser = pair_of((30, 400), 2.65e-3, 0.02, accuracy_grade=7)
    assert tooth_errors(coarser, 1, 0, 1, heights) == pytest.approx(2 * errors)
    assert abs(np.corrcoef(errors[:, 1], tooth_errors(pair, 1, 1, 1, heights)[:, 1])[0, 1]) < 0.2


@pytest.mark.parametrize("changes", [(1.0001, 1, 0), (1, 1.0001, 0), (1, 1, 0.001)], ids=["module", "face", "grade"])
def test_table_is_continuous_in_what_calibration_fits(changes):
    def driver(module, face, grade):
        pair = pair_of((29, 44), 2e-3 * module, 0.02 * face, helix_angle=0.26, accuracy_grade=5 + grade)
        return mesh_table(pair, 1400.0).driver[:, 1:LEVELS]

    assert np.abs(driver(*changes) - driver(1, 1, 0)).max() < 1e-8


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    teeth=st.tuples(st.integers(8, 60), st.integers(8, 150)),
    shift=st.floats(-0.4, 0.6),
    helix=st.sampled_from([0.0, 1e-4, 0.02, 0.3, -0.7]),
    grade=st.sampled_from([None, 5, 12]),
    line_load=st.sampled_from([1e2, 1e5, 2e6]),
)
def test_force_is_convex_in_approach_for_any_gears(teeth, shift, helix, grade, line_load):
    """The solver relies on it."""
    try:
        pair = pair_of(teeth, 2e-3, 0.02, shifts=(shift, 0), helix_angle=helix, accuracy_grade=grade)
    except InputError:
        assume(False)
    rows = mesh_table(pair, line_load * 0.02).driver
    slopes = np.diff(FORCE_LEVELS) / np.diff(rows[:, :LEVELS])
    assert np.isfinite(rows).all()
    assert (slopes > 0).all()
    assert (slopes[:, 1:] > 0.98 * slopes[:, :-1]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bores": (0.06, None)}, "below the root diameter, 53 mm"),
        ({"addendum": 0.5}, "contact ratio of 0.9"),
        ({"addendum": 1.3}, "dedendum must be at least 1.3"),
        ({"shifts": (-1.4, -1.4)}, "must add up to more than"),
    ],
)
def test_gears_that_cannot_mesh_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        pair_of(*RIG, **arguments)
