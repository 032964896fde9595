"""What `geartwin analyze` prints of each recording: a plain summary for JSON, and tables made from it."""

from dataclasses import asdict
from typing import Any

from geartwin.diagnosis.analysis.lines import shaft_names
from geartwin.diagnosis.analysis.recording import Analysis
from geartwin.diagnosis.analysis.verdict import Verdict
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import kinematics
from geartwin.terminal import print_table

Summary = dict[str, Any]

_SHOWN = ("rms", "mesh_amplitude", "difference_rms", "fm0", "fm4", "m6a", "nb4", "sideband_energy_ratio")
_SHOWN_LINES = 8
_DETAILED = 3
"""With more recordings than this, each gets one row."""


def summarise_analysis(analysis: Analysis, verdict: Verdict | None) -> Summary:
    """All but the curves, so that any number of recordings fit in memory."""

    def by_channel(values: dict[str, Array]) -> Summary:
        return {
            channel: {name: float(each[index]) for name, each in values.items()}
            for index, channel in enumerate(analysis.channels)
        }

    cepstrum, shafts = analysis.cepstrum, shaft_names(kinematics(analysis.gearbox))
    return {
        "file": analysis.name,
        "speed_rpm": analysis.speed_rpm,
        "rms": analysis.rms,
        "angle_from": analysis.angle_from,
        "repaired_pulses": analysis.repaired_pulses,
        "notes": list(analysis.notes),
        "verdict": verdict and {**asdict(verdict), "text": str(verdict), "evidence": list(map(str, verdict.findings))},
        "sidebands": [asdict(each) for each in analysis.sidebands],
        "lines": [asdict(line) for line in analysis.lines],
        "envelope_lines": [asdict(line) for line in analysis.envelope_lines],
        "cepstrum": by_channel({name: cepstrum.peak(float(order)) for order, name in shafts.items()}),
        "statistics": by_channel(analysis.indicators.signal),
        "indicators": {gear: by_channel(values) for gear, values in analysis.indicators.gears.items()},
    }


def print_analyses(summaries: list[Summary], details: bool) -> None:
    """Each recording's own tables if they are few or `details` is set; then a row for each."""
    for each in summaries if details or len(summaries) <= _DETAILED else ():
        _print_details(each)
    columns = ["file", "rpm", "angle from", "RMS, m/s²", "strongest sidebands", "verdict", "notes"]
    print_table(columns, map(_row, summaries))


def _row(each: Summary) -> list[Any]:
    top = each["sidebands"][:1]
    return [
        each["file"],
        each["speed_rpm"] and f"{each['speed_rpm']:.2f}",
        each["angle_from"],
        ", ".join(f"{rms:.4g}" for rms in each["rms"].values()),
        next((f"{first['gear']}, {first['lead_db']:.1f} dB ahead" for first in top), None),
        each["verdict"]["text"] if each["verdict"] else "none without --baseline",
        "; ".join(each["notes"]) or None,
    ]


def _print_details(each: Summary) -> None:
    for key, title, unit in (("lines", "order spectrum", "m/s²"), ("envelope_lines", "envelope", "share of the mean")):
        lines = sorted(each[key], key=lambda line: -line["amplitude"])[:_SHOWN_LINES]
        rows = [
            (x["name"], f"{x['order']:.3f}", x["amplitude"], round(x["over_floor_db"]), x["channel"]) for x in lines
        ]
        if rows:
            print_table(["line", "order", unit, "over the floor, dB", "channel"], rows, f"{each['file']}: {title}")
    rows = [(x["gear"], x["shaft"], x["amplitude"], x["level_db"], x["lead_db"]) for x in each["sidebands"]]
    columns = ["gear", "shaft", "m/s²", "over the mesh line, dB", "over other shafts, dB"]
    print_table(columns, rows, f"{each['file']}: sidebands")
    print_table(
        ["gear", "channel", *(name.replace("_", " ") for name in _SHOWN)],
        [
            (gear, channel, *(values[name] for name in _SHOWN))
            for gear, channels in each["indicators"].items()
            for channel, values in channels.items()
        ],
        f"{each['file']}: indicators",
    )
    if each["verdict"] and each["verdict"]["evidence"]:
        print_table(["above the baseline"], [[text] for text in each["verdict"]["evidence"]])
