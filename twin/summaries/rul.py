"""What `geartwin rul` prints and draws: one answer in words, or several as a table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import click

from geartwin.prognosis.ranking import by_risk
from geartwin.prognosis.rul import BAND, Damage, Rul
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.quantities import TIME, Quantity
from geartwin.terminal import print_json, print_table

Answers = dict[str, list[list[Rul]]]
"""For each plan's name ("" for none) and each unit, its answers in order of age."""


@dataclass(frozen=True)
class Question:
    """The chance of failure that the planner accepts, and the time that a unit should last."""

    risk: float
    duration: float | None

    @classmethod
    def of(cls, risk: float, survive: str | None, in_seconds: bool) -> Self:
        if not 0 < risk < 1:
            raise InputError(f"--risk is {risk}. Give a chance between 0 and 1, such as 0.01.")
        quantity = TIME if in_seconds else Quantity("", "", zero=True)
        return cls(risk, None if survive is None else quantity.parse(survive, "--survive"))

    def to_json(self, answer: Rul) -> dict[str, Any]:
        end = "_h" if answer.in_seconds else ""
        asked: dict[str, Any] = {"risk": self.risk, f"latest_stop{end}": answer.shown(answer.latest_stop(self.risk))}
        if self.duration is not None:
            asked["survival"] = {f"time{end}": answer.shown(self.duration), "chance": answer.survival(self.duration)}
        return answer.to_json() | asked

    def cells(self, answer: Rul) -> dict[str, str | None]:
        """What was asked, under its heading."""
        cells = {f"stop within, at {100 * self.risk:g} % risk": time_text(answer, self.risk)}
        if self.duration is not None:
            chance = answer.survival(self.duration)
            cells[f"chance of lasting {answer.text(self.duration)}"] = None if chance is None else chance_text(chance)
        return cells


def show_answers(answers: Answers, question: Question, as_json: bool, plot: Path | None, each: bool = False) -> None:
    """The JSON is the answer at most risk. If there are several units or plans, `units` holds them all."""
    rows = []
    for plan, units in answers.items():
        histories = {id(own[-1]): own for own in units}
        rows += [(plan, histories[id(last)]) for last in by_risk([own[-1] for own in units], question.risk)]
    if plot:
        _draw(rows, question, each, plot)
    if as_json:
        entries = [
            question.to_json(own[-1])
            | ({"plan": plan} if plan else {})
            | ({"history": [question.to_json(answer) for answer in own]} if each else {})
            for plan, own in rows
        ]
        print_json(entries[0] | ({"units": entries} if len(entries) > 1 else {}))
    elif len(rows) == 1 and not each:
        _describe(rows[0][1][0], question)
    else:
        _tabulate(rows, question)


def _describe(answer: Rul, question: Question) -> None:
    lines = [answer.summary()]
    if answer.status != "past_threshold":
        lines += [f"{heading.capitalize()}: {text}." for heading, text in question.cells(answer).items() if text]
        lines += [f"This is for running on {how}." for how in [answer.details.get("running")] if how]
    for damage in answer.damage:
        ends = f"; the chance that it ends the life is {chance_text(damage.first)}" if len(answer.damage) > 1 else ""
        lines.append(f"Damage now: {damage}{ends}.")
    click.echo("\n".join([*lines, *[f"Model: {answer.model}."] * bool(answer.model), *answer.notes]))


def _tabulate(rows: list[tuple[str, list[Rul]]], question: Question) -> None:
    table = []
    for plan, own in rows:
        for answer in own:
            low, median, high = (time_text(answer, share) for share in BAND)
            worst = worst_damage(answer)
            age = None if answer.status == "unusable" else answer.text(answer.age)
            cells = {"plan": plan or None, "unit": answer.unit_id, "status": answer.status, "age": age}
            cells |= {
                "RUL": median,
                "90 % interval": low if low == high else f"{low} to {high}",
                **question.cells(answer),
            }
            table.append(
                cells
                | {"damage": worst and worst.brief(), "running on": None if plan else answer.details.get("running")}
            )
    columns = [name for name in table[0] if any(row[name] for row in table)]
    print_table(columns, ([row[name] for name in columns] for row in table))
    noted: dict[str, dict[str, None]] = {}
    for plan, own in rows:
        for note in own[-1].notes:
            noted.setdefault(note, {})[own[-1].unit_id or plan] = None
    everyone = len({own[-1].unit_id or plan for plan, own in rows})
    for note, whose in noted.items():
        click.echo(note if len(whose) == everyone else f"{', '.join(whose)}: {note}")


def _draw(rows: list[tuple[str, list[Rul]]], question: Question, each: bool, path: Path) -> None:
    from geartwin.plots.rul import plot_fleet, plot_rul_over_time
    from geartwin.plots.style import save

    if len(rows) > 1:
        labels = [", ".join(filter(None, (own[-1].unit_id, plan))) for plan, own in rows]
        save(plot_fleet([own[-1] for _, own in rows], labels, question.risk), path)
    else:
        save(plot_rul_over_time(rows[0][1]) if each else rows[0][1][0].plot(), path)


def time_text(answer: Rul, probability: float) -> str | None:
    """The time within which it fails with this probability, if there is an estimate."""
    if answer.remaining is None:
        return None
    time = answer.quantile(probability)
    return f"over {answer.text(answer.remaining.horizon)}" if time is None else answer.text(time)


def chance_text(chance: float) -> str:
    """No sample of particles can vouch for certainty."""
    return "over 99 %" if chance > 0.99 else "under 1 %" if chance < 0.01 else f"{100 * chance:.0f} %"


def worst_damage(rul: Rul | None) -> Damage | None:
    """That which is likeliest to end the life."""
    return max(rul.damage if rul else (), key=lambda each: (each.first, each.sizes[1] / each.limit), default=None)
