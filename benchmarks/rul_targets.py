"""RUL on simulated lives: the twin's filter beside the papers' models and the fleet's mean life minus age.

Usage: python benchmarks/rul_targets.py [ROW ...] [--lives 100] [--rigs 0 1 …] [--seed 2] [--cache DIR]

The rows are study, wear, crack, change and oh58. --cache keeps twins, lives and the other models' answers between runs.
"""

import argparse
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import prognosis_lives as simulated
from mismatched import Rig, drawing

from geartwin import Twin
from geartwin.prognosis import Lives, metrics
from geartwin.prognosis.comparison import FLEET, fleet_estimate
from geartwin.prognosis.registry import prognoser_type
from geartwin.simulation.campaign import scenario_recordings
from geartwin.terminal import print_table

PAPERS = ("wiener", "paris")
START = {"study": 0.2, "oh58": 0.0}  # the share of life from which estimates count; otherwise a half
EVERY = 2  # every model sees all recordings, and is asked after every second one


@dataclass
class Bench:
    """Each part of the work is a method, so that it can be cached by its name and arguments."""

    lives: int = 100
    rigs: tuple = tuple(range(10))
    seed: int = 2
    cache: Path | None = None

    def get(self, part, *arguments):
        if not self.cache:
            return getattr(self, part)(*arguments)
        path = self.cache / "-".join(map(str, (part, *arguments)))
        if not path.exists():
            path.write_bytes(pickle.dumps(getattr(self, part)(*arguments)))
        return pickle.loads(path.read_bytes())

    def groups(self, row):
        """(what ages, the rig or None, whether the torque changes, how many lives, their seed) for each twin."""
        if row in START:
            return [(row, None, False, self.lives, self.seed)]
        kinds = list(simulated.DAMAGE) if row == "change" else [row]
        count = -(-self.lives // (len(self.rigs) * len(kinds)))
        return [(kind, rig, row == "change", count, 0) for rig in self.rigs for kind in kinds]

    def calibrated(self, rig):
        twin = Twin(drawing())
        twin.calibrate(simulated.healthy_recordings(Rig(rig)), workers=1)
        return twin

    def trained(self, kind, rig, model):
        twin = None if rig is None else self.get("calibrated", rig)
        scenario = simulated.scenario_of(kind, twin and twin.gearbox)
        if model in PAPERS:
            return prognoser_type(model).train(self.get("training_lives", kind, rig))
        twin = twin or Twin(scenario.gearbox)
        twin.train(scenario, methods=[], workers=1)
        return twin.prognoser()

    def training_lives(self, kind, rig):
        scenario = simulated.scenario_of(kind, None if rig is None else self.get("calibrated", rig).gearbox)
        campaign = scenario_recordings(scenario, workers=1)
        return Lives(scenario.gearbox, list(campaign), campaign.truths(), workers=1)

    def test_lives(self, kind, rig, change, count, seed):
        if rig is None:
            return list(simulated.scenario_lives(simulated.scenario_of(kind), count, seed))
        return list(simulated.rig_lives(Rig(rig), kind, count, change))

    def papers_answers(self, model, start, kind, rig, *rest):
        """They leave out recordings at another torque than the first. With "blind" they are not told of the change."""
        name, _, blind = model.partition(", ")
        trained, answers = self.get("trained", kind, rig, name), []
        for life in self.get("test_lives", kind, rig, *rest):
            torque = life.recordings[0].torque
            recordings = [each.replace(torque=torque) if blind else each for each in life.recordings]
            pairs = zip(trained.ruls(recordings), asked(life, start), strict=True)
            answers.append(([replace(answer, trends=()) for answer, due in pairs if due], life.life))
        return answers

    def answers(self, row, others=True):
        """For each model, (estimates, life) of every life."""
        start, answers = START.get(row, 0.5), {"twin": [], FLEET: []}
        for group in self.groups(row):
            model, lives = self.get("trained", *group[:2], "twin"), self.get("test_lives", *group)
            for life in lives:
                answers["twin"].append((twin_answers(model, life, start), life.life))
                fleet = np.array([each.life for each in lives if each is not life and each.group == life.group])
                ages = [each.age for each in answers["twin"][-1][0]]
                answers[FLEET].append(([fleet_estimate(fleet, age) for age in ages] if len(fleet) else [], life.life))
            for name in (*PAPERS, *["wiener, blind"] * (row == "change")) if others else ():
                answers.setdefault(name, []).extend(self.get("papers_answers", name, start, *group))
        return answers


def asked(life, start):
    """Whether an answer is due after each recording."""
    return [each.age >= start * life.life and not at % EVERY for at, each in enumerate(life.recordings)]


def twin_answers(model, life, start):
    """With a change of torque, the twin has the log of the past and the plan."""
    monitor, answers = model.monitor(life.blocks or None), []
    for recording, due in zip(life.recordings, asked(life, start), strict=True):
        monitor.add(model.probe.read(recording))
        if due:
            answers.append(replace(monitor.rul(life.plan(recording.age)), trends=()))
    return answers


def alarm_figures(lives):
    """Over the lives: when the status first says "degrading" for good, and from when the RUL stays within 20 %."""

    def since(holds):
        wrong = [[at for at, each in enumerate(own) if not holds(each, life)] for own, life in lives]
        starts = [max(each, default=-1) + 1 for each in wrong]
        return np.array(
            [own[at].age / life if at < len(own) else 1 for (own, life), at in zip(lives, starts, strict=True)]
        )

    alarms = since(lambda each, _: each.status in ("degrading", "past_threshold"))
    late = [(each, life) for own, life in lives for each in own if each.age >= 0.6 * life]
    errors = np.array([(metrics.life_error(each, life), 1 - each.age / life) for each, life in late])
    return (
        np.median(alarms),
        np.mean(alarms < 0.6),
        np.mean(errors[:, 0] < 0.2 * errors[:, 1]),
        np.mean(errors[:, 0] < 0.2),
    )


def show(row, answers):
    rows = []
    for name, lives in answers.items():
        score = metrics.score_lives(lives)
        figures = score.mean_error, score.error_p95, score.crps, score.coverage
        figures += alarm_figures(lives) if row == "oh58" else ()
        rows.append((name, score.estimates, score.unanswered, *(f"{each:.1%}" for each in figures)))
    heads = ["model", "estimates", "no answer", "mean error", "95 % under", "CRPS", "coverage"]
    if row == "oh58":
        heads += ["median alarm", "alarm before 60 %", "last 40 %: within 20 % of RUL", "of life"]
    print_table(
        heads, rows, f"{row}: {len(answers['twin'])} simulated lives, from {START.get(row, 0.5):.0%} of life on"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["study", "wear", "crack", "change", "oh58"])
    parser.add_argument("--lives", type=int, default=Bench.lives)
    parser.add_argument("--rigs", type=int, nargs="+", default=Bench.rigs)
    parser.add_argument("--seed", type=int, default=Bench.seed)
    parser.add_argument("--cache", type=Path)
    options = vars(parser.parse_args())
    rows = options.pop("rows")
    for row in rows:
        show(row, Bench(**options).answers(row))
