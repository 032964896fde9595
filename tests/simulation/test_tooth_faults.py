"""What faults do to a mesh, and which are refused."""

import math

import numpy as np
import pytest
from checks_damage import gearbox_of
from checks_teeth import pair_of

from geartwin.plots.teeth import plot_tooth, plot_transmission_error
from geartwin.simulation.errors import InputError
from geartwin.simulation.mesh import surface
from geartwin.simulation.mesh.checks import check_faults
from geartwin.simulation.mesh.course import intact_course
from geartwin.simulation.mesh.cracks import intensity, rim_thickness
from geartwin.simulation.mesh.eccentricity import delays
from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.mesh.stiffness import mesh_stiffness
from geartwin.simulation.mesh.table import LEVELS, TILT_ARM
from geartwin.simulation.mesh.tabulate import mesh_table
from geartwin.simulation.spec import faults as spec
from geartwin.simulation.spec.gearbox import Gearbox

SPUR, HELICAL = (pair_of((29, 44), 2e-3, 0.02, helix_angle=angle) for angle in (0.0, 0.26))
FORCE = 1500.0
GEARS = {name: {"name": name, "teeth": teeth} for name, teeth in (("sun", 27), ("planet", 36), ("ring", 99))}
PLANETARY = Gearbox(
    stages=[{"kind": "planetary", "name": "set", "module": 2e-3, "face_width": 0.02, "accuracy_grade": None, **GEARS}]
)
LOCAL = [
    spec.Crack(gear="wheel", tooth=8, depth=1.5e-3),
    spec.Crack(gear="wheel", tooth=8, depth=1.5e-3, width=0.4),
    spec.MissingTooth(gear="wheel", tooth=8),
    spec.BrokenTooth(gear="wheel", tooth=8, height=1.5e-3),
    spec.ChippedTooth(gear="wheel", tooth=8, height=1.5e-3),
    spec.Spall(gear="wheel", tooth=8, length=1e-3),
    spec.Pitting(gear="wheel", tooth=8, area=0.2),
    spec.Wear(gear="wheel", tooth=8, depth=1e-5),
]


def change(pair, *faults, side=1):
    """How much further the mesh closes under load, over a turn of one gear: teeth × cells."""
    table, sound = mesh_table(pair, FORCE, faults), mesh_table(pair, FORCE)
    return (table.driven if side else table.driver)[:, 2].reshape(-1, table.cells) - sound.cycle[:, 2]


@pytest.mark.parametrize("pair", [SPUR, HELICAL], ids=["spur", "helical"])
@pytest.mark.parametrize("fault", LOCAL, ids=lambda fault: fault.kind)
def test_local_fault_shows_only_while_its_own_tooth_passes(pair, fault):
    closer = change(pair, fault)
    assert closer[7].max() > 5e-8
    assert np.abs(np.delete(closer, [6, 7, 8, 9], axis=0)).max() < 1e-9
    assert np.abs(change(pair, fault, side=0)).max() < 1e-9


def test_missing_tooth_hands_the_load_to_its_neighbours_tips():
    whole, rows = intact_course(SPUR), mesh_table(SPUR, FORCE, (spec.MissingTooth(gear="wheel", tooth=3),)).driven
    positions = np.arange(2 * 128, 4 * 128) / 128
    nearest = np.minimum(*(np.interp(positions - entry, whole.positions, whole.gaps) for entry in (1, 3)))
    assert rows[2 * 128 : 4 * 128, 0] == pytest.approx(nearest, abs=1e-9)
    assert nearest.max() > 1e-5


def test_missing_tooth_leaves_a_hole_of_two_less_the_contact_ratio_on_the_path():
    result = mesh_stiffness(SPUR, FORCE, [spec.MissingTooth(gear="pinion")])
    assert (result.theoretical == 0).sum() / 1000 == pytest.approx(2 - SPUR.contact_ratio, abs=0.003)
    assert result.stiffness.min() > 0.5 * result.mean


def test_whole_width_or_height_gives_the_larger_fault():
    broken = change(SPUR, spec.BrokenTooth(gear="wheel", height=1e-3))
    assert change(SPUR, spec.ChippedTooth(gear="wheel", height=1e-3, width=1)) == pytest.approx(broken)
    missing = change(SPUR, spec.MissingTooth(gear="wheel"))
    assert change(SPUR, spec.BrokenTooth(gear="wheel", height=4.4e-3)) == pytest.approx(missing, abs=1e-10)


def test_crack_softens_with_depth_and_width_up_to_the_far_side():
    cracks = [(1e-3, 0.3), (1e-3, 0.7), (1e-3, 0.999), (1e-3, 1), (2e-3, 1), (3e-3, 1), (4e-3, 1)]
    peaks = [change(SPUR, spec.Crack(gear="wheel", depth=depth, width=width)).max() for depth, width in cracks]
    assert peaks == sorted(peaks)
    assert peaks[2] == pytest.approx(peaks[3], rel=0.01)


