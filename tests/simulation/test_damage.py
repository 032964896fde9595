"""Damage growth over a life."""

import math

import checks_damage
import h5py
import numpy as np
import pytest
from checks_damage import PARIS, SPEED, aged, gearbox_of, static_forces
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from geartwin.simulation.damage.ageing import age_unit
from geartwin.simulation.damage.duty import Ahead
from geartwin.simulation.damage.history import History
from geartwin.simulation.damage.table import GrowthTable, growth_table
from geartwin.simulation.errors import InputError
from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.faults import MissingTooth
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import CrackGrowth, Life, PittingGrowth, WearGrowth
from geartwin.simulation.spec.operation import Block
from geartwin.store.container import read_tree, write_tree

SPUR = gearbox_of(accuracy_grade=None)
WEAR = WearGrowth(gear="wheel", limit=13e-6, coefficient=2e-17)


def crack(**changes):
    return CrackGrowth(**{"gear": "pinion", "initial": 2e-4, **PARIS} | changes)


def on_duty(damage, *blocks, rng=None, gearbox=SPUR, **life):
    duty = tuple(Block(duration=duration, speed=SPEED, torque=torque) for duration, torque in blocks)
    return age_unit(gearbox, Life(damage=damage, **life), duty, rng, static_forces(gearbox))


def test_closed_forms_and_convergence_hold():
    assert [row for row in checks_damage.checks() if not abs(row[2]) <= row[3]] == []


def test_life_does_not_depend_on_how_often_it_is_recorded():
    assert len({on_duty((WEAR,), (1e9, 40), record_every=every).life for every in (1e3, 1e7)}) == 1


def test_wear_life_is_inverse_to_the_coefficient_and_ends_at_the_limit():
    slow, fast = (aged(SPUR, (WEAR.model_copy(update={"coefficient": k}),), 40) for k in (2e-17, 6e-17))
    assert slow.life == pytest.approx(3 * fast.life, rel=1e-4)
    assert slow.faults_at(0) == ()
    assert slow.faults_at(slow.life)[0].depth == pytest.approx(13e-6, rel=1e-4)
    assert (slow.censored, slow.status) == (False, "wear on wheel reached its limit")


def test_worn_spots_shed_their_load():
    drives = aged(gearbox_of(helix_angle=0.26), (WEAR,), 40).drives[0, :, 0]
    assert drives[-1] < drives[0] / 2


def test_the_simulator_is_asked_again_as_damage_grows():
    depths = []

    def forces(speed, torque, faults, stage, cycles):
        depths.append(sum(fault.depth for fault in faults))
        return static_forces(SPUR)(speed, torque * (1 + depths[-1] / 13e-6), faults, stage, cycles)

    assert aged(SPUR, (WEAR,), 40, forces).life < 0.75 * aged(SPUR, (WEAR,), 40).life
    assert max(depths) > 10e-6


def test_crack_below_its_threshold_or_fatigue_limit_does_not_grow():
    for growth in (crack(threshold=5e6), CrackGrowth(gear="pinion"), PittingGrowth(gear="pinion")):
        history = on_duty((growth,), (3600, 20), horizon=1e8)
        assert (history.life, history.censored, history.status) == (1e8, True, "not growing at this load")
        assert history.faults_at(1e8) == history.faults_at(0)


def test_slow_growth_is_censored_at_the_horizon():
    history = on_duty((WEAR,), (3600, 40), horizon=1e6)
    assert (history.life, history.censored, history.status) == (1e6, True, "outlasted the horizon")


