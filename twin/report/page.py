"""A report as HTML. The templates escape every value, and pictures are images, so no name can become markup."""

from collections import Counter
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from geartwin.plots.style import data_address
from geartwin.prognosis.rul import Rul, Trend
from geartwin.report import pictures, words
from geartwin.report.examination import Examination
from geartwin.report.trust import fleet_cautions
from geartwin.report.verdict import ACTIONS
from geartwin.simulation.kinematics import kinematics
from geartwin.store.dataset import DataSet
from geartwin.summaries.rul import chance_text, time_text, worst_damage

if TYPE_CHECKING:
    from geartwin.report.report import Report

_RISKS = (0.01, 0.05, 0.1, 0.25, 0.5)


def render(report: "Report") -> str:
    """The whole page."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: "–" if value is None else value,
    )
    templates.filters |= {"hours": words.hours, "chance": chance_text, "address": data_address, "rpm": words.rpm}
    templates.globals |= {
        "report": report,
        "risk": report.question.risk,
        "risks": sorted({*_RISKS, report.question.risk}),
        "pictures": pictures,
        "words": words,
        "time_text": time_text,
        "worst_damage": worst_damage,
        "lead_trend": _lead_trend,
        "telling_channel": _telling_channel,
    }
    return templates.get_template("page.html.jinja").render(
        motion=kinematics(report.twin.gearbox),
        labels=ACTIONS,
        actions=Counter(entry.verdict.action for entry in report.entries),
        shared_cautions=fleet_cautions([(entry.unit, entry.checks) for entry in report.entries]),
        simulated=isinstance(report.recordings, DataSet),
        today=date.today().isoformat(),
        version=version("geartwin"),
    )


def _lead_trend(rul: Rul) -> Trend | None:
    """That of the damage which ends the life, or else the first with a threshold."""
    limited = [trend for trend in rul.trends if trend.threshold is not None]
    worst = worst_damage(rul)
    return limited[rul.damage.index(worst)] if worst and len(limited) == len(rul.damage) else next(iter(limited), None)


def _telling_channel(unit: Examination) -> str:
    """The one in which the blamed gear's difference signal is the greatest share of the whole; else the strongest."""
    latest, worst = unit.latest, worst_damage(unit.rul)
    assert latest
    gear = (unit.finding and unit.finding.gear) or (worst and worst.gear)
    levels = latest.indicators.signal["rms"]
    if gear and gear in latest.averages:
        levels = latest.indicators.gears[gear]["difference_rms"] / levels
    return latest.channels[int(levels.argmax())]
