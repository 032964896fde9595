"""A report on one unit or on a fleet: what it holds, and how it is made."""

from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from geartwin.file_checks import check_output
from geartwin.fleet import split_units, unit_asker
from geartwin.recordings import check_gears, check_not_input
from geartwin.report.examination import Examination, examine
from geartwin.report.trust import Check, twin_checks, unit_checks
from geartwin.report.verdict import Verdict, verdict_on
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.units import HOUR
from geartwin.store.atomic import whole_file
from geartwin.summaries.rul import Question

if TYPE_CHECKING:
    from geartwin.twin import Twin


class Entry(NamedTuple):
    """One unit."""

    unit: Examination
    verdict: Verdict
    checks: tuple[Check, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """`entries` have the unit at most risk first; the first `detailed` of them are shown with their evidence.

    `checks` hold for every unit. `models` and `sources` name what it was made from, by role.
    """

    twin: "Twin"
    recordings: Sequence[Recording]
    entries: tuple[Entry, ...]
    checks: tuple[Check, ...]
    question: Question
    detailed: int
    models: dict[str, str]
    sources: dict[str, tuple[Path, ...]] = field(default_factory=dict)

    def html(self) -> str:
        """The page, which needs no other file and no network."""
        from geartwin.report.page import render

        return render(self)

    def save(self, path: str | Path) -> None:
        """Write the page, whole or not at all."""
        check_page(Path(path), self.recordings, *(each for paths in self.sources.values() for each in paths))
        with whole_file(path) as temporary:
            temporary.write_text(self.html(), encoding="utf-8", errors="replace")

    def to_json(self) -> dict[str, Any]:
        """The verdict on the unit at most risk, with all of them in `units`."""
        units = [self._plain(entry) for entry in self.entries]
        return {"gearbox": self.twin.design.name, **units[0], "units": units}

    def summary(self) -> str:
        """A line for each unit that is shown in detail."""
        lines = [
            f"{unit.unit_id or 'No unit given'}: " * (len(self.entries) > 1) + f"{verdict.label}. {verdict.headline}."
            for unit, verdict, _ in self.entries[: max(self.detailed, 1)]
        ]
        rest = len(self.entries) - len(lines)
        return "\n".join([*lines, f"… and {rest:,} more."] if rest else lines)

    def __repr__(self) -> str:
        return f"Report({self.summary()})"

    def _repr_html_(self) -> str:
        return f'<iframe sandbox srcdoc="{escape(self.html())}" style="width: 100%; height: 60em; border: 0"></iframe>'

    def _plain(self, entry: Entry) -> dict[str, Any]:
        unit, verdict, checks = entry
        return {
            "unit_id": unit.unit_id,
            "action": verdict.action,
            "headline": verdict.headline,
            "reasons": verdict.reasons,
            **{key: getattr(unit.finding, key, None) for key in ("state", "gear", "kind", "severity")},
            "alarm": unit.alarm is not None,
            "stop_within_h": None if verdict.stop_within is None else verdict.stop_within / HOUR,
            "rul": unit.rul and self.question.to_json(unit.rul),
            "cautions": [check.text for check in (*self.checks, *checks) if not check.sound],
            "recordings": len(unit.measurements),
            "left_out": [{"file": each.name, "problem": each.problem} for each in unit.measurements if each.problem],
        }


def check_page(path: Path, recordings: Sequence[Recording], *inputs: Path) -> None:
    """Refuse a page that cannot be written, or that would replace something other than a page."""
    check_output(path)
    check_not_input(path, recordings, *inputs)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} is not the name of a page. End it in .html; a browser prints it as a PDF.")


def make_report(
    twin: "Twin",
    recordings: Sequence[Recording],
    *,
    future: Any = None,
    load_log: Any = None,
    risk: float = 0.05,
    survive: str | None = None,
    method: str | None = None,
    model: str | None = None,
    detailed: int = 3,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Report:
    """Examine each unit with whatever the twin is trained in. The options are those of `geartwin report`."""
    if not len(recordings):
        raise InputError("A report needs a recording, and there is none. Give at least one.")
    question = Question.of(risk, survive, in_seconds=True)
    check_gears(recordings, twin.gearbox)
    diagnoser = twin.diagnoser(method) if twin.diagnosers or method else None
    asked = any(each is not None for each in (model, future, load_log, survive))
    ask_rul = unit_asker(twin.prognoser(model), recordings, [future], load_log) if twin.prognosers or asked else None
    units, entries = list(split_units(recordings)), list[Entry]()
    detailed = detailed if len(units) > 1 else 1
    judge = diagnoser and diagnoser.asked_about([unit_id for unit_id, _ in units])
    for unit in parallel_map(partial(examine, twin.gearbox, judge, ask_rul), units, workers):
        insort(entries, Entry(unit, verdict_on(unit, risk), tuple(unit_checks(unit))), key=_urgency)
        entries[detailed:] = map(_without_spectra, entries[detailed:])
        progress("Examining", len(entries), len(units))
    if not any(entry.unit.usable for entry in entries):
        raise InputError(str(entries[0].unit.measurements[0].problem))
    files = {"Plan": future, "Load log": load_log}
    sources: dict[str, tuple[Path, ...]] = {
        role: (Path(file),) for role, file in files.items() if isinstance(file, str | Path)
    }
    models = {"Diagnosis method": next(k for k, v in twin.diagnosers.items() if v is diagnoser)} if diagnoser else {}
    models |= {"RUL model": twin.prognoser(model).name} if ask_rul else {}
    return Report(
        twin, recordings, tuple(entries), tuple(twin_checks(twin, diagnoser)), question, detailed, models, sources
    )


def _urgency(entry: Entry) -> tuple[int, float, int]:
    return entry.verdict.urgency


def _without_spectra(entry: Entry) -> Entry:
    """So that a fleet of any size fits in memory."""
    return entry._replace(unit=replace(entry.unit, latest=None, earlier=None)) if entry.unit.latest else entry