def test_initiation_follows_basquin_at_the_root_stress_of_iso_6336():
    """ISO 6336-3's chart gives Y_FS = 4.15 for 29 teeth, and Y_ε = 0.25 + 0.75/ε."""
    history = aged(SPUR, (CrackGrowth(gear="pinion", fatigue_limit=2e7, initiation_life=1e9, slope=6),), 10)
    stress = history.drives[0, 0, 0]
    iso = 10 / 0.029 / (0.02 * 0.002) * 4.15 * (0.25 + 0.75 / gear_pairs(SPUR, 0)[0].contact_ratio)
    assert stress == pytest.approx(iso, rel=0.12)
    assert history.onsets[0] == pytest.approx(1e9 * (2e7 / stress) ** 6 / 10)
    assert history.faults_at(0.99 * history.onsets[0]) == ()
    assert history.faults_at(1.01 * history.onsets[0])[0].kind == "crack"


def test_pitting_starts_at_the_hertzian_pressure_and_grows_exponentially():
    """σ_H = Z_H Z_E √(F_t (u + 1)/(d b u)) at the pitch point; the worst of the band below it is a little more."""
    growth = PittingGrowth(gear="pinion", initial=1e-5, limit=1e-3, coefficient=1e-6, exponent=1)
    history = aged(SPUR, (growth,), 100)
    pressure = history.drives[0, 0, 0]
    assert 1 < pressure / (2.495 * 189.8e3 * math.sqrt(100 / 0.029 * 73 / 44 / (0.058 * 0.02))) < 1.05
    assert history.life == pytest.approx(math.log(100) / (10 * 1e-6 * pressure / 1e9), rel=2e-3)


def test_crack_breaks_where_k_reaches_the_toughness():
    whole = aged(SPUR, (crack(),), 100)
    middle = len(whole.ages) // 2
    broken = aged(SPUR, (crack(toughness=whole.drives[0, middle, 0]),), 100)
    assert broken.status == "crack on pinion broke through"
    assert broken.life == pytest.approx(whole.ages[middle : middle + 2].mean(), rel=0.02)


def test_crack_may_end_in_a_lost_tooth():
    plain, lost = (aged(SPUR, (crack(tooth=4, onset=100.0, run_on=time),), 100) for time in (0.0, 500.0))
    assert (lost.onsets[0], lost.life) == pytest.approx((100, plain.life + 500))
    assert lost.faults_at(plain.life + 1) == (MissingTooth(gear="pinion", tooth=4),)
    assert lost.faults_at(plain.life - 1)[0].kind == "crack"


def test_the_first_mechanism_to_reach_its_limit_ends_the_life():
    both = aged(SPUR, (WEAR, crack()), 100)
    assert both.status.startswith("crack")
    assert both.life == pytest.approx(aged(SPUR, (crack(),), 100).life, rel=0.02)
    assert [fault.kind for fault in both.faults_at(both.life / 2)] == ["wear", "crack"]


def test_crack_grows_only_in_the_blocks_that_exceed_its_threshold():
    growth = (crack(threshold=1.5e6),)
    steady = on_duty(growth, (1e9, 100)).life
    assert on_duty(growth, (3.0, 5), (1.0, 100)).life == pytest.approx(4 * steady, rel=1e-3)
    late = on_duty(growth, (1e6, 5), (1e6, 100))
    assert late.life == pytest.approx(1e6 + steady)
    assert late.sizes_at(0.999e6) == pytest.approx([2e-4])
    assert [late.block_at(age).torque for age in (0, 1e6, 2.5e6)] == [5, 100, 5]


def test_long_duty_table_sums_by_miners_rule():
    torques = np.linspace(5, 20, 300)
    equivalent = float(np.mean(torques**2.25) ** (1 / 2.25))
    life = on_duty((crack(),), *((1.0, torque) for torque in torques)).life
    assert life == pytest.approx(on_duty((crack(),), (1.0, equivalent)).life, rel=0.01)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.floats(0.1, 10), st.sampled_from([0, 1, 7.5])), max_size=5),
    st.floats(0, 1e4),
    st.floats(0.01, 500),
)
def test_time_to_an_amount_inverts_the_time_in_each_block(blocks, age, amount):
    durations, rates = np.array([*blocks, (1.0, 2.0)]).T
    ahead = Ahead.at(durations, age)
    assert ahead.seconds(ahead.time_to(rates[:, None], np.array([amount]))) @ rates == pytest.approx(amount)


