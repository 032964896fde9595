"""The platform paper's RUL study, simulated: trained on the shipped scenario, and tested on other lives.

Usage: python benchmarks/wear_study.py [test lives at each speed, default 4] [hours between recordings, default 10]
"""

import sys
from itertools import pairwise

import numpy as np

from geartwin import read_scenario, scenarios
from geartwin.prognosis import metrics
from geartwin.prognosis.comparison import fleet_estimate
from geartwin.prognosis.indices.gar_wiener import GarWiener
from geartwin.prognosis.indices.paris_twin import ParisTwin
from geartwin.prognosis.prognoser import Lives
from geartwin.simulation.campaign import scenario_recordings
from geartwin.terminal import print_table

TEST_SEED = 2


def trained(scenario):
    campaign = scenario_recordings(scenario, workers=1)
    lives = Lives(scenario.gearbox, list(campaign), campaign.truths(), workers=1)
    models = {
        "GAR + Wiener": GarWiener.train(lives),
        "GAR + Wiener, as published": GarWiener.train(lives, as_published=True),
        "whitened index + Paris": ParisTwin.train(lives),
    }
    return models, np.array([unit.life for unit in campaign.lives])


def main(units=4, hours=10):
    scenario = read_scenario(scenarios.path("wear-study")).with_values({"life.record_every": hours * 3600.0})
    models, fleet = trained(scenario)
    test = scenario_recordings(scenario.with_values({"life.units": units, "seed": TEST_SEED}), workers=1)
    answers = {name: [] for name in (*models, "fleet's mean life − age")}
    for unit, (start, stop) in zip(test.lives, pairwise((*test.starts, len(test))), strict=True):
        recordings = list(test[start:stop])
        for name, model in models.items():
            answers[name].append((list(model.ruls(recordings)), unit.life))
        answers["fleet's mean life − age"].append(([fleet_estimate(fleet, each.age) for each in recordings], unit.life))

    rows = []
    for name, lives in answers.items():
        for start in (0.2, 0.3):
            score = metrics.score_lives(lives, start)
            figures = score.mean_error, score.error_p95, score.worst_error, score.coverage, score.crps
            rows.append((name, f"{start:.0%}", score.estimates, score.unanswered, *(f"{each:.1%}" for each in figures)))
    heads = "model", "from", "estimates", "no answer", "mean error", "95 % under", "worst", "coverage", "CRPS"
    hours = [unit.life / 3600 for unit in test.lives]
    title = f"Errors as shares of life: {len(hours)} simulated lives of {min(hours):,.0f} to {max(hours):,.0f} h"
    print_table(heads, rows, f"{title}, trained on {len(fleet)} others")
    qualities = metrics.monotonicity, metrics.trendability, metrics.prognosability
    indices = {name: [ruls[-1].trends[0].values for ruls, _ in answers[name]] for name in models}
    rows = [(name, *(quality(each) for quality in qualities)) for name, each in indices.items()]
    print_table(["index over its limit", *(quality.__name__ for quality in qualities)], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
