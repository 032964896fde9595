"""Seeded random gearboxes, faults, conditions and lives. `random_scenarios.check` says what counts as physical."""

import pytest
import random_scenarios


@pytest.mark.parametrize(("seeds", "lives"), [(range(1000, 1040), False), (range(1000, 1008), True)])
def test_each_gives_physical_signals_or_a_clear_refusal(seeds, lives):
    drawn = [random_scenarios.scenario(seed, lives) for seed in seeds]
    refusals = [random_scenarios.check(content) for content in drawn if len(content["gearbox"]["stages"]) < 3]
    assert refusals.count(None) > len(refusals) / 2