def test_constants_left_out_span_the_published_range():
    growth = (WearGrowth(gear="wheel", limit=13e-6),)
    units = [on_duty(growth, (1.0, 40), rng=np.random.default_rng(seed), horizon=1.0) for seed in range(60)]
    drawn = [unit.constants["damage[0].coefficient"] for unit in units]
    assert 1e-18 <= min(drawn) < 2e-18
    assert 2.5e-16 < max(drawn) <= 5e-16


def test_each_planet_loads_the_sun_once_and_its_own_root_once():
    gears = {name: {"name": name, "teeth": teeth} for name, teeth in (("sun", 30), ("planet", 30), ("ring", 90))}
    stage = {"kind": "planetary", "name": "set", "module": 2e-3, "face_width": 0.02, "accuracy_grade": None, **gears}
    gearbox = Gearbox(stages=[stage])
    sun, planet = (aged(gearbox, (crack(gear=gear),), 200) for gear in ("sun", "planet"))
    assert planet.life == pytest.approx(3 * sun.life, rel=0.01)  # equal gears, and three planets
    for growth in (crack(gear="planet", planet=2, tooth=7), crack(gear="ring", tooth=50), crack(gear="sun", tooth=9)):
        dynamic = aged(gearbox, (growth,), 200, Simulator(gearbox).mesh_forces, horizon=1.0)
        assert dynamic.drives == pytest.approx(aged(gearbox, (growth,), 200, horizon=1.0).drives, rel=0.15)


@pytest.mark.parametrize("growth", [WEAR, crack(), PittingGrowth(gear="pinion", initial=1e-3)], ids=lambda g: g.kind)
def test_table_gives_the_life_without_the_simulator(growth, tmp_path):
    with h5py.File(tmp_path / "table.h5", "w") as file:
        write_tree(file, GrowthTable, growth_table(SPUR, growth, (80, 120), (SPEED,), static_forces(SPUR)))
        table = read_tree(file, GrowthTable)
    rates = table.rate(table.sizes, 100, SPEED)
    assert np.trapezoid(1 / rates, table.sizes) == pytest.approx(aged(SPUR, (growth,), 100).life, rel=0.02)
    doubled = table.rate(table.sizes, 100, SPEED, coefficient=np.full(len(rates), 2 * table.growth.coefficient))
    assert doubled == pytest.approx(2 * rates)


def test_history_can_be_stored_and_drawn(tmp_path):
    history = aged(SPUR, (WEAR, crack(), PittingGrowth(gear="wheel")), 100)
    with h5py.File(tmp_path / "history.h5", "w") as file:
        write_tree(file, History, history)
        assert read_tree(file, History).faults_at(1e4) == history.faults_at(1e4)
    assert [axis.get_title() for axis in history.plot().axes[:4:2]] == ["wear on wheel", "crack on pinion"]


@pytest.mark.parametrize(
    ("growth", "message"),
    [
        (crack(limit={"between": ["1 mm", "6 mm"]}), r"damage\[0\].*root thickness"),
        (crack(initial=3e-3), "initial is 3 mm, but it must be below the limit"),
        (crack(tooth=40), "29 teeth"),
        (crack(kind="rim_crack"), "only a planet"),
    ],
)
def test_damage_that_does_not_fit_is_refused(growth, message):
    with pytest.raises(InputError, match=message):
        aged(SPUR, (growth,), 40)


@pytest.mark.parametrize(
    ("keys", "message"), [({"coefficient": 1e-11}, "without its m"), ({"onset": "1 h", "slope": 6}, "no effect")]
)
def test_constants_that_contradict_each_other_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        CrackGrowth(gear="pinion", **keys)