def test_spall_over_half_the_face_doubles_the_teeths_own_deflection():
    row, shared = round(1000 * (SPUR.pitch_position + 1)), FORCE * intact_course(SPUR).shared / SPUR.face_width
    sound = FORCE / mesh_stiffness(SPUR, FORCE).theoretical[row - 1000]
    spalled = FORCE / mesh_stiffness(SPUR, FORCE, [spec.Spall(gear="wheel", length=1.5e-3)]).theoretical[row]
    assert (spalled - shared) / (sound - shared) == pytest.approx(2, rel=0.05)  # less what Hertz stiffens


@pytest.mark.parametrize("area", [0.001, 0.04, 0.5])
def test_pits_cover_their_area(area):
    heights = np.linspace(0, 1, 2001)
    along = surface.arc_length(SPUR, 0, surface.rolls_at(SPUR, 0, heights))
    covered = np.trapezoid(surface.pitted(SPUR, 0, area, heights), along) / np.ptp(along)
    assert covered == pytest.approx(area, rel=0.03)


def test_even_wear_is_a_gap_and_leaves_the_stiffness():
    even = spec.Wear(gear="wheel", depth=2e-5, profile={"depths": [1, 1]})
    assert change(SPUR, even) == pytest.approx(2e-5, rel=1e-4)
    assert spec.Wear.model_validate_json(even.model_dump_json()) == even


def test_default_wear_is_deepest_near_the_root_and_nil_at_the_pitch_line():
    heights = np.append(np.linspace(0, 1, 65), surface.pitch_height(SPUR, 0))
    depths = surface.worn(SPUR, 0, spec.Wear(gear="pinion", depth=1e-5), heights)
    assert depths.max() == pytest.approx(1e-5)
    assert heights[depths.argmax()] < 0.3
    assert depths[-1] < 3e-7


def test_eccentricity_opens_one_sine_a_turn():
    gaps = mesh_table(SPUR, FORCE, (spec.Eccentricity(gear="wheel", offset=2e-5),)).driven[:, 0]
    spectrum = np.abs(np.fft.rfft(gaps, norm="forward"))
    assert 2 * spectrum[1] == pytest.approx(2e-5, rel=1e-4)
    assert np.delete(spectrum, 1).max() < 1e-10


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("pair", [SPUR, gear_pairs(PLANETARY, 0)[1]], ids=["external", "internal"])
def test_eccentric_teeth_meet_and_part_where_the_exact_geometry_says(pair, side):
    """The common tangent of the displaced base circles, and where the tip circles cut it. x runs towards the pitch
    point and y the way in which the teeth move there."""
    offset, teeth, angle = 2e-5, np.arange(pair.gears[side].teeth), pair.working_pressure_angle
    found = delays(pair, side, offset, teeth, whole := intact_course(pair))[:, whole.on_path]
    for node, position in ((0, 0.0), (-1, pair.contact_ratio)):
        turned = (teeth + position - pair.pitch_position) * 2 * math.pi / len(teeth)
        moved = offset * (-np.exp(-1j * turned) if side and not pair.internal else np.exp(1j * turned))
        centres = (pair.signs[1] * pair.centre_distance + (moved if side else -moved)) * pair.signs[1]
        working = np.arccos(abs(pair.base_radii[0] + pair.signs[1] * pair.base_radii[1]) / abs(centres))
        longer = pair.signs[1] * abs(centres) * np.sin(working) - pair.line_of_action
        unrolled = pair.base_radii[0] * (working - angle - np.angle(centres))
        assert found[:, node] == pytest.approx((longer * (node == 0) - unrolled) / pair.base_pitch, abs=5e-5)


@pytest.mark.parametrize("pair", [SPUR, HELICAL], ids=["spur", "helical"])
def test_eccentricity_puts_sidebands_one_order_from_the_mesh_in_proportion(pair):
    small, large = (
        np.abs(np.fft.rfft(change(pair, spec.Eccentricity(gear="wheel", offset=offset)).ravel()))[30:60]
        for offset in (1e-5, 3e-5)
    )
    assert sorted(30 + large.argsort()[-2:]) == [43, 45]
    assert large[[13, 15]] == pytest.approx(3 * small[[13, 15]], rel=0.15)


def test_strong_misalignment_loads_a_triangle_at_one_end():
    """Springs k over a gap that rises by g carry F = k δ²/(2g), centred a third of the loaded length from the end."""
    row, gap = round(SPUR.pitch_position * 128), 1e-5
    table = mesh_table(SPUR, 300.0, (spec.Misalignment(gear="wheel", gap=gap),))
    plain = 300 / mesh_stiffness(SPUR, 300.0).theoretical[845] - 300 * intact_course(SPUR).shared / 0.02
    assert table.cycle[row, TILT_ARM] == pytest.approx(0.02 * (math.sqrt(2 * plain / gap) / 3 - 0.5), rel=0.03)


def test_faults_on_one_tooth_add_up():
    crack, spall = spec.Crack(gear="wheel", depth=1.5e-3), spec.Spall(gear="wheel", length=1e-3)
    assert change(SPUR, crack, spall).max() > change(SPUR, crack).max() + 0.5 * change(SPUR, spall).max()


