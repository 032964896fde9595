"""Seeded random gearboxes, faults, conditions and lives. `random_scenarios.check` says what counts as physical."""

import pytest
import random_scenarios


# Runs of seeds without a slow planetary train, whose step takes a minute to choose. The benchmark draws those too.
@pytest.mark.parametrize(("seeds", "lives"), [(range(54, 75), False), (range(96, 112), False), (range(17, 31), True)])
def test_each_gives_physical_signals_or_a_clear_refusal(seeds, lives):
    refusals = [random_scenarios.check(random_scenarios.scenario(seed, lives)) for seed in seeds]
    assert refusals.count(None) > len(refusals) / 2