def test_planets_rim_crack_shows_in_both_meshes_and_its_root_crack_in_one():
    with_sun, with_ring = gear_pairs(PLANETARY, 0)
    rim, root = spec.RimCrack(gear="planet", depth=5e-3), spec.Crack(gear="planet", depth=1e-3)
    assert min(change(with_sun, rim).max(), change(with_ring, rim, side=0).max(), change(with_sun, root).max()) > 1e-8
    assert not change(with_ring, root, side=0).any()


def test_shallow_rim_crack_is_an_edge_crack():
    """K = 1.122 σ √(π q), with σ from half the tooth's force and moment."""
    pair, depth = gear_pairs(PLANETARY, 0)[0], np.array([1e-6])
    roll, rim = np.array([np.mean(pair.active_flank(1))]), rim_thickness(pair, 1)
    angle = pair.sections[1].flank(roll)[2]
    arm = pair.base_radii[1] / np.cos(angle) - pair.root_radii[1] + rim / 2
    stress = np.cos(angle) / 2 * (1 / rim + 6 * arm / rim**2)
    found = intensity(pair, 1, spec.RimCrack(gear="planet", depth=1e-6), depth, roll)[0]
    assert found == pytest.approx(1.122 * stress * np.sqrt(math.pi * depth), rel=1e-3)


@pytest.mark.parametrize("side", [0, 1])
def test_lost_tooth_in_an_internal_mesh_gives_a_sane_table(side):
    pair = gear_pairs(PLANETARY, 0)[1]
    table = mesh_table(pair, FORCE, (spec.MissingTooth(gear=pair.gears[side].name, count=2),))
    rows = (table.driven if side else table.driver)[:, :LEVELS]
    assert (np.diff(rows) > 0).all()
    assert 1e-5 < rows[:, 0].max() < pair.module / 4


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (spec.Crack(gear="pinion", depth=5e-3), "below the tooth's root thickness, 4.1"),
        (spec.Crack(gear="pinion", depth=1e-3, tooth=30), "tooth is 30, but the gear has 29"),
        (spec.Crack(gear="pinon", depth=1e-3), 'Did you mean "pinion"'),
        (spec.Crack(gear="pinion", depth=1e-3, planet=2), "no planet"),
        (spec.RimCrack(gear="pinion", depth=1e-3), "only a planet"),
        (spec.BrokenTooth(gear="pinion", height=5e-3), "tooth's height, 4.5 mm"),
        (spec.Spall(gear="pinion", length=5e-3), "length of the working flank"),
        (spec.Wear(gear="pinion", depth=1e-3), "500 um"),
        (spec.MissingTooth(gear="pinion", count=3), "could not keep turning.*at most 2 in a row"),
        (spec.MissingTooth(gear="pinion", tooth=(29, 1, 2)), "could not keep turning"),
        (spec.BrokenTooth(gear="pinion", height=4e-3, count=29), "could not keep turning"),
    ],
)
def test_impossible_fault_is_refused_with_its_limit(fault, message):
    with pytest.raises(InputError, match=message):
        check_faults(gearbox_of(), (fault,))


def test_lost_teeth_of_both_gears_count_together_if_they_ever_meet():
    lost = (spec.MissingTooth(gear="pinion", count=2), spec.MissingTooth(gear="wheel", tooth=7))
    with pytest.raises(InputError, match=r'"pinion" \(1, 2\) and of "wheel" \(7\) come to meet.*at most 2'):
        check_faults(gearbox_of(), lost)
    check_faults(gearbox_of(), (spec.MissingTooth(gear="pinion"), lost[1]))
    two_to_one = gearbox_of(driven={"name": "wheel", "teeth": 58})  # each tooth of the wheel has one mate
    check_faults(two_to_one, lost)
    with pytest.raises(InputError, match="come to meet"):
        check_faults(two_to_one, (lost[0], spec.MissingTooth(gear="wheel", tooth=32)))


def test_planets_are_checked_one_by_one():
    check_faults(PLANETARY, tuple(spec.MissingTooth(gear="planet", tooth=n, planet=n) for n in (1, 2, 3)))
    with pytest.raises(InputError, match="planet is 4, but there are 3"):
        check_faults(PLANETARY, (spec.MissingTooth(gear="planet", planet=4),))
    with pytest.raises(InputError, match="on all planets alike"):
        check_faults(PLANETARY, (spec.Wear(gear="planet", planet=2, depth=1e-5),))
    with pytest.raises(InputError, match="rim's thickness"):
        check_faults(PLANETARY, (spec.RimCrack(gear="planet", depth=0.03),))


def test_pictures_name_what_they_show():
    labels = plot_tooth(HELICAL, 1, tuple(LOCAL)).axes[0].get_legend_handles_labels()[1]
    assert {"crack, 1.5 mm", "missing tooth", "spall, 1 mm", "pitting, 20 %"} <= set(labels)
    assert "wheel" in plot_transmission_error(HELICAL, FORCE, LOCAL[:1]).axes[1].get_xlabel()
    assert "contact" in mesh_stiffness(SPUR, "1.5 kN").plot().axes[2].get_legend_handles_labels()[1]
